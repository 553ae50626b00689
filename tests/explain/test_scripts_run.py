"""`tilebook explain --run`: scripts as people write them. Here their kernels are only traced."""

import importlib
import sys
import textwrap
from pathlib import Path

import pytest
import tilelang
import torch

from tilebook.compiler import script_kernels
from tilebook.compiler.whole_script import WholeScript
from tilebook.core.arch import find_arch
from tilebook.core.sources import Sources
from tilebook.core.trace import Request, UsageError
from tilebook.explain.run import conclude

IMPORTS = "import sys\nimport torch\nimport tilelang\nimport tilelang.language as T\n"
FACTORY = """
def twice(n, threads=32):
    @T.prim_func
    def main(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, 128), threads=threads) as b:
            for i in T.Parallel(128):
                Y[b * 128 + i] = X[b * 128 + i] * 2
    return main
"""
LAZY = "@tilelang.jit(out_idx=[-1])" + FACTORY
EAGER = """
@tilelang.jit
def first_column(X, threads=32):
    M, N = T.const("M, N")
    X: T.Tensor[[M, N], "float32"]
    Y = T.empty((M,), "float32")
    with T.Kernel(M, threads=threads) as row:
        Y[row] = X[row, 0]
    return Y
"""


def request(text, arguments=(), kernel=None):
    Path("my script.py").write_text(IMPORTS + text, encoding="utf-8")
    return Request(Path("my script.py"), kernel, {}, find_arch("sm_80"), tuple(arguments))


class Ran:
    def __init__(self, kernels, main, *arguments):
        asked, self.reached = request(kernels + textwrap.dedent(main), arguments), []
        with WholeScript(asked, Sources(asked.path), self.note) as script:
            self.stop = script.run_as_main()
        self.missing = list(script.missing)
        self.kernels = [(each.maker.name, *each.maker.settings.values()) for each in self.reached]

    def note(self, reached):
        self.reached.append(reached)
        return "__global__"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    importlib.import_module("torch._dynamo")  # or it would remember the pretence in other tests
    monkeypatch.chdir(tmp_path)


def test_a_benchmark_runs_to_its_end_and_each_kernel_counts_once():
    main = """
    import argparse
    from tilelang.profiler import do_bench
    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--sizes", type=int, nargs="+", required=True)
        for n in parser.parse_args().sizes:
            x = torch.randn(n).cuda()
            assert x.is_cuda and x.device.type == "cuda"
            kernel = twice(n)
            with torch.cuda.device(x.device), torch.cuda.stream(torch.cuda.Stream()):
                y = kernel(x)
            torch.testing.assert_close(y, 2 * x)
            assert torch.allclose(y.cpu(), 2 * x.cpu())
            assert "__global__" in kernel.get_kernel_source()
            profiler = kernel.get_profiler()
            profiler.assert_allclose(lambda x: 2 * x)
            low, high = do_bench(lambda: twice(n, 64)(x), quantiles=[0.1, 0.9])
            error = (y - 2 * x).abs().max()
            print(f"{n / profiler.do_bench():.1f} {low:.1f} {error:.1e} {error.item()}", y)
    if __name__ == "__main__":
        sys.exit(main())
    """
    ran = Ran(LAZY, main, "--sizes", "128", str(10**11), "128")
    assert ran.stop is None
    assert ran.kernels == [("twice", str(n), t) for n in (128, 10**11) for t in ("32", "64")]


def test_results_have_their_shapes_so_that_the_next_kernel_gets_its_sizes():
    main = """
    lengths = torch.tensor([3, 256], device="cuda")
    x = torch.ones(int(lengths.max()), 1 << 30, device="cuda:0")
    rows = T.dynamic("rows")
    @T.prim_func
    def stack(X: T.Tensor((rows * 2,), "float32"), Y: T.Tensor((rows * 4,), "float32")):
        with T.Kernel(1):
            Y[0] = X[0]
    column = first_column(x)
    y = tilelang.compile(stack, out_idx=1)(column)
    twice(len(y))
    """
    ran = Ran(LAZY + EAGER, main)
    assert ran.kernels == [
        ("first_column", "32", "256", str(1 << 30)),
        ("stack",),
        ("twice", "512", "32"),
    ]


