"""FlashAttention's forward pass, scheduled by hand for Hopper (H100, H200).

`flash_attention_forward(q, k, v)` takes (B, H, S, D) tensors in float16 or bfloat16, with D of
64 or 128. The kernel is persistent and warp-specialized, and runs softmax while the tensor cores
work. B, H, S and the scale are run-time values, so changing them costs no compilation.
"""

from _harness import (
    Case,
    Example,
    block_size,
    check_device,
    dtype_name,
    lacks,
    no_spills,
    preflight,
    running_on,
    uses,
)

preflight(__name__, __doc__)

import functools
import math
from collections.abc import Callable
from typing import Any

import tilelang
import tilelang.language as T
import torch
from ch16_flash_attention import (
    checked_scale,
    growing_keys,
    head_rows,
    input_types,
    kernel_inputs,
    qkv,
    reference,
    with_positive_scale,
)
from tilelang.layout import make_swizzled_layout
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

HOPPER = {"kind": "cuda", "arch": "sm_90a"}
# Roles, barriers and buffer lifetimes are ours, so the passes that infer them are off.
BY_HAND = {
    "tl.disable_warp_specialized": True,
    "tl.disable_thread_storage_sync": True,
    "tl.disable_shared_memory_reuse": True,
    "tl.enable_fast_math": True,  # exp2 becomes one instruction
}
FULL_ROW = T.GemmWarpPolicy.FullRow  # each warp owns whole rows, so softmax stays in the warp
block_N = 128
# Consumer warpgroups for each D. At 64, softmax outlasts the products, so a third is worth having.
GROUPS = {64: 3, 128: 2}


