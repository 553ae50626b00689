"""Attention for one new token of each sequence, over a cache of keys and values kept in pages.

`paged_attention(q, k_cache, v_cache, page_table, lengths)` works in float16 or bfloat16. It splits
each sequence's keys among several blocks, and merges their results. `tilebook.ops` offers it.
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
    preflight,
    running_on,
    uses,
)

preflight(__name__, __doc__)

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tilelang
import tilelang.language as T
import torch
from ch16_flash_attention import VECTOR, in_place, strided, up_to
from ch21_linear import compile_kernel, on_device_of, remember, signature
from ch22_attention import check_one_device, check_options, check_scale, indices
from ch22_attention import reference as attention_reference
from tilelang import cdiv
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

BLOCK_H, BLOCK_N = 16, 64  # a tile of scores: query heads by keys
MERGED = 16  # splits that the merge loads at once
FULL_COL = T.GemmWarpPolicy.FullCol
NEG_INF = -T.infinity("float32")
OPTIONS = {"tl.enable_fast_math": True, "tl.disable_warp_specialized": True}


@T.macro
def start(D: int) -> tuple[T.Buffer, T.Buffer, T.Buffer]:
    """The state of online softmax, before it has seen a key."""
    acc = T.alloc_fragment((BLOCK_H, D), "float32")
    row_max = T.alloc_fragment((BLOCK_H,), "float32")
    row_sum = T.alloc_fragment((BLOCK_H,), "float32")
    T.clear(acc)
    T.fill(row_max, NEG_INF)
    T.clear(row_sum)
    return acc, row_max, row_sum


@T.macro
def absorb(
    Q_shared: T.Buffer, K_shared: T.Buffer, V_shared: T.Buffer, keys: int, scale: float, state: Any
) -> None:
    """Add the first `keys` rows of a tile of keys and values to the state."""
    acc, row_max, row_sum = state
    scores = T.alloc_fragment((BLOCK_H, BLOCK_N), "float32")
    probs = T.alloc_shared((BLOCK_H, BLOCK_N), Q_shared.dtype)
    old_max = T.alloc_fragment((BLOCK_H,), "float32")
    rescale = T.alloc_fragment((BLOCK_H,), "float32")

    T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=FULL_COL, clear_accum=True)
    for i, j in T.Parallel(BLOCK_H, BLOCK_N):
        scores[i, j] = T.if_then_else(j < keys, scores[i, j] * scale, NEG_INF)
    T.copy(row_max, old_max)
    T.reduce_max(scores, row_max, dim=1, clear=False)
    for i in T.Parallel(BLOCK_H):
        rescale[i] = T.exp2(old_max[i] - row_max[i])
        row_sum[i] *= rescale[i]
    for i, j in T.Parallel(BLOCK_H, BLOCK_N):
        scores[i, j] = T.exp2(scores[i, j] - row_max[i])
    T.reduce_sum(scores, row_sum, dim=1, clear=False)
    for i, d in T.Parallel(*acc.shape):
        acc[i, d] *= rescale[i]
    T.copy(scores, probs)
    T.gemm(probs, V_shared, acc, policy=FULL_COL)


def tiles_from(split: int, splits: int, tiles: int, taper: int) -> Any:
    """How many tiles are left for this split and the later ones. `taper` is 0 or 1."""
    even = T.truncdiv(tiles * (splits - split), splits)
    return T.truncdiv(even * (splits - split * taper), splits)


@T.macro
def tapered_share(length: int, split: int, splits: int, taper: int) -> tuple[int, int, int]:
    """A split's first tile, its number of tiles, and the key at which it stops."""
    tiles = T.alloc_var("int32", init=T.ceildiv(length, BLOCK_N))
    first = T.alloc_var("int32", init=tiles - tiles_from(split, splits, tiles, taper))
    steps = T.alloc_var("int32", init=tiles - tiles_from(split + 1, splits, tiles, taper) - first)
    end = T.alloc_var("int32", init=T.min((first + steps) * BLOCK_N, length))
    return first, steps, end


