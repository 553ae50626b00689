"""Attention for one new token, one change at a time, over a cache that has no pages yet.

Each kernel takes Q as (B, key heads, G, D), where G query heads share a key head, and K and V as
(B, S, key heads, D). Sequence b has `Lengths[b]` tokens, and the rest of its cache must be finite.
"""

from _harness import Case, Example, no_spills, preflight, running_on, uses

preflight(__name__, __doc__)

import itertools
import math
import re
from typing import Any

import tilelang
import tilelang.language as T
import torch
from ch23_paged_attention import (
    BLOCK_H,
    BLOCK_N,
    MIXED,
    absorb,
    choose_splits,
    cudnn_unpaged,
    launch,
    make_plan,
    start,
    tiles_from,
)
from ch23_paged_attention import reference as paged_reference
from torch import Tensor


@tilelang.jit(out_idx=[-1], pass_configs={"tl.enable_fast_math": True})
def one_head(kv_heads: int, G: int, D: int, dtype: str = "bfloat16") -> T.PrimFunc:
    B, S = T.dynamic("B"), T.dynamic("S")
    scale = math.log2(math.e) / math.sqrt(D)

    @T.prim_func
    def decode(
        Q: T.Tensor((B, kv_heads, G, D), dtype),
        K: T.Tensor((B, S, kv_heads, D), dtype),
        V: T.Tensor((B, S, kv_heads, D), dtype),
        Lengths: T.Tensor((B,), "int32"),
        Out: T.Tensor((B, kv_heads, G, D), dtype),
    ):
        with T.Kernel(B, kv_heads, G, threads=128) as (b, h, g):
            Q_shared = T.alloc_shared((BLOCK_H, D), dtype)
            K_shared = T.alloc_shared((BLOCK_N, D), dtype)
            V_shared = T.alloc_shared((BLOCK_N, D), dtype)
            acc, row_max, row_sum = start(D)
            end = Lengths[b]

            for i, d in T.Parallel(BLOCK_H, D):
                Q_shared[i, d] = T.if_then_else(i == 0, Q[b, h, g, d], 0)
            for n in T.Pipelined(T.ceildiv(end, BLOCK_N), num_stages=2):
                n0 = n * BLOCK_N
                T.copy(K[b, n0 : n0 + BLOCK_N, h, :], K_shared)
                T.copy(V[b, n0 : n0 + BLOCK_N, h, :], V_shared)
                absorb(Q_shared, K_shared, V_shared, end - n0, scale, (acc, row_max, row_sum))

            for i, d in T.Parallel(BLOCK_H, D):
                if i == 0:
                    Out[b, h, g, d] = acc[i, d] / T.max(row_sum[i], 1.0)

    return decode


@tilelang.jit(out_idx=[-1], pass_configs={"tl.enable_fast_math": True})
def head_group(kv_heads: int, G: int, D: int, dtype: str = "bfloat16") -> T.PrimFunc:
    B, S = T.dynamic("B"), T.dynamic("S")
    scale = math.log2(math.e) / math.sqrt(D)

    @T.prim_func
    def decode(
        Q: T.Tensor((B, kv_heads, G, D), dtype),
        K: T.Tensor((B, S, kv_heads, D), dtype),
        V: T.Tensor((B, S, kv_heads, D), dtype),
        Lengths: T.Tensor((B,), "int32"),
        Out: T.Tensor((B, kv_heads, G, D), dtype),
    ):
        with T.Kernel(B, kv_heads, threads=128) as (b, h):
            Q_shared = T.alloc_shared((BLOCK_H, D), dtype)
            K_shared = T.alloc_shared((BLOCK_N, D), dtype)
            V_shared = T.alloc_shared((BLOCK_N, D), dtype)
            acc, row_max, row_sum = start(D)
            end = Lengths[b]

            T.copy(Q[b, h, 0:BLOCK_H, :], Q_shared)
            for n in T.Pipelined(T.ceildiv(end, BLOCK_N), num_stages=2):
                n0 = n * BLOCK_N
                T.copy(K[b, n0 : n0 + BLOCK_N, h, :], K_shared)
                T.copy(V[b, n0 : n0 + BLOCK_N, h, :], V_shared)
                absorb(Q_shared, K_shared, V_shared, end - n0, scale, (acc, row_max, row_sum))

            for i, d in T.Parallel(BLOCK_H, D):
                Out[b, h, i, d] = acc[i, d] / T.max(row_sum[i], 1.0)

    return decode


