"""Combine many elements into few: reductions, scans and atomics."""

from _harness import Case, Example, compiler_warnings, no_spills, preflight, uses

preflight(__name__, __doc__)

import contextlib
import io

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[1])
def proportions(M: int = 64) -> T.PrimFunc:
    @T.prim_func
    def proportions(X: T.Tensor((M, 128), "float32"), Y: T.Tensor((M, 128), "float32")):
        with T.Kernel(T.ceildiv(M, 4), threads=128) as block:
            x = T.alloc_fragment((4, 128), "float32")
            total = T.alloc_fragment((4,), "float32")

            T.copy(X[block * 4, 0], x)
            T.reduce_sum(x, total, dim=1)
            for i, j in T.Parallel(4, 128):
                x[i, j] /= total[i]
            T.copy(x, Y[block * 4, 0])

    return proportions


@tilelang.jit
def row_min() -> T.PrimFunc:
    M, N = T.dynamic("M"), T.dynamic("N")
    infinity = T.infinity("float32")

    @T.prim_func
    def row_min(X: T.Tensor((M, N), "float32"), Least: T.Tensor((M,), "float32")):
        with T.Kernel(T.ceildiv(M, 4), threads=128) as block:
            x = T.alloc_fragment((4, 128), "float32")
            least = T.alloc_fragment((4,), "float32")

            T.fill(least, infinity)
            for k in range(T.ceildiv(N, 128)):
                T.copy(X[block * 4, k * 128], x)
                for i, j in T.Parallel(4, 128):
                    x[i, j] = T.if_then_else(k * 128 + j < N, x[i, j], infinity)
                T.reduce_min(x, least, dim=1, clear=False)
            T.copy(least, Least[block * 4])

    return row_min


@tilelang.jit(out_idx=[1])
def best_so_far(M: int = 4, N: int = 1000) -> T.PrimFunc:
    @T.prim_func
    def best_so_far(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(M, threads=128) as row:
            tile = T.alloc_shared((128,), "float32")
            carry = T.alloc_var("float32")

            carry = -T.infinity("float32")
            for k in range(T.ceildiv(N, 128)):
                T.copy(X[row, k * 128], tile)
                T.cummax(tile, dim=0)
                for j in T.Parallel(128):
                    Y[row, k * 128 + j] = T.max(carry, tile[j])
                carry = T.max(carry, tile[127])

    return best_so_far


@tilelang.jit
def tally(N: int = 5000, bins: int = 128) -> T.PrimFunc:
    @T.prim_func
    def tally(
        Bin: T.Tensor((N,), "int32"),
        Amount: T.Tensor((N,), "int32"),
        Totals: T.Tensor((bins,), "int32"),
    ):
        with T.Kernel(T.ceildiv(N, 1024), threads=128) as block:
            for i in T.Parallel(1024):
                n = block * 1024 + i
                T.atomic_add(Totals[Bin[n]], Amount[n])

    return tally


@tilelang.jit
def histogram(N: int = 5000, bins: int = 128) -> T.PrimFunc:
    @T.prim_func
    def histogram(X: T.Tensor((N,), "int32"), Counts: T.Tensor((bins,), "int32")):
        with T.Kernel(T.ceildiv(N, 1024), threads=128) as block:
            mine = T.alloc_shared((bins,), "int32")
            T.clear(mine)
            for i in T.Parallel(1024):
                if block * 1024 + i < N:
                    T.atomic_add(mine[X[block * 1024 + i]], 1)
            for b in T.Parallel(bins):
                T.atomic_add(Counts[b], mine[b])

    return histogram


def normalized(x: torch.Tensor) -> torch.Tensor:
    return proportions(len(x))(x)


def minima(x: torch.Tensor) -> torch.Tensor:
    least = x.new_empty(len(x))
    row_min()(x, least)
    return least


def running_maxima(x: torch.Tensor) -> torch.Tensor:
    return best_so_far(*x.shape)(x)


def tallied(bins: torch.Tensor, amounts: torch.Tensor) -> torch.Tensor:
    totals = amounts.new_zeros(128)  # the kernel only adds
    tally(len(bins), 128)(bins, amounts, totals)
    return totals


def index_add(bins: torch.Tensor, amounts: torch.Tensor) -> torch.Tensor:
    return amounts.new_zeros(128).index_add(0, bins.long(), amounts)


def counted(x: torch.Tensor) -> torch.Tensor:
    counts = x.new_zeros(128)
    histogram(len(x), 128)(x, counts)
    return counts


def bincount(x: torch.Tensor) -> torch.Tensor:
    return torch.bincount(x, minlength=128).int()


def rows(M: int, N: int, around: float = 0) -> Case:
    return Case(f"{M}x{N} around {around}", lambda: [torch.randn(M, N) + around])


def cuda_of(func: T.PrimFunc, config: dict[str, bool] | None = None) -> str:
    target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target, tilelang.tvm.transform.PassContext(opt_level=3, config=config):
        return str(tilelang.lower(func, target=target).kernel_source)


def integers() -> torch.Tensor:
    return torch.randint(128, (5000,), dtype=torch.int32)


example = Example(__doc__, archs=("sm_80",))
example.kernel(
    "proportions", proportions, claims=[uses("shfl.sync.bfly"), no_spills()], listings=["cu", "ptx"]
)
example.check(normalized, lambda x: x / x.sum(1, keepdim=True), [rows(10, 128, around=10)])
# Zeros from past the end would win the minimum of positive rows, and the maximum of negative ones.
example.check(minima, lambda x: x.amin(1), [rows(10, 300, around=10), rows(1, 1, around=10)])
example.check(running_maxima, lambda x: x.cummax(1).values, [rows(3, 1000, around=-10)])
example.check(tallied, index_add, [Case("5000 int32", lambda: [integers(), integers()])])
example.check(counted, bincount, [Case("5000 int32", lambda: [integers()])])


@example.step()
def race() -> None:
    @T.prim_func
    def row_sum(X: T.Tensor((4, 32), "float32"), Sums: T.Tensor((4,), "float32")):
        with T.Kernel(1, threads=128):
            for i, j in T.Parallel(4, 32):
                Sums[i] += X[i, j]

    with contextlib.redirect_stdout(io.StringIO()) as log, compiler_warnings():
        print(cuda_of(row_sum, {"tl.disable_data_race_check": False}))
    assert "Data race detected" in log.getvalue()
    print(log.getvalue().partition("  -->")[0], end="")  # this file's path comes next


@example.step()
def reducer() -> None:
    @T.prim_func
    def energy(X: T.Tensor((4, 1024), "float32"), E: T.Tensor((4,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((4, 128), "float32")
            total = T.alloc_fragment((4,), "float32")
            partial = T.alloc_reducer((4,), "float32", op="sum")

            T.reducer_init(partial)
            for k in range(8):
                T.copy(X[0, k * 128], x)
                for i, j in T.Parallel(4, 128):
                    T.reducer_update(partial[i], x[i, j] * x[i, j])
            T.finalize_reducer(partial, total)
            T.copy(total, E)

    source = cuda_of(energy)
    assert source.count("AllReduce") == 1
    print(source)


@example.step()
def scan() -> None:
    source = cuda_of(best_so_far.get_tir())
    assert "CumMax1D" in source
    print(source)


@example.step()
def atomics() -> None:
    source = cuda_of(histogram.get_tir())
    assert source.count("__syncthreads()") == 2
    # An index into a tensor is guarded, and one into a shared tile is not.
    direct = cuda_of(tally.get_tir())
    assert "0 <= " in direct and "0 <= " not in source
    print(direct)


if __name__ == "__main__":
    raise SystemExit(example.main())