@T.macro
def gather(
    Cache: T.Buffer, tile: T.Buffer, Table: T.Buffer, b: int, h: int, n: int, end: int
) -> None:
    """Copy head h of sequence b's n-th tile of tokens. Those from `end` on become zeros."""
    page_size = Cache.shape[1]
    for j, d in T.Parallel(*tile.shape):
        token = n * BLOCK_N + j
        page = T.if_then_else(token < end, Table[b, token // page_size], -1)
        tile[j, d] = Cache[page, token % page_size, h, d]


def aligned(X: T.Buffer) -> T.Buffer:
    """All of X, with strides that are visibly multiples of 16 bytes."""
    return up_to(X, X.shape[2])


def in_groups(Q: T.Buffer, G: int) -> T.Buffer:
    """Q, which is (B, H, D), as (B, key heads, G, D)."""
    (B, H, D), (batch, head, _) = Q.shape, Q.strides
    batch, head = batch // VECTOR * VECTOR, head // VECTOR * VECTOR
    return T.StridedTensor((B, H // G, G, D), (batch, G * head, head, 1), Q.dtype, data=Q.data)


@T.macro
def merge_parts(Parts: T.Buffer, Out: T.Buffer, early_launch: bool) -> None:
    """A second kernel. It loads MERGED splits at once, and takes their softmax online."""
    (B, H, D), splits = Out.shape, Parts.shape[2]
    with T.Kernel(B, H, threads=128) as (b, head):
        out = T.alloc_fragment((max(128, tilelang.next_power_of_2(int(D))),), "float32")
        parts = T.alloc_fragment((MERGED, out.shape[0]), "float32")
        T.annotate_layout({parts: T.Fragment(parts.shape, forward_fn=column_to_thread)})
        lses = T.alloc_local((MERGED,), "float32")
        top = T.alloc_var("float32", init=T.min_value("float32"))
        total = T.alloc_var("float32", init=0.0)

        T.clear(out)
        if early_launch:
            T.pdl_sync()  # until the first kernel has finished, and its stores can be seen
        for first in T.serial(0, splits, MERGED):
            for s in T.unroll(MERGED):
                lses[s] = T.if_then_else(first + s < splits, Parts[b, head, first + s, D], NEG_INF)
            for s, d in T.Parallel(*parts.shape):
                parts[s, d] = Parts[b, head, first + s, T.min(d, D - 1)]
            old_top = T.alloc_var("float32", init=top)
            for s in T.unroll(MERGED):
                top = T.max(top, lses[s])
            total *= T.exp2(old_top - top)
            for d in T.Parallel(out.shape[0]):
                out[d] *= T.exp2(old_top - top)
            for s in T.unroll(MERGED):
                weight = T.exp2(lses[s] - top)
                total += weight
                for d in T.Parallel(out.shape[0]):
                    out[d] += weight * parts[s, d]
        for d in T.Parallel(out.shape[0]):
            Out[b, head, d] = out[d] / T.max(total, 1.0)


def column_to_thread(s: int, d: int) -> tuple[int, int]:
    return d % 128, d // 128 * MERGED + s


def resident_blocks(D: int) -> int:
    """How many blocks an SM should hold. The compiler is told to leave registers for them."""
    return 4 if D <= 128 else 2


@tilelang.jit(pass_configs=OPTIONS)
def paged_decode(
    G: int, D: int, page_size: int, dtype: str, early_launch: bool = False
) -> T.PrimFunc:
    """With `early_launch`, which needs Hopper, the merge starts before this kernel has ended."""
    B, kv_heads, splits = T.dynamic("B"), T.dynamic("kv_heads"), T.dynamic("splits")
    pages, width, head_tiles = T.dynamic("pages"), T.dynamic("width"), cdiv(G, BLOCK_H)
    block_D = max(64, tilelang.next_power_of_2(D))

    @T.prim_func
    def paged_decode(
        K: strided("k", (pages, page_size, kv_heads, D), dtype),
        V: strided("v", (pages, page_size, kv_heads, D), dtype),
        Q: strided("q", (B, kv_heads * G, D), dtype),
        Table: strided("table", (B, width), "int32"),
        Lengths: T.Tensor((B,), "int32"),
        Parts: T.Tensor((B, kv_heads * G, splits, D + VECTOR), "float32"),  # column D has the LSE
        Out: T.Tensor((B, kv_heads * G, D), dtype),
        scale: T.float32,  # includes log2(e), so that exp can be exp2
        taper: T.int32,
    ):
        with T.Kernel(B * kv_heads, splits, head_tiles, threads=128) as (pair, split, tile):
            T.annotate_min_blocks_per_sm(resident_blocks(D))
            Q_shared = T.alloc_shared((BLOCK_H, block_D), dtype)
            K_shared = T.alloc_shared((BLOCK_N, block_D), dtype)
            V_shared = T.alloc_shared((BLOCK_N, block_D), dtype)
            acc, row_max, row_sum = state = start(block_D)
            b = T.alloc_var("int32", init=T.truncdiv(pair, kv_heads))
            h, g0 = T.alloc_var("int32", init=pair - b * kv_heads), tile * BLOCK_H
            length = T.max(T.min(Lengths[b], width * page_size), 0)
            first, steps, end = tapered_share(length, split, splits, taper)

            T.copy(in_groups(Q, G)[b, h, g0 : g0 + BLOCK_H, 0:block_D], Q_shared)
            for n in T.Pipelined(steps, num_stages=1):
                gather(aligned(K), K_shared, Table, b, h, first + n, end)
                gather(aligned(V), V_shared, Table, b, h, first + n, end)
                absorb(Q_shared, K_shared, V_shared, end - (first + n) * BLOCK_N, scale, state)
            if early_launch:
                T.pdl_trigger()

            for i, d in T.Parallel(BLOCK_H, block_D):
                acc[i, d] /= T.max(row_sum[i], 1.0)
            for i, d in T.Parallel(BLOCK_H, block_D):
                if g0 + i < G and d < D:
                    Parts[b, h * G + g0 + i, split, d] = acc[i, d]
            for i in T.Parallel(BLOCK_H):
                if g0 + i < G:
                    Parts[b, h * G + g0 + i, split, D] = row_max[i] + T.log2(row_sum[i])
        merge_parts(Parts, Out, early_launch)

    return paged_decode


def choose_splits(pairs: int, longest: int, sms: int, resident: int = 3) -> int:
    """One full wave of blocks, or else many short ones. An SM holds `resident` blocks."""
    tiles, one_wave = cdiv(longest, BLOCK_N), resident * sms // pairs
    splits: int = min(one_wave, tiles // 2) if tiles <= 32 * one_wave else cdiv(tiles, 16)
    return max(min(splits, 64), 1)


def check_paged(q: Any, k_cache: Any, v_cache: Any, page_table: Any, lengths: Any) -> None:
    """Raise unless the tensors' types and shapes fit together."""
    halves = torch.float16, torch.bfloat16
    check_tensors(halves, rank=None, q=q, k_cache=k_cache, v_cache=v_cache)
    check_tensors(halves, rank=3, q=q)
    check_tensors(halves, rank=4, k_cache=k_cache, v_cache=v_cache)
    check_tensors((torch.int32, torch.int64), rank=2, page_table=page_table)
    check_tensors((torch.int32, torch.int64), rank=1, lengths=lengths)
    (B, H, D), (pages, page_size, kv_heads, _) = q.shape, k_cache.shape
    tensors = {"q": q, "k_cache": k_cache, "v_cache": v_cache}
    tensors |= {"page_table": page_table, "lengths": lengths}

    def refuse(rule: str) -> ValueError:
        shapes = ", ".join(f"{name} is {tuple(x.shape)}" for name, x in tensors.items())
        return ValueError(f"{rule}, but {shapes}")

    if k_cache.shape != v_cache.shape:
        raise refuse("k_cache and v_cache must have one shape, (pages, page size, key heads, D)")
    if k_cache.shape[3] != D or D % 8 or not 0 < D <= 256:
        raise refuse("q and the caches must have one head size D, a multiple of 8 up to 256")
    if not any(page_size == 2**bits for bits in range(4, 31)):
        raise refuse("the page size, a cache's second axis, must be a power of two from 16 up")
    if not kv_heads or H % kv_heads:
        raise refuse("the heads of q must be a multiple of the caches' heads, their third axis")
    if page_table.shape[0] != B or lengths.shape[0] != B:
        raise refuse("page_table and lengths must have a row for each sequence of q")
    if H > 8192 or B * H > 2**30 or pages > 2**29 or page_table.shape[1] * page_size > 2**29:
        raise refuse("the limits are 8192 heads, 2**30 queries, and 2**29 pages or tokens in a row")
    check_one_device(**tensors)


def check_pages(page_table: Tensor, lengths: Tensor, pages: int, page_size: int) -> None:
    """This reads the values, so on a GPU it would wait."""
    room = page_table.shape[1] * page_size
    if len(wrong := lengths[(lengths < 0) | (lengths > room)]):
        raise ValueError(f"lengths holds {wrong[0]}, but page_table has room for 0 to {room}")
    used = torch.arange(0, room, page_size) < lengths[:, None]
    for b, column in (used & ((page_table < 0) | (page_table >= pages))).nonzero().tolist():
        raise ValueError(
            f"sequence {b} has length {lengths[b]}, but page_table[{b}, {column}] is"
            f" {page_table[b, column]}, and the caches have {pages} pages"
        )


class Plan(NamedTuple):
    kernel: Callable[..., None] | None  # None if there is no query, or no room for a key
    splits: int
    taper: int = 0  # 1 if the blocks make two waves or more


def make_plan(q: Tensor, cache: Tensor, page_table: Tensor, build: Any = compile_kernel) -> Plan:
    (B, H, D), (_, page_size, kv_heads, _) = q.shape, cache.shape
    if not (q.numel() and cache.numel() and page_table.numel()):
        return Plan(None, 1)
    # The CPU splits as a large GPU would, so that it tests the same paths.
    sms = torch.cuda.get_device_properties(q.device).multi_processor_count if q.is_cuda else 132
    on_hopper = q.is_cuda and lowering(q.device) == "sm_90a"
    with running_on(q.device):
        kernel = build(paged_decode, H // kv_heads, D, page_size, dtype_name(q.dtype), on_hopper)
    room, resident = page_table.shape[1] * page_size, resident_blocks(D)
    splits = choose_splits(B * kv_heads, room, sms, resident)
    return Plan(kernel, splits, int(B * kv_heads * splits >= 2 * resident * sms))


def launch(
    plan: Plan,
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
    scale: float | None = None,
) -> Tensor:
    B, H, D = q.shape
    scale = check_scale(scale, D) * math.log2(math.e)
    if lengths.is_cpu:
        check_pages(page_table, lengths, *k_cache.shape[:2])
    if plan.kernel is None:
        return q.new_zeros(q.shape)
    table = page_table if page_table.dtype is torch.int32 else page_table.int()
    if table.stride(1) != 1 or table.data_ptr() % 16:
        table = table.clone(memory_format=torch.contiguous_format)
    parts, out = (
        q.new_empty(B, H, plan.splits, D + VECTOR, dtype=torch.float32),
        q.new_empty(B, H, D),
    )
    inputs = in_place(k_cache), in_place(v_cache), in_place(q), table, indices(lengths)
    plan.kernel(*inputs, parts, out, scale, plan.taper)
    return out


PLANS: dict[Any, Plan] = {}


def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
    scale: float | None = None,
) -> Tensor:
    """Attend from q, (B, H, D), to caches of (pages, page size, key heads, D), with no gradient.

    Sequence b has `lengths[b]` tokens, and row b of `page_table` lists their pages in order. The
    rest of the table and of the caches may hold anything. A length of zero gives zeros.
    """
    if scale is not None:
        check_options(False, scale)
    tensors = q, k_cache, v_cache, page_table, lengths
    key = *map(signature, tensors), torch.is_grad_enabled()
    if (plan := PLANS.get(key)) is None:
        check_paged(*tensors)
        check_device(q=q, k_cache=k_cache, v_cache=v_cache)
        remember(PLANS, key, plan := make_plan(q, k_cache, page_table), q)
    return on_device_of(q, launch, plan, *tensors, scale)


def reference(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
    scale: float | None = None,
) -> Tensor:
    """Gather each sequence's keys and values, and apply chapter 22's formula."""
    out, page_size = q.new_zeros(q.shape), k_cache.shape[1]
    for b, length in enumerate(lengths.tolist()):
        pages = page_table[b, : cdiv(length, page_size)]
        k, v = (x[pages].flatten(0, 1)[:length].transpose(0, 1)[None] for x in (k_cache, v_cache))
        out[b] = attention_reference(q[b, None, :, None], k, v, scale=scale)[0, :, 0]
    return out


def cudnn_unpaged(q: Tensor, k_cache: Tensor, v_cache: Tensor, *_: Tensor) -> Tensor:
    """cuDNN is spared the pages: it takes the cache as sequences of one length, end to end."""
    k, v = (x.view(len(q), -1, *x.shape[2:]).transpose(1, 2) for x in (k_cache, v_cache))
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return scaled_dot_product_attention(q[:, :, None], k, v, enable_gqa=True)[:, :, 0]


def paged(
    lengths: Sequence[int],
    H: int,
    kv_heads: int,
    D: int,
    page_size: int = 16,
    half: bool = False,
    **options: Any,
) -> Case:
    """Each sequence has a stretch of the cache, whose pages it takes in a random order.

    So `cudnn_unpaged` gives the same result if the sequences are full. The rest is NaN and -1.
    """
    dtype, width = torch.float16 if half else torch.bfloat16, cdiv(max(lengths), page_size)

    def inputs() -> list[Tensor]:
        B, ends = len(lengths), torch.tensor(lengths, dtype=torch.int32)
        table = torch.rand(B, width).argsort() + width * torch.arange(B)[:, None]
        caches = torch.randn(2, B * width, page_size, kv_heads, D, dtype=dtype)
        unused = torch.arange(width * page_size).view(width, page_size) >= ends[:, None, None]
        slots = table[..., None] * page_size + torch.arange(page_size)
        caches.flatten(1, 2)[:, slots[unused]] = torch.nan
        table = table.masked_fill(unused[..., 0], -1).int()
        return [torch.randn(B, H, D, dtype=dtype), *caches, table, ends]

    sizes = "-".join(map(str, sorted({min(lengths), max(lengths)})))
    return Case(
        f"{len(lengths)}x{sizes} {H}/{kv_heads}x{D} {dtype_name(dtype)}, pages of {page_size}"
        + "".join(f", {name}={value}" for name, value in options.items()),
        inputs,
        options,
        bytes_moved=2 * 2 * D * (sum(lengths) * kv_heads + len(lengths) * H),
    )


example = Example(__doc__)
example.kernel(
    "early_launch",
    paged_decode,
    {"G": 4, "D": 128, "page_size": 16, "dtype": "bfloat16", "early_launch": True},
    claims=[uses("griddepcontrol.launch_dependents"), uses("griddepcontrol.wait"), no_spills()],
    listings=(),
    on="sm_90a",
)
example.kernel(
    "paged",
    paged_decode,
    {"G": 4, "D": 128, "page_size": 16, "dtype": "bfloat16"},
    claims=[
        uses("cp.async.cg"),
        uses("mma.sync"),
        lacks("cp.async.bulk"),
        no_spills(),
        Claim("fits 99 KB of shared memory", lambda build: build.shared_bytes <= 99 * 1024),
    ],
    listings=(),
)

RAGGED = [520, 0, 1, 65, 128]
example.check(
    paged_attention,
    reference,
    [
        paged(RAGGED, 8, 2, 128),
        paged(RAGGED, 8, 2, 128, scale=-0.2),
        paged([5000], 4, 1, 128),  # more splits than the merge loads at once
        paged(RAGGED, 9, 3, 64, page_size=64),
        paged(RAGGED, 20, 1, 72, page_size=256, half=True),  # two tiles of heads
        paged(RAGGED, 2, 2, 256, page_size=32),
        paged([4200, *range(0, 265, 5)], 4, 4, 8),  # enough blocks to taper the shares
        paged([3], 1, 1, 8),
        paged([0, 0], 8, 2, 128),
    ],
)
BATCHES = [(1, 2048), (1, 32768), (16, 4096), (64, 2048), (8, 32768)]
example.bench(
    paged_attention,
    reference,
    {"cudnn": cudnn_unpaged},
    [
        *(paged([length] * B, 32, 8, 128) for B, length in BATCHES),
        paged([3008] * 5, 28, 4, 128, page_size=64),
        paged([1024] * 24, 9, 3, 64, page_size=256),
    ],
)
# cuDNN's unpaged call takes one length, so these cases are judged by their bytes alone.
MIXED = paged(range(100, 16000, 500), 32, 8, 128)
example.bench(paged_attention, reference, {}, [MIXED, paged([8000, *[500] * 7], 32, 8, 128)])

if __name__ == "__main__":
    raise SystemExit(example.main())
