"""Attention's backward pass with `mma.sync` and `cp.async`. A block owns a tile of keys."""

import math
from typing import Any, NamedTuple

import tilelang
import tilelang.language as T
from ch16_flash_attention import FULL_ROW, strided, up_to
from ch17_hopper_attention import BY_HAND
from ch22_kernels.places import LONGEST, find_sequence, variable

from .ends import ROWS, in_eights, interleaved

PART = 64  # columns of dq at a time, so that one part's atomics overlap the next one's product


class Tiling(NamedTuple):
    width: int  # of a tile: D, rounded up
    block_M: int  # queries in a step
    block_N: int  # keys in a block
    threads: int
    square: bool = False  # each warp takes a square of a product, and not whole rows


def choose_tiling(D: int) -> Tiling:
    """Each fits 99 KB of shared memory."""
    width = tilelang.cdiv(D, 64) * 64
    return {
        64: Tiling(64, 32, 128, 128),
        128: Tiling(128, 64, 64, 128, square=True),
    }.get(width, Tiling(width, 16, 64, 128))


def block_program(tiling: Tiling, dtype: str, on_cpu: bool) -> Any:
    """A step has two or three barriers. With `T.Pipelined` and the compiler's it has up to eight.

    The CPU runs one statement at a time, so there nothing is in flight and nothing waits.
    """
    width, block_M, block_N, _, square = tiling
    policy = T.GemmWarpPolicy.Square if square else FULL_ROW
    fetch = T.copy if on_cpu else T.async_copy

    @T.macro
    def barrier(after_loads: bool = False) -> None:
        if not on_cpu:
            if after_loads:
                T.ptx_wait_group(0)
            T.sync_threads()

    @T.macro
    def load(sources: Any, tiles: Any, batch: int, head: int, m0: int) -> None:
        (Q, dOut, Stats), (Q_shared, dOut_shared, stats) = sources, tiles
        fetch(Q[batch, head, m0 : m0 + block_M, :width], Q_shared)
        fetch(dOut[batch, head, m0 : m0 + block_M, :width], dOut_shared)
        fetch(Stats[batch, head, :, m0 : m0 + block_M], stats)

    def sum_of(batch: int, head: int, m0: int, i: int, d: int) -> tuple[int, int, int, int]:
        """Written so that a thread's addresses are constant distances from two pointers."""
        row = m0 + i % 8
        return batch, head, row // 8 + i // 8, interleaved(row, d)

    @T.macro
    def add(
        dq: T.Buffer, Sums: T.Buffer, batch: int, head: int, m0: int, d0: int, end: int
    ) -> None:
        """A whole tile goes out with no test. A test would put a branch round each atomic."""
        eights = in_eights(Sums)
        T.assume(head >= 0 and head < Sums.shape[1] and m0 >= 0)
        if m0 + block_M <= end:
            T.assume(m0 + block_M <= Sums.shape[2])
            for d, i in T.Parallel(PART, block_M):
                T.atomic_add(eights[sum_of(batch, head, m0, i, d0 + d)], dq[d, i])
        else:
            for d, i in T.Parallel(PART, block_M):
                if m0 + i < end:
                    T.atomic_add(eights[sum_of(batch, head, m0, i, d0 + d)], dq[d, i])

    @T.macro
    def gradients(tensors: Any, place: Any, sequence: Any, scale: float, window: int, ahead: int):
        batch, kv_head, n0 = place
        q_start, q_end, k_end = sequence
        Q, dOut = up_to(tensors.Q, q_end), up_to(tensors.dOut, q_end)
        K, V = up_to(tensors.K, k_end), up_to(tensors.V, k_end)
        dK, dV = up_to(tensors.dK, k_end), up_to(tensors.dV, k_end)
        Stats, Sums = tensors.Stats, tensors.Sums
        K_shared = T.alloc_shared((block_N, width), dtype)
        V_shared = T.alloc_shared((block_N, width), dtype)
        Q_shared = T.alloc_shared((block_M, width), dtype)
        dOut_shared = T.alloc_shared((block_M, width), dtype)
        dS_shared = T.alloc_shared((block_N, block_M), dtype)
        stats = T.alloc_shared((2, block_M), "float32")
        scores = T.alloc_fragment((block_N, block_M), "float32")  # a row for each key
        dP = T.alloc_fragment((block_N, block_M), "float32")
        # A warp that has whole rows of these can multiply them from its registers.
        probs = (T.alloc_shared if square else T.alloc_fragment)((block_N, block_M), dtype)
        dS = dS_shared if square else T.alloc_fragment((block_N, block_M), dtype)
        dq = T.alloc_fragment((PART, block_M), "float32")  # transposed
        dk = T.alloc_fragment((block_N, width), "float32")
        dv = T.alloc_fragment((block_N, width), "float32")
        low, high = T.alloc_fragment((block_N,), "int32"), T.alloc_fragment((block_N,), "int32")

        # Key j of the block is seen by the queries from earliest + j to latest + j.
        earliest = variable(n0 - k_end + q_end - ahead)
        latest = variable(n0 - k_end + q_end + window - 1)
        first = variable(T.max(earliest, q_start))
        steps = variable(T.max(T.ceildiv(T.min(latest + block_N, q_end) - first, block_M), 0))
        group = T.truncdiv(Q.shape[1], K.shape[1])
        head, m0 = variable(kv_head * group), variable(first)
        sources, tiles = (Q, dOut, Stats), (Q_shared, dOut_shared, stats)

        T.clear(dk)
        T.clear(dv)
        if steps > 0:
            fetch(K[batch, kv_head, n0 : n0 + block_N, :width], K_shared)
            fetch(V[batch, kv_head, n0 : n0 + block_N, :width], V_shared)
            load(sources, tiles, batch, head, m0)
        for it in T.serial(group * steps):
            barrier(after_loads=True)
            T.gemm(K_shared, Q_shared, scores, transpose_B=True, policy=policy, clear_accum=True)
            for j, i in T.Parallel(block_N, block_M):  # the next product runs beside these
                scores[j, i] = T.exp2(scores[j, i] * (scale * math.log2(math.e)) - stats[0, i])
            T.gemm(V_shared, dOut_shared, dP, transpose_B=True, policy=policy, clear_accum=True)
            for j, i in T.Parallel(block_N, block_M):
                dP[j, i] = scores[j, i] * (dP[j, i] - stats[1, i])
            edge = m0 < earliest + block_N - 1 or m0 + block_M > T.min(latest + 1, q_end)
            if edge or n0 + block_N > k_end:
                for j in T.Parallel(block_N):
                    low[j] = earliest + j - m0
                    high[j] = T.Select(n0 + j < k_end, T.min(latest + j, q_end - 1) - m0, -1)
                for j, i in T.Parallel(block_N, block_M):
                    seen = low[j] <= i and i <= high[j]
                    scores[j, i] = T.Select(seen, scores[j, i], 0.0)
                    dP[j, i] = T.Select(seen, dP[j, i], 0.0)
            T.copy(scores, probs)
            T.copy(dP, dS)
            if square:
                barrier()
            else:
                T.copy(dS, dS_shared)
            T.gemm(probs, dOut_shared, dv, policy=policy)
            T.gemm(dS, Q_shared, dk, policy=policy)
            barrier()  # dS_shared is whole, and the queries' tiles are free

            here, top = variable(head), variable(m0)
            m0 += block_M
            if m0 == first + steps * block_M:
                head, m0 = head + 1, first
            if it + 1 < group * steps:
                load(sources, tiles, batch, head, m0)
            for part in T.unroll(width // PART):
                d0 = part * PART
                T.gemm(
                    K_shared[:, d0 : d0 + PART], dS_shared, dq, transpose_A=True, clear_accum=True
                )
                add(dq, Sums, batch, here, top, d0, q_end)

        for j, d in T.Parallel(block_N, width):
            dK[batch, kv_head, n0 + j, d] = dk[j, d] * scale
            dV[batch, kv_head, n0 + j, d] = dv[j, d]

    return gradients


class Tensors(NamedTuple):
    Q: Any
    K: Any
    V: Any
    dOut: Any
    Stats: Any
    Sums: Any
    dK: Any
    dV: Any


def tensor_types(D: int, dtype: str) -> Tensors:
    B, H, kv_heads, Sq, Sk = (T.dynamic(name) for name in ("B", "H", "kv_heads", "Sq", "Sk"))
    queries, keys, room = (B, H, Sq, D), (B, kv_heads, Sk, D), T.dynamic("blocks") * ROWS
    return Tensors(
        strided("q", queries, dtype),
        strided("k", keys, dtype),
        strided("v", keys, dtype),
        strided("dout", queries, dtype),
        T.Tensor((B, H, 2, room), "float32"),
        T.Tensor((B, H, room, tilelang.cdiv(D, 64) * 64), "float32"),
        strided("dk", keys, dtype),
        strided("dv", keys, dtype),
    )


@tilelang.jit(pass_configs=BY_HAND)
def batched_backward(D: int, dtype: str, on_cpu: bool = False) -> T.PrimFunc:
    tiling, types = choose_tiling(D), tensor_types(D, dtype)
    (B, kv_heads, Sk, _), Sq = types.K.shape, types.Q.shape[2]
    gradients, block_N = block_program(tiling, dtype, on_cpu), tiling.block_N

    @T.prim_func
    def batched_backward(
        Q: types.Q,  # type: ignore[name-defined]
        K: types.K,  # type: ignore[name-defined]
        V: types.V,  # type: ignore[name-defined]
        dOut: types.dOut,  # type: ignore[name-defined]
        Stats: types.Stats,  # type: ignore[name-defined]
        Sums: types.Sums,  # type: ignore[name-defined]
        dK: types.dK,  # type: ignore[name-defined]
        dV: types.dV,  # type: ignore[name-defined]
        scale: T.float32,
        window: T.int32,
        ahead: T.int32,
    ):
        with T.Kernel(T.ceildiv(Sk, block_N), kv_heads, B, threads=tiling.threads) as (bx, h, b):
            tensors = Tensors(Q, K, V, dOut, Stats, Sums, dK, dV)
            gradients(tensors, (b, h, bx * block_N), (0, Sq, Sk), scale, window, ahead)

    return batched_backward


@tilelang.jit(pass_configs=BY_HAND)
def packed_backward(D: int, dtype: str, on_cpu: bool = False) -> T.PrimFunc:
    """B is 1. Keys after the last sequence count as one more, which has no queries."""
    tiling, types, starts = choose_tiling(D), tensor_types(D, dtype), T.dynamic("starts")
    (_, kv_heads, Sk, _), Sq = types.K.shape, types.Q.shape[2]
    gradients, block_N = block_program(tiling, dtype, on_cpu), tiling.block_N

    @T.prim_func
    def packed_backward(
        Q: types.Q,  # type: ignore[name-defined]
        K: types.K,  # type: ignore[name-defined]
        V: types.V,  # type: ignore[name-defined]
        dOut: types.dOut,  # type: ignore[name-defined]
        Stats: types.Stats,  # type: ignore[name-defined]
        Sums: types.Sums,  # type: ignore[name-defined]
        dK: types.dK,  # type: ignore[name-defined]
        dV: types.dV,  # type: ignore[name-defined]
        Q_starts: T.Tensor((starts,), "int32"),
        K_starts: T.Tensor((starts,), "int32"),
        scale: T.float32,
        ahead: T.int32,
    ):
        with T.Kernel(Sk // block_N + starts, kv_heads, threads=tiling.threads) as (tile, h):
            s = find_sequence(K_starts, tile, block_N)
            n0 = variable(K_starts[s] + (tile - K_starts[s] // block_N - s) * block_N)
            k_next = variable(T.if_then_else(s + 1 < starts, K_starts[s + 1], Sk))
            q_next = variable(Q_starts[T.min(s + 1, starts - 1)])
            k_end, q_end = T.min(k_next, Sk), T.min(q_next, Sq)
            if n0 < k_end:
                tensors = Tensors(Q, K, V, dOut, Stats, Sums, dK, dV)
                gradients(tensors, (0, h, n0), (Q_starts[s], q_end, k_end), scale, LONGEST, ahead)

    return packed_backward
