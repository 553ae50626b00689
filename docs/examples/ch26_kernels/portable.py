"""Attention's backward pass, scheduled by the compiler. A block owns a tile of keys."""

import math
from typing import Any, NamedTuple

import tilelang
import tilelang.language as T
from ch16_flash_attention import FULL_ROW, strided, up_to
from ch22_kernels.places import LONGEST, find_sequence, variable

from .ends import ROWS

OPTIONS = {"tl.enable_fast_math": True, "tl.disable_warp_specialized": True}


class Tiling(NamedTuple):
    width: int  # of a tile: D, rounded up
    block_M: int  # queries in a step
    block_N: int  # keys in a block
    stages: int
    threads: int


def choose_tiling(D: int) -> Tiling:
    """Each fits 99 KB of shared memory."""
    width = tilelang.cdiv(D, 64) * 64
    return {
        64: Tiling(64, 64, 128, 2, 256),
        128: Tiling(128, 32, 128, 1, 256),
    }.get(width, Tiling(width, 16, 64, 1, 128))


def block_program(tiling: Tiling, dtype: str) -> Any:
    width, block_M, block_N, stages, _ = tiling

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
        probs = T.alloc_fragment((block_N, block_M), dtype)
        dS = T.alloc_fragment((block_N, block_M), dtype)
        dq = T.alloc_fragment((block_M, width), "float32")
        dk = T.alloc_fragment((block_N, width), "float32")
        dv = T.alloc_fragment((block_N, width), "float32")

        # Key j of the block is seen by the queries from earliest + j to latest + j.
        earliest = variable(n0 - k_end + q_end - ahead)
        latest = variable(n0 - k_end + q_end + window - 1)
        first = variable(T.max(earliest, q_start))
        steps = variable(T.max(T.ceildiv(T.min(latest + block_N, q_end) - first, block_M), 0))
        group = T.truncdiv(Q.shape[1], K.shape[1])

        T.copy(K[batch, kv_head, n0 : n0 + block_N, :width], K_shared, disable_tma=True)
        T.copy(V[batch, kv_head, n0 : n0 + block_N, :width], V_shared, disable_tma=True)
        T.clear(dk)
        T.clear(dv)
        for g in T.serial(group):
            head = variable(kv_head * group + g)
            for m in T.Pipelined(steps, num_stages=stages):
                m0 = first + m * block_M
                T.copy(Q[batch, head, m0 : m0 + block_M, :width], Q_shared, disable_tma=True)
                T.copy(dOut[batch, head, m0 : m0 + block_M, :width], dOut_shared, disable_tma=True)
                for which, i in T.Parallel(2, block_M):
                    stats[which, i] = Stats[batch, head, which, m0 + i]

                T.gemm(
                    K_shared, Q_shared, scores, transpose_B=True, policy=FULL_ROW, clear_accum=True
                )
                T.gemm(
                    V_shared, dOut_shared, dP, transpose_B=True, policy=FULL_ROW, clear_accum=True
                )
                for j, i in T.Parallel(block_N, block_M):
                    scores[j, i] = T.exp2(scores[j, i] * (scale * math.log2(math.e)) - stats[0, i])
                    dP[j, i] = scores[j, i] * (dP[j, i] - stats[1, i])
                edge = m0 < earliest + block_N - 1 or m0 + block_M > T.min(latest + 1, q_end)
                if edge or n0 + block_N > k_end:
                    for j, i in T.Parallel(block_N, block_M):
                        near = earliest - m0 <= i - j and i - j <= latest - m0
                        seen = near and i < q_end - m0 and j < k_end - n0
                        scores[j, i] = T.Select(seen, scores[j, i], 0.0)
                        dP[j, i] = T.Select(seen, dP[j, i], 0.0)
                T.copy(scores, probs)
                T.copy(dP, dS)
                T.gemm(probs, dOut_shared, dv, policy=FULL_ROW)
                T.gemm(dS, Q_shared, dk, policy=FULL_ROW)

                T.copy(dS, dS_shared)
                T.gemm(dS_shared, K_shared, dq, transpose_A=True, clear_accum=True)
                for i, d in T.Parallel(block_M, width):
                    if i < q_end - m0:
                        T.atomic_add(Sums[batch, head, m0 + i, d], dq[i, d])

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


@tilelang.jit(pass_configs=OPTIONS)
def batched_backward(D: int, dtype: str) -> T.PrimFunc:
    tiling, types = choose_tiling(D), tensor_types(D, dtype)
    (B, kv_heads, Sk, _), Sq = types.K.shape, types.Q.shape[2]
    gradients, block_N = block_program(tiling, dtype), tiling.block_N

    @T.prim_func
    def batched_backward(
        Q: types.Q,
        K: types.K,
        V: types.V,
        dOut: types.dOut,
        Stats: types.Stats,
        Sums: types.Sums,
        dK: types.dK,
        dV: types.dV,
        scale: T.float32,
        window: T.int32,
        ahead: T.int32,
    ):
        with T.Kernel(T.ceildiv(Sk, block_N), kv_heads, B, threads=tiling.threads) as (bx, h, b):
            tensors = Tensors(Q, K, V, dOut, Stats, Sums, dK, dV)
            gradients(tensors, (b, h, bx * block_N), (0, Sq, Sk), scale, window, ahead)

    return batched_backward


@tilelang.jit(pass_configs=OPTIONS)
def packed_backward(D: int, dtype: str) -> T.PrimFunc:
    """B is 1. Keys after the last sequence count as one more, which has no queries."""
    tiling, types, starts = choose_tiling(D), tensor_types(D, dtype), T.dynamic("starts")
    (_, kv_heads, Sk, _), Sq = types.K.shape, types.Q.shape[2]
    gradients, block_N = block_program(tiling, dtype), tiling.block_N

    @T.prim_func
    def packed_backward(
        Q: types.Q,
        K: types.K,
        V: types.V,
        dOut: types.dOut,
        Stats: types.Stats,
        Sums: types.Sums,
        dK: types.dK,
        dV: types.dV,
        Q_starts: T.Tensor((starts,), "int32"),
        K_starts: T.Tensor((starts,), "int32"),
        scale: T.float32,
        ahead: T.int32,
    ):
        with T.Kernel(Sk // block_N + starts, kv_heads, threads=tiling.threads) as (tile, h):
            s = find_sequence(K_starts, tile, block_N)
            n0 = variable(K_starts[s] + (tile - K_starts[s] // block_N - s) * block_N)
            # These two become the shapes of views, which a `variable` cannot be.
            k_end = T.min(T.if_then_else(s + 1 < starts, K_starts[s + 1], Sk), Sk)
            q_end = T.min(Q_starts[T.min(s + 1, starts - 1)], Sq)
            if n0 < k_end:
                tensors = Tensors(Q, K, V, dOut, Stats, Sums, dK, dV)
                gradients(tensors, (0, h, n0), (Q_starts[s], q_end, k_end), scale, LONGEST, ahead)

    return packed_backward
