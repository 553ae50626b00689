"""The gradients of a linear layer: two products, and a sum over rows.

`linear_backward_x(dy, weight)` is `dy @ weight`, `linear_backward_weight(dy, x)` is `dy.T @ x`, and
`linear_backward_bias(dy)` adds up the rows of `dy`. Nothing is transposed in memory, and no kernel
uses an atomic, so every run gives the same bits. `tilebook.ops.linear` calls all three.
"""

from _harness import (
    Case,
    Example,
    check_tensors,
    dtype_name,
    lacks,
    lowering,
    no_spills,
    preflight,
    uses,
)

preflight(__name__, __doc__)

import functools
import importlib
import math
from typing import Any

import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F
from ch13_gemm import MAX_ROWS, VECTOR, gemm_on_views
from ch17_hopper_gemm import choose_tiling, hopper_gemm
from ch21_linear import aligned_rows
from ch24_layers import (
    Launcher,
    Run,
    access,
    call,
    check_rows,
    on_one_device,
    rows_of,
    shapes_of,
    strided_rows,
)
from tilelang import cdiv
from torch import Tensor

HALVES = (torch.float16, torch.bfloat16)


@tilelang.jit
def sum_rows(dtype: str, vector: int, out_dtype: str, rows: int = 128) -> T.PrimFunc:
    """Row p of Sums adds up every `parts`-th tile of rows, from tile p on."""
    M, N, parts = T.dynamic("M"), T.dynamic("N_vectors") * vector, T.dynamic("parts")
    width = 32 if dtype == "float32" else 64  # 128 bytes

    @T.prim_func
    def sum_rows(X: strided_rows(M, N, "x", dtype), Sums: T.Tensor((parts, N), out_dtype)):
        with T.Kernel(T.ceildiv(N, width), parts, threads=256) as (column, part):
            T.assume(X.strides[0] % vector == 0)
            x = T.alloc_fragment((rows, width), dtype)
            sums = T.alloc_fragment((rows, width), "float32")
            total = T.alloc_fragment((width,), "float32")

            T.clear(sums)
            for step in T.serial(T.ceildiv(T.ceildiv(M, rows) - part, parts)):
                T.copy(X[(step * parts + part) * rows, column * width], x)
                for i, j in T.Parallel(rows, width):
                    sums[i, j] += T.float32(x[i, j])
            T.reduce_sum(sums, total, dim=0)
            T.copy(total, Sums[part, column * width])

    return sum_rows


def plan_total(build: Run, N: int, dtype: torch.dtype) -> Run:
    """Return a function that adds up rows of partial sums, and rounds the total once."""
    vector = 1 if N % 4 else 4
    kernel = build(sum_rows, {"dtype": "float32", "vector": vector, "out_dtype": dtype_name(dtype)})

    def total(partial_sums: Tensor) -> Tensor:
        result = partial_sums.new_empty(N, dtype=dtype)
        kernel(partial_sums, result.view(1, N))
        return result

    return total


def sm_count(device: torch.device) -> int:
    """The CPU stands in for a GPU with two."""
    if device.type != "cuda":
        return 2
    return int(torch.cuda.get_device_properties(device).multi_processor_count)


def plan_product(build: Run, like: Tensor, M: int, N: int, K: int, transpose_A: bool) -> Run:
    """Return a function for `a @ b`, or for `a.T @ b`, on matrices with rows of whole vectors."""
    dtype, device = dtype_name(like.dtype), like.device
    if like.is_cuda and lowering(device) == "sm_90a":
        block_N, stages, cluster = choose_tiling(M, N, K, sms := sm_count(device))
        tiling = {"sms": sms, "block_N": block_N, "stages": stages, "cluster": cluster}
        kernel = build(hopper_gemm, {"dtype": dtype, **tiling, "views": (transpose_A, False)})
    else:
        views = {"transpose_A": transpose_A, "transpose_B": False}
        kernel = build(gemm_on_views, {"dtype": dtype, **views})

    def product(a: Tensor, b: Tensor) -> Tensor:
        c = a.new_empty(M, N)
        if M <= MAX_ROWS:
            kernel(a, b, c)
            return c
        for rows, out in zip(a.split(MAX_ROWS, int(transpose_A)), c.split(MAX_ROWS), strict=True):
            kernel(rows, b, out)
        return c

    return product


