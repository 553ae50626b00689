"""Softmax over the last axis, for rows of any length.

`softmax(x)` takes float16, bfloat16 or float32 and computes in float32. A row that fits in
registers is read once. A longer one is read twice, with a running maximum and a running sum:
the online softmax that FlashAttention is built on.
"""

from _harness import (
    Case,
    Example,
    check_device,
    check_tensors,
    dtype_name,
    no_spills,
    packed,
    preflight,
    uses,
)

preflight(__name__, __doc__)

import math

import tilelang
import tilelang.language as T
import torch

LOG2_E = math.log2(math.e)  # the hardware has exp2, and exp(x) = exp2(x * LOG2_E)


@tilelang.jit
def softmax_in_registers(
    dtype: str = "float16", vector: int = 8, width: int = 4096, rows: int = 1, threads: int = 128
) -> T.PrimFunc:
    """Each block holds `rows` whole rows. Their length is at most `width`."""
    # Writing N as a multiple lets the compiler prove that loads of `vector` elements are aligned.
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def softmax_in_registers(X: T.Tensor((M, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(T.ceildiv(M, rows), threads=threads) as block:
            loaded = T.alloc_fragment((rows, width), dtype)
            x = T.alloc_fragment((rows, width), "float32")
            row_max = T.alloc_fragment((rows,), "float32")
            row_sum = T.alloc_fragment((rows,), "float32")

            # A read past the end of a row gives zero by default, and zero could be the maximum.
            T.annotate_safe_value({X: -T.infinity(dtype)})
            T.copy(X[block * rows, 0], loaded)
            T.copy(loaded, x)
            T.reduce_max(x, row_max, dim=1)
            for i, j in T.Parallel(rows, width):
                x[i, j] = T.exp2((x[i, j] - row_max[i]) * LOG2_E)
            T.reduce_sum(x, row_sum, dim=1)
            for i, j in T.Parallel(rows, width):
                x[i, j] *= 1 / row_sum[i]
            T.copy(x, Y[block * rows, 0])

    return softmax_in_registers


@tilelang.jit
def softmax_online(
    dtype: str = "float16", vector: int = 8, width: int = 8192, threads: int = 256
) -> T.PrimFunc:
    """Each block walks along one row twice, `width` elements at a time."""
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def softmax_online(X: T.Tensor((M, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(M, threads=threads) as row:
            loaded = T.alloc_fragment((1, width), dtype)
            x = T.alloc_fragment((1, width), "float32")
            row_max = T.alloc_fragment((1,), "float32")
            old_max = T.alloc_fragment((1,), "float32")
            row_sum = T.alloc_fragment((1,), "float32")

            T.annotate_safe_value({X: -T.infinity(dtype)})
            # Not -inf: a row that begins with -inf would then compute -inf - -inf, which is NaN.
            T.fill(row_max, T.min_value("float32"))
            T.clear(row_sum)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], loaded)
                T.copy(loaded, x)
                T.copy(row_max, old_max)
                T.reduce_max(x, row_max, dim=1, clear=False)
                for i, j in T.Parallel(1, width):
                    x[i, j] = T.exp2((x[i, j] - row_max[i]) * LOG2_E)
                # The sum so far was taken relative to the old maximum.
                row_sum[0] *= T.exp2((old_max[0] - row_max[0]) * LOG2_E)
                T.reduce_sum(x, row_sum, dim=1, clear=False)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], loaded)
                for i, j in T.Parallel(1, width):
                    x[i, j] = T.exp2((loaded[i, j] - row_max[i]) * LOG2_E) * (1 / row_sum[i])
                T.copy(x, Y[row, n * width])

    return softmax_online


LONGEST_IN_REGISTERS = 32768


def tiling(N: int) -> dict[str, int]:
    """Round the row up to a power of two, so that many lengths share one compiled kernel."""
    width = max(64, 1 << (N - 1).bit_length())
    return {"width": width, "rows": max(1, 2048 // width), "threads": max(128, width // 64)}


def softmax(x: torch.Tensor) -> torch.Tensor:
    """Return `torch.softmax(x, -1)` for a CUDA tensor. It records no gradient.

    As in PyTorch, a row that is all -inf, or that holds +inf or NaN, comes out as NaN.
    """
    check_tensors((torch.float16, torch.bfloat16, torch.float32), rank=None, x=x)
    if x.ndim == 0:
        raise ValueError("x must have at least 1 dimension (rank 1), not shape ()")
    device = check_device(x=x)
    y = x.new_empty(x.shape)
    if x.numel() == 0:
        return y

    N, dtype = x.shape[-1], dtype_name(x.dtype)
    if x.numel() // N > 2**30:
        raise ValueError(f"x has shape {tuple(x.shape)}, which is more than 2**30 rows")
    widest = 16 // x.element_size()
    vector = widest if N % widest == 0 else 1
    with torch.cuda.device(device):
        if N <= LONGEST_IN_REGISTERS:
            kernel = softmax_in_registers(dtype, vector, **tiling(N))
        else:
            kernel = softmax_online(dtype, vector)
        kernel(packed(x).view(-1, N), y.view(-1, N))
    return y


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=-1)


def logits(*shape: int, dtype: torch.dtype = torch.float16) -> Case:
    return Case(
        f"{'x'.join(map(str, shape))} {dtype_name(dtype)}",
        lambda: [torch.randn(shape, dtype=dtype)],
        bytes_moved=2 * math.prod(shape) * dtype.itemsize,
    )


def extremes(N: int, dtype: torch.dtype) -> Case:
    def inputs() -> list[torch.Tensor]:
        x = torch.randn(7, N, dtype=dtype)
        x[0] -= 30000  # zero padding would win the maximum
        x[1] = torch.finfo(dtype).min
        x[2, N // 2] = torch.finfo(dtype).max
        x[3, : N - 3] = -math.inf  # the running maximum sees only -inf for a long time
        x[4, 1::2] = -math.inf
        x[5] = -math.inf
        x[6] += torch.linspace(0, 50, N)  # the running maximum keeps growing
        return [x]

    return Case(f"extreme values, rows of {N} {dtype_name(dtype)}", inputs)


example = Example(__doc__)
CLAIMS = [uses("ld.global.nc.v4"), uses("st.global.v4"), uses("ex2.approx"), no_spills()]
example.kernel("softmax_in_registers", softmax_in_registers, claims=CLAIMS)
example.kernel("softmax_online", softmax_online, claims=CLAIMS)
example.check(
    softmax,
    reference,
    [
        logits(37, 4096),
        logits(2, 3, 1000, dtype=torch.bfloat16),
        logits(130, 1),
        logits(333, dtype=torch.float32),
        logits(5, 32768),
        logits(3, 50257),
        logits(2, 1_000_000, dtype=torch.float32),  # far longer than shared memory
        logits(0, 16),
        extremes(333, torch.float32),
        extremes(4000, torch.float16),
        extremes(50257, torch.float16),
        extremes(100_000, torch.bfloat16),
        extremes(100_000, torch.float32),
        Case("a transposed view", lambda: [torch.randn(4096, 5).half().T]),
        Case("an offset view", lambda: [torch.randn(4097).half()[1:]]),
    ],
)
example.bench(
    softmax,
    reference,
    {"copy": torch.clone, "torch": reference},
    [
        *(logits(2**27 // N, N) for N in (1024, 4096, 16384, 50257, 131072)),
        logits(2**15, 4096, dtype=torch.bfloat16),
    ],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
