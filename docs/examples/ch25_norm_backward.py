"""The gradients of RMSNorm, with or without a residual.

`rms_norm_backward(dy, x, weight)` returns the gradients of `x` and of `weight`. It recomputes each
row's scale, so the forward pass saves nothing but its inputs. The sum over rows uses no atomics.
"""

from _harness import Case, Claim, Example, dtype_name, lacks, no_spills, packed, preflight, uses

preflight(__name__, __doc__)

from collections.abc import Callable
from typing import Any

import tilelang
import tilelang.language as T
import torch
from ch24_layers import (
    Launcher,
    Run,
    access,
    call,
    check_grid,
    check_norm,
    folded,
    new_like,
    rows_of,
    shortcut,
    strided_rows,
    torch_norm,
)
from ch25_linear_backward import backward_of, copying, plan_total, sm_count
from tilelang import cdiv
from torch import Tensor

SM_THREADS = 512  # an SM's 65,536 registers give each of these 128


@tilelang.jit
def norm_backward(
    dtype: str, vector: int, adds: bool, width: int, rows: int, threads: int
) -> T.PrimFunc:
    """Block p takes every `parts`-th tile of `rows` whole rows, and writes row p of Partial."""
    M, N, parts = T.dynamic("M"), T.dynamic("N_vectors") * vector, T.dynamic("parts")
    tile = (rows, width)

    @T.prim_func
    def norm_backward(
        DY: strided_rows(M, N, "dy", dtype),
        X: strided_rows(M, N, "x", dtype),
        W: T.Tensor((N,), dtype),
        DSum: strided_rows(M, N, "dsum", dtype),
        DX: T.Tensor((M, N), dtype),
        Partial: T.Tensor((parts, N), "float32"),
        eps: T.float32,
    ):
        with T.Kernel(parts, threads=threads) as part:
            T.annotate_min_blocks_per_sm(SM_THREADS // threads)
            T.assume(DY.strides[0] % vector == 0)
            T.assume(X.strides[0] % vector == 0)
            T.assume(DSum.strides[0] % vector == 0)
            w, dx = T.alloc_fragment(tile, dtype), T.alloc_fragment(tile, dtype)
            next_x, next_dy = T.alloc_fragment(tile, dtype), T.alloc_fragment(tile, dtype)
            x, dy = T.alloc_fragment(tile, "float32"), T.alloc_fragment(tile, "float32")
            terms, dw = T.alloc_fragment(tile, "float32"), T.alloc_fragment(tile, "float32")
            r, c = T.alloc_fragment((rows,), "float32"), T.alloc_fragment((rows,), "float32")
            dw_row = T.alloc_fragment((width,), "float32")

            for i, j in T.Parallel(rows, width):
                w[i, j] = W[j]
            T.clear(dw)
            per_column = T.alloc_var("float32", init=1 / T.float32(N))
            T.copy(X[part * rows, 0], next_x)
            T.copy(DY[part * rows, 0], next_dy)
            for step in T.serial(T.ceildiv(T.ceildiv(M, rows) - part, parts)):
                top = (step * parts + part) * rows
                T.copy(next_x, x)
                T.copy(next_dy, dy)
                if adds:
                    T.copy(DSum[top, 0], dx)
                T.copy(X[top + parts * rows, 0], next_x)  # these arrive while we compute
                T.copy(DY[top + parts * rows, 0], next_dy)

                for i, j in T.Parallel(rows, width):
                    terms[i, j] = x[i, j] * x[i, j]
                T.reduce_sum(terms, r, dim=1)
                for i, j in T.Parallel(rows, width):
                    terms[i, j] = dy[i, j] * T.float32(w[i, j]) * x[i, j]
                T.reduce_sum(terms, c, dim=1)
                for i in T.Parallel(rows):
                    r[i] = T.if_then_else(top + i < M, T.rsqrt(r[i] * per_column + eps), 0)
                    c[i] = c[i] * per_column * r[i]
                for i, j in T.Parallel(rows, width):
                    n = x[i, j] * r[i]
                    dw[i, j] += dy[i, j] * n
                    through_norm = r[i] * (dy[i, j] * T.float32(w[i, j]) - n * c[i])
                    if adds:
                        dx[i, j] = T.float32(dx[i, j]) + through_norm
                    else:
                        dx[i, j] = through_norm
                T.copy(dx, DX[top, 0])
            T.reduce_sum(dw, dw_row, dim=0)
            T.copy(dw_row, Partial[part, 0])

    return norm_backward


@tilelang.jit
def long_row_terms(dtype: str, vector: int, width: int = 4096) -> T.PrimFunc:
    """The first of two passes over long rows: it finds each row's r and c."""
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def long_row_terms(
        DY: strided_rows(M, N, "dy", dtype),
        X: strided_rows(M, N, "x", dtype),
        W: T.Tensor((N,), dtype),
        Terms: T.Tensor((M, 2), "float32"),
        eps: T.float32,
    ):
        with T.Kernel(M, threads=256) as row:
            T.assume(DY.strides[0] % vector == 0)
            T.assume(X.strides[0] % vector == 0)
            x, dy = T.alloc_fragment((width,), dtype), T.alloc_fragment((width,), dtype)
            squares = T.alloc_fragment((width,), "float32")
            products = T.alloc_fragment((width,), "float32")
            r, c = T.alloc_fragment((1,), "float32"), T.alloc_fragment((1,), "float32")

            T.clear(squares)
            T.clear(products)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                T.copy(DY[row, n * width], dy)
                for j in T.Parallel(width):
                    squares[j] += T.float32(x[j]) * T.float32(x[j])
                    products[j] += T.float32(dy[j]) * T.float32(W[n * width + j]) * T.float32(x[j])
            T.reduce_sum(squares, r, dim=0)
            T.reduce_sum(products, c, dim=0)
            for i in T.Parallel(1):
                scale = T.rsqrt(r[i] / N + eps)
                Terms[row + i, 0] = scale
                Terms[row + i, 1] = c[i] * scale / N

    return long_row_terms


@tilelang.jit
def long_norm_backward(dtype: str, vector: int, adds: bool, width: int = 1024) -> T.PrimFunc:
    """The second pass. A block takes `width` columns of every `parts`-th row."""
    M, N, parts = T.dynamic("M"), T.dynamic("N_vectors") * vector, T.dynamic("parts")

    @T.prim_func
    def long_norm_backward(
        DY: strided_rows(M, N, "dy", dtype),
        X: strided_rows(M, N, "x", dtype),
        W: T.Tensor((N,), dtype),
        DSum: strided_rows(M, N, "dsum", dtype),
        DX: T.Tensor((M, N), dtype),
        Partial: T.Tensor((parts, N), "float32"),
        Terms: T.Tensor((M, 2), "float32"),
    ):
        with T.Kernel(parts, T.ceildiv(N, width), threads=128) as (part, column):
            T.assume(DY.strides[0] % vector == 0)
            T.assume(X.strides[0] % vector == 0)
            T.assume(DSum.strides[0] % vector == 0)
            x, dy = T.alloc_fragment((width,), dtype), T.alloc_fragment((width,), dtype)
            w, dx = T.alloc_fragment((width,), dtype), T.alloc_fragment((width,), dtype)
            dw = T.alloc_fragment((width,), "float32")

            T.copy(W[column * width], w)
            T.clear(dw)
            for step in T.serial(T.ceildiv(M - part, parts)):
                row = step * parts + part
                r, c = Terms[row, 0], Terms[row, 1]
                T.copy(X[row, column * width], x)
                T.copy(DY[row, column * width], dy)
                if adds:
                    T.copy(DSum[row, column * width], dx)
                else:
                    T.clear(dx)
                for j in T.Parallel(width):
                    n = T.float32(x[j]) * r
                    dw[j] += T.float32(dy[j]) * n
                    dx[j] = T.float32(dx[j]) + r * (T.float32(dy[j]) * T.float32(w[j]) - n * c)
                T.copy(dx, DX[row, column * width])
            T.copy(dw, Partial[part, column * width])

    return long_norm_backward


def tiling(N: int, vector: int = 8) -> dict[str, int]:
    """A thread holds 16 elements of each tensor, or 8 where each takes a register of its own."""
    width, share = max(64, 1 << (N - 1).bit_length()), 16 if vector == 8 else 8
    threads = max(256, width // share)
    return {"width": width, "rows": threads * share // width, "threads": threads}


def plan_rms_norm_backward(
    launcher: Launcher,
    dy: Tensor,
    x: Tensor,
    weight: Tensor,
    eps: float = 1e-6,
    dsum: Tensor | None = None,
) -> Run:
    inputs = {"x": x, "dy": dy} | ({} if dsum is None else {"dsum": dsum})
    build = launcher(**check_norm(weight, eps, **inputs))
    check_grid("x", N := x.shape[-1])
    if x.numel() == 0:
        return lambda dy, x, *_: (new_like(x), x.new_zeros(N))
    rows = {name: rows_of(name, each) for name, each in inputs.items()}
    loads = access(*(rows[name](each) for name, each in inputs.items()))
    M, sms, vector = x.numel() // N, sm_count(x.device), shortcut(packed, weight)
    tiles = tiling(N, loads["vector"])
    if is_long := tiles["threads"] > SM_THREADS:
        parts = min(M, cdiv(8 * sms, cdiv(N, 1024)))
        first_pass = build(long_row_terms, loads)
        kernel = build(long_norm_backward, loads | {"adds": dsum is not None})
    else:
        parts = min(cdiv(M, tiles["rows"]), sms * SM_THREADS // tiles["threads"])
        kernel = build(norm_backward, loads | {"adds": dsum is not None} | tiles)
    total = plan_total(build, N, x.dtype)

    def run(
        dy: Tensor, x: Tensor, weight: Tensor, _: float = eps, dsum: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        dx, partial_sums = new_like(x), x.new_empty((parts, N), dtype=torch.float32)
        dy, x, weight = rows["dy"](dy), rows["x"](x), vector(weight)
        tensors = dy, x, weight, dy if dsum is None else rows["dsum"](dsum), folded(dx)
        if is_long:
            first_pass(dy, x, weight, terms := partial_sums.new_empty(M, 2), float(eps))
            kernel(*tensors, partial_sums, terms)
        else:
            kernel(*tensors, partial_sums, float(eps))
        return dx, total(partial_sums)

    return run


def rms_norm_backward(
    dy: Tensor, x: Tensor, weight: Tensor, eps: float = 1e-6, dsum: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Return the gradients of `x` and `weight`, given that of `rms_norm(x, weight, eps)`.

    `dsum` is added to the first. It is the gradient that reaches `x` along the residual stream.
    """
    dx, dweight = call(plan_rms_norm_backward, dy, x, weight, eps, dsum)
    return dx, dweight


# ---- The same in PyTorch, and the cases --------------------------------------------------------


def norm_dx(dy: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    return rms_norm_backward(dy, x, weight)[0]


def norm_dweight(dy: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    return rms_norm_backward(dy, x, weight)[1]


def dx_with_residual(dy: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    return rms_norm_backward(dy, x, weight, dsum=dy.flip(0))[0]


def torch_with_residual(dy: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    return backward_of(torch_norm)(dy, x, weight) + dy.flip(0)


def rows(M: int, N: int, dtype: torch.dtype = torch.bfloat16) -> Case:
    return Case(
        f"{M}x{N} {dtype_name(dtype)}",
        lambda: [torch.randn(shape, dtype=dtype) for shape in [(M, N), (M, N), (N,)]],
        bytes_moved=(3 * M + 2) * N * dtype.itemsize,
    )


def loads_before_a_barrier(count: int) -> Callable[[Any], bool]:
    def holds(build: Any) -> bool:
        return bool(build.sass.partition("BAR.SYNC")[0].count("LDG.E.128") >= count)

    return holds


example = Example(__doc__)
WIDE = {"dtype": "bfloat16", "vector": 8}
CLAIMS = [uses("ld.global.nc.v4"), lacks("atom"), lacks("red."), no_spills()]
HELD = [
    *CLAIMS,
    uses("st.global.v4"),
    Claim("lets an SM hold 512 threads", lambda build: (build.registers or 0) <= 128, stage="ptx"),
    Claim(
        "asks for w, this row and the next, two vectors of each tensor, before its first barrier",
        loads_before_a_barrier(10),
        stage="sass",
    ),
]
example.kernel(
    "rows_of_4096", norm_backward, WIDE | {"adds": False} | tiling(4096), claims=HELD, listings=()
)
example.kernel(
    "rows_of_8192",
    norm_backward,
    WIDE | {"adds": True} | tiling(8192),
    claims=HELD,
    on="sm_90a",
    listings=(),
)
example.kernel("long_row_terms", long_row_terms, WIDE, claims=CLAIMS, on="sm_80", listings=())
example.kernel(
    "long_rows", long_norm_backward, WIDE | {"adds": True}, claims=CLAIMS, on="sm_80", listings=()
)

CASES = [
    rows(300, 72),
    rows(9, 4096),
    rows(5, 8192, torch.float16),
    rows(7, 1001, torch.float32),
    rows(5, 8200),
    rows(0, 128),
    rows(3000, 4096),  # a GPU's blocks take several rows each
    rows(20000, 576),
    rows(300, 16384),
]
example.check(norm_dx, backward_of(torch_norm), CASES)
example.check(norm_dweight, backward_of(torch_norm, 1), CASES)
example.check(dx_with_residual, torch_with_residual, [CASES[0], *CASES[4:]])
compiled = backward_of(torch_norm, compiles=True, keeps_graph=True)
example.bench(
    norm_dx,  # which computes both gradients, as the baselines do
    backward_of(torch_norm),
    {
        "copy": copying(3),
        "torch": backward_of(torch_norm, keeps_graph=True),
        "compile": compiled,
    },
    [rows(M, N) for N in (4096, 8192) for M in (8192, 32768)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