@T.macro
def share_of(length: int, split: int, splits: int) -> tuple[int, int, int]:
    """A split's first tile, its number of tiles, and the key at which it stops."""
    share = T.alloc_var("int32", init=T.ceildiv(length, splits * BLOCK_N))
    end = T.alloc_var("int32", init=T.min((split + 1) * share * BLOCK_N, length))
    steps = T.alloc_var("int32", init=T.max(T.ceildiv(end, BLOCK_N) - split * share, 0))
    return split * share, steps, end


@T.macro
def merge(Partial: T.Buffer, Lse: T.Buffer, Out: T.Buffer) -> None:
    """A second kernel: average each head's partial results, weighted by their sums."""
    B, kv_heads, splits, G, D = Partial.shape
    with T.Kernel(B, kv_heads, G, threads=128) as (b, h, g):
        out = T.alloc_fragment((tilelang.next_power_of_2(int(D)),), "float32")
        top = T.alloc_var("float32", init=T.min_value("float32"))
        total = T.alloc_var("float32", init=0.0)

        T.clear(out)
        for split in T.serial(splits):
            top = T.max(top, Lse[b, h, split, g])
        for split in T.serial(splits):
            weight = T.exp2(Lse[b, h, split, g] - top)
            total += weight
            for d in T.Parallel(out.shape[0]):
                out[d] += weight * Partial[b, h, split, g, d]
        for d in T.Parallel(out.shape[0]):
            Out[b, h, g, d] = out[d] / T.max(total, 1.0)


@tilelang.jit(out_idx=[-1], pass_configs={"tl.enable_fast_math": True})
def split_keys(kv_heads: int, G: int, D: int, dtype: str = "bfloat16") -> T.PrimFunc:
    B, S = T.dynamic("B"), T.dynamic("S")
    scale = math.log2(math.e) / math.sqrt(D)
    splits = T.dynamic("splits")

    @T.prim_func
    def decode(
        Q: T.Tensor((B, kv_heads, G, D), dtype),
        K: T.Tensor((B, S, kv_heads, D), dtype),
        V: T.Tensor((B, S, kv_heads, D), dtype),
        Lengths: T.Tensor((B,), "int32"),
        Partial: T.Tensor((B, kv_heads, splits, G, D), "float32"),
        Lse: T.Tensor((B, kv_heads, splits, G), "float32"),
        Out: T.Tensor((B, kv_heads, G, D), dtype),
    ):
        with T.Kernel(B, kv_heads, splits, threads=128) as (b, h, split):
            Q_shared = T.alloc_shared((BLOCK_H, D), dtype)
            K_shared = T.alloc_shared((BLOCK_N, D), dtype)
            V_shared = T.alloc_shared((BLOCK_N, D), dtype)
            acc, row_max, row_sum = start(D)
            first, steps, end = share_of(Lengths[b], split, splits)

            T.copy(Q[b, h, 0:BLOCK_H, :], Q_shared)
            for n in T.Pipelined(steps, num_stages=2):
                n0 = (first + n) * BLOCK_N
                T.copy(K[b, n0 : n0 + BLOCK_N, h, :], K_shared)
                T.copy(V[b, n0 : n0 + BLOCK_N, h, :], V_shared)
                absorb(Q_shared, K_shared, V_shared, end - n0, scale, (acc, row_max, row_sum))

            for i, d in T.Parallel(BLOCK_H, D):
                Partial[b, h, split, i, d] = acc[i, d] / T.max(row_sum[i], 1.0)
            for i in T.Parallel(BLOCK_H):
                Lse[b, h, split, i] = row_max[i] + T.log2(row_sum[i])
        merge(Partial, Lse, Out)

    return decode


