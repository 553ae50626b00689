"""The gradients of chapter 22's attention, with no matrix of scores in memory.

`attention_backward` and `attention_varlen_backward` take the forward pass's inputs, its output and
its log-sum-exp. `tilebook.ops` calls them when a gradient is wanted.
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

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import tilelang
import torch
import torch.nn.functional as F
from ch16_flash_attention import in_place
from ch21_linear import compile_kernel, on_device_of, remember
from ch22_attention import (
    GRID_LIMIT,
    RAGGED,
    attention,
    attention_varlen,
    check_heads,
    check_one_device,
    check_options,
    check_scale,
    check_starts,
    indices,
    new_like,
    reach,
    sequences,
    views,
    visible_keys,
)
from ch26_kernels.ends import ROWS, prepare, round_sums
from ch26_kernels.hopper import hopper_backward
from ch26_kernels.portable import batched_backward, packed_backward
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

Gradients = tuple[Tensor, Tensor, Tensor]


class Kernels(NamedTuple):
    prepare: Callable[..., None]
    main: Callable[..., None]
    round_sums: Callable[..., None]


KERNELS: dict[Any, Kernels] = {}


def kernels_for(main: Any, q: Tensor, build: Any = None) -> Kernels:
    """`build` is how `tilebook.ops` compiles for the CPU."""
    D, key = q.shape[-1], (id(main), q.shape[-1], q.dtype, q.device)
    if (found := KERNELS.get(key)) is None:
        if build is None:
            check_device(q=q.detach())
            build = compile_kernel
        if main is batched_backward and D <= 128 and q.is_cuda and lowering(q.device) == "sm_90a":
            main = hopper_backward
        sizes, on_cpu = (D, dtype_name(q.dtype)), () if q.is_cuda else (True,)
        with running_on(q.device):
            first, last = (
                build(prepare, *sizes),
                build(round_sums, *sizes, main is not hopper_backward),
            )
            found = Kernels(first, build(main, *sizes, *on_cpu), last)
        remember(KERNELS, key, found, q)
    return found


def check_results(q: Tensor, dout: Any, out: Any, lse: Any, dlse: Any) -> None:
    """Raise unless these could be the results for q, and their gradients."""
    sums = {"lse": lse} | ({} if dlse is None else {"dlse": dlse})
    check_tensors((q.dtype,), rank=None, dout=dout, out=out)
    check_tensors((torch.float32,), rank=None, **sums)
    rows = q.shape[:3] if q.ndim == 4 else (1, q.shape[1], q.shape[0])
    for name, tensor in ({"dout": dout, "out": out} | sums).items():
        if tensor.shape != (wanted := tuple(rows if name in sums else q.shape)):
            raise ValueError(f"{name} must have shape {wanted}, not {tuple(tensor.shape)}")
    check_one_device(q=q, dout=dout, out=out, **sums)


def alert_not_deterministic() -> None:
    """Do as PyTorch does for an operator that has no repeatable kernel."""
    message = (
        "attention's backward pass does not have a deterministic implementation on a GPU, since it"
        " adds up dq with atomics, but you set torch.use_deterministic_algorithms(True)"
    )
    if torch.is_deterministic_algorithms_warn_only_enabled():
        warnings.warn(message, stacklevel=2)
    else:
        raise RuntimeError(message)


def new_gradients(q: Tensor, k: Tensor, v: Tensor) -> Gradients:
    """Each has its tokens and heads in the same order as its input."""
    dq, dk, dv = (x.new_empty(x.shape) if x.ndim == 3 else new_like(x) for x in (q, k, v))
    return dq, dk, dv


def launch(
    kernels: Kernels, tensors: tuple[Tensor, ...], dlse: Tensor | None, scale: Any, *more: Any
) -> Gradients:
    """`tensors` is dout, q, k, v, out and lse. `more` is the starts if any, and then the mask."""
    dout, q, k, v, out, lse = tensors
    scale, gradients = check_scale(scale, q.shape[-1]), new_gradients(q, k, v)
    if q.numel() == 0 or k.numel() == 0:
        for each in gradients:
            each.zero_()
        return gradients
    if q.is_cuda and torch.are_deterministic_algorithms_enabled():
        alert_not_deterministic()
    wide = [*map(in_place, (dout, q, k, v, out)), *gradients]
    if q.ndim == 3:
        wide = [x[None].transpose(1, 2) for x in wide]
    starts, mask = ([x for x in more if isinstance(x, kind)] for kind in (Tensor, int))
    for b in range(0, len(lse), GRID_LIMIT):
        batch = slice(b, b + GRID_LIMIT)
        dout, q, k, v, out, dq, dk, dv = (x[batch] for x in wide)
        B, H, S, D = q.shape
        room = tilelang.cdiv(S, ROWS) * ROWS
        stats = lse.new_empty(B, H, 2, room)
        sums = lse.new_empty(B, H, room, tilelang.cdiv(D, 64) * 64)
        extra = lse[:0] if dlse is None else dlse[batch]
        kernels.prepare(out, dout, packed(lse[batch]), packed(extra), stats, sums)
        kernels.main(q, k, v, dout, stats, sums, dk, dv, *starts, scale, *mask)
        kernels.round_sums(sums, dq, scale)
    return gradients


def attention_backward(
    dout: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    lse: Tensor,
    causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
    dlse: Tensor | None = None,
    build: Any = None,
) -> Gradients:
    """Return dq, dk and dv, given the gradient of `attention`'s output, and perhaps of its LSE."""
    check_options(causal, scale, **{} if window is None else {"window": window})
    check_heads(q, k, v, "B, H, S, D")
    check_results(q, dout, out, lse, dlse)
    kernels, tensors = kernels_for(batched_backward, q, build), (dout, q, k, v, out, lse)
    found: Gradients = on_device_of(
        q, launch, kernels, tensors, dlse, scale, *reach(causal, window)
    )
    return found


