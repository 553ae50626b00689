"""Attention as a model calls it: views, grouped heads, two lengths, windows and packed sequences.

`attention` takes (B, H, S, D) tensors and `attention_varlen` takes (tokens, H, D), in float16 or
bfloat16. `tilebook.ops` offers both.
"""

from _harness import (
    Case,
    Claim,
    Example,
    check_device,
    check_tensors,
    dtype_name,
    lacks,
    lowering,
    no_spills,
    packed,
    preflight,
    running_on,
    uses,
)

preflight(__name__, __doc__)

import itertools
import math
import numbers
import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
from ch16_flash_attention import VECTOR, in_place, with_positive_scale
from ch17_hopper_attention import hopper
from ch21_linear import compile_kernel, on_device_of, remember, signature
from ch22_kernels.hopper import hopper_batched, hopper_packed
from ch22_kernels.places import LONGEST
from ch22_kernels.portable import batched_attention, choose_tiling, packed_attention
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

GRID_LIMIT = 65535  # of a grid's second and third axes


def check_heads(q: Any, k: Any, v: Any, axes: str) -> None:
    """Raise unless q, k and v fit together. Each has the `axes`, of which the second is H."""
    check_tensors((torch.float16, torch.bfloat16), rank=axes.count(",") + 1, q=q, k=k, v=v)
    H, kv_heads, D = q.shape[1], k.shape[1], q.shape[-1]

    def refuse(rule: str) -> ValueError:
        shapes = f"q is {tuple(q.shape)}, k is {tuple(k.shape)} and v is {tuple(v.shape)}"
        return ValueError(f"{rule}, but {shapes}, each read as ({axes})")

    if k.shape != v.shape:
        raise refuse("k and v must have one shape")
    if q.ndim == 4 and q.shape[0] != k.shape[0]:
        raise refuse("q and k must have one batch size B")
    if k.shape[-1] != D or D % VECTOR or not 0 < D <= 256:
        raise refuse("q and k must have one head size D, a multiple of 8 up to 256")
    if H % kv_heads if kv_heads else H:
        raise refuse("the heads of q must be a multiple of the heads of k")
    if kv_heads > GRID_LIMIT or any(size > LONGEST for size in (*q.shape, *k.shape)):
        raise refuse(f"no axis may exceed 2**29, and k may have at most {GRID_LIMIT} heads")
    check_one_device(q=q, k=k, v=v)


def check_one_device(**tensors: Tensor) -> None:
    if len({tensor.device for tensor in tensors.values()}) > 1:
        found = ", ".join(f"{name} is on {tensor.device}" for name, tensor in tensors.items())
        raise ValueError(f"the tensors must be on one device, but {found}")


def check_starts(q: Tensor, cu_seqlens_q: Any, cu_seqlens_k: Any) -> None:
    starts = {"cu_seqlens_q": cu_seqlens_q, "cu_seqlens_k": cu_seqlens_k}
    for name, tensor in starts.items():
        check_tensors((torch.int32, torch.int64), rank=1, **{name: tensor})
    if cu_seqlens_q.shape != cu_seqlens_k.shape or not 0 < cu_seqlens_q.shape[0] <= LONGEST:
        raise ValueError(
            "cu_seqlens_q and cu_seqlens_k must each have one entry more than there are sequences,"
            f" but have {cu_seqlens_q.shape[0]} and {cu_seqlens_k.shape[0]}"
        )
    check_one_device(q=q, **starts)


def check_order(name: str, starts: Tensor, tokens: int) -> None:
    """This reads the values, so on a GPU it would wait."""
    if starts[0] != 0 or (starts.diff() < 0).any() or starts[-1] > tokens:
        raise ValueError(
            f"{name} must start at 0, never fall, and end at or before {tokens} tokens: {starts}"
        )


def check_options(causal: Any, scale: Any, **counts: Any) -> None:
    if not isinstance(causal, bool):
        raise TypeError(f"causal must be a bool, not {type(causal).__name__}")
    if not (scale is None or isinstance(scale, float | numbers.Real | torch.SymFloat)):
        raise TypeError(f"scale must be a number or None, not {type(scale).__name__}")
    for name, count in counts.items():
        if isinstance(count, bool) or not isinstance(count, int | numbers.Integral | torch.SymInt):
            raise TypeError(f"{name} must be an int, not {type(count).__name__}")


def indices(x: Tensor) -> Tensor:
    """x as a contiguous int32 tensor. Asking is quicker than a conversion that does nothing."""
    ready = x.dtype is torch.int32 and x.is_contiguous() and x.data_ptr() % 16 == 0
    return x if ready else packed(x.int())