@T.meta_class  # `name` prefixes the buffers' names in the generated CUDA
class Ring:
    """Slots of shared memory that one warp fills and `warps` warps read.

    `it` counts tiles since the kernel began. Its slot is it % stages, and its lap it // stages.
    """

    def __init__(self, name: str, stages: int, rows: int, D: int, dtype: str, warps: int) -> None:
        self.stages = stages
        self.tiles = T.alloc_shared((stages, rows, D), dtype)
        self.full = T.alloc_barrier([1] * stages)
        self.empty = T.alloc_barrier([warps] * stages)
        T.annotate_layout({self.tiles: make_swizzled_layout(self.tiles)})

    def tile(self, it: int) -> T.Buffer:
        return self.tiles[it % self.stages, :, :]

    @T.inline
    def load(self, it: int, source: T.Buffer) -> None:
        T.barrier_wait(self.empty[it % self.stages], (it // self.stages + 1) % 2)
        T.tma_copy(source, self.tile(it), barrier=self.full[it % self.stages])
        if T.shuffle_elect(32):
            T.barrier_arrive(self.full[it % self.stages])

    @T.inline
    def wait(self, it: int) -> None:
        T.barrier_wait(self.full[it % self.stages], it // self.stages % 2)

    @T.inline
    def release(self, it: int) -> None:
        if T.shuffle_elect(32):  # one arrival for each warp
            T.barrier_arrive(self.empty[it % self.stages])


def own_column(c: int, j: int) -> int:
    """Of the four threads in a row, thread c holds two columns in every eight. This is its j-th."""
    return j // 2 * 8 + c * 2 + j % 2


@T.meta_class
class Softmax:
    """Online softmax over blocks of keys, in place on a fragment of scores.

    Four threads share each row of a WGMMA result. Each keeps the peak and the sum of its own
    columns, and they talk to each other only when they must.
    """

    def __init__(self, name: str, rows: int, scale: float, lazy: bool) -> None:
        self.rows, self.scale, self.lazy = rows, scale, lazy
        self.max = T.alloc_fragment((rows,), "float32")
        self.old_max = T.alloc_fragment((rows,), "float32")
        self.factor = T.alloc_fragment((rows,), "float32")
        self.moved = T.alloc_local((1,), "int32")
        self.peaks = T.alloc_fragment((rows, 4), "int32")
        self.sums = T.alloc_fragment((rows, 4), "float32")
        layout = T.Fragment(
            (rows, 4),
            forward_thread_fn=lambda i, c: i // 16 * 32 + i % 8 * 4 + c,
            forward_index_fn=lambda i, c: i % 16 // 8,
        )
        T.annotate_layout({self.peaks: layout, self.sums: layout})

    @T.inline
    def start(self, scores: T.Buffer) -> None:
        T.reduce_max(scores, self.max, dim=1)
        T.clear(self.sums)
        self.exponentiate(scores)

    @T.inline
    def find_max(self, scores: T.Buffer) -> None:
        """Keep the old maximum, unless some weight of this warp might pass 2^8."""
        self.moved[0] = 0 if self.lazy else 1
        if self.lazy:
            for i, c in T.Parallel(self.rows, 4):
                # Positive floats sort as their bits do, and Hopper compares three integers in
                # one instruction. Starting from 0 leaves the negative ones out.
                self.peaks[i, c] = 0
                for j in T.unroll(block_N // 4):
                    bits = T.reinterpret(scores[i, own_column(c, j)], "int32")
                    self.peaks[i, c] = T.max(self.peaks[i, c], bits)
                peak = T.reinterpret(self.peaks[i, c], "float32")
                self.moved[0] |= T.int32((peak - self.max[i]) * self.scale > 8)
            self.moved[0] = T.any_sync(self.moved[0] != 0)
        if self.moved[0] != 0:
            T.copy(self.max, self.old_max)
            T.reduce_max(scores, self.max, dim=1, clear=False)
            for i in T.Parallel(self.rows):
                self.factor[i] = T.exp2((self.old_max[i] - self.max[i]) * self.scale)
            for i, c in T.Parallel(self.rows, 4):
                self.sums[i, c] *= self.factor[i]

    @T.inline
    def exponentiate(self, scores: T.Buffer) -> None:
        for i, j in T.Parallel(self.rows, block_N):
            scores[i, j] = T.exp2(scores[i, j] * self.scale - self.max[i] * self.scale)
        for i, c in T.Parallel(self.rows, 4):
            for j in T.unroll(block_N // 4):
                self.sums[i, c] += scores[i, own_column(c, j)]

    @T.inline
    def rescale(self, acc: T.Buffer) -> None:
        if self.moved[0] != 0:
            for i, j in T.Parallel(*acc.shape):
                acc[i, j] *= self.factor[i]


@tilelang.jit(target=HOPPER, pass_configs=BY_HAND)
def hopper_attention(
    D: int = 128,
    causal: bool = False,
    dtype: str = "float16",
    sms: int = 132,
    lazy: bool = True,
    overlap: bool = True,
    ping_pong: bool = True,
    views: bool = False,
) -> T.PrimFunc:
    """One producer warpgroup, and consumer warpgroups that own 64 rows of a tile each.

    `lazy`, `overlap` and `ping_pong` exist so that each idea can be switched off and measured.
    """
    groups = GROUPS[D]
    producer_registers, consumer_registers = {2: (24, 240), 3: (32, 160)}[groups]
    q_in_registers = groups == 2  # it saves reads of shared memory, but three have no room
    block_M, consumers = 64 * groups, 128 * groups
    STORE, TURN = 1, 1 + groups  # named barriers, one of each for a consumer; 0 is __syncthreads
    heads, S = T.dynamic("heads"), T.dynamic("S")
    q_type, k_type, v_type = input_types(heads, S, D, dtype, views)

    def dealt(wave: int, tiles: int) -> Any:
        """Deal the tiles to the blocks left to right, then right to left, counting down to 0."""
        block = T.get_block_binding()
        return heads * tiles - 1 - wave * sms - T.Select(wave % 2 == 0, block, sms - 1 - block)

    @T.macro
    def locate(wave: int, tiles: int, section: int) -> tuple[int, int]:
        """The head and the first row of this block's tile in that wave."""
        # Variables, because the compiler pastes a plain name's formula into each of its uses.
        tile = T.alloc_var("int32", init=dealt(wave, tiles))
        head, m0 = T.alloc_var("int32"), T.alloc_var("int32")
        if causal:
            # A section of heads is sorted by length, and the sections rise and fall in turn, so
            # that neighbours in the deal are about equally long.
            number = T.alloc_var("int32", init=T.truncdiv(tile, section * tiles))
            size = T.alloc_var("int32", init=T.min(section, heads - number * section))
            tile -= number * section * tiles
            rank = T.alloc_var("int32", init=T.truncdiv(tile, size))
            head = number * section + tile - rank * size
            # The tile that hangs over an edge is the top one, which has the fewest keys to visit.
            m0 = T.ceildiv(S, 64) * 64 - T.Select(number % 2 == 0, tiles - rank, rank + 1) * block_M
        else:
            head = T.truncdiv(tile, tiles)
            m0 = (tile - head * tiles) * block_M
        return head, m0

    def key_blocks(m0: int) -> Any:
        return T.ceildiv(m0 + block_M if causal else S, block_N)

    @T.macro
    def take_turn(group: int) -> None:
        if ping_pong:
            T.sync_threads(TURN + group, 256)

    @T.macro
    def pass_turn(group: int) -> None:
        if ping_pong:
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
        """Wait for all but the last `in_flight` products, then free the slot that was read."""
        T.wait_wgmma(in_flight if overlap else 0)
        T.warpgroup_fence_operand(result, num_regs=result.shape[1] // 2)  # no read before the wait
        ring.release(it)

    @T.macro
    def mask(scores: T.Buffer, m0: int, n0: int) -> None:
        # Only a block on the diagonal, or one that hangs over the end, needs a mask.
        if n0 + block_N > (m0 if causal else S):
            for i, j in T.Parallel(block_M, block_N):
                visible = j - i <= m0 - n0 if causal else j < S - n0
                scores[i, j] = T.if_then_else(visible, scores[i, j], -T.infinity("float32"))

    @T.prim_func
    def hopper_attention(
        Q: q_type,
        K: k_type,
        V: v_type,
        Out: T.Tensor((heads, S, D), dtype),
        scale: T.float32,  # positive, and includes log2(e) so that exp can be exp2
        tiles: T.int32,  # in one head: as a parameter, it takes up no register
        section: T.int32,  # how many heads' keys and values fit in L2 together
    ):
        with T.Kernel(T.min(heads * tiles, sms), threads=consumers + 128):
            queries = Ring("Q", 1 if q_in_registers else 2, block_M, D, dtype, 4 * groups)
            keys = Ring("K", 2, block_N, D, dtype, 4 * groups)
            values = Ring("V", 2, block_N, D, dtype, 4 * groups)
            Out_shared = T.alloc_shared((groups, 64, D), dtype)
            T.annotate_layout({Out_shared: make_swizzled_layout(Out_shared)})
            query = T.alloc_fragment((block_M, D), dtype)
            scores = T.alloc_fragment((block_M, block_N), "float32")
            probs = T.alloc_fragment((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, D), "float32")
            row_sum = T.alloc_fragment((block_M,), "float32")
            softmax = Softmax("softmax", block_M, scale, lazy)

            tx = T.get_thread_binding()
            wave = T.alloc_var("int32", init=0)
            base = T.alloc_var("int32", init=0)  # the key blocks of this block's earlier tiles

            # The producer: one warp for Q and K, another for V. Unrolled, its loops would spill.
            if tx >= consumers:
                T.dec_max_nreg(producer_registers)
                if tx < consumers + 32:
                    while dealt(wave, tiles) >= 0:
                        head, m0 = locate(wave, tiles, section)
                        queries.load(wave, head_rows(Q, head, m0, block_M))
                        for n in T.unroll(key_blocks(m0), unroll_factor=1):
                            keys.load(base + n, head_rows(K, head, n * block_N, block_N))
                        base += key_blocks(m0)
                        wave += 1
                elif tx < consumers + 64:
                    while dealt(wave, tiles) >= 0:
                        head, m0 = locate(wave, tiles, section)
                        for n in T.unroll(key_blocks(m0), unroll_factor=1):
                            values.load(base + n, head_rows(V, head, n * block_N, block_N))
                        base += key_blocks(m0)
                        wave += 1
            else:  # the consumers
                T.inc_max_nreg(consumer_registers)
                group = tx // 128
                if group == groups - 1:
                    pass_turn(group)  # warpgroup 0 goes first
                next_head, next_m0 = T.alloc_var("int32"), T.alloc_var("int32")
                next_head, next_m0 = locate(0, tiles, section)

                # Fill the pipeline with the first key block of the first tile.
                queries.wait(0)
                if q_in_registers:
                    T.copy(T.reshape(queries.tiles, (block_M, D)), query)
                keys.wait(0)
                take_turn(group)
                start_qk(query, queries, 0, keys.tile(0), scores)
                pass_turn(group)
                finish(scores, keys, 0, in_flight=0)
                if q_in_registers:
                    queries.release(0)
                mask(scores, next_m0, 0)
                softmax.start(scores)

                while dealt(wave, tiles) >= 0:
                    head = T.alloc_var("int32", init=next_head)
                    m0 = T.alloc_var("int32", init=next_m0)
                    T.copy(scores, probs)
                    T.clear(acc)
                    for n in T.serial(1, key_blocks(m0)):
                        it = base + n
                        keys.wait(it)
                        values.wait(it - 1)
                        take_turn(group)
                        start_qk(query, queries, wave, keys.tile(it), scores)
                        T.wgmma_gemm(probs, values.tile(it - 1), acc, policy=FULL_ROW)
                        pass_turn(group)
                        finish(scores, keys, it, in_flight=1)
                        mask(scores, m0, n * block_N)
                        softmax.find_max(scores)  # while P V is still running
                        finish(acc, values, it - 1, in_flight=0)
                        softmax.rescale(acc)
                        softmax.exponentiate(scores)
                        T.copy(scores, probs)
                    base += key_blocks(m0)
                    if not q_in_registers:
                        queries.release(wave)

                    # The seam: this tile's last P V goes with the next tile's first Q Kᵀ.
                    # After the last tile, that Q Kᵀ reads stale data and is thrown away.
                    next_head, next_m0 = locate(wave + 1, tiles, section)
                    if dealt(wave + 1, tiles) >= 0:
                        queries.wait(wave + 1)
                        keys.wait(base)
                    values.wait(base - 1)
                    if q_in_registers:
                        T.copy(T.reshape(queries.tiles, (block_M, D)), query)
                    take_turn(group)
                    start_qk(query, queries, wave + 1, keys.tile(base), scores)
                    T.wgmma_gemm(probs, values.tile(base - 1), acc, policy=FULL_ROW)
                    pass_turn(group)
                    T.reduce_sum(softmax.sums, row_sum, dim=1)
                    T.tma_store_wait(0)  # the store of the tile before has read Out_shared
                    T.sync_threads(STORE + group, 128)
                    finish(scores, keys, base, in_flight=1)
                    if q_in_registers:
                        queries.release(wave + 1)
                    if dealt(wave + 1, tiles) >= 0:
                        mask(scores, next_m0, 0)
                        softmax.start(scores)
                    finish(acc, values, base - 1, in_flight=0)

                    # Each warpgroup stores its own 64 rows. TMA drops those past the end.
                    for i, j in T.Parallel(block_M, D):
                        acc[i, j] *= 1 / row_sum[i]
                    T.copy(acc, T.reshape(Out_shared, (block_M, D)))
                    T.fence_proxy_async()  # make those writes visible to TMA
                    T.sync_threads(STORE + group, 128)
                    # A store may not start above row 0, so such rows go past the end too. An `if`
                    # here would make ptxas treat the whole loop as divergent, and slow it down.
                    top = m0 + group * 64
                    row = T.alloc_var("int32", init=T.Select(top < 0, S, top))
                    out = Out[head, row : row + 64, :]
                    T.tma_copy(Out_shared[group, :, :], out, leader_scope_threads=128)
                    wave += 1
                if group == 0:
                    take_turn(group)  # absorb the last pass_turn
                T.tma_store_wait(0)

    return hopper_attention


@functools.cache
def hopper(device: torch.device) -> tuple[int, int]:
    """The GPU's number of SMs and its bytes of L2."""
    gpu = torch.cuda.get_device_properties(device)
    if (gpu.major, gpu.minor) != (9, 0):
        found = f"device {device} is {gpu.name} (sm_{gpu.major}{gpu.minor})"
        instead = "use ch16_flash_attention.py"
        raise ValueError(f"this attention needs a Hopper GPU (sm_90), but {found}: {instead}")
    return gpu.multi_processor_count, gpu.L2_cache_size


def launch(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool, scale: float, **switches: bool
) -> torch.Tensor:
    B, H, S, D = q.shape
    sms, l2_bytes = hopper(q.device)
    # A head's K and V take 4·S·D bytes. A quarter of L2 measured better than a half.
    section = min(B * H, max(2, l2_bytes // 4 // (4 * S * D)))
    out = q.new_empty(q.shape)
    inputs, views = kernel_inputs(q, k, v)
    tensors = *inputs, out.view(B * H, S, D)
    with running_on(q.device):
        kernel = hopper_attention(D, causal, dtype_name(q.dtype), sms, **switches, views=views)
        kernel(*tensors, scale * math.log2(math.e), tilelang.cdiv(S, 64 * GROUPS[D]), section)
    return out


def flash_attention_forward(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    causal: bool = False,
    sm_scale: float | None = None,
) -> torch.Tensor:
    """Return softmax(q kᵀ · sm_scale) v for tensors of one shape on a Hopper GPU.

    `sm_scale` defaults to 1 / sqrt(D). A view is read in place if its rows are contiguous, and
    start on 16-byte boundaries. Any other is copied first. No gradient is recorded.
    """
    scale = checked_scale(q, k, v, sm_scale)
    check_device(q=q, k=k, v=v)
    if q.numel() == 0:
        return q.new_empty(q.shape)

    q, scale = with_positive_scale(q, scale)
    return launch(q, k, v, bool(causal), scale)


def rung(name: str, **switches: bool) -> Callable[..., torch.Tensor]:
    def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
        return launch(q, k, v, causal, 1 / math.sqrt(q.shape[-1]), **switches)

    attention.__name__ = name
    return attention


LADDER = [
    rung("in_order", lazy=False, overlap=False, ping_pong=False),
    rung("lazy", overlap=False, ping_pong=False),
    rung("overlap", ping_pong=False),
    rung("ping_pong"),
]


def cudnn(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return scaled_dot_product_attention(q, k, v, is_causal=causal)


def sunken_scores() -> list[torch.Tensor]:
    """Every score is far below zero, where comparing bits says nothing, and they keep rising."""
    q, k, v = torch.randn(3, 1, 2, 1000, 64)
    return [(q + 4).half(), (k - torch.linspace(8, 4, 1000)[:, None]).half(), v.half()]


example = Example(__doc__, archs=("sm_90a",))
CLAIMS = [
    uses("wgmma.mma_async"),
    uses("cp.async.bulk.tensor"),
    uses("bar.arrive"),
    uses("VIMNMX3", stage="sass"),
    lacks("ld.global"),
    no_spills(),
]
example.kernel(
    "attention_128", hopper_attention, claims=[*CLAIMS, block_size(3 * 128)], listings=()
)
example.kernel(
    "attention_causal_64",
    hopper_attention,
    {"D": 64, "causal": True, "dtype": "bfloat16"},
    claims=[*CLAIMS, block_size(4 * 128)],
    listings=(),
)
KINDS = [(D, causal) for D in (64, 128) for causal in (False, True)]
example.check(
    flash_attention_forward,
    reference,
    [
        *(qkv(1, 2, 1000, *kind) for kind in KINDS),
        qkv(1, 2, 333, 64, True, torch.bfloat16),
        qkv(1, 2, 333, 128, False, torch.bfloat16),
        *(qkv(1, 2, S, *kind) for S in (1, 256) for kind in KINDS),
        *(qkv(3, 47, 200, *kind) for kind in KINDS),  # several tiles for each block
        qkv(0, 2, 16, 64, False),
        Case("growing keys", growing_keys),
        Case("negative scores", sunken_scores),
        Case("sm_scale=0.02", growing_keys, {"sm_scale": 0.02, "causal": True}),
        Case("(B, S, H, D) views", lambda: torch.randn(3, 2, 200, 4, 64).half().transpose(2, 3)),
    ],
)
example.bench(
    flash_attention_forward,
    reference,
    {"cudnn": cudnn},
    [
        *(qkv(16384 // S, 2048 // D, S, D, c) for D, c in KINDS for S in (1024, 4096, 16384)),
        qkv(4, 32, 4096, 64, True, torch.bfloat16),
        qkv(4, 16, 4096, 128, False, torch.bfloat16),
        qkv(64, 12, 197, 64, False),
        qkv(3, 20, 1500, 64, False),
        qkv(5, 12, 777, 64, True),
        qkv(2, 24, 4429, 128, False),
        qkv(1, 28, 3001, 128, True),
        qkv(1, 5, 20000, 128, True),
        qkv(1, 8, 512, 128, True),
    ],
)
example.bench(
    LADDER, reference, {"cudnn": cudnn}, [qkv(4, 2048 // D, 4096, D, False) for D in (64, 128)]
)

if __name__ == "__main__":
    raise SystemExit(example.main())
