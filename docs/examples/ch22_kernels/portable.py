"""The kernels that the compiler schedules: for any GPU but Hopper, and there for D over 128."""

import math
from typing import Any, NamedTuple

import tilelang
import tilelang.language as T
from ch16_flash_attention import FULL_ROW, NEG_INF, SLACK, column, strided, up_to
from tilelang.layout import make_swizzled_layout

from .places import LONGEST, LOWEST, find_sequence, variable

FAST_MATH = {"tl.enable_fast_math": True}  # exp2 becomes one instruction


def as_batch(X: T.Buffer) -> T.Buffer:
    """A view of (tokens, H, D) as (1, H, tokens, D)."""
    (tokens, H, D), (row, head, _) = X.shape, X.strides
    return T.StridedTensor((1, H, tokens, D), (row, head, row, 1), X.dtype, data=X.data)


class Tiling(NamedTuple):
    width: int  # of a tile: D, rounded up
    block_M: int
    block_N: int
    stages: int
    threads: int
    padding: int = 0
    async_q: bool = False
    q_in_registers: bool = False


def block_program(tiling: Tiling, dtype: str, no_tma: bool) -> Any:
    """Chapter 16's finished kernel, as a macro that is told where its block's work lies."""
    width, block_M, block_N, stages, _, padding, async_q, q_in_registers = tiling

    @T.macro
    def attend(tensors: Any, place: Any, sequence: Any, scale: float, window: int, ahead: int):
        batch, head, kv_head, m0 = place
        q_end, k_start, k_end = sequence
        Q, Out = up_to(tensors[0], q_end), up_to(tensors[3], q_end)
        K, V = up_to(tensors[1], k_end), up_to(tensors[2], k_end)
        Lse = tensors[4]
        Q_shared = T.alloc_shared((block_M, width), dtype)
        K_shared = T.alloc_shared((block_N, width), dtype)
        V_shared = T.alloc_shared((block_N, width), dtype)
        Out_shared = T.alloc_shared((block_M, width), dtype)
        queries = T.alloc_fragment((block_M, width), dtype) if q_in_registers else Q_shared
        scores = T.alloc_fragment((block_M, block_N), "float32")
        probs = T.alloc_fragment((block_M, block_N), dtype)
        acc = T.alloc_fragment((block_M, width), "float32")
        row_max = T.alloc_fragment((block_M,), "float32")
        tile_max = T.alloc_fragment((block_M,), "float32")
        rescale = T.alloc_fragment((block_M,), "float32")
        part_max = T.alloc_fragment((block_M, 4), "float32")
        part_sum = T.alloc_fragment((block_M, 4), "float32")
        row_sum = T.alloc_fragment((block_M,), "float32")
        excess = T.alloc_local((1,), "float32")
        if padding:
            tiles = (Q_shared, K_shared, V_shared, Out_shared)
            T.annotate_layout(dict.fromkeys(tiles, lambda i, j: i * (width + padding) + j))
        else:
            T.annotate_layout({Out_shared: make_swizzled_layout(Out_shared)})

        # Row i of the block sees the keys from oldest + i to newest + i.
        oldest = variable(m0 - q_end + k_end - window + 1)
        newest = variable(m0 - q_end + k_end + ahead)
        first = variable(T.max(oldest, k_start))
        steps = variable(T.max(T.ceildiv(T.min(newest + block_M, k_end) - first, block_N), 1))

        if async_q:  # the wait for K's first tile covers this copy, so there must be a first tile
            T.async_copy(Q[batch, head, m0 : m0 + block_M, :width], Q_shared)
        else:
            T.copy(Q[batch, head, m0 : m0 + block_M, :width], Q_shared, disable_tma=no_tma)
            if q_in_registers:
                T.copy(Q_shared, queries)
        T.clear(acc)
        T.clear(part_sum)
        T.fill(row_max, LOWEST)

        for n in T.Pipelined(steps, num_stages=stages):
            n0 = first + n * block_N
            T.copy(K[batch, kv_head, n0 : n0 + block_N, :width], K_shared, disable_tma=no_tma)
            T.gemm(queries, K_shared, scores, transpose_B=True, policy=FULL_ROW, clear_accum=True)

            T.fill(part_max, NEG_INF)
            excess[0] = 0.0
            for i, part in T.Parallel(block_M, 4):
                for j in T.unroll(block_N // 4):
                    part_max[i, part] = T.max(part_max[i, part], scores[i, column(part, j)])
                excess[0] = T.max(excess[0], part_max[i, part] * scale - row_max[i])

            edge = n0 < oldest + block_M - 1 or n0 + block_N > T.min(newest + 1, k_end)
            if T.any_sync(edge or excess[0] > SLACK) != 0:
                if edge:
                    for i, j in T.Parallel(block_M, block_N):
                        visible = oldest - n0 <= j - i and j - i <= newest - n0 and j < k_end - n0
                        scores[i, j] = T.if_then_else(visible, scores[i, j], NEG_INF)
                T.reduce_max(scores, tile_max, dim=1)
                for i in T.Parallel(block_M):
                    top = tile_max[i] * scale
                    new_max = T.if_then_else(top - row_max[i] > SLACK, top, row_max[i])
                    rescale[i] = T.exp2(row_max[i] - new_max)
                    row_max[i] = new_max
                for i, part in T.Parallel(block_M, 4):
                    part_sum[i, part] *= rescale[i]
                for i, d in T.Parallel(block_M, width):
                    acc[i, d] *= rescale[i]

            for i, j in T.Parallel(block_M, block_N):
                scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i])
            for i, part in T.Parallel(block_M, 4):
                for j in T.unroll(block_N // 4):
                    part_sum[i, part] += scores[i, column(part, j)]
            T.copy(scores, probs)

            T.copy(V[batch, kv_head, n0 : n0 + block_N, :width], V_shared, disable_tma=no_tma)
            T.gemm(probs, V_shared, acc, policy=FULL_ROW)

        T.reduce_sum(part_sum, row_sum, dim=1)
        for i, d in T.Parallel(block_M, width):
            acc[i, d] = T.if_then_else(row_sum[i] == 0, 0, acc[i, d] / row_sum[i])
        T.copy(acc, Out_shared)
        rows = Out[batch, head, m0 : m0 + block_M, :width]
        T.copy(Out_shared, rows, coalesced_width=4, disable_tma=no_tma)
        for i in T.Parallel(block_M):
            if m0 + i < q_end:
                Lse[batch, head, m0 + i] = (row_max[i] + T.log2(row_sum[i])) * math.log(2)

    return attend


@tilelang.jit(pass_configs=FAST_MATH)
def batched_attention(D: int, dtype: str, tiling: Tiling) -> T.PrimFunc:
    B, H, kv_heads, Sq, Sk = (T.dynamic(name) for name in ("B", "H", "kv_heads", "Sq", "Sk"))
    tiles, group = T.ceildiv(Sq, tiling.block_M), T.truncdiv(H, kv_heads)
    attend = block_program(tiling, dtype, no_tma=False)

    @T.prim_func
    def batched_attention(
        Q: strided("q", (B, H, Sq, D), dtype),
        K: strided("k", (B, kv_heads, Sk, D), dtype),
        V: strided("v", (B, kv_heads, Sk, D), dtype),
        Out: strided("out", (B, H, Sq, D), dtype),
        Lse: T.Tensor((B, H, Sq), "float32"),
        scale: T.float32,  # positive, and includes log2(e) so that exp can be exp2
        window: T.int32,
        ahead: T.int32,  # how far a query sees past its own position
    ):
        # The heads of a group start together, and the latest queries, which see most, start first.
        with T.Kernel(tiles * group, kv_heads, B, threads=tiling.threads) as (bx, kv_head, batch):
            head = variable(kv_head * group + T.truncmod(bx, group))
            m0 = variable((tiles - 1 - T.truncdiv(bx, group)) * tiling.block_M)
            place = batch, head, kv_head, m0
            attend((Q, K, V, Out, Lse), place, (Sq, 0, Sk), scale, window, ahead)

    return batched_attention


# TMA is told a tensor's shape by the host, which does not know where a sequence ends.
@tilelang.jit(pass_configs=FAST_MATH | {"tl.disable_warp_specialized": True})
def packed_attention(D: int, dtype: str, tiling: Tiling) -> T.PrimFunc:
    names = "H", "kv_heads", "q_tokens", "k_tokens", "starts"
    H, kv_heads, q_tokens, k_tokens, starts = (T.dynamic(name) for name in names)
    attend, block_M = block_program(tiling, dtype, no_tma=True), tiling.block_M
    tiles, group = q_tokens // block_M + starts, T.truncdiv(H, kv_heads)

    @T.prim_func
    def packed_attention(
        Q: strided("q", (q_tokens, H, D), dtype),
        K: strided("k", (k_tokens, kv_heads, D), dtype),
        V: strided("v", (k_tokens, kv_heads, D), dtype),
        Out: strided("out", (q_tokens, H, D), dtype),
        Lse: T.Tensor((1, H, q_tokens), "float32"),
        Q_starts: T.Tensor((starts,), "int32"),
        K_starts: T.Tensor((starts,), "int32"),
        scale: T.float32,
        ahead: T.int32,
    ):
        with T.Kernel(tiles * group, kv_heads, threads=tiling.threads) as (bx, kv_head):
            head = variable(kv_head * group + T.truncmod(bx, group))
            tile = variable(tiles - 1 - T.truncdiv(bx, group))
            s = find_sequence(Q_starts, tile, block_M)
            m0 = variable(Q_starts[s] + (tile - Q_starts[s] // block_M - s) * block_M)
            # Any rows after the last sequence count as one more, which has no keys.
            q_next = variable(T.if_then_else(s + 1 < starts, Q_starts[s + 1], q_tokens))
            k_next = variable(K_starts[T.min(s + 1, starts - 1)])
            q_end, k_end = T.min(q_next, q_tokens), T.min(k_next, k_tokens)
            if m0 < q_end:
                place, sequence = (0, head, kv_head, m0), (q_end, K_starts[s], k_end)
                tensors = as_batch(Q), as_batch(K), as_batch(V), as_batch(Out), Lse
                attend(tensors, place, sequence, scale, LONGEST, ahead)

    return packed_attention


def choose_tiling(D: int, arch: str) -> Tiling:
    """Up to D = 128 these are chapter 16's. All but Hopper's fit 99 KB of shared memory."""
    width = tilelang.cdiv(D, 64) * 64
    if arch == "sm_90a":
        return Tiling(width, 64, 64, 2, 128)
    if width == 64:
        return Tiling(width, 128, 64, 1, 128, padding=8, q_in_registers=True)
    block_M, block_N = (128, 64) if width == 128 else (64, 32)
    return Tiling(width, block_M, block_N, 1, 128, padding=8, async_q=True)