def new_like(q: Tensor) -> Tensor:
    """A tensor with no gaps, whose tokens and heads lie in the same order as q's."""
    _, H, S, D = q.shape
    tokens_first = q.stride(2) > q.stride(1)
    strides = (S * H * D, D, H * D, 1) if tokens_first else (H * S * D, S * D, D, 1)
    return q.new_empty_strided(q.shape, strides)


def new_results(q: Tensor) -> tuple[Tensor, Tensor]:
    return new_like(q), q.new_empty(q.shape[:3], dtype=torch.float32)


def new_packed_results(q: Tensor) -> tuple[Tensor, Tensor]:
    tokens, H, _ = q.shape
    return q.new_empty(q.shape), q.new_empty((1, H, tokens), dtype=torch.float32)


def check_scale(scale: float | None, D: int) -> float:
    if scale is not None and not abs(scale) < 1e30:
        raise ValueError(f"scale must be finite, and smaller than 1e30, not {scale}")
    return D**-0.5 if scale is None else float(scale)


def exponent_scale(q: Tensor, scale: float | None) -> tuple[Tensor, float]:
    """The queries and the positive factor that turn a score into an argument of exp2."""
    q, scale = with_positive_scale(q, check_scale(scale, q.shape[-1]))
    return q, scale * math.log2(math.e)


def reach(causal: bool, window: int | None) -> tuple[int, int]:
    """How many keys a query sees up to its own, and how many after it."""
    if window is not None and window < 1:
        raise ValueError(f"window must be at least 1, or None for no limit, not {window}")
    return (int(min(window, LONGEST)), 0) if window else (LONGEST, 0 if causal else LONGEST)


def kernel_for(factory: Any, q: Tensor, build: Any = compile_kernel) -> Any:
    D, arch = q.shape[-1], lowering(q.device) if q.is_cuda else "sm_80"
    with running_on(q.device):
        if arch == "sm_90a" and D <= 128:
            sms, l2_bytes = hopper(q.device)
            if factory is batched_attention:
                return build(hopper_batched, D, dtype_name(q.dtype), sms, l2_bytes)
            return build(hopper_packed, D, dtype_name(q.dtype), sms)
        return build(factory, D, dtype_name(q.dtype), choose_tiling(D, arch))


def launch_batched(
    kernel: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
) -> tuple[Tensor, Tensor]:
    mask, (out, lse) = reach(causal, window), new_results(q)
    q, scale = exponent_scale(q, scale)
    if q.numel() == 0 or k.numel() == 0:
        return out.zero_(), lse.fill_(-math.inf)
    tensors = in_place(q), in_place(k), in_place(v), out, lse
    if q.shape[0] <= GRID_LIMIT:
        kernel(*tensors, scale, *mask)
    else:
        for part in zip(*(x.split(GRID_LIMIT) for x in tensors), strict=True):
            kernel(*part, scale, *mask)
    return out, lse


def launch_packed(
    kernel: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    causal: bool = False,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    if cu_seqlens_q.is_cpu:
        check_order("cu_seqlens_q", cu_seqlens_q, q.shape[0])
        check_order("cu_seqlens_k", cu_seqlens_k, k.shape[0])
    out, lse = new_packed_results(q)
    q, scale = exponent_scale(q, scale)
    if q.numel() == 0 or k.numel() == 0:
        return out.zero_(), lse.fill_(-math.inf)
    starts = indices(cu_seqlens_q), indices(cu_seqlens_k)
    kernel(
        in_place(q), in_place(k), in_place(v), out, lse, *starts, scale, 0 if causal else LONGEST
    )
    return out, lse


KERNELS: dict[Any, Callable[..., None]] = {}


def checked_kernel(factory: Any, axes: str, *tensors: Any) -> Callable[..., None]:
    """Check the tensors and find their kernel, once for each combination of shapes."""
    key = *map(signature, tensors), torch.is_grad_enabled()
    if (kernel := KERNELS.get(key)) is None:
        q, k, v, *starts = tensors
        check_heads(q, k, v, axes)
        if starts:
            check_starts(q, *starts)
        check_device(q=q, k=k, v=v)
        remember(KERNELS, key, kernel := kernel_for(factory, q), q)
    return kernel


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
    return_lse: bool = False,
) -> Any:
    """Attend from q, (B, H, Sq, D), to k and v, (B, key heads, Sk, D). It records no gradient.

    Query i stands at key i + Sk - Sq. With `causal` it sees no later key, and with `window` only
    the `window` keys that end there. A query that sees none gives zeros, and -inf as its LSE.
    """
    check_options(causal, scale, **{} if window is None else {"window": window})
    kernel = checked_kernel(batched_attention, "B, H, S, D", q, k, v)
    out, lse = on_device_of(q, launch_batched, kernel, q, k, v, causal, scale, window)
    return (out, lse) if return_lse else out


