"""Softmax in three passes over memory, then two, then one.

The kernels are for study: float16, with the sizes fixed at compile time. The one to use is in
ch15_online_softmax.py. `online_softmax` is the two-pass algorithm in plain PyTorch, where its
numbers, and its two classic mistakes, can be printed with no GPU.
"""

from _harness import Case, Example, no_spills, preflight, uses

preflight(__name__, __doc__)

import math

import tilelang
import tilelang.language as T
import torch

LOG2_E = math.log2(math.e)
LOWEST = torch.finfo(torch.float32).min
jit = tilelang.jit(out_idx=[1], pass_configs={"tl.enable_fast_math": True})


def exp(x: float) -> float:
    """The hardware has only exp2."""
    return T.exp2(x * LOG2_E)  # type: ignore[no-any-return]


@jit
def three_pass_kernel(M: int, N: int, width: int = 8192, threads: int = 256) -> T.PrimFunc:
    @T.prim_func
    def softmax(X: T.Tensor((M, N), "float16"), Y: T.Tensor((M, N), "float16")):
        with T.Kernel(M, threads=threads) as row:
            x = T.alloc_fragment((width,), "float32")
            row_max = T.alloc_fragment((1,), "float32")
            row_sum = T.alloc_fragment((1,), "float32")
            T.annotate_safe_value({X: -T.infinity("float16")})
            T.fill(row_max, LOWEST)
            T.clear(row_sum)

            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                T.reduce_max(x, row_max, dim=0, clear=False)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for j in T.Parallel(width):
                    x[j] = exp(x[j] - row_max[0])
                T.reduce_sum(x, row_sum, dim=0, clear=False)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for j in T.Parallel(width):
                    x[j] = exp(x[j] - row_max[0]) / row_sum[0]
                T.copy(x, Y[row, n * width])

    return softmax


@jit
def two_pass_kernel(M: int, N: int, width: int = 8192, threads: int = 256) -> T.PrimFunc:
    @T.prim_func
    def softmax(X: T.Tensor((M, N), "float16"), Y: T.Tensor((M, N), "float16")):
        with T.Kernel(M, threads=threads) as row:
            x = T.alloc_fragment((width,), "float32")
            row_max = T.alloc_fragment((1,), "float32")
            old_max = T.alloc_fragment((1,), "float32")
            row_sum = T.alloc_fragment((1,), "float32")
            T.annotate_safe_value({X: -T.infinity("float16")})
            T.fill(row_max, LOWEST)
            T.clear(row_sum)

            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                T.copy(row_max, old_max)
                T.reduce_max(x, row_max, dim=0, clear=False)
                row_sum[0] *= exp(old_max[0] - row_max[0])
                for j in T.Parallel(width):
                    x[j] = exp(x[j] - row_max[0])
                T.reduce_sum(x, row_sum, dim=0, clear=False)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for j in T.Parallel(width):
                    x[j] = exp(x[j] - row_max[0]) / row_sum[0]
                T.copy(x, Y[row, n * width])

    return softmax


@jit
def one_pass_kernel(M: int, N: int, width: int = 16384, threads: int = 256) -> T.PrimFunc:
    if width < N:
        raise ValueError(f"a row of {N} does not fit in a tile of {width}")

    @T.prim_func
    def softmax(X: T.Tensor((M, N), "float16"), Y: T.Tensor((M, N), "float16")):
        with T.Kernel(M, threads=threads) as row:
            x = T.alloc_fragment((width,), "float32")
            row_max = T.alloc_fragment((1,), "float32")
            row_sum = T.alloc_fragment((1,), "float32")
            T.annotate_safe_value({X: -T.infinity("float16")})

            T.copy(X[row, 0], x)
            T.reduce_max(x, row_max, dim=0)
            for j in T.Parallel(width):
                x[j] = exp(x[j] - row_max[0])
            T.reduce_sum(x, row_sum, dim=0)
            for j in T.Parallel(width):
                x[j] /= row_sum[0]
            T.copy(x, Y[row, 0])

    return softmax


def three_passes(x: torch.Tensor) -> torch.Tensor:
    y: torch.Tensor = three_pass_kernel(*x.shape)(x)
    return y


