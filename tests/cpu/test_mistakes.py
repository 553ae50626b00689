"""What is refused, what is shown up, and what must not bring the process down."""

import math
import os
import signal
import threading
from unittest import mock

import pytest
import tilelang
import tilelang.language as T
import torch

from tilebook import cpu
from tilebook.cpu import native


def around(body, dtype="float32"):
    """A kernel of two blocks whose body is a macro of a tensor, a tile and the block's index."""
    macro = T.macro(body)

    @T.prim_func
    def main(Y: T.Tensor((2, 16), dtype)):
        with T.Kernel(2, threads=128) as bx:
            tile = T.alloc_shared((16, 16), dtype)
            macro(Y, tile, bx)

    return main


def by_thread(Y, tile, bx):
    Y[bx, T.get_thread_binding()] = 0


def synchronised(Y, tile, bx):
    T.sync_threads()


def with_mbarrier(Y, tile, bx):
    T.alloc_barrier(128)


def shuffled(Y, tile, bx):
    Y[bx, 0] = T.warp_reduce_sum(Y[bx, 1])


def asynchronous(Y, tile, bx):
    T.async_copy(Y, tile[0:2, :])


def by_tma(Y, tile, bx):
    T.tma_copy(tile[0:2, :], Y)


def by_wgmma(Y, tile, bx):
    T.wgmma_gemm(tile, tile, T.alloc_fragment((16, 16), "float32"))


def specialised(Y, tile, bx):
    with T.ws(0):
        T.clear(tile)


def external(Y, tile, bx):
    Y[bx, 0] = T.call_extern("float32", "__saturatef", Y[bx, 1])


def one_ticket_a_thread(Y, tile, bx):
    Y[bx, 1] = T.atomic_add(Y[0, 0], 1.0, return_prev=True)


def eight_bits(Y, tile, bx):
    Y[bx, 0] = T.cast(Y[bx, 1], "float8_e4m3fn")


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (by_thread, r"T.get_thread_binding \(thread-level code\)"),
        (synchronised, r"T.sync_threads \(a barrier\)"),
        (with_mbarrier, r"T.alloc_barrier \(a barrier\)"),
        (shuffled, r"T.warp_reduce_sum \(thread-level code\)"),
        (asynchronous, "T.async_copy"),
        (by_tma, r"T.tma_copy \(Hopper or later\)"),
        (by_wgmma, r"T.wgmma_gemm \(Hopper or later\)"),
        (specialised, "T.ws|T.get_thread_binding"),
        (external, "T.call_extern of __saturatef"),
        (one_ticket_a_thread, "T.atomic_add with return_prev outside T.Parallel"),
        (eight_bits, "the dtype float8_e4m3fn"),
    ],
)
def test_what_cannot_run_faithfully_is_refused_by_name(body, name):
    with pytest.raises(cpu.Unsupported, match=f"({name}).* cannot run on the CPU$"):
        cpu.compile(around(body))


def freed(tensor):
    tensor.untyped_storage().resize_(0)
    return tensor


def test_a_wrong_argument_is_refused_before_anything_is_written(kernels):
    gemm = cpu.compile(kernels.gemm("float32", "float32", True, False))
    copy = cpu.compile(kernels.copy("float32", "int32"))
    a, c = torch.ones(16, 16), torch.zeros(16, 16)
    for kernel, arguments, error, message in [
        (gemm, (a, a), TypeError, r"takes 3 arguments \(A, B, C\), not 2"),
        (gemm, (a, a.tolist(), c), TypeError, "B must be a torch.Tensor, not list"),
        (gemm, (a.half(), a, c), TypeError, "A has dtype torch.float16, but .* float32"),
        (gemm, (a.to_sparse(), a, c), TypeError, "A must be an ordinary dense tensor"),
        (gemm, (a.to("meta"), a, c), ValueError, "A must be on the CPU"),
        (gemm, (a[0], a, c), ValueError, r"A has shape \[16\]"),
        (gemm, (torch.ones(17, 16), a, c), ValueError, r"\[17, 16\], but .* \[k \* 16, m \* 16\]"),
        (gemm, (a, torch.ones(32, 16), c), ValueError, r"B has shape .* which is \[16, 16\] here"),
        (gemm, (a, a.T, c), ValueError, "B has strides"),
        (gemm, (a, a, c[:1].expand(16, 16)), ValueError, "C has strides"),
        (gemm, (a, freed(a.clone()), c), ValueError, "B has less memory than its shape needs"),
        (copy, (a, 0.5, 0, c.int()), TypeError, "down must be a number of dtype int32"),
        (copy, (a, 2**31, 0, c.int()), ValueError, "does not fit in int32"),
    ]:
        with pytest.raises(error, match=message):
            kernel(*arguments)
    assert not c.any()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int32"])
