"""Hopper's attention operators cannot run on the CPU, but the jobs that they work through can."""

import random

import pytest
import tilelang.language as T
import torch
from ch22_attention import reach, visible_keys
from ch22_kernels.hopper import FAR, batched_job, packed_job, ragged
from ch22_kernels.schedule import Job, block_N, unmasked_steps, write

from tilebook import cpu

FIELDS = len(Job._fields)


def job_table(block_M, is_packed):
    total, starts = T.dynamic("total"), T.dynamic("starts")

    @T.macro
    def keep(Jobs, tile, job):
        write(Jobs, tile, job)
        Jobs[FIELDS, tile], Jobs[FIELDS + 1, tile] = unmasked_steps(Job(*job), block_M)

    @T.prim_func
    def main(
        N: T.Tensor((7,), "int32"),
        Q_starts: T.Tensor((starts,), "int32"),
        K_starts: T.Tensor((starts,), "int32"),
        Jobs: T.Tensor((FIELDS + 2, total), "int32"),
    ):
        with T.Kernel(total, threads=1) as tile:
            if is_packed:
                sizes = N[1], N[2], N[3], N[4]
                keep(Jobs, tile, packed_job(sizes, block_M, Q_starts, K_starts, N[6], tile))
            else:
                sizes = N[0], N[1], N[2], N[3], N[4]
                keep(Jobs, tile, batched_job(sizes, block_M, 900, N[5], N[6], tile))

    return cpu.compile(main)


def visits(table, block_M, sizes, mask, total, starts=([0], [0])):
    """How often each row is stored, and how often each of its scores counts."""
    B, H, kv_heads, Sq, Sk = sizes
    jobs = torch.empty(FIELDS + 2, total, dtype=torch.int32)
    table(*(torch.tensor(each).int() for each in ([*sizes, *mask], *starts)), jobs)
    stored, counted = torch.zeros(B, H, Sq), torch.zeros(B, H, Sq, Sk)
    for *fields, plain, edge in jobs.T.tolist():
        job, i = Job(*fields), torch.arange(block_M)[:, None]
        assert job.steps > 0 and job.first >= 0 and job.kv_head == job.head // (H // kv_heads)
        assert job.m0 >= 0 or job.m0 % 64 == 0  # a warpgroup's rows lie on one side of row 0
        step = torch.arange(job.steps * block_N) // block_N
        key = job.first + torch.arange(job.steps * block_N)
        seen = (job.oldest + i <= key) & (key <= job.newest + i) & (key < job.k_end)
        seen |= (step > 0) & (plain <= step) & (step < edge)
        real = ((job.m0 + i >= 0) & (job.m0 + i < job.q_end))[:, 0]
        rows, (at_row, at_key) = (job.m0 + i)[real, 0], seen[real].nonzero().T
        stored[job.batch, job.head, rows] += 1
        counted[job.batch, job.head, rows[at_row], key[at_key]] += 1
    return stored, counted


@pytest.mark.parametrize("block_M", [128, 192])
def test_a_batch_counts_each_visible_score_once(block_M):
    table, draw = job_table(block_M, is_packed=False), random.Random(0)
    for _ in range(25):
        B, kv_heads, Sq, Sk = (draw.randint(1, most) for most in (3, 3, 700, 700))
        H, causal = kv_heads * draw.randint(1, 3), draw.random() < 0.5
        window, total = draw.choice([None, draw.randint(1, 600)]), B * H * -(-Sq // block_M)
        sizes = B, H, kv_heads, Sq, Sk
        stored, counted = visits(table, block_M, sizes, reach(causal, window), total)
        assert stored.eq(1).all()
        assert counted.eq(visible_keys(torch.arange(Sq), Sq, Sk, causal, window)).all()


@pytest.mark.parametrize("block_M", [128, 192])
def test_packed_sequences_count_only_their_own_scores(block_M):
    table, draw = job_table(block_M, is_packed=True), random.Random(1)
    for _ in range(15):
        pairs = [[draw.choice([0, 128, draw.randint(1, 450)]) for _ in "qk"] for _ in range(4)]
        starts = torch.tensor([[0, 0], *pairs]).cumsum(0).T.tolist()
        Sq, Sk, causal = starts[0][-1] + 9, starts[1][-1] + 5, draw.random() < 0.5
        sizes, total = (1, 4, 2, Sq, Sk), (Sq // block_M + 5) * 4
        stored, counted = visits(table, block_M, sizes, reach(causal, None), total, starts)
        masks = [visible_keys(torch.arange(m), m, n, causal, None).float() for m, n in pairs]
        assert stored.eq(1).all()
        assert counted.eq(torch.block_diag(*masks, torch.zeros(9, 5))).all()


def test_a_ragged_view_reaches_a_row_only_before_its_end():
    view = ragged(T.StridedTensor((500, 3, 64), (T.int64(256), T.int64(72), 1), "float16"))
    shape, strides = ([int(each) for each in sizes] for sizes in (view.shape, view.strides))
    for end, row in [(0, 0), (1, 0), (100, 99), (100, 100), (500, 0), (500, 499), (500, 627)]:
        at = FAR, 2, end, FAR + row - end, 5
        address = sum(2 * index * stride for index, stride in zip(at, strides, strict=True))
        assert address % 2**64 == 2 * (256 * row + 72 * 2 + 5)
        assert all(0 <= index < size for index, size in zip(at, shape, strict=True)) == (row < end)
    assert all(0 < 2 * stride < 2**40 and stride % 8 == 0 for stride in strides[:-1])
