"""Each solution passes, and its skeleton and a plausible wrong answer fail, all on the CPU."""

import dataclasses

import numpy as np
import pytest

from tilebook.analysis.speed.costs import wavefronts
from tilebook.core.trace import UsageError
from tilebook.exercises import building
from tilebook.exercises.attempts import edited, saved
from tilebook.exercises.check import check
from tilebook.exercises.skeletons import BLANK, EXERCISES, exercise_files, versions

SOLUTIONS = {path.stem: path for path in exercise_files(EXERCISES / "solutions")}
INFINITY = '-T.infinity("float32")'
# For each exercise: a piece of the solution, a mistake in its place, and what the checker says.
MISTAKES = {
    "01_axpy": ("block * tile + i", "i", "where every tile but the first how never written"),
    "02_ragged_tail": ("T.ceildiv(N, tile)", "N // tile", "only the last tile how never written"),
    "03_add_bias": ("Bias[n]\n", "Bias[j]\n", "how each column is off by a constant of its own"),
    "04_strided_copy": (
        "X[first : first + rows, head, :]",
        "X[first, head, 0]",
        "first Y[0, 1, 0]",
    ),
    "05_bug_python_max": ("T.max(X[n], 0.1 * X[n])", "T.max(X[n], 0)", "how zero"),
    "06_row_sum": ("Y[block * rows]", "Y[block]", "race block 0 writes Y[1], and block 1"),
    "07_row_max": (f"T.fill(best, {INFINITY})", "T.clear(best)", "ok random values FAIL negative"),
    "08_bug_zero_padding": ("j < N", "j <= N", "where every element how zero"),
    "09_column_sum": ("T.ceildiv(M, rows)", "M // rows", "where every element"),
    "10_transpose": ("tile[j, i]", "tile[i, j]", "how each tile is transposed"),
    "11_bug_wrong_corner": (
        "X[by * block_M, bx * block_N]",
        "X[by * block_M, bx]",
        "every column of tiles but the first",
    ),
    "12_dynamic_rows": ('T.dynamic("M")', "64", "ok M = 64 FAIL M = 1"),
    "13_scan": ("T.cumsum(tile, dim=1)", "T.cumsum(tile)", "first Y[0, 1]"),
    "14_long_scan": ("carry += tile", "carry = tile", "how each tile is off by a constant"),
    "15_histogram": (
        "if n < N:\n                    T.atomic_add(Counts[X[n]], 1)",
        "value = X[n]\n                T.atomic_add(Counts[value], 1)",
        "where only the first element",
    ),
    "16_bug_python_counter": ("step * width", "step", "never written"),
    "17_gemm": ("T.ceildiv(K, block_K)", "K // block_K", "where nearly every element"),
    "18_bug_missing_clear": ("T.clear(acc)", "T.clear(A_shared)", "where every element how NaN"),
    "19_gemm_transposed": (
        "B[bx * block_N, k * block_K]",
        "B[k * block_K, bx * block_N]",
        "first C[0, 0]",
    ),
    "20_gemm_bias_gelu": ("= 0.5 * x", "= x", "off by a constant factor: 2 times"),
    "21_rmsnorm": ("total[i] / N", "total[i] / width", "off by a constant factor: 1.131 times"),
    "22_softmax": ("j < N", "j < width", "how each row is off by a factor of its own"),
    "23_online_softmax": (
        "*= T.exp(old_max[i] - row_max[i])",
        "*= 1",
        "how each row is off by a factor of its own",
    ),
    "24_bug_missing_rescale": (
        "acc[i] *= T.exp(old_max[i] - row_max[i])",
        "acc[i] *= T.exp(row_max[i] - old_max[i])",
        "how NaN",
    ),
    "25_attention": ("scores[i, j] *= scale", "scores[i, j] *= 1", "first Out[0, 0]"),
    "26_causal_flash_attention": (
        "n0 + j <= m0 + i",
        "n0 + j < m0 + i",
        "first Out[0, 0, 0] is nan",
    ),
    "27_thin_linear": (
        "Bias[n0 + n]",
        "Bias[n]",
        "how each column is off by a constant of its own",
    ),
    "28_sliding_window": ("T.fill(row_max, -1e30)", f"T.fill(row_max, {INFINITY})", "how NaN"),
    "29_merge_splits": ("T.max(total, 1.0)", "total", "ok negative scores FAIL empty splits"),
    "30_rotary_embedding": ("T.float32(Positions[t])", "t", "ok a prompt FAIL one token of each"),
    "31_written_tensors": (
        "in (2, 3)",
        "in (1, 2, 3)",
        "FAIL copies It returned X, Y. Of its parameters X, Y and Z, this kernel writes Y: tile =",
    ),
    "32_rsqrt_pass": (
        "self.visit_expr(div.a), self.visit_expr(div.b)",
        "div.a, div.b",
        "is still there: Z[i] = X[i] / T.sqrt(Y[i]) * T.rsqrt(",
    ),
    "33_share_shared_memory": ("side: int = 64", "side: int = 32", "The grid is 4 x 4."),
    "34_bank_conflict": ("side + 2", "side + 1", "a warp wants 2 different words from one bank"),
    "35_pipeline_loads": ("num_stages=3", "num_stages=1", "every wait is for all of them"),
    "36_vectorize": ("1024, 128", "256, 128", "X is read 4 bytes at a time."),
    "37_compile_once": ("(x, factor)", "(x, 0.5)", "element [0, 0] is 0.5, and should be 0.499"),
    "38_timer": ("times[len(times) // 2]", "sum(times) / 50", "FAIL a few calls that are slower"),
    "39_staged_store": (
        "C_shared = T.alloc_shared",
        "C_shared = T.alloc_fragment",
        "C is written 4 bytes at a time.",
    ),
    "40_ring": (
        "if k > 0:\n                ring.arrive(ring.empty[(k - 1) % slots])",
        "ring.arrive(ring.empty[k % slots])",
        "can load tile 3 into slot 0 while the product of tile 0 still reads it",
    ),
    "41_signed_int4": ("(nibble ^ 8) - 8", "nibble", "one scale FAIL negative weights too"),
    "42_bug_two_nans": ("label >= 0", "label > 0", "first Loss[0] is 0"),
    "43_dead_stores": (
        "load.buffer.data.same_as(first.buffer.data)",
        "load.buffer.same_as(first.buffer)",
        "FAIL read through another buffer Nothing may change here",
    ),
    "44_softmax_backward": (
        "(dy[i, j] - mean[i])",
        "dy[i, j] * (1 - y[i, j])",
        "FAIL random values",
    ),
    "45_bug_sum_over_rows": (
        'total = T.alloc_fragment((N,), "float32")',
        'total = T.alloc_fragment((N,), "float16")',
        "FAIL terms of one sign",
    ),
    "46_query_gradient": ("n0 + j < S,", "j < block_N,", "ok random values FAIL negative scores"),
}
# The skeletons that have no blank, and what the checker says of each.
BUGS = {
    "05_bug_python_max": "Y[n] = max(X[n], 0.1 * X[n]) ValueError: Cannot use and / or / not",
    "08_bug_zero_padding": "ok random values FAIL negative values",
    "11_bug_wrong_corner": "where every tile but the first",
    "16_bug_python_counter": "where every column of tiles but the first how never written",
    "18_bug_missing_clear": "where every element how NaN",
    "24_bug_missing_rescale": "ok falling rows FAIL rising rows",
    "33_share_shared_memory": "16,384 bytes of shared memory The launch asks for 32,768.",
    "34_bank_conflict": "tile is read with a conflict: a warp wants 32 different words",
    "35_pipeline_loads": "X is read by an ordinary load, and not by cp.async. W is read",
    "36_vectorize": "ok N = 8 FAIL each load and store of global memory should move 16 bytes",
    "37_compile_once": "ok the same call again FAIL more rows This call asked the compiler",
    "39_staged_store": "ok random values FAIL each store to global memory should move 16 bytes",
    "42_bug_two_nans": "ok ordinary rows FAIL some rows are padding",
    "45_bug_sum_over_rows": "FAIL only the last rows count",
}


