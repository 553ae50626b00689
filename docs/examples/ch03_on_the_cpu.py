"""Run a GPU kernel on the CPU, and meet two wrong kernels that the CPU passes.

Every kernel here is meant to sum the rows of a matrix. The steps that use the CPU need the book's
package, tilebook, as well as TileLang.
"""

from _harness import Case, Example, cpu_runner, fails_with, preflight

preflight(__name__, __doc__)

import tilelang
import tilelang.language as T
import torch

M, N = 32, 64


@tilelang.jit(out_idx=[1])
def row_sums() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, N), "float32")
            total = T.alloc_fragment((M,), "float32")
            T.copy(X, x)
            T.reduce_sum(x, total, dim=1)
            T.copy(total, Y)

    return main


@tilelang.jit(out_idx=[1])
def uncleared() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, N), "float32")
            total = T.alloc_fragment((M,), "float32")
            T.copy(X, x)
            T.reduce_sum(x, total, dim=1, clear=False)
            T.copy(total, Y)

    return main


@tilelang.jit(out_idx=[1])
def racing() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            total = T.alloc_shared((M,), "float32")
            T.clear(total)
            for i, j in T.Parallel(M, N):
                total[i] += X[i, j]
            T.copy(total, Y)

    return main


@tilelang.jit(out_idx=[1])
def serial_over_fragment() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, N), "float32")
            total = T.alloc_var("float32")
            T.copy(X, x)
            for i in T.serial(M):
                total = 0.0
                for j in T.serial(N):
                    total += x[i, j]
                Y[i] = total

    return main


def summed(x: torch.Tensor) -> torch.Tensor:
    return row_sums()(x)


def counting() -> torch.Tensor:
    """Whole numbers, whose sums are exact in any order and differ from row to row."""
    return torch.arange(1, M * N + 1, dtype=torch.float32).view(M, N)


def count_wrong_rows(x: torch.Tensor) -> dict[str, int]:
    kernels = {"row_sums": row_sums, "racing": racing, "serial_over_fragment": serial_over_fragment}
    counts = {name: int((kernel()(x) != x.sum(dim=1)).sum()) for name, kernel in kernels.items()}
    for name, count in counts.items():
        print(f"{name:<22}{count:>2} of {M} rows wrong")
    return counts


example = Example(__doc__, archs=("sm_80",))
example.check(summed, lambda x: x.sum(dim=1), [Case(f"{M}x{N}", lambda: [torch.randn(M, N)])])


@example.step(needs="no gpu")
def in_place() -> None:
    cpu = cpu_runner()  # in a program of your own: from tilebook import cpu
    kernel = cpu.compile(row_sums.get_tir())
    x, y = torch.ones(M, N), torch.empty(M)
    kernel(x, y)
    print(y[:4])
    assert torch.equal(y, x.sum(dim=1))


@example.step(needs="no gpu")
def redirected() -> None:
    cpu = cpu_runner()
    with cpu.redirected():
        y = row_sums()(torch.ones(M, N))
    assert torch.equal(y, torch.ones(M, N).sum(dim=1))


@example.step(needs="no gpu")
def missing_clear() -> None:
    with cpu_runner().redirected():
        y = uncleared()(torch.ones(M, N))
    print(y[:4])
    assert y.isnan().all()


@example.step(needs="no gpu")
def refusals() -> None:
    @T.prim_func
    def by_thread(Y: T.Tensor((128,), "int32")):
        with T.Kernel(1, threads=128):
            thread = T.get_thread_binding()
            Y[thread] = thread

    cpu = cpu_runner()
    with fails_with("thread-level code"):
        cpu.compile(by_thread)
    kernel = cpu.compile(row_sums.get_tir())
    with fails_with("has shape"):
        kernel(torch.ones(N, M), torch.empty(M))
    with fails_with("has dtype"):
        kernel(torch.ones(M, N).half(), torch.empty(M))
    with fails_with("has strides"):
        kernel(torch.ones(N, M).T, torch.empty(M))


@example.step(needs="no gpu")
def on_the_cpu() -> None:
    with cpu_runner().redirected():
        assert not any(count_wrong_rows(counting()).values())


@example.step(needs="gpu")
def on_a_gpu() -> None:
    counts = count_wrong_rows(counting().cuda())
    assert counts["row_sums"] == 0
    assert counts["racing"] > 0
    assert counts["serial_over_fragment"] > 0


if __name__ == "__main__":
    raise SystemExit(example.main())