def padded(size: int) -> int:
    return size + -size % VECTOR


def plan_linear_backward_x(launcher: Launcher, dy: Tensor, weight: Tensor) -> Run:
    check_tensors(HALVES, rank=None, dy=dy, weight=weight)
    tensors = on_one_device(dy=dy, weight=weight)
    if weight.ndim != 2 or dy.shape[-1:] != weight.shape[:1]:
        raise ValueError(f"dy must be (..., N) and weight (N, K), but {shapes_of(tensors)}")
    build, M, (N, K) = launcher(**tensors), math.prod(dy.shape[:-1]), weight.shape
    shape = (*dy.shape[:-1], K)
    if 0 in (M, N, K):
        return lambda dy, weight: dy.new_zeros(shape)
    product = plan_product(build, dy, M, padded(K), padded(N), transpose_A=False)

    def run(dy: Tensor, weight: Tensor) -> Tensor:
        if N % VECTOR:  # dy is about to gain columns of zeros
            weight = F.pad(weight.detach(), (0, 0, 0, -N % VECTOR))
        dx = product(aligned_rows(dy, M, N), aligned_rows(weight, padded(N), K))
        return (dx[:, :K].contiguous() if K % VECTOR else dx).view(shape)

    return run


def plan_linear_backward_weight(launcher: Launcher, dy: Tensor, x: Tensor) -> Run:
    check_tensors(HALVES, rank=None, dy=dy, x=x)
    tensors = on_one_device(dy=dy, x=x)
    if 0 in (dy.ndim, x.ndim) or dy.shape[:-1] != x.shape[:-1]:
        raise ValueError(f"dy must be (..., N) and x (..., K), but {shapes_of(tensors)}")
    build, M, N, K = launcher(**tensors), math.prod(x.shape[:-1]), dy.shape[-1], x.shape[-1]
    if 0 in (M, N, K):
        return lambda dy, x: dy.new_zeros(N, K)
    product = plan_product(build, dy, padded(N), padded(K), M, transpose_A=True)

    def run(dy: Tensor, x: Tensor) -> Tensor:
        dw = product(aligned_rows(dy, M, N), aligned_rows(x, M, K))
        return dw if dw.shape == (N, K) else dw.new_empty(N, K).copy_(dw[:N, :K])

    return run


