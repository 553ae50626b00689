"""Chapter 17's hand-scheduled attention, as a macro that works through a list of jobs."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import tilelang.language as T
from ch16_flash_attention import FULL_ROW, NEG_INF
from ch17_hopper_attention import GROUPS, Ring, Softmax, block_N
from tilelang.layout import make_swizzled_layout

from .places import LOWEST, variable

JOBS = 128  # the length of a block's list, whose last job has no steps


class Job(NamedTuple):
    """A tile of queries, and the keys that it visits. Every field is an integer."""

    batch: Any
    head: Any
    kv_head: Any
    m0: Any
    q_end: Any
    k_end: Any
    first: Any  # the first key
    steps: Any
    oldest: Any  # row i sees the keys from oldest + i to newest + i
    newest: Any


def write(jobs: T.Buffer, wave: int, job: Job) -> None:
    for field, value in enumerate(job):  # noqa: F402, RUF100 (in a download)
        T.buffer_store(jobs, value, [field, wave])


def read(jobs: T.Buffer, wave: int) -> Job:
    return Job(*(jobs[field, wave] for field in range(len(Job._fields))))


def grid(total: int, sms: int) -> Any:
    """A block for each SM, unless their lists would be too long."""
    return T.min(total, sms * T.ceildiv(total, sms * (JOBS - 1)))


@T.macro
def unmasked_steps(job: Job, block_M: int) -> tuple[int, int]:
    """The steps from the first number up to the second hide no key from any row."""
    plain = variable((job.oldest + block_M - 2 - job.first) // block_N + 1)
    edge = variable((T.min(job.newest + 1, job.k_end) - job.first) // block_N)
    return plain, edge


def persistent_program(width: int, dtype: str, sms: int, rows: Callable[..., Any]) -> Any:
    """`rows(X, batch, head, end, start, count)` is the slice of X that the TMA should copy."""
    groups = GROUPS[width]
    producer_registers, consumer_registers = {2: (24, 240), 3: (32, 160)}[groups]
    q_in_registers = groups == 2
    block_M, consumers = 64 * groups, 128 * groups
    STORE, TURN = 1, 1 + groups

    @T.macro
    def write_list(jobs: T.Buffer, total: int, describe: Callable[..., Job]) -> None:
        """Deal the tiles left to right, then right to left. Thread w describes that of wave w."""
        wave, block = T.get_thread_binding(), T.get_block_binding()
        blocks = variable(grid(total, sms))
        dealt = wave * blocks + T.Select(wave % 2 == 0, block, blocks - 1 - block)
        tile = variable(total - 1 - dealt)
        if wave < JOBS:
            jobs[Job._fields.index("steps"), wave] = 0
            if tile >= 0:
                write(jobs, wave, describe(tile))
        T.sync_threads()

    def key_rows(X: T.Buffer, job: Job, n: int) -> Any:
        return rows(X, job.batch, job.kv_head, job.k_end, job.first + n * block_N, block_N)

    @T.macro
    def take_turn(group: int) -> None:
        T.sync_threads(TURN + group, 256)

    @T.macro
    def pass_turn(group: int) -> None:
        T.named_barrier_arrive(TURN + (group + 1) % groups, 256)

    @T.macro
    def start_qk(query: T.Buffer, queries: Ring, wave: int, key: T.Buffer, out: T.Buffer) -> None:
        T.wgmma_gemm(
            query if q_in_registers else queries.tile(wave),
            key,
            out,
            transpose_B=True,
            policy=FULL_ROW,
            clear_accum=True,
        )

    @T.macro
    def finish(result: T.Buffer, ring: Ring, it: int, in_flight: int) -> None:
        T.wait_wgmma(in_flight)
        T.warpgroup_fence_operand(result, num_regs=result.shape[1] // 2)
        ring.release(it)

    @T.macro
    def mask(scores: T.Buffer, job: Job, n: int) -> None:
        """Each edge has a branch of its own, since few tiles meet both."""
        n0 = job.first + n * block_N
        newest = variable(job.newest - n0)
        last = variable(job.k_end - 1 - n0)
        if T.min(newest, last) < block_N - 1:
            limit = T.alloc_fragment((block_M,), "int32")
            for i in T.Parallel(block_M):
                limit[i] = T.min(newest + i, last)
            for i, j in T.Parallel(block_M, block_N):
                scores[i, j] = T.if_then_else(j <= limit[i], scores[i, j], NEG_INF)
        oldest = variable(job.oldest - n0)
        if oldest + block_M > 1:
            for i, j in T.Parallel(block_M, block_N):
                scores[i, j] = T.if_then_else(j >= oldest + i, scores[i, j], NEG_INF)

    @T.macro
    def start(softmax: Softmax, scores: T.Buffer, job: Job) -> None:
        mask(scores, job, 0)
        T.fill(softmax.max, LOWEST / T.max(softmax.scale, 1.0))
        T.reduce_max(scores, softmax.max, dim=1, clear=False)
        T.clear(softmax.sums)
        softmax.exponentiate(scores)

    @T.macro
    def attend(tensors: Any, scale: float, total: int, describe: Callable[..., Job]) -> None:
        Q, K, V, Out, Lse = tensors
        queries = Ring("Q", 1 if q_in_registers else 2, block_M, width, dtype, 4 * groups)
        keys = Ring("K", 2, block_N, width, dtype, 4 * groups)
        values = Ring("V", 2, block_N, width, dtype, 4 * groups)
        Out_shared = T.alloc_shared((groups, 64, width), dtype)
        Lse_shared = T.alloc_shared((block_M,), "float32")
        jobs = T.alloc_shared((len(Job._fields), JOBS), "int32")
        T.annotate_layout({Out_shared: make_swizzled_layout(Out_shared)})
        query = T.alloc_fragment((block_M, width), dtype)
        scores = T.alloc_fragment((block_M, block_N), "float32")
        probs = T.alloc_fragment((block_M, block_N), dtype)
        acc = T.alloc_fragment((block_M, width), "float32")
        row_sum = T.alloc_fragment((block_M,), "float32")
        softmax = Softmax("softmax", block_M, scale, lazy=True)

        write_list(jobs, total, describe)
        tx = T.get_thread_binding()
        wave = variable(0)
        base = variable(0)  # the key blocks of this block's earlier jobs
        job, following = read(jobs, wave), read(jobs, wave + 1)  # read afresh at each use

        if tx >= consumers:
            T.dec_max_nreg(producer_registers)
            if tx < consumers + 32:
                while job.steps > 0:
                    queries.load(wave, rows(Q, job.batch, job.head, job.q_end, job.m0, block_M))
                    for n in T.unroll(job.steps, unroll_factor=1):
                        keys.load(base + n, key_rows(K, job, n))
                    base += job.steps
                    wave += 1
            elif tx < consumers + 64:
                while job.steps > 0:
                    for n in T.unroll(job.steps, unroll_factor=1):
                        values.load(base + n, key_rows(V, job, n))
                    base += job.steps
                    wave += 1
        else:
            T.inc_max_nreg(consumer_registers)
            group = tx // 128
            if group == groups - 1:
                pass_turn(group)

            queries.wait(0)
            if q_in_registers:
                T.copy(T.reshape(queries.tiles, (block_M, width)), query)
            keys.wait(0)
            take_turn(group)
            start_qk(query, queries, 0, keys.tile(0), scores)
            pass_turn(group)
            finish(scores, keys, 0, in_flight=0)
            if q_in_registers:
                queries.release(0)
            start(softmax, scores, job)

            while job.steps > 0:
                steps = variable(job.steps)
                plain, edge = unmasked_steps(job, block_M)  # these never look at the job
                T.copy(scores, probs)
                T.clear(acc)
                for n in T.serial(1, steps):
                    it = base + n
                    keys.wait(it)
                    values.wait(it - 1)
                    take_turn(group)
                    start_qk(query, queries, wave, keys.tile(it), scores)
                    T.wgmma_gemm(probs, values.tile(it - 1), acc, policy=FULL_ROW)
                    pass_turn(group)
                    finish(scores, keys, it, in_flight=1)
                    if n < plain or n >= edge:
                        mask(scores, job, n)
                    softmax.find_max(scores)
                    finish(acc, values, it - 1, in_flight=0)
                    softmax.rescale(acc)
                    softmax.exponentiate(scores)
                    T.copy(scores, probs)
                base += steps
                if not q_in_registers:
                    queries.release(wave)

                # This job's last P V goes with the next job's first Q Kᵀ.
                if following.steps > 0:
                    queries.wait(wave + 1)
                    keys.wait(base)
                values.wait(base - 1)
                if q_in_registers:
                    T.copy(T.reshape(queries.tiles, (block_M, width)), query)
                take_turn(group)
                start_qk(query, queries, wave + 1, keys.tile(base), scores)
                T.wgmma_gemm(probs, values.tile(base - 1), acc, policy=FULL_ROW)
                pass_turn(group)
                T.reduce_sum(softmax.sums, row_sum, dim=1)
                T.tma_store_wait(0)
                T.sync_threads(STORE + group, 128)
                for i in T.Parallel(block_M):
                    Lse_shared[i] = (softmax.max[i] * scale + T.log2(row_sum[i])) * math.log(2)
                finish(scores, keys, base, in_flight=1)
                if q_in_registers:
                    queries.release(wave + 1)
                if following.steps > 0:
                    start(softmax, scores, following)
                finish(acc, values, base - 1, in_flight=0)

                for i in T.Parallel(block_M):  # once for each row, not for each element
                    row_sum[i] = T.Select(row_sum[i] == 0, 0.0, 1 / row_sum[i])
                for i, j in T.Parallel(block_M, width):
                    acc[i, j] *= row_sum[i]
                T.copy(acc, T.reshape(Out_shared, (block_M, width)))
                T.fence_proxy_async()
                T.sync_threads(STORE + group, 128)
                # A store may not start above row 0, so such rows go past the end.
                top = job.m0 + group * 64
                row = variable(T.Select(top < 0, job.q_end, top))
                out = rows(Out, job.batch, job.head, job.q_end, row, 64)
                T.tma_copy(Out_shared[group, :, :], out, leader_scope_threads=128)
                if tx % 128 >= 64:  # the first warp is busy with that copy
                    batch, head, q_end = map(variable, (job.batch, job.head, job.q_end))
                    m = variable(top + tx % 64)
                    if m < q_end:
                        Lse[batch, head, m] = Lse_shared[group * 64 + tx % 64]
                wave += 1
            if group == 0:
                take_turn(group)
            T.tma_store_wait(0)

    return attend