def texts(name):
    return versions(SOLUTIONS[name].read_text("utf-8"))


def words(report):
    return " ".join(report.text().split())


@pytest.fixture
def attempt(tmp_path):
    def attempt(name, old=None, new=None, until="cuda source"):
        text = edited(texts(name).solution, old, new) if old else texts(name).solution
        return check(saved(tmp_path / f"{name}.py", text), "cpu", until)

    return attempt


def test_every_exercise_is_covered():
    assert len(SOLUTIONS) >= 24
    assert list(MISTAKES) == list(SOLUTIONS) == [path.stem for path in exercise_files()]
    assert list(BUGS) == [name for name in SOLUTIONS if BLANK not in texts(name).skeleton]


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_solution_passes_and_lowers_for_sm_80(name, attempt):
    report = attempt(name)
    assert {verdict.outcome for verdict in report.verdicts} == {"ok"}, report.text()
    assert report.status == 0


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_skeleton_fails(name, tmp_path):
    text = (EXERCISES / f"{name}.py").read_text("utf-8")
    assert text == texts(name).skeleton, "run `make record`"
    report = check(saved(tmp_path / f"{name}.py", text), "cpu", until=None)
    assert report.status == 1
    if name in BUGS:
        assert BUGS[name] in words(report)
    else:
        line = text[: text.index(BLANK)].count("\n") + 1
        assert f"TODO line {line} of {name}.py" in words(report)


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_plausible_mistake_fails(name, attempt):
    old, new, expected = MISTAKES[name]
    report = attempt(name, old, new, until=None)
    assert report.status == 1
    assert expected in words(report)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (
            "06_row_sum",
            "T.reduce_sum(x, total, dim=1)",
            "T.clear(total)\n{0}{1}total[i] += x[i, j]",
        ),
        ("15_histogram", "T.atomic_add(Counts[X[n]], 1)", "Counts[X[n]] += 1"),
    ],
)
def test_a_race_fails_although_the_cpu_gets_it_right(name, old, new, attempt):
    new = new.format(" " * 12 + "for i, j in T.Parallel(rows, N):\n", " " * 16)
    report = attempt(name, old, new)
    assert report.status == 1
    assert "FAIL threads race" in words(report)
    assert f"{name}.py, line " in report.text()