def plan_linear_backward_bias(launcher: Launcher, dy: Tensor) -> Run:
    build, N = launcher(**check_rows(dy=dy)), dy.shape[-1]
    if dy.numel() == 0:
        return lambda dy: dy.new_zeros(N)
    rows, parts = rows_of("dy", dy), min(cdiv(dy.numel() // N, 512), 64)
    kernel = build(sum_rows, access(rows(dy)) | {"out_dtype": "float32"})
    total = plan_total(build, N, dy.dtype)

    def run(dy: Tensor) -> Tensor:
        partial_sums = dy.new_empty((parts, N), dtype=torch.float32)
        kernel(rows(dy), partial_sums)
        return total(partial_sums)

    return run


def linear_backward_x(dy: Tensor, weight: Tensor) -> Tensor:
    """Return `dy @ weight`, for CUDA tensors of shapes (..., N) and (N, K)."""
    return call(plan_linear_backward_x, dy, weight)


def linear_backward_weight(dy: Tensor, x: Tensor) -> Tensor:
    """Return `dy.T @ x`, with the leading axes of (..., N) and (..., K) folded into rows."""
    return call(plan_linear_backward_weight, dy, x)


def linear_backward_bias(dy: Tensor) -> Tensor:
    """Return the sum of `dy` over all its axes but the last."""
    return call(plan_linear_backward_bias, dy)


# ---- The same in PyTorch, and the cases --------------------------------------------------------


def backward_of(
    forward: Run, which: int = 0, compiles: bool = False, keeps_graph: bool = False
) -> Run:
    """PyTorch's gradient of one input, as a function of `dy` and the inputs. It computes them all.

    With `keeps_graph`, the same inputs go forward only once, so that a timing sees only backward.
    """
    kept: dict[str, Any] = {}

    def backward(dy: Tensor, *inputs: Tensor) -> Tensor:
        state = kept if keeps_graph else {}
        if state.get("dy") is not dy:
            if compiles:  # or the compiled backward pass frees what it saved, and runs only once
                importlib.import_module("torch._functorch.config").donated_buffer = False  # type: ignore[attr-defined]
            leaves = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
            y = (torch.compile(forward, dynamic=False) if compiles else forward)(*leaves)
            state.update(dy=dy, y=y, leaves=[x for x in leaves if x.requires_grad])
        return torch.autograd.grad(state["y"], state["leaves"], dy, retain_graph=True)[which]

    return backward


def copying(passes: int) -> Run:
    """A copy that moves as many bytes as that many passes over the first input."""

    @functools.lru_cache(maxsize=1)
    def source(size: int, device: torch.device) -> Tensor:
        return torch.ones(size, dtype=torch.uint8, device=device)

    return lambda x, *_: source(passes * x.nbytes // 2, x.device).clone()


def linear_dx(dy: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return linear_backward_x(dy, weight)


def linear_dweight(dy: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return linear_backward_weight(dy, x)


def linear_dbias(dy: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return linear_backward_bias(dy)


def both_products(dy: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    linear_backward_x(dy, weight)
    return linear_backward_weight(dy, x)


def torch_products(dy: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """What autograd calls for `F.linear`."""
    torch.mm(dy, weight)
    return torch.mm(dy.T, x)


def layer(M: int, N: int, K: int, dtype: torch.dtype = torch.bfloat16) -> Case:
    return Case(
        f"{M}x{N}x{K} {dtype_name(dtype)}",
        lambda: [torch.randn(shape, dtype=dtype) for shape in [(M, N), (M, K), (N, K), (N,)]],
        flops=4 * M * N * K,
        bytes_moved=4 * (M * K + N * K + M * N),
    )


example = Example(__doc__)
NO_ATOMICS = [lacks("atom"), lacks("red."), no_spills()]
example.kernel(
    "sum_rows",
    sum_rows,
    {"dtype": "float32", "vector": 4, "out_dtype": "bfloat16"},
    claims=[uses("ld.global.nc.v4"), *NO_ATOMICS],
    listings=(),
)
example.kernel(
    "dweight",
    gemm_on_views,
    {"dtype": "bfloat16", "transpose_A": True, "transpose_B": False},
    claims=[uses("cp.async.cg"), uses("ldmatrix.sync.aligned.x4.trans"), *NO_ATOMICS],
    on="sm_80",
    listings=(),
)
example.kernel(
    "dweight",
    hopper_gemm,
    {"dtype": "bfloat16", "views": (True, False)},
    claims=[uses("wgmma.mma_async.sync.aligned.m64n256k16"), lacks("ld.global"), *NO_ATOMICS],
    on="sm_90a",
    listings=(),
)

CASES = [
    layer(600, 136, 72),
    layer(5, 131, 21),  # both matrices need padding
    layer(1, 8, 8, torch.float16),
    layer(0, 8, 16),
    layer(3000, 2600, 3008),
    layer(2201, 2240, 2200),
]
for which, ours in enumerate([linear_dx, linear_dweight, linear_dbias]):
    example.check(ours, backward_of(F.linear, which), CASES)
LLAMA = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336), (128256, 4096)]
example.bench(
    both_products, torch_products, {"cublas": torch_products}, [layer(8192, *s) for s in LLAMA]
)

if __name__ == "__main__":
    raise SystemExit(example.main())
