"""Kernels that a GPU can compile, for the CPU's tests and for the comparison with a GPU.

Most have dynamic sizes, so that one compilation serves every shape that a test draws.
"""

import tilelang.language as T


def copy(source, destination, safe=None):
    """B is A moved up and left by (down, across), with padding where A has nothing."""
    M, N, P, Q = (T.dynamic(name) for name in "MNPQ")

    @T.prim_func
    def main(
        A: T.Tensor((M, N), source),
        down: T.int32,
        across: T.int32,
        B: T.Tensor((P, Q), destination),
    ):
        with T.Kernel(T.ceildiv(P, 16), T.ceildiv(Q, 32), threads=128) as (bx, by):
            tile = T.alloc_fragment((16, 32), source)
            if safe is not None:
                T.annotate_safe_value({A: safe})
            T.copy(A[bx * 16 + down, by * 32 + across], tile)
            T.copy(tile, B[bx * 16, by * 32])

    return main


def gemm(dtype, accumulator, transpose_A=False, transpose_B=False):
    M, N, K = T.dynamic("M"), T.dynamic("n") * 16, T.dynamic("k") * 16
    rows = T.dynamic("m") * 16 if transpose_A else M

    @T.prim_func
    def main(
        A: T.Tensor((K, rows) if transpose_A else (rows, K), dtype),
        B: T.Tensor((N, K) if transpose_B else (K, N), dtype),
        C: T.Tensor((rows, N), accumulator),
    ):
        with T.Kernel(T.ceildiv(rows, 64), T.ceildiv(N, 64), threads=128) as (bx, by):
            a = T.alloc_shared((32, 64) if transpose_A else (64, 32), dtype)
            b = T.alloc_shared((64, 32) if transpose_B else (32, 64), dtype)
            acc = T.alloc_fragment((64, 64), accumulator)
            T.use_swizzle(4)
            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, 32), num_stages=2):
                T.copy(A[k * 32, bx * 64] if transpose_A else A[bx * 64, k * 32], a)
                T.copy(B[by * 64, k * 32] if transpose_B else B[k * 32, by * 64], b)
                T.gemm(a, b, acc, transpose_A=transpose_A, transpose_B=transpose_B)
            T.copy(acc, C[bx * 64, by * 64])

    return main


def reductions(kinds, dtype, dim, clear):
    """Row k of Y takes reduction k of a 32 x 32 tile. It starts from Y unless `clear`."""

    @T.macro
    def one(kind, x, Y, row):
        y = T.alloc_fragment((32,), dtype)
        if not clear:
            T.copy(Y[row, :], y)
        T.reduce(x, y, kind, dim, clear)
        T.copy(y, Y[row, :])

    def each(x, Y):
        for row, kind in enumerate(kinds):
            one(kind, x, Y, row)

    @T.prim_func
    def main(X: T.Tensor((32, 32), dtype), Y: T.Tensor((len(kinds), 32), dtype)):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((32, 32), dtype)
            T.copy(X, x)
            each(x, Y)

    return main


def scans(dtype, dim, reverse):
    @T.prim_func
    def main(X: T.Tensor((32, 64), dtype), Y: T.Tensor((2, 32, 64), dtype)):
        with T.Kernel(1, threads=128):
            sums = T.alloc_fragment((32, 64), dtype)
            x = T.alloc_shared((32, 64), dtype)
            maxima = T.alloc_shared((32, 64), dtype)
            T.copy(X, sums)
            T.copy(X, x)
            T.cumsum(sums, dim=dim, reverse=reverse)
            T.cummax(x, maxima, dim=dim, reverse=reverse)
            T.copy(sums, Y[0, :, :])
            T.copy(maxima, Y[1, :, :])

    return main


def atomics():
    """Y's rows: a histogram, column sums, the extremes, and an addition outside T.Parallel."""
    N = T.dynamic("N")

    @T.prim_func
    def main(X: T.Tensor((N, 128), "int32"), Y: T.Tensor((4, 128), "int32")):
        with T.Kernel(N, threads=128) as bx:
            x = T.alloc_fragment((128,), "int32")
            T.copy(X[bx, :], x)
            T.atomic_add(Y[1, :], x)
            for i in T.Parallel(128):
                T.atomic_add(Y[0, x[i]], 1)
                T.atomic_max(Y[2, 0], x[i])
                T.atomic_min(Y[2, 1], x[i])
            T.atomic_add(Y[3, 0], 1)

    return main


def ragged_atomics():
    """Past the end of X, an atomic that reads X is skipped. One that reads a name sees a zero."""

    @T.prim_func
    def main(X: T.Tensor((100,), "int32"), Y: T.Tensor((4, 128), "int32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                T.atomic_add(Y[0, X[i]], 1)
                T.atomic_add(Y[1, 0], X[i] + 1)
                x = X[i]
                T.atomic_add(Y[2, x], 1)
            T.atomic_min(Y[3, :], X[0:128])

    return main


def collatz():
    """How many steps take each number to 1, up to 50; and 7 plus it times 1, 3, 7 and 9."""
    N = T.dynamic("N")

    @T.prim_func
    def main(X: T.Tensor((N,), "int32"), Y: T.Tensor((2, N), "int32")):
        with T.Kernel(N, threads=32) as bx:
            x = T.alloc_var("int32")
            steps = T.alloc_var("int32", init=0)
            total = T.alloc_var("int32", init=7)
            x = X[bx]
            while x != 1:
                if steps == 50:
                    break
                if x % 2 == 0:  # noqa: SIM108  (a statement is what is tested)
                    x = x // 2
                else:
                    x = 3 * x + 1
                steps += 1
            for k in T.serial(1, 10, 2):
                if k == 5:
                    continue
                total += k * X[bx]
            Y[0, bx] = steps
            Y[1, bx] = total

    return main


def elementwise(functions, source, destination):
    """Row k of Y is function k of A and B."""
    N = T.dynamic("N")

    @T.macro
    def put(Y, row, i, value):
        Y[row, i] = value

    def each(A, B, Y, i):
        for row, function in enumerate(functions):
            put(Y, row, i, function(A[i], B[i]))

    @T.prim_func
    def main(
        A: T.Tensor((N,), source),
        B: T.Tensor((N,), source),
        Y: T.Tensor((len(functions), N), destination),
    ):
        with T.Kernel(T.ceildiv(N, 128), threads=128) as bx:
            for i in T.Parallel(128):
                each(A, B, Y, bx * 128 + i)

    return main


def reducer(op):
    N = T.dynamic("N")

    @T.prim_func
    def main(X: T.Tensor((8, N), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((8, 128), "float32")
            partial = T.alloc_reducer((8,), "float32", op=op)
            y = T.alloc_fragment((8,), "float32")
            T.reducer_init(partial)
            for k in T.serial(T.ceildiv(N, 128)):
                T.copy(X[0, k * 128], x)
                for i, j in T.Parallel(8, 128):
                    if k * 128 + j < N:
                        T.reducer_update(partial[i], x[i, j])
            T.finalize_reducer(partial, y)
            T.copy(y, Y)

    return main
