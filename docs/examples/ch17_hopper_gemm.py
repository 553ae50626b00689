"""Matrix multiplication scheduled by hand for Hopper (H100, H200), for any M, N and K.

`matmul(a, b)` multiplies float16 or bfloat16 matrices and accumulates in float32. The kernel is
persistent and warp-specialized: one warp loads tiles with TMA, and two warpgroups multiply them
with WGMMA. All three sizes are dynamic, so a new shape costs no compilation.
"""

from _harness import (
    Case,
    Example,
    block_size,
    check_device,
    check_tensors,
    dtype_name,
    lacks,
    matrices,
    no_spills,
    preflight,
    running_on,
    shared_memory,
    uses,
)

preflight(__name__, __doc__)

import functools
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F
from ch13_gemm import as_stored, view_sizes, view_type
from tilelang import cdiv
from tilelang.layout import make_swizzled_layout

HOPPER = {"kind": "cuda", "arch": "sm_90a"}
# Roles, barriers and buffer lifetimes are ours, so the passes that infer them are off.
BY_HAND = {
    "tl.disable_warp_specialized": True,
    "tl.disable_thread_storage_sync": True,
    "tl.disable_shared_memory_reuse": True,
}
FULL_ROW = T.GemmWarpPolicy.FullRow  # each warpgroup owns 64 whole rows of the tile
VECTOR = 8  # TMA needs rows that start a multiple of 16 bytes apart
block_M, block_K = 128, 64


def accumulator_layout(rows: int, cols: int) -> T.Fragment:
    """Where WGMMA leaves element (i, j) of a result: 16 rows to a warp, 2 columns to a thread."""
    return T.Fragment(
        (rows, cols),
        forward_thread_fn=lambda i, j: i // 16 * 32 + i % 8 * 4 + j % 8 // 2,
        forward_index_fn=lambda i, j: j // 8 * 4 + i % 16 // 8 * 2 + j % 2,
    )


