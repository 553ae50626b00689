"""Attention's backward pass, scheduled by hand for Hopper. A block owns 128 keys."""

import math

import tilelang
import tilelang.language as T
from ch16_flash_attention import FULL_ROW
from ch17_hopper_attention import BY_HAND, HOPPER
from ch22_kernels.places import variable
from tilelang.layout import make_swizzled_layout

from .portable import tensor_types

block_N, stages = 128, 2


def slot(ring: T.Buffer, it: int) -> T.Buffer:
    return ring[it % stages, :, :]


@tilelang.jit(target=HOPPER, pass_configs=BY_HAND)
def hopper_backward(D: int, dtype: str) -> T.PrimFunc:
    """One warp loads, and two warpgroups take 64 keys each."""
    types, width = tensor_types(D, dtype), tilelang.cdiv(D, 64) * 64
    (B, kv_heads, Sk, _), (_, H, Sq, _) = types.K.shape, types.Q.shape
    block_M, group = 8192 // width, T.truncdiv(H, kv_heads)
    # Each warpgroup computes a square of 64 × 64 of dQ.
    halves = T.GemmWarpPolicy.FullCol if width == 128 else FULL_ROW
    roomy = width == 128  # whether the registers can hold probs, scores and dP at once

    @T.macro
    def ready(result: T.Buffer, in_flight: int) -> None:
        T.wait_wgmma(in_flight)
        T.warpgroup_fence_operand(result, num_regs=result.shape[0] * result.shape[1] // 256)

    @T.macro
    def start_dv(scores: T.Buffer, probs: T.Buffer, dOut: T.Buffer, it: int, dv: T.Buffer) -> None:
        T.copy(scores, probs)
        T.wgmma_gemm(probs, slot(dOut, it), dv, policy=FULL_ROW)

    @T.prim_func
    def hopper_backward(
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
        with T.Kernel(T.ceildiv(Sk, block_N), kv_heads, B, threads=384) as (bx, kv_head, b):
            K_shared = T.alloc_shared((block_N, width), dtype)
            V_shared = T.alloc_shared((block_N, width), dtype)
            Q_shared = T.alloc_shared((stages, block_M, width), dtype)
            dOut_shared = T.alloc_shared((stages, block_M, width), dtype)
            dS_shared = T.alloc_shared((block_N, block_M), dtype)
            dQ_shared = T.alloc_shared((block_M, width), "float32")
            stats = T.alloc_shared((stages, 2, block_M), "float32")
            swizzled = K_shared, V_shared, Q_shared, dOut_shared, dS_shared, dQ_shared
            T.annotate_layout({each: make_swizzled_layout(each) for each in swizzled})
            scores = T.alloc_fragment((block_N, block_M), "float32")
            dP = T.alloc_fragment((block_N, block_M), "float32")
            probs = T.alloc_fragment((block_N, block_M), dtype)
            dS = T.alloc_fragment((block_N, block_M), dtype)
            dq = T.alloc_fragment((block_M, width), "float32")
            dk = T.alloc_fragment((block_N, width), "float32")
            dv = T.alloc_fragment((block_N, width), "float32")
            keys_full = T.alloc_barrier([1])
            full, empty = T.alloc_barrier([1] * stages), T.alloc_barrier([8] * stages)
            dq_full, dq_empty = T.alloc_barrier([256]), T.alloc_barrier([1])

            tx, n0 = T.get_thread_binding(), bx * block_N
            earliest, latest = n0 - Sk + Sq - ahead, n0 - Sk + Sq + window - 1
            first = variable(T.max(earliest, 0) // 64 * 64)
            steps = variable(T.max(T.ceildiv(T.min(latest + block_N, Sq) - first, block_M), 0))
            it = variable(0)

            if tx >= 256:
                T.dec_max_nreg(24)
                if tx < 256 + 32:  # this warp loads
                    T.tma_copy(
                        K[b, kv_head, n0 : n0 + block_N, :width], K_shared, barrier=keys_full[0]
                    )
                    T.tma_copy(
                        V[b, kv_head, n0 : n0 + block_N, :width], V_shared, barrier=keys_full[0]
                    )
                    if T.shuffle_elect(32):
                        T.barrier_arrive(keys_full[0])
                    for g in T.unroll(group, unroll_factor=1):
                        for m in T.unroll(steps, unroll_factor=1):
                            head, m0 = kv_head * group + g, first + m * block_M
                            T.barrier_wait(empty[it % stages], (it // stages + 1) % 2)
                            T.tma_copy(
                                Q[b, head, m0 : m0 + block_M, :width],
                                slot(Q_shared, it),
                                barrier=full[it % stages],
                            )
                            T.tma_copy(
                                dOut[b, head, m0 : m0 + block_M, :width],
                                slot(dOut_shared, it),
                                barrier=full[it % stages],
                            )
                            T.tma_copy(
                                Stats[b, head, :, m0 : m0 + block_M],
                                slot(stats, it),
                                barrier=full[it % stages],
                            )
                            if T.shuffle_elect(32):
                                T.barrier_arrive(full[it % stages])
                            it += 1
                elif tx < 256 + 64:  # this one adds each tile of dQ to global memory
                    for g in T.unroll(group, unroll_factor=1):
                        for m in T.unroll(steps, unroll_factor=1):
                            head, m0 = kv_head * group + g, first + m * block_M
                            T.barrier_wait(dq_full[0], it % 2)
                            T.atomic_add(
                                Sums[b, head, m0 : m0 + block_M, :], dQ_shared, use_tma=True
                            )
                            if T.shuffle_elect(32):
                                T.barrier_arrive(dq_empty[0])
                            it += 1
            else:
                T.inc_max_nreg(240)
                T.clear(dk)
                T.clear(dv)
                T.barrier_wait(keys_full[0], 0)
                for _ in T.serial(group):
                    for m in T.serial(steps):
                        m0 = first + m * block_M
                        T.barrier_wait(full[it % stages], it // stages % 2)
                        T.wgmma_gemm(
                            K_shared,
                            slot(Q_shared, it),
                            scores,
                            transpose_B=True,
                            policy=FULL_ROW,
                            clear_accum=True,
                        )
                        T.wgmma_gemm(
                            V_shared,
                            slot(dOut_shared, it),
                            dP,
                            transpose_B=True,
                            policy=FULL_ROW,
                            clear_accum=True,
                        )
                        ready(scores, in_flight=1)
                        for j, i in T.Parallel(block_N, block_M):
                            exponent = (
                                scores[j, i] * (scale * math.log2(math.e))
                                - stats[it % stages, 0, i]
                            )
                            scores[j, i] = T.exp2(exponent)
                        edge = m0 < earliest + block_N - 1 or m0 + block_M > T.min(latest + 1, Sq)
                        if edge or n0 + block_N > Sk:
                            low = T.alloc_fragment((block_N,), "int32")
                            high = T.alloc_fragment((block_N,), "int32")
                            for j in T.Parallel(block_N):
                                low[j] = earliest + j - m0
                                high[j] = T.Select(n0 + j < Sk, T.min(latest + j, Sq - 1) - m0, -1)
                            for j, i in T.Parallel(block_N, block_M):
                                scores[j, i] = T.Select(
                                    low[j] <= i and i <= high[j], scores[j, i], 0.0
                                )
                        ready(dP, in_flight=0)
                        if roomy:
                            start_dv(scores, probs, dOut_shared, it, dv)
                        for j, i in T.Parallel(block_N, block_M):
                            dS[j, i] = scores[j, i] * (dP[j, i] - stats[it % stages, 1, i])
                        if not roomy:
                            start_dv(scores, probs, dOut_shared, it, dv)
                        T.barrier_wait(dq_full[0], (it + 1) % 2)  # the last dQ has read dS_shared
                        T.copy(dS, dS_shared)
                        T.fence_proxy_async()
                        T.sync_threads(1, 256)  # dQ needs both warpgroups' keys
                        T.wgmma_gemm(
                            dS_shared,
                            K_shared,
                            dq,
                            transpose_A=True,
                            policy=halves,
                            clear_accum=True,
                        )
                        T.wgmma_gemm(dS, slot(Q_shared, it), dk, policy=FULL_ROW)
                        ready(dq, in_flight=1)
                        T.barrier_wait(dq_empty[0], (it + 1) % 2)
                        T.copy(dq, dQ_shared)
                        T.fence_proxy_async()
                        T.barrier_arrive(dq_full[0])
                        T.wait_wgmma(0)
                        if T.shuffle_elect(32):
                            T.barrier_arrive(empty[it % stages])
                        it += 1

                ready(dv, in_flight=0)
                ready(dk, in_flight=0)
                for j, d in T.Parallel(block_N, width):
                    dk[j, d] *= scale
                T.sync_threads(1, 256)  # the keys and values are no longer needed
                T.copy(dk, K_shared)
                T.copy(dv, V_shared)
                T.fence_proxy_async()
                T.sync_threads(1, 256)
                T.tma_copy(K_shared, dK[b, kv_head, n0 : n0 + block_N, :width])
                T.tma_copy(V_shared, dV[b, kv_head, n0 : n0 + block_N, :width])
                T.tma_store_wait(0)

    return hopper_backward
