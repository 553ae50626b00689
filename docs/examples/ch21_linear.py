"""A model's linear layer, for any number of rows, on weights that stay where they are.

`linear(x, weight, bias)` is `torch.nn.functional.linear` in float16 or bfloat16. It has three
kernels, and a rule that chooses among them. `tilebook.ops.linear` is this function.
"""

from _harness import (
    Case,
    Example,
    check_device,
    check_tensors,
    dtype_name,
    lacks,
    lowering,
    no_spills,
    packed,
    preflight,
    running_on,
    shared_memory,
    uses,
)

preflight(__name__, __doc__)

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F
from ch17_hopper_gemm import BY_HAND, HOPPER, accumulator_layout
from tilelang import cdiv
from tilelang.layout import make_swizzled_layout

VECTOR = 8  # elements in 16 bytes, the unit of an asynchronous copy
FULL_ROW = T.GemmWarpPolicy.FullRow


@tilelang.jit
def tiled_linear(
    dtype: str, block_M: int = 128, block_N: int = 128, block_K: int = 64, stages: int = 3
) -> T.PrimFunc:
    M, N, K = T.dynamic("M"), T.dynamic("N_vectors") * VECTOR, T.dynamic("K_vectors") * VECTOR
    x_stride, w_stride, biases = T.dynamic("x_stride"), T.dynamic("w_stride"), T.dynamic("biases")

    @T.prim_func
    def tiled_linear(
        X: T.StridedTensor((M, K), (x_stride, 1), dtype),
        W: T.StridedTensor((N, K), (w_stride, 1), dtype),
        Bias: T.Tensor((biases,), dtype),
        Y: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            T.assume(x_stride % VECTOR == 0)
            T.assume(w_stride % VECTOR == 0)
            X_shared = T.alloc_shared((block_M, block_K), dtype)
            W_shared = T.alloc_shared((block_N, block_K), dtype)
            Y_shared = T.alloc_shared((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, block_N), "float32")
            m0, n0 = by * block_M, bx * block_N

            T.use_swizzle(8)
            for m, n in T.Parallel(block_M, block_N):
                acc[m, n] = Bias[n0 + n]  # zero if there is no bias, by the bounds check
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(X[m0, k * block_K], X_shared)
                T.copy(W[n0, k * block_K], W_shared)
                T.gemm(X_shared, W_shared, acc, transpose_B=True)
            T.copy(acc, Y_shared)
            T.copy(Y_shared, Y[m0, n0])

    return tiled_linear


def first_row(tile: int, block_M: int, M: int) -> int:
    """The last tile moves up to end at the last row, since TMA is slow to fill in zeros."""
    return T.min(tile * block_M, T.max(M - block_M, 0))


@tilelang.jit
def thin_linear(
    dtype: str, block_M: int, block_N: int, block_K: int, stages: int, shares_sm: bool = False
) -> T.PrimFunc:
    M, N, K = T.dynamic("M"), T.dynamic("N"), T.dynamic("K_vectors") * VECTOR
    x_stride, w_stride, biases = T.dynamic("x_stride"), T.dynamic("w_stride"), T.dynamic("biases")
    threads = block_N // 16 * 32  # a warp for each 16 rows of W

    @T.prim_func
    def thin_linear(
        X: T.StridedTensor((M, K), (x_stride, 1), dtype),
        W: T.StridedTensor((N, K), (w_stride, 1), dtype),
        Bias: T.Tensor((biases,), dtype),
        Y: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(T.ceildiv(M, block_M), T.ceildiv(N, block_N), threads=threads) as (bx, by):
            T.assume(x_stride % VECTOR == 0)
            T.assume(w_stride % VECTOR == 0)
            if shares_sm:
                T.no_set_max_nreg()  # or one block takes nearly all of the SM's registers
            X_shared = T.alloc_shared((block_M, block_K), dtype)
            W_shared = T.alloc_shared((block_N, block_K), dtype)
            acc = T.alloc_fragment((block_N, block_M), "float32")
            m0, n0 = first_row(bx, block_M, M), by * block_N

            for n, m in T.Parallel(block_N, block_M):
                acc[n, m] = Bias[n0 + n]
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(W[n0, k * block_K], W_shared)
                T.copy(X[m0, k * block_K], X_shared)
                T.gemm(W_shared, X_shared, acc, transpose_B=True, policy=FULL_ROW)
            for n, m in T.Parallel(block_N, block_M):
                Y[m0 + m, n0 + n] = acc[n, m]

    return thin_linear


@tilelang.jit(target=HOPPER, pass_configs=BY_HAND)
def persistent_linear(
    dtype: str, block_M: int, block_N: int, block_K: int, stages: int, store_N: int, sms: int
) -> T.PrimFunc:
    """Chapter 17's GEMM. `store_N` columns of a tile of Y are staged and sent at a time."""
    M, N, K = T.dynamic("M"), T.dynamic("N_vectors") * VECTOR, T.dynamic("K_vectors") * VECTOR
    x_stride, w_stride, biases = T.dynamic("x_stride"), T.dynamic("w_stride"), T.dynamic("biases")
    tiles_M, tiles_N = T.ceildiv(M, block_M), T.ceildiv(N, block_N)
    steps, panel = T.ceildiv(K, block_K), 16

    @T.macro
    def corner(block: int, wave: int) -> tuple[int, int]:
        """Sweep a panel of tile rows column by column, so that running blocks share L2."""
        tile = T.alloc_var("int32", init=wave * sms + block)
        top = T.alloc_var("int32", init=T.truncdiv(tile, panel * tiles_N) * panel)
        height = T.alloc_var("int32", init=T.min(panel, tiles_M - top))
        tile -= top * tiles_N
        n = T.alloc_var("int32", init=T.truncdiv(tile, height))
        m0 = T.alloc_var("int32", init=first_row(top + tile - n * height, block_M, M))
        return m0, n * block_N

    @T.macro
    def release(empty: T.Buffer, it: int) -> None:
        if T.get_thread_binding() % 32 < 1:
            T.mbarrier_arrive(empty[it % stages])

    @T.macro
    def store(acc: T.Buffer, Y: T.Buffer, m0: int, n0: int) -> None:
        """Each warpgroup sends off its own 64 rows, and never waits for the other."""
        Y_shared = T.alloc_shared((2, 64, store_N), dtype)
        part = T.alloc_fragment((block_M, store_N), dtype)
        T.annotate_layout(
            {Y_shared: make_swizzled_layout(Y_shared), part: accumulator_layout(block_M, store_N)}
        )
        group = T.get_thread_binding() // 128
        for p in T.unroll(block_N // store_N, explicit=True):
            for i, j in T.Parallel(block_M, store_N):
                part[i, j] = acc[i, p * store_N + j]
            T.tma_store_wait(0)  # the store before this one has read Y_shared
            T.sync_threads(1 + group, 128)
            T.copy(part, T.reshape(Y_shared, (block_M, store_N)))
            T.fence_proxy_async()  # make those writes visible to TMA
            T.sync_threads(1 + group, 128)
            m, n = m0 + group * 64, n0 + p * store_N
            T.tma_copy(
                Y_shared[group, :, :], Y[m : m + 64, n : n + store_N], leader_scope_threads=128
            )

    @T.prim_func
    def persistent_linear(
        X: T.StridedTensor((M, K), (x_stride, 1), dtype),
        W: T.StridedTensor((N, K), (w_stride, 1), dtype),
        Bias: T.Tensor((biases,), dtype),
        Y: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(T.min(tiles_M * tiles_N, sms), threads=384) as block:
            T.assume(x_stride % VECTOR == 0)
            T.assume(w_stride % VECTOR == 0)
            X_shared = T.alloc_shared((stages, block_M, block_K), dtype)
            W_shared = T.alloc_shared((stages, block_N, block_K), dtype)
            acc = T.alloc_fragment((block_M, block_N), "float32")
            full = T.alloc_barrier([1] * stages)
            empty = T.alloc_barrier([8] * stages)  # one arrival from each consumer warp

            tx = T.get_thread_binding()
            waves = T.alloc_var("int32", init=T.ceildiv(tiles_M * tiles_N - block, sms))

            if tx >= 256:  # the producer
                T.dec_max_nreg(40)
                if tx < 256 + 32:
                    for wave in T.serial(waves):
                        m0, n0 = corner(block, wave)
                        for k in T.serial(steps):
                            it = wave * steps + k  # the ring runs on from one tile to the next
                            slot, k0 = it % stages, k * block_K
                            T.barrier_wait(empty[slot], (it // stages + 1) % 2)
                            x = X[m0 : m0 + block_M, k0 : k0 + block_K]
                            w = W[n0 : n0 + block_N, k0 : k0 + block_K]
                            T.tma_copy(x, X_shared[slot, :, :], barrier=full[slot])
                            T.tma_copy(w, W_shared[slot, :, :], barrier=full[slot])
                            if T.shuffle_elect(32):
                                T.barrier_arrive(full[slot])
            else:  # the two consumers
                T.inc_max_nreg(232)
                for wave in T.serial(waves):
                    for k in T.serial(steps):
                        it = wave * steps + k
                        slot = it % stages
                        T.barrier_wait(full[slot], it // stages % 2)
                        T.wgmma_gemm(
                            X_shared[slot, :, :],
                            W_shared[slot, :, :],
                            acc,
                            transpose_B=True,
                            policy=FULL_ROW,
                            clear_accum=k == 0,
                        )
                        T.wait_wgmma(1)  # this step stays in flight; the one before is done
                        if k > 0:
                            release(empty, it - 1)
                    m0, n0 = corner(block, wave)
                    T.wait_wgmma(0)
                    T.warpgroup_fence_operand(acc, num_regs=block_N // 2)  # no read before the wait
                    release(empty, (wave + 1) * steps - 1)
                    if biases > 0:
                        for m, n in T.Parallel(block_M, block_N):
                            acc[m, n] += Bias[n0 + n]
                    store(acc, Y, m0, n0)
                T.tma_store_wait(0)

    return persistent_linear


class Tiling(NamedTuple):
    """One kernel that can be compiled. `more` is the rest of its arguments."""

    kernel: Any
    block_M: int
    block_N: int
    block_K: int
    stages: int
    more: tuple[int, ...] = ()

    def blocks(self, M: int, N: int) -> int:
        return cdiv(M, self.block_M) * cdiv(N, self.block_N)

    def can_cover(self, M: int, N: int) -> bool:
        """A grid is at most 65,535 blocks tall, and only the thin kernel stores single elements."""
        if self.kernel is thin_linear:
            return cdiv(N, self.block_N) < 2**16
        too_tall = self.kernel is tiled_linear and cdiv(M, self.block_M) >= 2**16
        return N % VECTOR == 0 and not too_tall


# Each takes most of the 227 KB of shared memory that Hopper allows a block.
HOPPER_TILINGS = [
    Tiling(persistent_linear, 128, 256, 64, 4, (128,)),
    Tiling(persistent_linear, 128, 224, 64, 4, (32,)),
    Tiling(persistent_linear, 128, 192, 64, 5, (64,)),
    Tiling(persistent_linear, 128, 160, 64, 6, (32,)),
    Tiling(persistent_linear, 128, 128, 64, 6, (64,)),
    Tiling(persistent_linear, 128, 96, 64, 7, (96,)),
    Tiling(persistent_linear, 128, 64, 64, 8, (64,)),
    Tiling(thin_linear, 64, 128, 128, 4),
    Tiling(thin_linear, 64, 64, 128, 7),
    Tiling(thin_linear, 48, 64, 256, 4),
    Tiling(thin_linear, 32, 64, 256, 4),
    Tiling(thin_linear, 16, 64, 256, 5),
    Tiling(thin_linear, 8, 64, 256, 6),
]
# By block_M, for more blocks than SMs: at least four of these fit in one SM.
SHARING_TILINGS = {
    32: Tiling(thin_linear, 32, 64, 128, 2, (True,)),
    16: Tiling(thin_linear, 16, 64, 128, 2, (True,)),
    8: Tiling(thin_linear, 8, 64, 128, 3, (True,)),
}
# Each fits the 99 KB of every GPU since Ampere.
PORTABLE_TILINGS = [
    Tiling(tiled_linear, 128, 128, 64, 3),
    Tiling(thin_linear, 64, 64, 128, 3),
    Tiling(thin_linear, 32, 32, 128, 4),
    Tiling(thin_linear, 16, 32, 128, 4),
]

# Rates of an H200, in bytes or FLOPs a second. Only their ratios affect the choice.
MEMORY_RATE, SM_LOAD_RATE, SM_FLOP_RATE = 4.2e12, 135e9, 6e12


def cost(tiling: Tiling, M: int, N: int, sms: int) -> float:
    """Seconds for each element of K. It ranks tilings well, and predicts times only roughly."""
    block_M, block_N = tiling.block_M, tiling.block_N
    waves = cdiv(tiling.blocks(M, N), sms)
    missing_rows = max(block_M - M, 0)  # TMA is slow to fill these in, so they count twice
    multiplying = waves * 2 * block_M * block_N / SM_FLOP_RATE
    loading = waves * 2 * (block_M + missing_rows + block_N) / SM_LOAD_RATE
    reading_weights = cdiv(M, block_M) * 2 * N / MEMORY_RATE
    return multiplying + (loading + reading_weights) / 2  # transfers partly overlap the rest


def choose_tiling(M: int, N: int, arch: str, sms: int) -> Tiling:
    tilings = HOPPER_TILINGS if arch == "sm_90a" else PORTABLE_TILINGS
    possible = [tiling for tiling in tilings if tiling.can_cover(M, N)]
    if not possible:
        raise ValueError(f"weight has {N} rows, too many for one launch: split it")
    best = min(possible, key=lambda tiling: cost(tiling, M, N, sms))
    if arch == "sm_90a" and best.blocks(M, N) > sms:
        return SHARING_TILINGS.get(best.block_M, best)
    return best


class Plan(NamedTuple):
    """All that a call needs and that depends only on its tensors' shapes, type and device."""

    kernel: Callable[..., None] | None  # None if the result is empty
    M: int
    N: int
    K: int
    shape: tuple[int, ...]
    no_bias: torch.Tensor


def compile_kernel(kernel: Any, *arguments: Any) -> Any:
    compiled = kernel(*arguments)
    # On a GPU, go round TileLang's Python wrapper, which takes nearly as long as the launch.
    adapter = getattr(compiled, "adapter", None)
    return adapter.get_exportable_executable() if adapter else compiled


def make_plan(x: torch.Tensor, weight: torch.Tensor, build: Any = compile_kernel) -> Plan:
    M, (N, K) = math.prod(x.shape[:-1]), weight.shape
    if M > 2**30:
        raise ValueError(f"x has shape {tuple(x.shape)}: it may have at most 2**30 rows")
    kernel, arch, sms = None, "sm_80", 1
    if x.is_cuda:
        arch = lowering(x.device)
        sms = torch.cuda.get_device_properties(x.device).multi_processor_count
    if M and N:
        factory, *sizes, more = choose_tiling(M, N, arch, sms)
        more += (sms,) if factory is persistent_linear else ()
        with running_on(x.device):
            kernel = build(factory, dtype_name(x.dtype), *sizes, *more)
    return Plan(kernel, M, N, K, (*x.shape[:-1], N), x.new_empty(0))


def aligned_rows(tensor: torch.Tensor, rows: int, K: int) -> torch.Tensor:
    """The tensor as a matrix whose rows are whole 16-byte vectors. It is a view if it can be."""
    matrix = tensor if tensor.ndim == 2 else tensor.reshape(rows, K)
    row_stride, column_stride = matrix.stride()
    whole_vectors = K % VECTOR == row_stride % VECTOR == matrix.data_ptr() % 16 == 0
    if whole_vectors and column_stride == 1 and K > 0 and 0 < row_stride < 2**30:
        return matrix
    padded = matrix.new_zeros(rows, max(cdiv(K, VECTOR), 1) * VECTOR)  # zeros add nothing to a sum
    padded[:, :K] = matrix.detach()
    return padded


def launch(
    plan: Plan, x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
) -> torch.Tensor:
    kernel, M, N, K, shape, no_bias = plan
    y = x.new_empty(shape)
    if kernel is not None:
        x, weight = aligned_rows(x, M, K), aligned_rows(weight, N, K)
        bias = no_bias if bias is None else packed(bias)
        kernel(x, weight, bias, y if len(shape) == 2 else y.view(M, N))
    return y


def check_linear(x: Any, weight: Any, bias: Any) -> dict[str, torch.Tensor]:
    """Raise unless the operands fit together. Return them by name."""
    tensors = {"x": x, "weight": weight} | ({} if bias is None else {"bias": bias})
    check_tensors((torch.float16, torch.bfloat16), rank=None, **tensors)
    if weight.ndim != 2:
        raise ValueError(f"weight must have 2 dimensions, (N, K), not shape {tuple(weight.shape)}")
    N, K = weight.shape
    if x.ndim == 0 or x.shape[-1] != K:
        raise ValueError(f"x has shape {tuple(x.shape)}, but weight {(N, K)} needs (..., {K})")
    if bias is not None and bias.shape != (N,):
        raise ValueError(f"bias has shape {tuple(bias.shape)}, but weight {(N, K)} needs ({N},)")
    if any(tensor.device != x.device for tensor in tensors.values()):
        found = ", ".join(f"{name} is on {tensor.device}" for name, tensor in tensors.items())
        raise ValueError(f"the tensors must be on one device, but {found}")
    return tensors


def signature(tensor: Any) -> Any:
    """Everything about an argument that the checks and the plan look at."""
    if not isinstance(tensor, torch.Tensor):
        return type(tensor)
    return tensor.shape, tensor.dtype, tensor.device, tensor.layout, tensor.requires_grad


def remember(plans: dict[Any, Any], key: Any, plan: Any, tensor: torch.Tensor) -> None:
    if len(plans) >= 4096:
        plans.clear()
    if tensor.is_cuda:  # a plan for the CPU ends with cpu.redirected()
        plans[key] = plan


def on_device_of(tensor: torch.Tensor, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it with the tensor's GPU as the current one, which it usually is already."""
    if (device := tensor.get_device()) < 0 or device == torch.cuda.current_device():
        return function(*arguments)
    with torch.cuda.device(device):
        return function(*arguments)


PLANS: dict[Any, Plan] = {}


def linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """Return `x @ weight.T + bias` for CUDA tensors of shapes (..., K), (N, K) and (N,).

    An input is copied first unless its rows are evenly spaced, contiguous, and start and end on
    16-byte boundaries. It records no gradient.
    """
    key = signature(x), signature(weight), signature(bias), torch.is_grad_enabled()
    if (plan := PLANS.get(key)) is None:
        check_device(**check_linear(x, weight, bias))
        remember(PLANS, key, plan := make_plan(x, weight), x)
    return on_device_of(x, launch, plan, x, weight, bias)


def layer(
    M: int, N: int, K: int, note: str = "", bias: bool = False, dtype: torch.dtype = torch.bfloat16
) -> Case:
    shapes = [(M, K), (N, K), (N,)] if bias else [(M, K), (N, K)]
    return Case(
        " ".join(filter(None, [f"{M}x{N}x{K}", dtype_name(dtype), "bias" * bias, note])),
        lambda: [torch.randn(shape, dtype=dtype) for shape in shapes],
        flops=2 * M * N * K,
        bytes_moved=2 * (M * K + N * K + M * N),
    )


def views(label: str, M: int, cut: Callable[[torch.Tensor], torch.Tensor]) -> Case:
    """x and the weights are both cut from wider matrices."""
    return Case(label, lambda: [cut(torch.randn(rows, 272).bfloat16()) for rows in (M, 2048)])


def arguments(tiling: Tiling, **more: int) -> dict[str, Any]:
    sizes = dict(zip(Tiling._fields[1:5], tiling[1:5], strict=True))
    return {"dtype": "bfloat16", **sizes, **more}


example = Example(__doc__)
example.kernel(
    "tiled",
    tiled_linear,
    arguments(PORTABLE_TILINGS[0]),
    claims=[uses("cp.async.cg"), shared_memory(96 * 1024, "three stages of X and W"), no_spills()],
    on="sm_80",
    listings=(),
)
example.kernel(
    "thin",
    thin_linear,
    lambda arch: arguments(choose_tiling(16, 4096, arch, 132)),
    claims=[
        uses("cp.async.cg", on="sm_80"),
        uses("mma.sync.aligned.m16n8k16", on="sm_80"),
        uses("cp.async.bulk.tensor", on="sm_90a"),
        uses("wgmma.mma_async.sync.aligned.m64n16k16", on="sm_90a"),
        no_spills(),
    ],
    listings=(),
)
example.kernel(
    "persistent",
    persistent_linear,
    arguments(HOPPER_TILINGS[0], store_N=128, sms=132),
    claims=[uses("wgmma.mma_async.sync.aligned.m64n256k16"), lacks("st.global"), no_spills()],
    on="sm_90a",
    listings=(),
)

# On 132 SMs these reach every tiling, with ragged edges and more steps than stages.
EVERY_TILING = [
    *((M, 200, 1800) for M in (1, 100)),
    *((M, 1000, 1096) for M in (50, 130)),
    (50, 6000, 1032),
    *((M, 9000, 584) for M in (7, 13, 30, 50, 100, 130, 300)),
    *((130, N, 584) for N in (3000, 8000)),
    (130, 12008, 328),
    (2600, 3000, 328),
]
example.check(
    linear,
    F.linear,
    [
        *(layer(*shape, bias=at % 2 == 0) for at, shape in enumerate(EVERY_TILING)),
        layer(3, 100, 264, bias=True, dtype=torch.float16),
        layer(2600, 3000, 72, bias=True, dtype=torch.float16),
        layer(300, 1001, 65, bias=True),  # rows that need padding, and an odd N
        layer(1, 1, 1),
        layer(0, 8, 8),
        layer(8, 0, 8),
        layer(8, 8, 0, bias=True),
        views("slices, few rows", 5, lambda matrix: matrix[:, 8:208]),
        views("slices, many rows", 1000, lambda matrix: matrix[:, 8:208]),
        views("unaligned slices", 5, lambda matrix: matrix[:, 1:201]),
        views("every other column", 5, lambda matrix: matrix[:, ::2]),
        Case("leading axes", lambda: [torch.randn(s).bfloat16() for s in [(2, 3, 64), (40, 64)]]),
    ],
)

# (N, K): query, key and value; attention's output; gate and up; down; the vocabulary.
LLAMA = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336), (128256, 4096)]
ROWS = (1, 16, 64, 256, 2048, 8192)
# The rule was settled before any of these was timed.
UNSEEN = [
    (4608, 3584, "qwen", True),
    (37888, 3584, "qwen"),
    (3584, 18944, "qwen"),
    (2304, 9216, "gemma"),
    (50257, 768, "gpt2"),
]
CUBLAS = {"cublas": F.linear}


@functools.wraps(linear)
def sampled(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Compute every row, and show the check a view of some. All would be 8 GB in float64."""
    return linear(x, weight)[::17]


*llama, largest = (layer(M, N, K, "llama") for M in ROWS for N, K in LLAMA)
unseen = [layer(M, *matrix) for M in (4, 48, 200, 3000) for matrix in UNSEEN]  # type: ignore[arg-type]
example.bench(linear, F.linear, CUBLAS, llama, on="sm_90a")
example.bench(sampled, lambda x, weight: F.linear(x[::17], weight), CUBLAS, [largest], on="sm_90a")
example.bench(linear, F.linear, CUBLAS, unseen, on="sm_90a")
fewer = [layer(M, N, K, "llama") for M in (1, 16, 64, 2048) for N, K in LLAMA[1:4]]
example.bench(linear, F.linear, CUBLAS, fewer, on="sm_80")


@example.step()
def tilings() -> dict[str, Any]:
    """What the rule picks on a GPU with 132 SMs."""
    for arch, every in [
        ("sm_90a", [*HOPPER_TILINGS, *SHARING_TILINGS.values()]),
        ("sm_80", PORTABLE_TILINGS),
    ]:
        reached = {choose_tiling(M, N, arch, 132)[1:] for M, N, _ in EVERY_TILING}
        assert reached == {tiling[1:] for tiling in every}

    def cell(M: int, N: int) -> str:
        return "{1} × {2}".format(*choose_tiling(M, N, "sm_90a", 132))

    def weighed(tiling: Tiling) -> list[Any]:
        blocks, seconds = tiling.blocks(256, 6144), 4096 * cost(tiling, 256, 6144, 132)
        return ["{1} × {2}".format(*tiling), blocks, cdiv(blocks, 132), round(seconds * 1e6, 1)]

    widths = sorted({N for N, _ in LLAMA})
    return {
        "widths": widths,
        "chosen": [[M, *(cell(M, N) for N in widths)] for M in ROWS],
        "weighed": [weighed(tiling) for tiling in HOPPER_TILINGS[:7]],
        "hopper": len(HOPPER_TILINGS) + len(SHARING_TILINGS),
        "portable": len(PORTABLE_TILINGS),
    }


if __name__ == "__main__":
    raise SystemExit(example.main())