def test_walking_a_fragment_serially_fails_although_the_cpu_gets_it_right(attempt):
    loops = [
        "for i in range(rows):",
        '    running = T.alloc_var("float32", init=0)',
        "    for j in range(N):",
        "        running += x[i, j]",
        "    Y[block * rows + i] = running",
    ]
    indent = "\n" + " " * 12
    old = f"T.reduce_sum(x, total, dim=1){indent}T.copy(total, Y[block * rows])"
    report = attempt("06_row_sum", old, indent.join(loops))
    assert report.status == 1
    assert "FAIL a fragment is walked serially" in words(report)
    assert "running += x[i, j] The fragment `x`" in words(report)


def test_an_answer_that_needs_its_iterations_in_order_fails(attempt):
    loop = "for i, j in T.Parallel(rows, N - 1):\n" + " " * 16 + "tile[i, j + 1] += tile[i, j]"
    report = attempt("13_scan", "T.cumsum(tile, dim=1)", loop, until=None)
    assert report.status == 1
    assert "FAIL it has a race iteration (0, 0) of a T.Parallel loop writes" in words(report)


def test_nor_may_it_carry_a_variable_from_one_iteration_to_the_next(attempt):
    lines = [
        'total = T.alloc_var("float32")',
        "for i, j in T.Parallel(rows, N):",
        "    total = T.if_then_else(j == 0, 0, total) + tile[i, j]",
        "    tile[i, j] = total",
    ]
    report = attempt("13_scan", "T.cumsum(tile, dim=1)", ("\n" + " " * 12).join(lines), until=None)
    assert "ok random values FAIL it is right only if" in words(report)


def test_a_loop_with_no_kernel_gets_advice_and_no_dump(attempt):
    launch = "with T.Kernel(N // tile, threads=128) as block:"
    printed = words(attempt("01_axpy", launch, "for block in range(4):"))
    assert "goes under `with T.Kernel`" in printed
    assert "T.func_attr" not in printed