def test_scratch_is_unwritten_in_every_block_and_a_maximum_does_not_hide_it(dtype):
    def only_the_first_clears(Y, tile, bx):
        if bx == 0:
            T.clear(tile)
        for i in T.Parallel(16):
            Y[bx, i] = T.max(tile[0, i] + 1, 2)

    y = cpu.compile(around(only_the_first_clears, dtype), out_idx=[0])()
    assert (y[0] == 2).all()
    assert y[1].isnan().all() if y.is_floating_point() else (y[1] > 2**30).all()


def test_wild_indices_and_divisions_do_no_harm():
    def wild(Y, tile, bx):
        T.clear(tile)
        index = Y[0, 0]
        Y[1, index] = 1
        Y[index, 1] = 1
        T.atomic_add(Y[1, index], 1)
        T.copy(tile, Y[index, index])
        Y[0, 1] = Y[index, index]
        Y[0, 2] = tile[0, index]
        Y[0, 3] = index // Y[1, 0] + index % Y[1, 0]

    kernel = cpu.compile(around(wild, "int32"))
    for index in (16, -16, 2**31 - 1, -(2**31)):
        for divisor in (0, -1):
            fenced = torch.full((6, 16), divisor, dtype=torch.int32)
            fenced[2, 0] = index
            kernel(fenced[2:4])
            assert fenced[2, 1:3].tolist() == [0, 0x5A5A5A5A]
            assert (fenced[:2] == divisor).all()
            assert (fenced[3:] == divisor).all()


def test_a_write_outside_a_tile_and_a_failed_assertion_raise():
    def checked(Y, tile, bx):
        T.device_assert(Y[0, 0] != 3, "not three")
        tile[bx, Y[0, 0]] = 1

    kernel = cpu.compile(around(checked, "int32"))
    with pytest.raises(IndexError, match=r"writes tile\[bx, Y\[0, 0\]\] outside .* \[16, 16\]"):
        kernel(torch.full((2, 16), 16, dtype=torch.int32))
    with pytest.raises(AssertionError, match="not three"):
        kernel(torch.full((2, 16), 3, dtype=torch.int32))
    kernel(torch.full((2, 16), 15, dtype=torch.int32))