def test_modules_siblings_and_the_backward_pass():
    Path("my_kernels.py").write_text(IMPORTS + FACTORY)
    main = """
    from my_kernels import twice
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return tilelang.compile(twice(len(x)), [1])(x)
        @staticmethod
        def backward(ctx, dy):
            dx = torch.empty(len(dy), device="cuda")
            tilelang.compile(twice(len(dy), threads=64))(dy, dx)
            return dx.to(dy.device) + dy
    class Layer(torch.nn.Module):
        def __init__(self, width):
            super().__init__()
            self.linear = torch.nn.Linear(8, width)
            @T.prim_func
            def main(X: T.Tensor((width,), "float32")):
                with T.Kernel(1):
                    X[0] = 0
            self.clear = tilelang.compile(main)
        def forward(self, x):
            return Double.apply(self.linear(x))
    layer = torch.compile(Layer(256).to("cuda"))
    layer(torch.rand(8, generator=torch.Generator("cuda"), device="cuda")).sum().backward()
    assert layer.linear.weight.grad.shape == (256, 8)
    """
    ran = Ran("", main)
    assert ran.stop is None
    assert ran.kernels == [("Layer", "256"), ("twice", "256", "32"), ("twice", "256", "64")]
    assert ran.reached[1].maker.filename.endswith("my_kernels.py")
    assert "my_kernels" not in sys.modules


def test_both_tuners_give_their_first_configuration():
    main = """
    from tilelang.autotuner import AutoTuner
    configs = [{"threads": 64}, {"threads": 128}]
    jitted = tilelang.jit(out_idx=[1])(twice)
    tuned = tilelang.autotune(configs=lambda n, **_: configs)(jitted)
    assert tuned(128).config == {"threads": 64}
    tuned(256, threads=32)
    best = AutoTuner.from_kernel(lambda threads: twice(384, threads), configs).run()
    print(best.latency, best.kernel.get_profiler().do_bench())
    jitted.par_compile([{"n": 512}])
    """
    ran = Ran(FACTORY, main)
    assert ran.stop is None
    assert [each[1:] for each in ran.kernels] == [
        ("128", "64"),
        ("256", "32"),
        ("384", "64"),
        ("512", "32"),
    ]
    assert [len(each.notes) for each in ran.reached] == [1, 0, 1, 0]
    assert "configuration 1 of 2" in ran.reached[0].notes[0].text


def test_a_missing_baseline_is_skipped_unless_a_size_comes_from_it():
    main = """
    try:
        import optional_thing
        sys.exit("its own fallback was bypassed")
    except ImportError:
        import absent_baseline.testing
    from absent_baseline.ops import reference
    x = torch.zeros(128, device="cuda")
    print(f"{(twice(128)(x) - reference(x)).abs().max():.3f}")
    absent_baseline.testing.do_bench(lambda: twice(256))
    twice(reference(x).shape[0])
    """
    ran = Ran(LAZY, main)
    assert ([each[1] for each in ran.kernels], ran.missing) == (["128", "256"], ["absent_baseline"])
    assert "No module named 'absent_baseline'" in ran.stop.text


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("assert (y - 2 * x).abs().max() < 0.1", "needs the values"),
        ("assert (y - 2 * x).abs().max().item() < 0.1", "AssertionError"),
        ("twice(y.long().max().item())", "needs the values"),
        ("sys.exit('wrong')", "sys.exit('wrong')"),
        ("kernel(x, y)", "takes 1 arguments, and got 2"),
    ],
)
def test_a_script_that_stops_keeps_what_it_reached(last, words):
    before = (
        tilelang.JITKernel,
        torch.allclose,
        torch.cuda.Event,
        sys.modules["__main__"],
        list(sys.argv),
    )
    main = f"x = torch.ones(128).cuda()\nkernel = twice(128)\ny = kernel(x)\n{last}\ntwice(256)"
    ran = Ran(LAZY, main)
    assert (ran.kernels, ran.stop.origin) == ([("twice", "128", "32")], (0, 16))
    assert words in ran.stop.text
    assert before == (
        tilelang.JITKernel,
        torch.allclose,
        torch.cuda.Event,
        sys.modules["__main__"],
        sys.argv,
    )