def attention_varlen(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    causal: bool = False,
    scale: float | None = None,
    return_lse: bool = False,
) -> Any:
    """`attention` for sequences that lie end to end in (tokens, H, D) tensors.

    Sequence s has the rows from cu_seqlens[s] up to cu_seqlens[s + 1]. The kernel has no use for
    the two maximum lengths, which are there to match flash-attn's first seven arguments.
    """
    check_options(causal, scale, max_seqlen_q=max_seqlen_q, max_seqlen_k=max_seqlen_k)
    tensors = q, k, v, cu_seqlens_q, cu_seqlens_k
    kernel = checked_kernel(packed_attention, "tokens, H, D", *tensors)
    out, lse = on_device_of(q, launch_packed, kernel, *tensors, causal, scale)
    return (out, lse) if return_lse else out


def visible_keys(rows: Tensor, Sq: int, Sk: int, causal: bool, window: int | None) -> Tensor:
    """For each of these queries, which of the Sk keys it sees."""
    behind = (rows + Sk - Sq)[:, None] - torch.arange(Sk, device=rows.device)
    return (behind >= (0 if causal or window else -Sk - Sq)) & (behind < (window or Sk))


def reference(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
    return_lse: bool = False,
) -> Any:
    """The formula, a few rows at a time. As in any fused kernel, scores are at least float32."""
    (B, H, Sq, D), (_, kv_heads, Sk, _) = q.shape, k.shape
    wide = torch.promote_types(q.dtype, torch.float32)
    heads = torch.arange(H, device=q.device) // max(H // max(kv_heads, 1), 1)
    keys, values, outs, lses = k[:, heads].to(wide), v[:, heads].to(wide), [], []
    for rows in torch.arange(Sq, device=q.device).split(max(2**27 // max(B * H * Sk, 1), 1)):
        scores = q[:, :, rows].to(wide) @ keys.mT * (D**-0.5 if scale is None else scale)
        seen = visible_keys(rows, Sq, Sk, causal, window)
        scores.masked_fill_(~seen, -math.inf)
        probs = scores.softmax(-1).where(seen, 0).to(q.dtype).to(wide)
        outs.append((probs @ values).to(q.dtype))
        lses.append(scores.logsumexp(-1))
    out = torch.cat(outs, 2)
    return (out, torch.cat(lses, 2)) if return_lse else out


def reference_varlen(q: Tensor, k: Tensor, v: Tensor, *starts: Tensor, **options: Any) -> Tensor:
    out, both = q.new_zeros(q.shape), (itertools.pairwise(each.tolist()) for each in starts)
    shared = {name: options[name] for name in ("causal", "scale") if name in options}
    for (q0, q1), (k0, k1) in zip(*both, strict=True):
        one = (x[None].transpose(1, 2) for x in (q[q0:q1], k[k0:k1], v[k0:k1]))
        out[q0:q1] = reference(*one, **shared)[0].transpose(0, 1)
    return out


def cudnn(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)


def flash2(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        return scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)


def flash2_varlen(*tensors: Tensor, max_seqlen_q: int, max_seqlen_k: int, causal: bool) -> Tensor:
    forward = torch.ops.aten._flash_attention_forward
    return forward(*tensors, max_seqlen_q, max_seqlen_k, 0.0, causal, False)[0]


def views(
    B: int, H: int, kv_heads: int, Sq: int, Sk: int, D: int, half: bool = False, **options: Any
) -> Case:
    """Tensors that lie in memory as (B, S, H, D)."""
    dtype = torch.float16 if half else torch.bfloat16
    shapes = (B, Sq, H, D), (B, Sk, kv_heads, D), (B, Sk, kv_heads, D)
    notes = "".join(f" {name}" + f"={x}" * (x is not True) for name, x in options.items())
    return Case(
        f"{B}x{H}/{kv_heads}x{Sq}/{Sk}x{D} {dtype_name(dtype)}{notes}",
        lambda: [torch.randn(shape, dtype=dtype).transpose(1, 2) for shape in shapes],
        options,
        flops=4 * B * H * Sq * Sk * D / (2 if options.get("causal") else 1),
    )


def sequences(
    queries: Sequence[int], keys: Sequence[int], H: int, kv_heads: int, D: int, causal: bool
) -> Case:
    def inputs() -> list[Tensor]:
        shapes = (sum(queries), H, D), (sum(keys), kv_heads, D), (sum(keys), kv_heads, D)
        starts = (torch.tensor([0, *itertools.accumulate(each)]).int() for each in (queries, keys))
        return [*(torch.randn(shape, dtype=torch.bfloat16) for shape in shapes), *starts]

    pairs = sum(Sq * Sk for Sq, Sk in zip(queries, keys, strict=True))
    return Case(
        f"{len(queries)} sequences, {H}/{kv_heads}x{sum(queries)}/{sum(keys)}x{D}"
        + " causal" * causal,
        inputs,
        {"max_seqlen_q": max(queries), "max_seqlen_k": max(keys), "causal": causal},
        flops=4 * H * pairs * D / (2 if causal else 1),
    )


def prompt_lengths(tokens: int, longest: int) -> list[int]:
    """Seeded lengths from 100 to `longest` that add up to `tokens`."""
    draw, lengths = random.Random(0), []
    while tokens > longest:
        lengths.append(draw.randint(100, min(longest, tokens - 100)))
        tokens -= lengths[-1]
    return [*lengths, tokens]


def arguments(arch: str) -> dict[str, Any]:
    return {"D": 128, "dtype": "bfloat16", "tiling": choose_tiling(128, arch)}


example = Example(__doc__, archs=("sm_80", "sm_90a"))
PORTABLE = [
    uses("mma.sync"),
    uses("cp.async.cg"),
    lacks("ld.global.nc.v4"),
    Claim("spills at most 64 bytes", lambda build: (build.spill_bytes or 0) <= 64, None, "ptx"),
    Claim("fits 99 KB of shared memory", lambda build: build.shared_bytes <= 99 * 1024),
]
example.kernel("batched", batched_attention, arguments, claims=PORTABLE, on="sm_80", listings=())
example.kernel("packed", packed_attention, arguments, claims=PORTABLE, on="sm_80", listings=())
SIZES = {"D": 128, "dtype": "bfloat16", "sms": 132}
ONE_RECIPROCAL = Claim(
    "takes one reciprocal for each of a thread's two rows",
    lambda build: build.instructions()["rcp.approx.ftz.f32"] == 2,
    stage="ptx",
)
example.kernel(
    "hopper_batched",
    hopper_batched,
    SIZES | {"l2_bytes": 50 * 2**20},
    claims=[uses("wgmma.mma_async"), uses("cp.async.bulk.tensor.4d"), no_spills(), ONE_RECIPROCAL],
    on="sm_90a",
    listings=(),
)
example.kernel(
    "hopper_packed",
    hopper_packed,
    SIZES,
    claims=[uses("wgmma.mma_async"), uses("cp.async.bulk.tensor.5d"), no_spills(), ONE_RECIPROCAL],
    on="sm_90a",
    listings=(),
)

example.check(
    attention,
    reference,
    [
        *(views(2, 4, 2, 300, 300, D, causal=True) for D in (8, 64, 72, 128, 160, 256)),
        views(2, 3, 3, 200, 333, 128, half=True),
        views(2, 3, 1, 70, 777, 128, causal=True),
        views(2, 3, 1, 400, 130, 128, causal=True),  # whole blocks that see nothing
        views(3, 8, 2, 1, 1000, 128, causal=True),
        views(1, 1, 1, 1, 1, 64),
        *(views(1, 4, 2, 600, 700, 64, window=window) for window in (1, 100, 300)),
        *(views(1, 2, 1, 150, 150, 64, causal=True, scale=scale) for scale in (2.0, -0.1, 0.0)),
        views(1, 2, 1, 5, 0, 64),
        views(0, 2, 1, 5, 5, 64),
    ],
)
RAGGED = [129, 0, 1, 300, 128, 40, 7], [129, 5, 70, 333, 128, 0, 3]
example.check(
    attention_varlen,
    reference_varlen,
    [
        *(sequences(*RAGGED, 4, 2, D, causal=True) for D in (8, 64, 72, 128, 160, 256)),
        sequences(*RAGGED, 3, 3, 128, causal=False),
        sequences([3] * 200, [5] * 200, 2, 1, 64, causal=True),
    ],
)
example.bench(
    attention,
    reference,
    {"cudnn": cudnn, "flash2": flash2},
    [
        *(views(max(16384 // S, 1), 32, 8, S, S, 128, causal=True) for S in (512, 2048, 8192)),
        views(1, 32, 8, 32768, 32768, 128, causal=True),
        views(3, 28, 4, 3001, 3001, 128, causal=True),
        views(8, 9, 3, 700, 700, 64, causal=True),
        views(2, 8, 4, 4096, 4096, 256, causal=True),
    ],
)
MIXED, SHORT = prompt_lengths(16384, 4000), prompt_lengths(16384, 500)
example.bench(
    attention_varlen,
    reference_varlen,
    {"flash2": flash2_varlen},
    [sequences(each, each, 32, 8, 128, causal=True) for each in (MIXED, SHORT)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