def each_head(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
    with running_on(q.device):
        return one_head(*q.shape[1:])(q, k, v, lengths)


def each_group(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
    with running_on(q.device):
        return head_group(*q.shape[1:])(q, k, v, lengths)


def each_split(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
    B, kv_heads, G, D = q.shape
    splits = choose_splits(B * kv_heads, k.shape[1], sms=132)
    partial = q.new_empty((B, kv_heads, splits, G, D), dtype=torch.float32)
    lse = partial.new_empty((B, kv_heads, splits, G))
    with running_on(q.device):
        return split_keys(kv_heads, G, D)(q, k, v, lengths, partial, lse)


def equal_shares(q: Tensor, k: Tensor, v: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    return launch(make_plan(q, k, table)._replace(taper=0), q, k, v, table, lengths)


def tapered_shares(q: Tensor, k: Tensor, v: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    return launch(make_plan(q, k, table)._replace(taper=1), q, k, v, table, lengths)


def reference(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
    """Such a cache is a paged one in which each sequence has one page."""
    table = torch.arange(len(q), device=q.device)[:, None]
    return paged_reference(q.flatten(1, 2), k, v, table, lengths).view(q.shape)


def cudnn(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
    return cudnn_unpaged(q.flatten(1, 2), k, v).unflatten(1, q.shape[1:3])


def batch(lengths: list[int], kv_heads: int) -> Case:
    B, S = len(lengths), max(lengths)
    shapes = (B, kv_heads, 4, 128), (B, S, kv_heads, 128), (B, S, kv_heads, 128)
    return Case(
        f"{B}x{S} {4 * kv_heads}/{kv_heads}x128 bfloat16",
        lambda: [*(torch.randn(s).bfloat16() for s in shapes), torch.tensor(lengths).int()],
        bytes_moved=2 * 2 * 128 * kv_heads * (sum(lengths) + 4 * B),
    )


example = Example(__doc__, archs=("sm_80",))
SIZES = {"kv_heads": 8, "G": 4, "D": 64}
CLAIMS = [uses("cp.async.cg"), uses("mma.sync"), no_spills()]
example.kernel("one_head", one_head, SIZES, claims=CLAIMS, listings=())
example.kernel("head_group", head_group, SIZES, claims=CLAIMS, listings=())
example.kernel("split_keys", split_keys, SIZES, claims=CLAIMS, listings=())

RUNGS = [each_head, each_group, each_split]
for rung in RUNGS:
    example.check(rung, reference, [batch([520, 0, 1, 65], kv_heads=2)])
example.bench(RUNGS, reference, {"cudnn": cudnn}, [batch([32768], 8), batch([2048] * 64, 8)])
example.bench([equal_shares, tapered_shares], paged_reference, {}, [MIXED])


@example.step()
def shares() -> list[list[Any]]:
    """What the rule picks for Llama 3 8B on 132 SMs."""
    rows = []
    for B, length in [(1, 2048), (1, 32768), (16, 4096), (64, 2048), (256, 2048)]:
        splits = choose_splits(B * 8, length, sms=132)
        keys = tilelang.cdiv(length, splits * BLOCK_N) * BLOCK_N
        rows.append([B, f"{length:,}", splits, f"{B * 8 * splits:,}", f"{keys:,}"])
    return rows


@example.step()
def tapers() -> None:
    """The shares of the longest sequence in the batch of mixed lengths."""
    tiles, splits = tilelang.cdiv(15600, BLOCK_N), 16
    for taper in (0, 1):
        left = [int(tiles_from(split, splits, tiles, taper)) for split in range(splits + 1)]
        print(f"taper={taper}:", *(f"{a - b:2}" for a, b in itertools.pairwise(left)))
        assert (left[0], left[-1]) == (tiles, 0)


@example.step()
def two_halves() -> None:
    """Attend to each part of the keys alone, and merge the results."""
    scores, values = torch.tensor([1.0, 3.0, 0.0, 2.0, 2.0]), torch.tensor([10.0, 20, 30, 40, 50])
    parts = [slice(0, 2), slice(2, 5)]
    outs = torch.stack([scores[part].softmax(0) @ values[part] for part in parts])
    lses = torch.stack([scores[part].logsumexp(0) for part in parts])
    merged, whole = lses.softmax(0) @ outs, scores.softmax(0) @ values
    for out, lse, weight in zip(outs, lses, lses.softmax(0), strict=True):
        print(f"output {out:.2f}, log-sum-exp {lse:.3f}, weight {weight:.3f}")
    print(f"merged {merged:.2f}, all keys at once {whole:.2f}, plain mean {outs.mean():.2f}")
    assert torch.isclose(merged, whole) and not torch.isclose(outs.mean(), whole)


def page_loads(page_size: int, way: str) -> T.PrimFunc:
    """Only the loads of K and the first product, in each of the ways that one might write them."""

    @T.prim_func
    def page_loads(
        Q: T.Tensor((16, 64), "float16"),
        K: T.Tensor((100, page_size, 64), "float16"),
        Table: T.Tensor((512 // page_size,), "int32"),
        Scores: T.Tensor((16, 64), "float32"),
        end: T.int32,
    ):
        with T.Kernel(1, threads=128):
            Q_shared = T.alloc_shared((16, 64), "float16")
            K_shared = T.alloc_shared((64, 64), "float16")
            scores = T.alloc_fragment((16, 64), "float32")
            T.copy(Q, Q_shared)
            T.clear(scores)
            for n in T.Pipelined(8, num_stages=2):
                if way == "one copy":
                    T.copy(K[Table[n], :, :], K_shared)
                elif way == "a copy for each page":
                    for p in T.unroll(4):
                        T.copy(K[Table[4 * n + p], :, :], K_shared[16 * p : 16 * p + 16, :])
                else:
                    for j, d in T.Parallel(64, 64):
                        page, real = Table[4 * n + j // 16], n * 64 + j < end
                        if way == "choose the page":
                            K_shared[j, d] = K[T.if_then_else(real, page, -1), j % 16, d]
                        else:
                            K_shared[j, d] = T.if_then_else(real, K[page, j % 16, d], 0)
                T.gemm(Q_shared, K_shared, scores, transpose_B=True)
            T.copy(scores, Scores)

    return page_loads


def loads_of_keys(func: T.PrimFunc, config: dict[str, bool]) -> str:
    target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90a"})
    with target, tilelang.transform.PassContext(config=config):
        source = tilelang.lower(func, target=target).kernel_source
    kinds = {"TMA": r"tma_load\(K_desc", "cp.async": r"cp_async_gs.*\(K\[", "plain": r"\(K \+ "}
    (kind,) = (name for name, pattern in kinds.items() if re.search(pattern, source))
    return kind


@example.step(needs="no gpu")
def ways_to_load() -> list[list[str]]:
    """How the keys reach shared memory on Hopper, with and without warp specialization."""
    configs: list[dict[str, bool]] = [{}, {"tl.disable_warp_specialized": True}]
    ways = ["one copy", "a copy for each page", "choose the value", "choose the page"]
    loads = [
        [loads_of_keys(page_loads(page_size, way), config) for config in configs]
        for page_size, way in zip([64, 16, 16, 16], ways, strict=True)
    ]
    assert [row[0] for row in loads] == ["TMA", "plain", "plain", "cp.async"]
    assert [row[1] for row in loads] == ["cp.async", "cp.async", "plain", "cp.async"]
    return [[way.capitalize(), *row] for way, row in zip(ways, loads, strict=True)]


if __name__ == "__main__":
    raise SystemExit(example.main())