def attention_varlen_backward(
    dout: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    lse: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    causal: bool = False,
    scale: float | None = None,
    build: Any = None,
) -> Gradients:
    """The same for `attention_varlen`. Rows that belong to no sequence get zeros."""
    check_options(causal, scale)
    check_heads(q, k, v, "tokens, H, D")
    check_starts(q, cu_seqlens_q, cu_seqlens_k)
    check_results(q, dout, out, lse, None)
    kernels, tensors = kernels_for(packed_backward, q, build), (dout, q, k, v, out, lse)
    more = indices(cu_seqlens_q), indices(cu_seqlens_k), reach(causal, None)[1]
    found: Gradients = on_device_of(q, launch, kernels, tensors, None, scale, *more)
    return found


# ---- The same in PyTorch, and the cases --------------------------------------------------------


def torch_gradients(
    dout: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
) -> list[Tensor]:
    """By autograd, one key head at a time, since in float64 PyTorch stores all the scores."""
    gradients, Sq, Sk = [torch.zeros_like(x) for x in (q, k, v)], q.shape[2], k.shape[2]
    seen = visible_keys(torch.arange(Sq, device=q.device), Sq, Sk, causal, window)
    group = q.shape[1] // k.shape[1]
    for h in range(k.shape[1] if q.numel() and k.numel() else 0):
        heads = slice(h * group, (h + 1) * group), slice(h, h + 1), slice(h, h + 1)
        parts = [x[:, at].detach().requires_grad_() for x, at in zip((q, k, v), heads, strict=True)]
        with torch.enable_grad():
            keys, values = (x.expand(-1, group, -1, -1) for x in parts[1:])
            out = F.scaled_dot_product_attention(parts[0], keys, values, seen, scale=scale)
        found = torch.autograd.grad(out, parts, dout[:, heads[0]])
        for gradient, at, part in zip(gradients, heads, found, strict=True):
            gradient[:, at] = part
    return gradients


def torch_varlen_gradients(*tensors: Tensor, **options: Any) -> list[Tensor]:
    dout, q, k, v, *starts = tensors
    shared = {name: options[name] for name in ("causal", "scale") if name in options}
    dq, dk, dv = gradients = [torch.zeros_like(x) for x in (q, k, v)]
    for (q0, q1), (k0, k1) in zip(*(itertools.pairwise(x.tolist()) for x in starts), strict=True):
        one = (x[None].transpose(1, 2) for x in (dout[q0:q1], q[q0:q1], k[k0:k1], v[k0:k1]))
        found = (x[0].transpose(0, 1) for x in torch_gradients(*one, **shared))
        dq[q0:q1], dk[k0:k1], dv[k0:k1] = found
    return gradients


def gradients(dout: Tensor, *inputs: Tensor, **options: Any) -> Gradients:
    out, lse = attention(*inputs, **options, return_lse=True)  # type: ignore[misc]
    return attention_backward(dout, *inputs, out, lse, **options)  # type: ignore[call-arg]


def varlen_gradients(dout: Tensor, *inputs: Tensor, **options: Any) -> Gradients:
    out, lse = attention_varlen(*inputs, **options, return_lse=True)  # type: ignore[misc]
    return attention_varlen_backward(dout, *inputs[:3], out, lse, *inputs[3:], options["causal"])  # type: ignore[call-arg]


def as_rows(function: Callable[..., Any]) -> Callable[..., Tensor]:
    """A check judges an error by its row's largest value. One query's gradient may be all zero,
    so here a row is a whole gradient."""

    @functools.wraps(function)
    def rows(*inputs: Tensor, **options: Any) -> Tensor:
        flat = [x.flatten() for x in function(*inputs, **options)]
        return torch.nn.utils.rnn.pad_sequence(flat, batch_first=True)

    return rows


def with_gradient(case: Case) -> Case:
    def inputs() -> list[Tensor]:
        q, *others = case.inputs()
        return [torch.randn_like(q), q, *others]

    return dataclasses.replace(case, inputs=inputs, flops=2.5 * (case.flops or 0))