def two_passes(x: torch.Tensor) -> torch.Tensor:
    y: torch.Tensor = two_pass_kernel(*x.shape)(x)
    return y


def one_pass(x: torch.Tensor) -> torch.Tensor:
    y: torch.Tensor = one_pass_kernel(*x.shape)(x)
    return y


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=-1)


def online_softmax(
    x: torch.Tensor, width: int, padding: float = -math.inf, start: float = LOWEST
) -> tuple[torch.Tensor, list[tuple[float, float, float]]]:
    """Return the softmax of one row, and each tile's maximum, factor and sum."""
    row_max, row_sum, trace = torch.tensor(start), torch.tensor(0.0), []
    for tile in torch.nn.functional.pad(x, (0, -len(x) % width), value=padding).split(width):
        old_max, row_max = row_max, torch.maximum(row_max, tile.max())
        rescale = torch.exp(old_max - row_max)
        row_sum = row_sum * rescale + torch.exp(tile - row_max).sum()
        trace.append((float(row_max), float(rescale), float(row_sum)))
    return torch.exp(x - row_max) / row_sum, trace


def logits(M: int, N: int, offset: float = 0) -> Case:
    return Case(
        f"{M}x{N} float16" + f", near {offset}" * bool(offset),
        lambda: [torch.randn(M, N, dtype=torch.float16) + offset],
        bytes_moved=4 * M * N,
    )


example = Example(__doc__, archs=("sm_80",))


@example.step()
def overflow() -> None:
    x = torch.tensor([87.0, 88.0, 89.0])
    print("exp(x)          ", x.exp())
    print("as defined      ", x.exp() / x.exp().sum())
    weights = (x - x.max()).exp()
    print("less the maximum", weights / weights.sum())


@example.step()
def worked_example() -> list[list[str]]:
    x = torch.tensor([1.0, 2.0, 0.0, 1.0, 5.0, 3.0, 4.0, 2.0])
    y, trace = online_softmax(x, width=2)
    assert torch.allclose(y, reference(x))
    print(f"all at once: the maximum is {x.max():g}, the sum {(x - x.max()).exp().sum():.3f}")
    return [
        [f"{a:g}, {b:g}", f"{row_max:g}", f"{rescale:.3f}", f"{row_sum:.3f}"]
        for (a, b), (row_max, rescale, row_sum) in zip(x.split(2), trace, strict=True)
    ]


@example.step()
def zero_padding() -> None:
    x = torch.tensor([-3.0, -2.0, -1.0])
    for padding in (0.0, -math.inf):
        y, _ = online_softmax(x, width=4, padding=padding)
        print(f"padded with {padding:4}: {y}, which adds up to {y.sum():.2f}")


@example.step()
def infinite_start() -> None:
    x = torch.tensor([-math.inf, -math.inf, 1.0, 2.0])
    for start in (-math.inf, LOWEST):
        y, _ = online_softmax(x, width=2, start=start)
        print(f"starting at {start:8.2g}: {y}")


@example.step()
def masked_row() -> None:
    x = torch.full((4,), -math.inf)
    print("PyTorch:", reference(x))
    print("online: ", online_softmax(x, width=2)[0])


CLAIMS = [uses("ex2.approx"), uses("shfl.sync.bfly"), no_spills()]
SIZES = {"M": 8192, "N": 16384}
example.kernel("three_passes", three_pass_kernel, SIZES, claims=CLAIMS)
example.kernel("two_passes", two_pass_kernel, SIZES, claims=CLAIMS)
example.kernel("one_pass", one_pass_kernel, SIZES, claims=CLAIMS)
for version in (three_passes, two_passes, one_pass):
    example.check(version, reference, [logits(5, 10000), logits(5, 10000, offset=-1000)])
BASELINES = {"copy": torch.clone, "torch": reference}
example.bench([three_passes, two_passes], reference, BASELINES, [logits(1024, 131072)])
example.bench([three_passes, two_passes, one_pass], reference, BASELINES, [logits(8192, 16384)])

if __name__ == "__main__":
    raise SystemExit(example.main())