def test_a_tile_larger_than_the_stack_runs_and_an_absurd_one_raises():
    @T.prim_func
    def main(size: T.int32, Y: T.Tensor((1,), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared((size, size), "float32")
            T.fill(tile, 3)
            Y[0] = tile[size - 1, size - 1]

    kernel = cpu.compile(main, out_idx=[1])
    assert kernel(3000) == 3
    with pytest.raises(MemoryError, match="tile must take"):
        kernel(2**31 - 1)


def test_ctrl_c_ends_a_loop_that_never_would():
    def endless(Y, tile, bx):
        while Y[0, 0] < math.inf:
            Y[0, 1] = 1

    kernel, y = cpu.compile(around(endless)), torch.zeros(2, 16)

    def interrupt():
        while y[0, 1] == 0:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel(y)
    finally:
        signal.signal(signal.SIGINT, before)


def test_the_cache_spares_the_compiler_unless_it_is_damaged(kernels, tmp_path, monkeypatch):
    native._support()  # it is loaded once in a process
    monkeypatch.setenv("TILEBOOK_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tilelang.env, "is_cache_enabled", lambda: True)
    compiler = mock.Mock(wraps=native._compile)
    monkeypatch.setattr(native, "_compile", compiler)

    def calls_so_far():
        kernel = cpu.compile(kernels.collatz(), out_idx=[1])
        assert kernel(torch.tensor([4], dtype=torch.int32))[0] == 2
        return compiler.call_count

    assert [calls_so_far(), calls_so_far()] == [1, 1]
    (library,) = tmp_path.rglob("*.so")
    library.write_bytes(library.read_bytes()[:2000])
    assert [calls_so_far(), calls_so_far()] == [2, 2]


def test_a_missing_compiler_is_named(kernels, monkeypatch):
    monkeypatch.setattr(native, "get_cplus_compiler", lambda: "no-such-compiler")
    with pytest.raises(cpu.MissingCompiler, match=r"g\+\+ was not found"):
        cpu.compile(kernels.collatz())


def test_an_index_that_is_provably_negative_counts_from_the_end():
    def body(Y, tile, bx):
        for j in T.Parallel(2):
            Y[bx, j] = Y[bx, -1 - j]
        Y[bx, -3] = -1

    y = torch.arange(32.0).view(2, 16)
    cpu.compile(around(body), brief=True)(y)
    assert y[1, [0, 1, 13]].tolist() == [31, 30, -1]


def test_narrow_integers_are_promoted_as_in_c():
    def body(Y, tile, bx):
        Y[bx, 1] = T.int32(Y[bx, 0] * Y[bx, 0]) // 100
        Y[bx, 2] = (Y[bx, 0] << 4) >> 4
        Y[bx, 3] = Y[bx, 0] + Y[bx, 0] > 0
        for j in T.Parallel(1):
            Y[bx, 4 + j] = Y[bx, 0] * Y[bx, 0] + Y[bx, 0]

    y = torch.full((2, 16), 100, dtype=torch.int8)
    cpu.compile(around(body, "int8"), brief=True)(y)
    assert y[0, 1:5].tolist() == [100, 100, 1, 10100 % 256]


def test_an_overflow_that_vectorizing_would_hide_is_refused():
    def body(Y, tile, bx):
        for j in T.Parallel(16):
            Y[bx, j] = (Y[bx, j] << 4) >> 4

    kernel = cpu.compile(around(body, "int8"), brief=True)
    kernel(y := torch.full((2, 16), -8, dtype=torch.int8))
    assert (y == -8).all()
    with pytest.raises(cpu.Unsupported, match=r"overflows int8.*cast the operands to int32"):
        kernel(torch.full((2, 16), 8, dtype=torch.int8))


def test_a_sum_of_hundreds_of_terms():
    def total(Y, bx):
        return sum(Y[bx, n % 15] for n in range(343))

    def body(Y, tile, bx):
        Y[bx, 15] = total(Y, bx)

    cpu.compile(around(body), brief=True)(y := torch.ones(2, 16))
    assert y[:, 15].tolist() == [343, 343]


def test_a_reduction_over_a_slice_of_a_fragment_is_refused():
    def body(Y, tile, bx):
        rows, peak = T.alloc_fragment((2, 16), "float32"), T.alloc_fragment((2,), "float32")
        T.reduce_max(rows[:, :8], peak, dim=1)

    with pytest.raises(cpu.Unsupported, match="slice of rows"):
        cpu.compile(around(body))


def test_a_grid_of_no_blocks_is_refused():
    n = T.dynamic("n")

    @T.prim_func
    def main(Y: T.Tensor((n,), "float32")):
        with T.Kernel(n // 4, threads=32) as b:
            Y[b] = 1

    with pytest.raises(ValueError, match="n // 4, has no blocks"):
        cpu.compile(main, brief=True)(torch.zeros(3))


@pytest.mark.parametrize(("row", "wrapped"), [(16, "0"), (-1, "0"), (9, "-1,879,048,192")])
def test_a_constant_offset_that_a_gpu_wraps_round_is_refused(row, wrapped):
    def reads(row):
        @T.prim_func
        def main(Table: T.Tensor((17, 2**28), "int8"), Y: T.Tensor((16,), "int8")):
            with T.Kernel(1, threads=128):
                T.copy(Table[row, 0:16], Y)

        return main

    with pytest.raises(cpu.Unsupported, match=f"into Table .* wraps round to {wrapped},"):
        cpu.compile(reads(row))
    assert isinstance(cpu.compile(reads(7), brief=True), cpu.Kernel)