@pytest.mark.parametrize(
    ("name", "old", "new", "advice"),
    [
        ("25_attention", "Policy.FullRow", "Policy.FullCol", "FullRow` to both"),
        ("25_attention", "T.gemm(probs", "T.gemm(scores", "Give both operands one dtype"),
        (
            "26_causal_flash_attention",
            "transpose_B=True",
            "transpose_B=False",
            "pass `transpose_B=True`",
        ),
        ("06_row_sum", "T.reduce_sum(x, total,", "total = T.reduce_sum(x,", "returns nothing"),
        ("01_axpy", "alpha * X[n] + Y[n]\n", "X + 1\n", "not on whole tiles"),
    ],
)
def test_an_error_that_names_no_cure_gets_advice(name, old, new, advice, attempt):
    assert advice in words(attempt(name, old, new))


def test_a_bug_hunt_keeps_back_the_cure_that_another_exercise_gives(attempt):
    hunt = attempt("05_bug_python_max", "T.max(X[n],", "max(X[n],")
    other = attempt("01_axpy", "alpha * X[n] + Y[n]\n", "max(X[n], Y[n])\n")
    assert ["Use `T.max`" in words(report) for report in (hunt, other)] == [False, True]


def test_a_compile_error_has_the_readers_line_and_no_stack(attempt):
    printed = attempt("17_gemm", "block_K: int = 32", "block_K: int = 40").text()
    assert "FAIL it does not compile for sm_80" in printed
    assert "    T.gemm(A_shared, B_shared, acc)\n" in printed
    assert "divisible by 16" in printed
    assert not any(noise in printed for noise in ("Traceback", "site-packages", "0x", ".cc"))


def test_a_python_error_has_the_readers_line(attempt):
    report = attempt("01_axpy", "= alpha", "= beta")
    assert report.status == 1
    assert "Out[n] = beta * X[n] + Y[n] NameError" in words(report)


def test_adding_to_an_unset_output_is_not_called_unwritten(attempt):
    assert "how NaN" in words(attempt("01_axpy", "Out[n] =", "Out[n] +=", until=None))


def test_what_only_a_gpu_can_run_is_neither_right_nor_wrong(attempt):
    report = attempt("01_axpy", "block * tile + i", "block * tile + T.get_lane_idx()", until=None)
    assert report.status == 3
    assert "Your answer was not checked." in report.text()


def test_the_diagnosis_follows_a_changed_tile(tmp_path):
    text = edited(texts("02_ragged_tail").solution, "T.ceildiv(N, tile)", "N // tile")
    exercise = saved(tmp_path / "02.py", edited(text, "tile: int = 256", "tile: int = 128"))
    assert "tiles . . . . . . . x" in words(check(exercise, "cpu", None))
    renamed = dataclasses.replace(exercise, tile=["gone"])
    assert "where the last 104 elements" in words(check(renamed, "cpu", None))


