"""The kernels for Hopper. Each says what its jobs are, and how the TMA reaches its rows."""

from functools import partial
from typing import Any

import tilelang
import tilelang.language as T
from ch16_flash_attention import strided
from ch17_hopper_attention import BY_HAND, GROUPS, HOPPER, block_N

from .places import LONGEST, find_sequence, variable
from .schedule import Job, grid, persistent_program


def job_for(place: Any, sequence: Any, block_M: int, window: int, ahead: int) -> Job:
    (batch, head, kv_head, m0), (q_end, k_start, k_end) = place, sequence
    oldest, newest = m0 - q_end + k_end - window + 1, m0 - q_end + k_end + ahead
    first = T.max(oldest, k_start)
    steps = T.max(T.ceildiv(T.min(newest + block_M, k_end) - first, block_N), 1)
    steps = T.Select(m0 < q_end, steps, 1)
    return Job(batch, head, kv_head, m0, q_end, k_end, first, steps, oldest, newest)


@T.macro
def batched_job(
    sizes: Any, block_M: int, keys_in_l2: int, window: int, ahead: int, tile: int
) -> Job:
    """Chapter 17's order: sections of heads that fit L2, each sorted by length."""
    B, H, kv_heads, Sq, Sk = sizes
    tiles, group = T.ceildiv(Sq, block_M), T.truncdiv(H, kv_heads)
    fit = T.max(T.truncdiv(keys_in_l2, Sk) * group, T.max(group, 2))
    section = variable(T.min(fit, B * H))
    number = variable(T.truncdiv(tile, section * tiles))
    size = variable(T.min(section, B * H - number * section))
    rank = variable(T.truncdiv(tile - number * section * tiles, size))
    flat = variable(tile - number * section * (tiles - 1) - rank * size)
    batch = variable(T.truncdiv(flat, H))
    head = variable(flat - batch * H)
    from_end = T.Select(number % 2 == 0, tiles - rank, rank + 1)
    m0 = variable(T.ceildiv(Sq, 64) * 64 - from_end * block_M)
    place = batch, head, T.truncdiv(head, group), m0
    return job_for(place, (Sq, 0, Sk), block_M, window, ahead)


@T.macro
def packed_job(
    sizes: Any, block_M: int, Q_starts: T.Buffer, K_starts: T.Buffer, ahead: int, number: int
) -> Job:
    """All the heads of a tile have neighbouring numbers, since they take equally long."""
    (H, kv_heads, q_tokens, k_tokens), starts = sizes, Q_starts.shape[0]
    tile = variable(T.truncdiv(number, H))
    head = variable(number - tile * H)
    s = find_sequence(Q_starts, tile, block_M)
    m0 = variable(T.max(Q_starts[s] + (tile - Q_starts[s] // block_M - s) * block_M, 0))
    q_end = variable(T.min(T.if_then_else(s + 1 < starts, Q_starts[s + 1], q_tokens), q_tokens))
    k_start = variable(T.max(K_starts[s], 0))
    k_end = variable(T.min(K_starts[T.min(s + 1, starts - 1)], k_tokens))
    place = 0, head, T.truncdiv(head, T.truncdiv(H, kv_heads)), m0
    return job_for(place, (q_end, k_start, k_end), block_M, LONGEST, ahead)


@tilelang.jit(target=HOPPER, pass_configs=BY_HAND)
def hopper_batched(D: int, dtype: str, sms: int, l2_bytes: int) -> T.PrimFunc:
    B, H, kv_heads, Sq, Sk = (T.dynamic(name) for name in ("B", "H", "kv_heads", "Sq", "Sk"))
    width = tilelang.cdiv(D, 64) * 64
    block_M = 64 * GROUPS[width]
    total = B * H * T.ceildiv(Sq, block_M)
    keys_in_l2 = l2_bytes // 4 // (4 * D)  # with their values, in a quarter of it

    def rows(X: T.Buffer, batch: int, head: int, end: int, start: int, count: int) -> Any:
        return X[batch, head, start : start + count, :width]

    attend = persistent_program(width, dtype, sms, rows)

    @T.prim_func
    def hopper_batched(
        Q: strided("q", (B, H, Sq, D), dtype),
        K: strided("k", (B, kv_heads, Sk, D), dtype),
        V: strided("v", (B, kv_heads, Sk, D), dtype),
        Out: strided("out", (B, H, Sq, D), dtype),
        Lse: T.Tensor((B, H, Sq), "float32"),
        scale: T.float32,
        window: T.int32,
        ahead: T.int32,
    ):
        with T.Kernel(grid(total, sms), threads=2 * block_M + 128):
            sizes = B, H, kv_heads, Sq, Sk
            describe = partial(batched_job, sizes, block_M, keys_in_l2, window, ahead)
            attend((Q, K, V, Out, Lse), scale, total, describe)

    return hopper_batched


FAR = 2**30


def ragged(X: T.Buffer) -> T.Buffer:
    """A view of X in which element [FAR, head, end, FAR + row - end] is X[row, head].

    So the TMA's bounds check refuses a row from `end` on. The first axis takes the FAR rows off
    again: FAR of its strides are 2**64 bytes less FAR rows, and an address has 64 bits.
    """
    (tokens, H, D), (row, head, _) = X.shape, X.strides
    shape, strides = (FAR + 1, H, tokens + 1, FAR, D), (2**33 - row, head, row, row, 1)
    return T.StridedTensor(shape, strides, X.dtype, data=X.data)


@tilelang.jit(target=HOPPER, pass_configs=BY_HAND)
def hopper_packed(D: int, dtype: str, sms: int) -> T.PrimFunc:
    names = "H", "kv_heads", "q_tokens", "k_tokens", "starts"
    H, kv_heads, q_tokens, k_tokens, starts = (T.dynamic(name) for name in names)
    width = tilelang.cdiv(D, 64) * 64
    block_M = 64 * GROUPS[width]
    total = (q_tokens // block_M + starts) * H

    def rows(X: T.Buffer, batch: int, head: int, end: int, start: int, count: int) -> Any:
        row = variable(FAR + start - end)[0]
        return X[FAR, head, end, row : row + count, :width]

    attend = persistent_program(width, dtype, sms, rows)

    @T.prim_func
    def hopper_packed(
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
        with T.Kernel(grid(total, sms), threads=2 * block_M + 128):
            sizes = H, kv_heads, q_tokens, k_tokens
            describe = partial(packed_job, sizes, block_M, Q_starts, K_starts, ahead)
            attend((ragged(Q), ragged(K), ragged(V), ragged(Out), Lse), scale, total, describe)

    return hopper_packed