example = Example(__doc__, archs=("sm_80", "sm_90a"))
SIZES = {"D": 128, "dtype": "bfloat16"}
FITS = Claim("fits 99 KB of shared memory", lambda build: build.shared_bytes <= 99 * 1024)
example.kernel(
    "portable",
    batched_backward,
    SIZES,
    claims=[uses("mma.sync"), uses("cp.async.cg"), FITS],
    on="sm_80",
    listings=(),
)
example.kernel("packed", packed_backward, SIZES, claims=[FITS], on="sm_80", listings=())
example.kernel(
    "hopper",
    hopper_backward,
    SIZES,
    claims=[uses("wgmma.mma_async"), uses("cp.reduce.async.bulk"), lacks("ld.global"), no_spills()],
    on="sm_90a",
    listings=(),
)

CASES = [
    *(views(2, 4, 2, 300, 300, D, causal=True) for D in (64, 72, 128, 256)),
    views(2, 3, 3, 200, 333, 128, half=True),
    views(2, 3, 1, 70, 777, 128, causal=True),
    views(2, 3, 1, 400, 130, 128, causal=True),  # whole tiles that see nothing
    *(views(1, 4, 2, 400, 500, 64, window=window) for window in (100, 300)),
    views(1, 2, 1, 150, 150, 64, causal=True, scale=-0.1),
]
example.check(as_rows(gradients), as_rows(torch_gradients), [*map(with_gradient, CASES)])
PACKED = [sequences(*RAGGED, 4, 2, 64, causal) for causal in (False, True)]
example.check(
    as_rows(varlen_gradients), as_rows(torch_varlen_gradients), [*map(with_gradient, PACKED)]
)


def by_the_formulas(q: Tensor, k: Tensor, v: Tensor, dout: Tensor) -> Gradients:
    scale = q.shape[1] ** -0.5
    lse = (q @ k.T * scale).logsumexp(1, keepdim=True)  # the forward pass keeps this,
    out = (q @ k.T * scale).softmax(1) @ v  # and this

    P = (q @ k.T * scale - lse).exp()
    dP = dout @ v.T
    delta = (dout * out).sum(1, keepdim=True)
    dS = P * (dP - delta) * scale
    return dS @ k, dS.T @ q, P.T @ dout


@example.step()
def formulas() -> None:
    dout, *qkv = torch.arange(4 * 5 * 8.0).double().square().sin().view(4, 5, 8)
    expected = torch_gradients(*(x[None, None] for x in (dout, *qkv)))
    q, k, v = qkv
    for name, ours, theirs in zip("QKV", by_the_formulas(q, k, v, dout), expected, strict=True):
        torch.testing.assert_close(ours, theirs[0, 0])
        print(f"d{name}[0, 0] is {ours[0, 0]:7.4f}, and autograd says {theirs[0, 0, 0, 0]:7.4f}")


@example.step()
def order_matters() -> None:
    a, b, c = torch.tensor([1e8, 1.0, -1e8])
    print(f"(a + b) + c = {(a + b) + c}, and (a + c) + b = {(a + c) + b}")
    assert (a + b) + c != (a + c) + b


def backward_alone(forward: Callable[..., Tensor]) -> Callable[..., Any]:
    """A baseline that is timed on one case after another. It runs each forward pass once."""
    last: list[Any] = [None, None, None]

    def backward(dout: Tensor, *inputs: Tensor, causal: bool) -> Any:
        if last[0] is not dout:
            leaves = [x.detach().requires_grad_() for x in inputs]
            with torch.enable_grad():
                last[:] = dout, leaves, forward(*leaves, causal=causal)
        return torch.autograd.grad(last[2], last[1], dout, retain_graph=True)

    return backward


def library(backend: SDPBackend) -> Callable[..., Any]:
    def forward(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)

    return backward_alone(forward)


LAST: list[Any] = [None, None]


def backward(dout: Tensor, *inputs: Tensor, causal: bool) -> Tensor:
    """Compute all three gradients, and show the check a view: those of the first heads' queries."""
    if LAST[0] is not dout:
        LAST[:] = dout, attention(*inputs, causal, return_lse=True)  # type: ignore[call-arg, misc]
    return attention_backward(dout, *inputs, *LAST[1], causal)[0][:1, :1].flatten(2)  # type: ignore[call-arg]


def first_head(*tensors: Tensor, causal: bool) -> Tensor:
    return torch_gradients(*(x[:1, :1] for x in tensors), causal)[0].flatten(2)  # type: ignore[call-arg]


TWELVE = [
    views(16384 // S, 2048 // D, 2048 // D, S, S, D, causal=causal)
    for D in (64, 128)
    for causal in (False, True)
    for S in (1024, 4096, 16384)
]
MODELS = [views(2, 32, 8, 4096, 4096, 128, causal=True), views(8, 9, 3, 700, 700, 64, causal=True)]
example.bench(
    backward,
    first_head,
    {"cudnn": library(SDPBackend.CUDNN_ATTENTION), "flash2": library(SDPBackend.FLASH_ATTENTION)},
    [*map(with_gradient, TWELVE + MODELS)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
