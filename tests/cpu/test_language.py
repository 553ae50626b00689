"""The ways to write and call a kernel."""

import pytest
import tilelang
import tilelang.language as T
import torch

from tilebook import cpu


def test_two_kernels_in_one_function_with_scratch_memory_between_them():
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n * 8 + 1,), "float32"), scale: T.float32, Y: T.Tensor((n,), "float32")):
        between = T.alloc_global((n,), "float32")
        with T.Kernel(n) as bx:
            between[bx] = X[bx * 8 + 1] * scale
        with T.Kernel(n) as bx:
            Y[bx] = between[n - 1 - bx]

    x = torch.randn(41)
    assert torch.equal(cpu.compile(main, out_idx=-1)(x, 0.1), (x[1::8] * 0.1).flip(0))


def test_views_share_memory_and_a_transpose_turns_a_tile():
    @T.prim_func
    def main(X: T.Tensor((4, 6), "float32"), Y: T.Tensor((24,), "int32")):
        with T.Kernel(1):
            x = T.alloc_shared((4, 6), "float32")
            turned = T.alloc_shared((6, 4), "float32")
            T.annotate_layout({x: T.Layout((4, 6), lambda i, j: [j, i])})
            T.copy(T.reshape(X, (2, 12))[0, 0:6], x[0, :])
            T.copy(X[1:4, :], x[1:4, :])
            T.transpose(x, turned)
            T.copy(T.view(turned, (24,), "int32"), Y)

    x = torch.randn(4, 6)
    assert torch.equal(cpu.compile(main, [1])(x), x.T.flatten().view(torch.int32))


def test_a_strided_tensor_takes_a_view():
    stride = T.dynamic("stride")

    @T.prim_func
    def main(X: T.StridedTensor((4, 3), (stride, 1), "float32")):
        with T.Kernel(1):
            T.fill(X[1:3, :], 0.1)

    got, want = torch.zeros(2, 4, 7)
    cpu.compile(main)(got[:, 2:5])
    want[1:3, 2:5] = 0.1
    assert torch.equal(got, want)


def test_a_persistent_loop_visits_every_tile_once_and_tickets_are_unique():
    @T.prim_func
    def main(count: T.Tensor((1,), "int32"), Y: T.Tensor((40,), "int32")):
        with T.Kernel(3) as block:
            for i, j in T.Persistent([5, 7], 3, block):
                for _ in T.Parallel(1):
                    Y[T.atomic_add(count[0], 1, return_prev=True)] = i * 7 + j

    count, y = torch.zeros(1, dtype=torch.int32), torch.full((40,), -1, dtype=torch.int32)
    cpu.compile(main)(count, y)
    assert sorted(y[:35].tolist()) == list(range(35))
    assert count == 35


def test_clear_accum_may_be_decided_as_the_kernel_runs():
    @T.prim_func
    def main(A: T.Tensor((3, 16, 16), "float32"), C: T.Tensor((16, 16), "float32")):
        with T.Kernel(1):
            a = T.alloc_shared((3, 16, 16), "float32")
            acc = T.alloc_fragment((16, 16), "float32")
            T.copy(A, a)
            for k in T.serial(3):
                T.gemm(a[k, :, :], a[0, :, :], acc, clear_accum=k == 1)
            T.copy(acc, C)

    a = torch.randn(3, 16, 16)
    torch.testing.assert_close(cpu.compile(main, [1])(a), (a[1] + a[2]) @ a[0])


@tilelang.jit
def doubled(X):
    N = T.const("N")
    X: T.Tensor[[N], T.float32]
    Y = T.empty([N], T.float32)
    with T.Kernel(T.ceildiv(N, 32)) as bx:
        for i in T.Parallel(32):
            Y[bx * 32 + i] = X[bx * 32 + i] * 2
    return Y


def test_an_eager_function_runs_when_redirected_or_from_its_ir():
    x, y = torch.randn(50), torch.empty(50)
    cpu.compile(doubled.get_tir(N=50))(x, y)
    assert torch.equal(y, 2 * x)
    with cpu.redirected():
        assert torch.equal(doubled(x), y)
    with pytest.raises(TypeError, match=r"not JITImpl: call its \.get_tir"):
        cpu.compile(doubled)


def test_kernels_for_the_cpu_and_for_a_gpu_are_remembered_apart(kernels, monkeypatch):
    lazy = tilelang.jit(kernels.collatz)
    monkeypatch.setitem(tilelang.compile.__globals__, "cached", lambda **_: "for a GPU")
    assert lazy() == "for a GPU"
    with cpu.redirected():
        assert isinstance(lazy(), cpu.Kernel)
        assert lazy() is lazy()
    assert lazy() == "for a GPU"