@tilelang.jit(target=HOPPER, pass_configs=BY_HAND)
def hopper_gemm(
    dtype: str = "float16",
    sms: int = 132,
    block_N: int = 256,
    stages: int = 4,
    cluster: int = 1,
    views: tuple[bool, bool] | None = None,
) -> T.PrimFunc:
    """The `cluster` blocks of a cluster take tiles one above the other, and share each B.

    With `views`, A and B have row strides, and it says which of the two are stored transposed.
    """
    transpose_A, transpose_B = views or (False, False)
    order_A, order_B = (slice(None, None, -1 if each else 1) for each in (transpose_A, transpose_B))
    tile_A, tile_B = [block_M, block_K][order_A], [block_K, block_N][order_B]
    M, N, K = view_sizes(transpose_A, transpose_B)
    tiles_M, tiles_N = T.ceildiv(M, block_M * cluster), T.ceildiv(N, block_N)
    steps = T.ceildiv(K, block_K)
    clusters, panel = sms // cluster, 16 // cluster
    multicast = 2**cluster - 1 if cluster > 1 else None  # a bit for each block that receives B
    store_N = block_N // 2 if block_N == 256 else 64  # the columns of C that are staged at a time

    @T.macro
    def corner(block: int, wave: int) -> tuple[int, int]:
        """Sweep a panel of tile rows column by column, so that running blocks share L2."""
        # Variables, because the compiler pastes a plain name's formula into each of its uses.
        tile = T.alloc_var("int32", init=wave * clusters + block // cluster)
        top = T.alloc_var("int32", init=T.truncdiv(tile, panel * tiles_N) * panel)
        height = T.alloc_var("int32", init=T.min(panel, tiles_M - top))
        tile -= top * tiles_N
        n = T.alloc_var("int32", init=T.truncdiv(tile, height))
        m = T.alloc_var("int32", init=(top + tile - n * height) * cluster + block % cluster)
        return m * block_M, n * block_N

    @T.macro
    def release(empty: T.Buffer, it: int) -> None:
        # A multicast overwrites the slot in every block, so each warp tells every block.
        lane = T.get_thread_binding() % 32
        if lane < cluster:
            T.mbarrier_arrive(empty[it % stages], lane if multicast else None)

    @T.macro
    def store(acc: T.Buffer, C: T.Buffer, m0: int, n0: int) -> None:
        """Each warpgroup sends off its own 64 rows, and never waits for the other."""
        C_shared = T.alloc_shared((2, 64, store_N), dtype)
        part = T.alloc_fragment((block_M, store_N), dtype)
        T.annotate_layout(
            {C_shared: make_swizzled_layout(C_shared), part: accumulator_layout(block_M, store_N)}
        )
        group = T.get_thread_binding() // 128
        for p in T.unroll(block_N // store_N, explicit=True):
            for i, j in T.Parallel(block_M, store_N):
                part[i, j] = acc[i, p * store_N + j]
            T.tma_store_wait(0)  # the store before this one has read C_shared
            T.sync_threads(1 + group, 128)
            T.copy(part, T.reshape(C_shared, (block_M, store_N)))
            T.fence_proxy_async()  # make those writes visible to TMA
            T.sync_threads(1 + group, 128)
            m, n = m0 + group * 64, n0 + p * store_N
            T.tma_copy(
                C_shared[group, :, :], C[m : m + 64, n : n + store_N], leader_scope_threads=128
            )

    @T.prim_func
    def hopper_gemm(
        A: view_type("a", (M, K), dtype, transpose_A) if views else T.Tensor((M, K), dtype),
        B: view_type("b", (K, N), dtype, transpose_B) if views else T.Tensor((K, N), dtype),
        C: T.Tensor((M, N), dtype),
    ):
        blocks = T.min(tiles_M * tiles_N, clusters) * cluster
        with T.Kernel(blocks, threads=384, cluster_dims=cluster) as block:
            A_shared = T.alloc_shared((stages, *tile_A), dtype)
            B_shared = T.alloc_shared((stages, *tile_B), dtype)
            acc = T.alloc_fragment((block_M, block_N), "float32")
            # Not a cluster barrier: on one of those, T.tma_copy expects bytes in rank 0 only.
            full = T.alloc_barrier([1] * stages)
            alloc_empty = T.alloc_cluster_barrier if multicast else T.alloc_barrier
            empty = alloc_empty([8 * cluster] * stages)  # 8 consumer warps in each block

            tx = T.get_thread_binding()
            waves = T.alloc_var(
                "int32", init=T.ceildiv(tiles_M * tiles_N - block // cluster, clusters)
            )

            if tx >= 256:  # the producer
                T.dec_max_nreg(40)
                if tx < 256 + 32:
                    for wave in T.serial(waves):
                        m0, n0 = corner(block, wave)
                        for k in T.serial(steps):
                            it = wave * steps + k  # the ring runs on from one tile to the next
                            slot, k0 = it % stages, k * block_K
                            T.barrier_wait(empty[slot], (it // stages + 1) % 2)
                            a = A[(slice(m0, m0 + block_M), slice(k0, k0 + block_K))[order_A]]
                            b = B[(slice(k0, k0 + block_K), slice(n0, n0 + block_N))[order_B]]
                            T.tma_copy(a, A_shared[slot, :, :], barrier=full[slot])
                            T.tma_copy(
                                b, B_shared[slot, :, :], barrier=full[slot], cluster_mask=multicast
                            )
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
                            A_shared[slot, :, :],
                            B_shared[slot, :, :],
                            acc,
                            transpose_A,
                            transpose_B,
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
                    store(acc, C, m0, n0)
                T.tma_store_wait(0)

            if multicast:
                T.cluster_sync()  # no block exits while its partner may still signal it

    return hopper_gemm


# (block_N, stages, cluster), and the measured time of one wave of such tiles, relative to the best:
# when rows start on 128-byte boundaries, and when they do not and loads cost more.
WAVE_TIMES = {
    (256, 4, 1): (1.00, 1.36),
    (256, 4, 2): (1.02, 1.00),
    (128, 6, 1): (0.53, 0.88),
    (64, 8, 1): (0.44, 0.63),
}
Tiling = tuple[int, int, int]


@functools.lru_cache(maxsize=1024)
def choose_tiling(M: int, N: int, K: int, sms: int) -> Tiling:
    def predicted(tiling: Tiling) -> float:
        block_N, _, cluster = tiling
        waves: int = cdiv(cdiv(M, block_M * cluster) * cdiv(N, block_N), sms // cluster)
        aligned, misaligned = WAVE_TIMES[tiling]
        return waves * (misaligned if N % 64 or K % 64 else aligned)

    return min(WAVE_TIMES, key=predicted)


COMPILING = threading.Lock()  # threads that arrive together compile once


@functools.cache
def kernels(device: torch.device, dtype: torch.dtype) -> tuple[int, dict[Tiling, Any]]:
    """The GPU's number of SMs, and every tiling's kernel, so that no later shape waits for one."""
    gpu = torch.cuda.get_device_properties(device)
    if (gpu.major, gpu.minor) != (9, 0):
        found = f"device {device} is {gpu.name} (sm_{gpu.major}{gpu.minor})"
        raise ValueError(f"this matmul needs a Hopper GPU (sm_90), but {found}: use ch13_gemm.py")
    sms = gpu.multi_processor_count
    with COMPILING, ThreadPoolExecutor() as pool:
        compiled = pool.map(lambda tiling: hopper_gemm(dtype_name(dtype), sms, *tiling), WAVE_TIMES)
        return sms, dict(zip(WAVE_TIMES, compiled, strict=True))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Return `a @ b` for matrices (M, K) and (K, N) on a Hopper GPU. It records no gradient.

    A slice or a transpose is read in place if its stored rows start and end on 16-byte boundaries.
    Any other input is copied first, as is one whose K or N is not a multiple of 8.
    """
    check_tensors((torch.float16, torch.bfloat16), rank=2, a=a, b=b)
    (M, K), N = a.shape, b.shape[1]
    if b.shape[0] != K:
        raise ValueError(f"inner sizes differ: a has shape {(M, K)} and b {tuple(b.shape)}")
    device = check_device(a=a, b=b)
    if 0 in (M, N, K):
        return a.new_zeros(M, N)

    # Zeros add nothing to a product, so padding changes no result.
    pad_N, pad_K = -N % VECTOR, -K % VECTOR
    a, transpose_A = as_stored(F.pad(a, (0, pad_K)) if pad_K else a)
    b, transpose_B = as_stored(F.pad(b, (0, pad_N, 0, pad_K)) if pad_N or pad_K else b)
    plain = a.is_contiguous() and b.is_contiguous() and not (transpose_A or transpose_B)
    c = a.new_empty(M, N + pad_N)
    sms, compiled = kernels(device, a.dtype)
    tiling = choose_tiling(M, N + pad_N, K + pad_K, sms)
    with running_on(device):
        if plain:
            compiled[tiling](a, b, c)
        else:
            hopper_gemm(dtype_name(a.dtype), sms, *tiling, (transpose_A, transpose_B))(a, b, c)
    return c[:, :N].contiguous() if pad_N else c


example = Example(__doc__, archs=("sm_90a",))
CLAIMS = [
    uses("cp.async.bulk.tensor"),
    uses("setmaxnreg"),
    uses("stmatrix"),
    lacks("ld.global"),
    lacks("st.global"),
    block_size(256 + 128),
    no_spills(),
]
example.kernel(
    "pair",
    hopper_gemm,
    {"cluster": 2},
    claims=[
        *CLAIMS,
        uses("wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16"),
        uses(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast"
        ),
        shared_memory((4 * (128 * 64 + 64 * 256) + 128 * 128) * 2, "four stages, and half of C"),
    ],
)
example.kernel(
    "narrow",
    hopper_gemm,
    {"dtype": "bfloat16", "block_N": 64, "stages": 8},
    claims=CLAIMS,
    listings=(),
)
# One for each tiling, with ragged edges, a short panel, and tiles that start in mid-ring.
SEVERAL_WAVES = [(2600, 3008, 192), (2600, 3000, 328), (2200, 2240, 64), (100, 8000, 712)]
example.check(
    matmul,
    torch.matmul,
    [
        matrices(512, 768, 1024),
        matrices(512, 768, 1024, torch.bfloat16),
        matrices(1000, 776, 328),  # every edge is ragged
        matrices(129, 257, 65, torch.bfloat16),  # rows that need padding
        matrices(1, 1, 1),
        matrices(1, 4096, 4096),
        *(matrices(*shape) for shape in SEVERAL_WAVES),
        matrices(*SEVERAL_WAVES[1], torch.bfloat16),
        matrices(0, 8, 8),
        matrices(8, 8, 0),
        Case("transposed views", lambda: [torch.randn(264, 264).half().T for _ in "ab"]),
        Case("x @ W.T", lambda: [torch.randn(130, 264).half(), torch.randn(520, 264).half().T]),
        Case("slices", lambda: [torch.randn(200, 272).half()[:, 8:208] for _ in "ab"]),
        Case("offset views", lambda: [torch.randn(4097).half()[1:].view(64, 64) for _ in "ab"]),
    ],
)
LARGE = [*((n, n, n) for n in (2048, 4096, 8192)), (4096, 14336, 4096), (8192, 4096, 14336)]
ODD = [
    (1024, 1024, 1024),
    (2304, 2304, 2304),
    (3000, 5000, 7000),
    (5000, 11008, 4096),
    (16384, 1280, 768),
    (4095, 4097, 4099),
    (512, 4096, 4096),
    (16, 14336, 4096),
    (128, 1024, 16384),
]
example.bench(
    matmul,
    torch.matmul,
    {"cublas": torch.matmul},
    [
        *(matrices(*shape) for shape in LARGE),
        *(matrices(*shape, torch.bfloat16) for shape in LARGE),
        *(matrices(*shape) for shape in ODD),
    ],
)


@example.step()
def tilings() -> dict[str, Tiling]:
    """What the rule picks on a GPU with 132 SMs."""
    assert [choose_tiling(*shape, 132) for shape in SEVERAL_WAVES] == list(WAVE_TIMES)
    return {"x".join(map(str, shape)): choose_tiling(*shape, 132) for shape in LARGE + ODD}


if __name__ == "__main__":
    raise SystemExit(example.main())
