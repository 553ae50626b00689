"""FlashAttention's forward pass, causal or not, for any sequence length.

`flash_attention_forward(q, k, v)` takes (B, H, S, D) tensors in float16 or bfloat16, with D of
64 or 128. The S x S matrix of scores never exists: each block keeps one tile of it in registers.
B, H, S and the scale are run-time values, so changing them costs no compilation.
"""

from _harness import (
    Case,
    Claim,
    Example,
    check_device,
    check_tensors,
    dtype_name,
    lowering,
    no_spills,
    packed,
    preflight,
    running_on,
    uses,
)

preflight(__name__, __doc__)

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang.layout import make_swizzled_layout
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

# Each warp owns whole rows of both products, so the first one's result is already in the
# registers where the second one needs its input.
FULL_ROW = T.GemmWarpPolicy.FullRow
NEG_INF = -T.infinity("float32")
VECTOR = 8  # elements in 16 bytes
SLACK = 8  # a row keeps its old maximum until a weight would pass 2**SLACK


def column(part: int, j: int) -> int:
    """Four threads share a row of scores, in pairs of columns. This is thread `part`'s j-th."""
    return j // 2 * 8 + part * 2 + j % 2


def strided(name: str, shape: tuple[Any, ...], dtype: str) -> T.Buffer:
    """A parameter whose last axis is contiguous. Its other strides are read at each call."""
    strides = [T.dynamic(f"{name}_stride_{axis}", "int64") for axis in range(len(shape) - 1)]
    return T.StridedTensor(shape, (*strides, 1), dtype)