def explained(text, *arguments, kernel=None):
    asked, traces = request(text, arguments, kernel), {}
    ending = script_kernels.run(asked, traces.__setitem__, Path("log"), until="cuda")
    return [conclude(trace, asked) for trace in traces.values()], ending


@pytest.mark.parametrize("call", ["twice(128)", "tilelang.compile(twice(128))"])
def test_a_kernel_that_cannot_be_traced_gets_its_report(call):
    broken = (FACTORY if "compile" in call else LAZY).replace("* 2", "* max(i, 2)")
    Path("my_kernels.py").write_text(IMPORTS + broken)
    (report,), ending = explained(f"from my_kernels import twice\n{call}")
    assert (report.kernel, report.settings["n"]) == ("twice", "128")
    assert report.findings[0].link.endswith("#python-builtin-max")
    assert (report.sources[0].name, report.findings[0].origin) == ("my_kernels.py", (0, 11))
    assert ending.stopped.message == "a kernel could not be traced"


def test_a_kernel_that_allocates_its_result_is_lowered():
    (report,), _ = explained(EAGER + "first_column(torch.ones(2, 2))")
    assert "__global__" in report.cuda.text
    assert not [finding for finding in report.findings if finding.severity == "error"]


@pytest.mark.parametrize("rows", [65535, 65536])
def test_dynamic_sizes_come_from_the_largest_call(rows):
    text = """
M = T.dynamic("M")
@T.prim_func
def clear(Y: T.Tensor((M, 32), "float32")):
    with T.Kernel(1, M, threads=32) as (_, row):
        T.clear(Y[row, :])
kernel = tilelang.compile(clear)
"""
    calls = f"for rows in (8, {rows}, 16):\n    kernel(torch.empty(rows, 32, device='cuda'))"
    (report,), _ = explained(text + calls)
    assert (report.settings, report.predictions[0].blocks) == ({"M": str(rows)}, rows)
    assert ("launch-limit" in [finding.kind for finding in report.findings]) == (rows > 65535)


def test_a_kernel_is_picked_by_name_and_its_silent_mistakes_are_seen():
    counting = LAZY.replace(
        "for i in T.Parallel(128):", "at = 0\n            for i in T.serial(128):"
    )
    counting = counting.replace("Y[b * 128 + i] =", "at += 1\n                Y[at] =")
    text = counting + EAGER + "first_column(torch.ones(2, 2))\ntwice(128)"
    (report,), ending = explained(text, kernel="twice")
    assert "python-counter" in [finding.kind for finding in report.findings]
    assert "__global__" in report.cuda.text
    assert ending.stopped is None


@pytest.mark.parametrize(
    ("main", "kernel", "message"),
    [
        ("print('usage: mine N')", None, r"compiled no kernel(.|\n)*leave out --run(.|\n)*mine N"),
        ("twice(128)", "other", "no kernel named 'other', only twice"),
        ("from absent_kernels import gemm\ngemm(8)", None, "needs the module 'absent_kernels'"),
        (
            "import argparse\np = argparse.ArgumentParser()\np.add_argument('n')\np.parse_args()",
            None,
            r"arguments are required: n(.|\n)*'my script.py' --run -- ARGS",
        ),
    ],
)
def test_usage_errors(main, kernel, message):
    with pytest.raises(UsageError, match=message):
        explained(LAZY + main, kernel=kernel)