def test_a_missing_nvcc_is_said_and_does_not_fail_the_answer(attempt, monkeypatch):
    def missing():
        raise UsageError("nvcc is not installed")

    monkeypatch.setattr(building, "find_toolkit", missing)
    report = attempt("01_axpy", until="cubin")
    assert report.status == 0
    assert "skip the cubin for sm_80, because nvcc is not installed" in words(report)


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("34_bank_conflict", "i * (side + 2) + j", "j * side + i", "tile is written with a conf"),
        (
            "34_bank_conflict",
            "Y[bx * side + i, by * side + j] = tile[j, i]",
            "Y[bx * side + j, by * side + i] = tile[i, j]",
            "Y is written in scattered pieces: a warp touches 16 times the sectors",
        ),
        (
            "33_share_shared_memory",
            "second[j, i]",
            "B[bx * side + j, by * side + i]",
            "B is read in",
        ),
        ("31_written_tensors", "buffer.data in written", "True", "It returned X, Y, Z."),
        ("31_written_tensors", "{buffer.name for", "{buffer for", "should return a set of names"),
        ("32_rsqrt_pass", "return a *", "return a /", "gives 6, and should give 0.6667"),
        ("32_rsqrt_pass", ' and b.op.name == "tirx.sqrt"', "", "and yet the kernel changed"),
        (
            "32_rsqrt_pass",
            "visit_expr(div.a)",
            "visit_expr(div)",
            "sqrt(y) visit_div_ calls itself",
        ),
        ("32_rsqrt_pass", "return div if", "div if", "visit_div_ returned None"),
        ("32_rsqrt_pass", "return func.with", "func.with", "The kernel is gone."),
        ("37_compile_once", "scale_kernel(x.shape[1])(x, factor)", "x * factor", "launched 0"),
        ("37_compile_once", "(x, factor)", "(x, 1.0) * factor", "and not PyTorch"),
        ("38_timer", "len(times) // 2", "0", "FAIL a few calls that are slower or faster"),
        ("38_timer", "range(50)", "range(1)", "FAIL a few calls that are slower or faster"),
        ("38_timer", "gpu.flush()\n", "\n", "FAIL tensors that fit in L2"),
        ("38_timer", "start.record()", "gpu.synchronize(); start.record()", "FAIL a kernel that"),
        ("38_timer", "gpu.synchronize()\n", "pass\n", "has not reached this event yet"),
        ("40_ring", "(k // slots + 1) % 2", "k // slots % 2", "The block can hang"),
        ("40_ring", "k // slots % 2)", "k // slots)", "a parity is 0 or 1, and this is 2"),
        ("40_ring", "ring.wait(ring.full[k % slots], k // slots % 2)", "pass", "has landed"),
        ("40_ring", "ring.wait_wgmma(1)", "ring.wait_wgmma(0)", "It is safe, but a consumer"),
        ("40_ring", "ring.wait_wgmma(0)", "pass", "its sum is not ready"),
        ("40_ring", "ring.load(k, k % slots)", "pass", "The producer starts 0 loads"),
        ("40_ring", "= ring.slots", "= 2", "only 2 of the 3 slots"),
        ("43_dead_stores", "if not is_dead(part, parts[at + 1])", "", "FAIL two stores"),
        ("43_dead_stores", "self.visit_stmt(part)", "part", "FAIL in a loop"),
        ("43_dead_stores", " or second.predicate is not None", "", "FAIL some lanes only"),
        ("43_dead_stores", "find(first, tirx.Call) or ", "", "FAIL a value with an effect"),
        ("43_dead_stores", "(second, tirx.BufferL", "(second.value, tirx.BufferL", "by the index"),
    ],
)
def test_a_wrong_or_lazy_answer_is_told_why(name, old, new, expected, attempt):
    report = attempt(name, old, new)
    assert report.status == 1
    assert expected in words(report)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("34_bank_conflict", "i * (side + 2) + j", "i * side + (2 * i + j) % side"),
        ("36_vectorize", "1024, 128", "256, 32"),
        ("38_timer", "gpu.synchronize()\n", "end.synchronize()\n"),
        ("38_timer", "        end.record()\n", "        end.record()\n        gpu.synchronize()\n"),
        ("40_ring", "ring.wait(ring.empty", "k < slots or ring.wait(ring.empty"),
        (
            "43_dead_stores",
            "if kept else parts[-1]",
            "if kept else tirx.SeqStmt([NOTHING, parts[-1]])",
        ),
    ],
)
def test_another_right_answer_passes(name, old, new, attempt):
    report = attempt(name, old, new.replace("NOTHING", "tirx.Evaluate(0)"))
    assert report.status == 0, report.text()


@pytest.mark.parametrize(
    ("size", "stride", "ways"),
    [(4, 4, 1), (4, 0, 1), (2, 2, 1), (4, 8, 2), (4, 128, 32), (8, 8, 1), (16, 16, 1), (16, 64, 4)],
)
def test_the_ways_of_a_bank_conflict(size, stride, ways):
    cost, ideal = wavefronts(np.arange(32)[None] * stride, size)
    assert cost == ways * ideal


def test_a_demand_is_not_met_by_changing_the_sizes(attempt):
    printed = words(attempt("36_vectorize", 'T.dynamic("vectors") * 8', "2048"))
    assert "X has shape [3, 1032], but the kernel declares [3, 2048]" in printed
    assert "16 bytes" not in printed


def test_loading_ahead_by_hand_in_a_pipeline_fails_although_the_cpu_gets_it_right(tmp_path):
    text = edited(
        texts("35_pipeline_loads").skeleton, "T.serial(K)", "T.Pipelined(K, num_stages=2)"
    )
    text = edited(text, "T.copy(W[k, n0 : n0 + width], row)", "pass")
    exercise = saved(tmp_path / "35.py", edited(text, "x[j] * row[j]", "x[j] * W[k, n0 + j]"))
    assert "ok random values FAIL a pipelined loop also loads" in words(
        check(exercise, "cpu", None)
    )