def up_to(X: T.Buffer, end: int) -> T.Buffer:
    """A view of X that ends at row `end`, with strides that are visibly multiples of 16 bytes."""
    B, H, _, D = X.shape
    strides = [stride // VECTOR * VECTOR for stride in X.strides[:3]]
    return T.StridedTensor((B, H, end, D), (*strides, 1), X.dtype, data=X.data)


def input_types(heads: int, S: int, D: int, dtype: str, views: bool) -> list[T.Buffer]:
    """Q, K and V have one axis for all the heads. Views need two, with a stride for each."""
    shape = T.dynamic("B"), T.dynamic("H"), S, D
    return [strided(x, shape, dtype) if views else T.Tensor((heads, S, D), dtype) for x in "qkv"]


def head_rows(X: T.Buffer, head: int, start: int, count: int) -> Any:
    """A tile of either kind of input."""
    if len(X.shape) == 3:
        return X[head, start : start + count, :]
    batch, head = T.truncdiv(head, X.shape[1]), T.truncmod(head, X.shape[1])
    return up_to(X, X.shape[2])[batch, head, start : start + count, :]


@tilelang.jit(pass_configs={"tl.enable_fast_math": True})  # exp2 becomes one instruction
def flash_attention(
    D: int = 128,
    causal: bool = False,
    dtype: str = "float16",
    block_M: int = 128,
    block_N: int = 64,
    stages: int = 2,
    threads: int = 256,
    padding: int = 0,
    async_q: bool = False,
    q_in_registers: bool = False,
    views: bool = False,
) -> T.PrimFunc:
    heads, S = T.dynamic("heads"), T.dynamic("S")
    q_type, k_type, v_type = input_types(heads, S, D, dtype, views)
    if async_q and q_in_registers:
        raise ValueError("async_q and q_in_registers cannot both be set")

    @T.prim_func
    def flash_attention(
        Q: q_type,
        K: k_type,
        V: v_type,
        Out: T.Tensor((heads, S, D), dtype),
        scale: T.float32,  # positive, and includes log2(e) so that exp can be exp2
    ):
        with T.Kernel(T.ceildiv(S, block_M), heads, threads=threads) as (bx, head):
            Q_shared = T.alloc_shared((block_M, D), dtype)
            K_shared = T.alloc_shared((block_N, D), dtype)
            V_shared = T.alloc_shared((block_N, D), dtype)
            Out_shared = T.alloc_shared((block_M, D), dtype)
            queries = T.alloc_fragment((block_M, D), dtype) if q_in_registers else Q_shared
            scores = T.alloc_fragment((block_M, block_N), "float32")
            probs = T.alloc_fragment((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, D), "float32")
            row_max = T.alloc_fragment((block_M,), "float32")
            tile_max = T.alloc_fragment((block_M,), "float32")
            rescale = T.alloc_fragment((block_M,), "float32")
            part_max = T.alloc_fragment((block_M, 4), "float32")
            part_sum = T.alloc_fragment((block_M, 4), "float32")
            row_sum = T.alloc_fragment((block_M,), "float32")
            excess = T.alloc_local((1,), "float32")

            # Padded rows avoid bank conflicts as a swizzle does, with simpler addresses.
            if padding:
                tiles = (Q_shared, K_shared, V_shared, Out_shared)
                T.annotate_layout(dict.fromkeys(tiles, lambda i, j: i * (D + padding) + j))
            else:
                T.annotate_layout({Out_shared: make_swizzled_layout(Out_shared)})

            # Late queries see the most keys when causal, so their blocks start first.
            m0 = (T.ceildiv(S, block_M) - 1 - bx) * block_M
            steps = T.ceildiv(m0 + block_M if causal else S, block_N)
            if async_q:  # nothing waits here: the wait for K's first tile covers earlier copies
                T.async_copy(head_rows(Q, head, m0, block_M), Q_shared)
            else:
                T.copy(head_rows(Q, head, m0, block_M), Q_shared)
                if q_in_registers:
                    T.copy(Q_shared, queries)
            T.clear(acc)
            T.clear(part_sum)
            T.fill(row_max, NEG_INF)

            for n in T.Pipelined(steps, num_stages=stages):
                n0 = n * block_N
                T.copy(head_rows(K, head, n0, block_N), K_shared)
                T.gemm(
                    queries, K_shared, scores, transpose_B=True, policy=FULL_ROW, clear_accum=True
                )

                # Has any score outgrown its row's maximum? Each thread looks at its own.
                T.fill(part_max, NEG_INF)
                excess[0] = 0.0
                for i, part in T.Parallel(block_M, 4):
                    for j in T.unroll(block_N // 4):
                        part_max[i, part] = T.max(part_max[i, part], scores[i, column(part, j)])
                    excess[0] = T.max(excess[0], part_max[i, part] * scale - row_max[i])

                # Only a tile on the diagonal, or the last one, can hold a key that must be hidden.
                masked = n0 + block_N > m0 if causal else n == steps - 1
                if T.any_sync(masked or excess[0] > SLACK) != 0:  # rarely, after the first tile
                    if masked:
                        for i, j in T.Parallel(block_M, block_N):
                            visible = j - i <= m0 - n0 if causal else j < S - n0
                            scores[i, j] = T.if_then_else(visible, scores[i, j], NEG_INF)
                    T.reduce_max(scores, tile_max, dim=1)
                    for i in T.Parallel(block_M):
                        top = tile_max[i] * scale
                        new_max = T.if_then_else(top - row_max[i] > SLACK, top, row_max[i])
                        rescale[i] = T.exp2(row_max[i] - new_max)
                        row_max[i] = new_max
                    for i, part in T.Parallel(block_M, 4):
                        part_sum[i, part] *= rescale[i]
                    for i, j in T.Parallel(block_M, D):
                        acc[i, j] *= rescale[i]

                for i, j in T.Parallel(block_M, block_N):
                    scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i])
                for i, part in T.Parallel(block_M, 4):
                    for j in T.unroll(block_N // 4):
                        part_sum[i, part] += scores[i, column(part, j)]
                T.copy(scores, probs)

                T.copy(head_rows(V, head, n0, block_N), V_shared)
                T.gemm(probs, V_shared, acc, policy=FULL_ROW)

            T.reduce_sum(part_sum, row_sum, dim=1)
            for i, j in T.Parallel(block_M, D):
                acc[i, j] /= row_sum[i]
            T.copy(acc, Out_shared)
            # At Q's width, nvcc would keep Q's offsets for this copy, in registers that we lack.
            T.copy(Out_shared, Out[head, m0 : m0 + block_M, :], coalesced_width=4)

    return flash_attention


def tiling(arch: str, D: int = 128) -> dict[str, int]:
    """All but Hopper's fit the 99 KB of shared memory that every GPU since Ampere has."""
    if arch == "sm_80":
        # Four warps of 32 rows each, with tiles small enough for two blocks to share an SM.
        queries = {"q_in_registers": True} if D == 64 else {"async_q": True}
        return {"stages": 1, "threads": 128, "padding": 8, **queries}
    return {"block_N": 128} if arch == "sm_90a" else {}


MAX_HEADS = 65535  # a grid is at most this many blocks tall


def checked_scale(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, sm_scale: float | None
) -> float:
    """Refuse arguments that the kernel cannot take, and return the scale of the scores."""
    check_tensors((torch.float16, torch.bfloat16), rank=4, q=q, k=k, v=v)
    if not q.shape == k.shape == v.shape:
        shapes = f"q {tuple(q.shape)}, k {tuple(k.shape)} and v {tuple(v.shape)}"
        raise ValueError(f"q, k and v must have one shape (B, H, S, D), not {shapes}")
    if (D := q.shape[-1]) not in (64, 128):
        raise ValueError(f"the head size D must be 64 or 128, not {D}")
    scale = 1 / math.sqrt(D) if sm_scale is None else float(sm_scale)
    if not math.isfinite(scale):
        raise ValueError(f"sm_scale must be finite, not {sm_scale}")
    return scale


def with_positive_scale(q: torch.Tensor, scale: float) -> tuple[torch.Tensor, float]:
    """The kernel takes the maximum before it scales, which is right only for a positive scale."""
    if scale >= 1e-30:
        return q, scale
    return (-q, -scale) if scale < -1e-30 else (q * scale, 1.0)


def in_place(x: torch.Tensor) -> torch.Tensor:
    """x itself if every row is contiguous and starts on a 16-byte boundary, or else a copy."""
    *strides, last = x.stride()
    if last == 1 and x.data_ptr() % 16 == 0:
        if all(strides) and math.gcd(*strides) % VECTOR == 0:  # TMA refuses a stride of zero
            return x
        # Nothing steps along an axis of one element, so any stride will do there.
        strides = [VECTOR if x.shape[axis] == 1 else each for axis, each in enumerate(strides)]
        if all(strides) and math.gcd(*strides) % VECTOR == 0:
            return x.detach().as_strided(x.shape, (*strides, 1))
    return x.new_empty(x.shape).copy_(x.detach())


def kernel_inputs(*tensors: torch.Tensor) -> tuple[list[torch.Tensor], bool]:
    """The tensors as `input_types` declares them, and whether they are views."""
    if all(x.is_contiguous() for x in tensors) or tensors[0].shape[1] > MAX_HEADS:
        return [packed(x).flatten(0, 1) for x in tensors], False
    return [in_place(x.detach()) for x in tensors], True


def flash_attention_forward(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    causal: bool = False,
    sm_scale: float | None = None,
) -> torch.Tensor:
    """Return softmax(q kᵀ · sm_scale) v for CUDA tensors of one shape. It records no gradient.

    `sm_scale` defaults to 1 / sqrt(D). A view is read in place if its rows are contiguous, and
    start on 16-byte boundaries. Any other is copied first.
    """
    scale = checked_scale(q, k, v, sm_scale)
    device = check_device(q=q, k=k, v=v)
    out = q.new_empty(q.shape)
    if q.numel() == 0:
        return out

    _, H, S, D = q.shape
    q, scale = with_positive_scale(q, scale)
    inputs, views = kernel_inputs(q, k, v)
    heads = H if views else 1  # in one step along an input's first axis
    with running_on(device):
        tiles = tiling(lowering(device), D)
        kernel = flash_attention(D, bool(causal), dtype_name(q.dtype), **tiles, views=views)
        parts = (x.split(MAX_HEADS // heads) for x in (*inputs, out.view(-1, heads, S, D)))
        for *some, results in zip(*parts, strict=True):
            kernel(*some, results.view(-1, S, D), scale * math.log2(math.e))
    return out


def reference(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    causal: bool = False,
    sm_scale: float | None = None,
) -> torch.Tensor:
    if q.numel() == 0:
        return torch.empty_like(q)
    # A few heads at a time, because in float64 PyTorch does build the S x S matrix.
    heads = max(1, 2**28 // q.shape[2] ** 2)
    pieces = (x.contiguous().flatten(0, 1)[None].split(heads, dim=1) for x in (q, k, v))
    attend = partial(scaled_dot_product_attention, is_causal=causal, scale=sm_scale)
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):
        return torch.cat(list(map(attend, *pieces)), dim=1).reshape(q.shape)


def library(backend: SDPBackend) -> Callable[..., torch.Tensor]:
    def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(q, k, v, is_causal=causal)

    return attention


def qkv(B: int, H: int, S: int, D: int, causal: bool, dtype: torch.dtype = torch.float16) -> Case:
    return Case(
        f"{B}x{H}x{S}x{D} {dtype_name(dtype)}" + " causal" * causal,
        lambda: [torch.randn(B, H, S, D, dtype=dtype) for _ in "qkv"],
        {"causal": causal},
        flops=4 * B * H * S * S * D / (2 if causal else 1),
    )


def growing_keys() -> list[torch.Tensor]:
    """The row maximum keeps rising, sometimes by less than SLACK and sometimes by more."""
    q, k, v = torch.randn(3, 1, 2, 1000, 128)
    return [q.half(), (k * torch.linspace(1, 16, 1000)[:, None]).half(), v.half()]


example = Example(__doc__)
CLAIMS = [
    uses("mma.sync", on="sm_80"),
    uses("cp.async.cg", on="sm_80"),
    uses("wgmma.mma_async", on="sm_90a"),
    uses("cp.async.bulk.tensor", on="sm_90a"),
    uses("ex2.approx"),
    no_spills(),
    Claim("fits 99 KB of shared memory", lambda build: build.shared_bytes <= 99 * 1024, "sm_80"),
]
example.kernel("flash_attention", flash_attention, tiling, claims=CLAIMS)
example.kernel(
    "flash_attention_causal_64",
    flash_attention,
    lambda arch: {"D": 64, "causal": True, "dtype": "bfloat16", **tiling(arch, 64)},
    claims=CLAIMS,
)
example.check(
    flash_attention_forward,
    reference,
    [
        *(qkv(2, 3, 1000, D, causal) for D in (64, 128) for causal in (False, True)),
        *(qkv(2, 3, S, 128, causal) for S in (1, 65, 256) for causal in (False, True)),
        qkv(1, 2, 333, 64, True, torch.bfloat16),
        qkv(1, 2, 333, 128, False, torch.bfloat16),
        qkv(0, 2, 16, 64, False),
        Case("growing keys", growing_keys),
        Case("growing keys, causal", growing_keys, {"causal": True}),
        Case("sm_scale=0.02", growing_keys, {"sm_scale": 0.02, "causal": True}),
        Case("(B, S, H, D) views", lambda: torch.randn(3, 2, 200, 4, 64).half().transpose(2, 3)),
    ],
)
example.bench(
    flash_attention_forward,
    reference,
    {"cudnn": library(SDPBackend.CUDNN_ATTENTION), "flash2": library(SDPBackend.FLASH_ATTENTION)},
    [
        *(
            qkv(16384 // S, 2048 // D, S, D, causal)
            for D in (64, 128)
            for causal in (False, True)
            for S in (1024, 4096, 16384)
        ),
        qkv(4, 16, 4096, 128, False, torch.bfloat16),
        qkv(4, 32, 4096, 64, True, torch.bfloat16),
        qkv(3, 20, 3001, 128, True),
        qkv(32, 12, 577, 64, False),
    ],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
