"""Seeded kernels over every dtype and operator, to be run on a GPU and on the CPU."""

import math
import random
import re
from dataclasses import dataclass

import tilelang.language as T
import torch

FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = tuple(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u"))
N = 1024

# A formula is Python on a, b and c. c is never 0 or -1, and s is a shift that fits the dtype.
EITHER = ["(x + y)", "(x - y)", "(x * y)", "T.max(x, y)", "T.min(x, y)", "T.abs(x)"]
EITHER += [f"T.if_then_else(x {test} y, a, b)" for test in ("<", "<=", "==", "!=")]
ON_INTEGERS = ["(x & y)", "(x | y)", "(x ^ y)", "(~x)", "(x >> s)", "(x // c)", "(x % c)"]
ON_INTEGERS += ["T.truncdiv(x, c)", "T.truncmod(x, c)", "(x >> 2)", "(x // 4)", "(x % 3)"]
ON_FLOATS = [f"T.{name}(x)" for name in ("floor", "ceil", "trunc", "round", "nearbyint")]
ALONE_ON_INTEGERS = ["a << s", "T.popcount(a)", "T.clz(a)"]
MATHS = "exp exp2 exp10 log log2 log10 log1p sqrt rsqrt sin cos tan tanh sinh cosh asin acos atan"
ALONE_ON_FLOATS = [f"T.{name}(a)" for name in f"{MATHS} erf sigmoid isnan isinf isfinite".split()]
ALONE_ON_FLOATS += [f"T.{name}(a, b)" for name in ("pow", "fmod", "copysign", "atan2")] + ["a / b"]


@dataclass(frozen=True)
class Batch:
    """Formulas that share a kernel. A GPU vectorizes a `parallel` one."""

    kind: str
    dtype: str
    parallel: bool
    formulas: tuple[str, ...]

    def __str__(self):
        return f"{self.kind}-{self.dtype}-{'parallel' if self.parallel else 'scalar'}"

    @property
    def result(self):
        return "float64" if self.kind == "casts" else self.dtype


def nested(draw, steps, depth):
    if depth == 0:
        return draw.choice("ab")
    return fill(draw.choice(steps), *(nested(draw, steps, depth - 1) for _ in "xy"))


def fill(step, x, y):
    return re.sub(r"\b[xy]\b", lambda name: x if name[0] == "x" else y, step)


def batches(seed=0):
    draw = random.Random(seed)
    for dtype in FLOATS + INTEGERS:
        steps = EITHER + (ON_FLOATS if dtype in FLOATS else ON_INTEGERS)
        alone = ALONE_ON_FLOATS if dtype in FLOATS else ALONE_ON_INTEGERS
        steps += [] if dtype.startswith("u") else ["(-x)"]
        if dtype == "bfloat16":  # TileLang or nvcc refuses these
            alone = [each for each in alone if not each.startswith(("T.is", "T.pow"))]
        if dtype.endswith(("int8", "int16")):  # nvcc refuses these
            alone = [each for each in alone if not each.startswith(("T.clz", "T.popcount"))]
        targets = [to for to in (*FLOATS, *INTEGERS, "bool") if to != dtype]
        if dtype.endswith("int64"):  # and these
            targets = [to for to in targets if not to.endswith("float16")]
        for parallel in (False, True):
            if parallel and dtype in INTEGERS and dtype != "int32":  # refused, or minutes in z3
                steps = [each for each in steps if each not in ("(x // c)", "(x % c)")]
            kinds = {
                "operators": [fill(step, "a", "b") for step in steps] + alone,
                "casts": [f"T.cast(a, '{to}')" for to in targets],
                "nested": [nested(draw, steps, 2) for _ in range(12)],
            }
            for kind, formulas in kinds.items():
                yield Batch(kind, dtype, parallel, tuple(formulas))


def kernel(batch, formulas):
    dtype, result = batch.dtype, batch.result

    @T.macro
    def put(Y, row, i, value):
        Y[row, i] = T.cast(value, result)

    def each(X, Y, i):
        names = {"T": T} | {name: X[at, i] for at, name in enumerate("abcs")}
        for row, formula in enumerate(formulas):
            put(Y, row, i, eval(formula, names))

    @T.prim_func
    def main(X: T.Tensor((4, N), dtype), Y: T.Tensor((len(formulas), N), result)):
        with T.Kernel(1 if batch.parallel else N, threads=64 if batch.parallel else 1) as bx:
            if batch.parallel:
                for i in T.Parallel(N):
                    each(X, Y, i)
            else:
                each(X, Y, bx)

    return main


def inputs(batch):
    """Awkward values. A nested formula gets small ones where C++ leaves an overflow undefined."""
    draw, dtype = random.Random(1), getattr(torch, batch.dtype)
    if batch.dtype in FLOATS:
        edges = [0.0, -0.0, 0.5, 1.0, -1.0, 1.5, -2.5, 3.0]
        if batch.kind != "nested":
            edges += [math.nan, math.inf, -math.inf, 200.0, -300.0, 4e4, 7e4, 3e9, -3e9, 1e19, 1e-7]

        def other():
            return draw.randint(-8, 8) / 2 if batch.kind == "nested" else draw.gauss(0, 3)
    else:
        low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        if batch.kind == "nested" and batch.dtype in ("int32", "int64"):
            low, high = -100, 100
        edges = [each for each in (0, 1, -1, 2, 7, -7, low, high, low + 1) if each >= low]

        def other():
            return draw.randint(low, high)

    pairs = [(a, b) for a in edges for b in edges]
    a, b = zip(*pairs, *((other(), other()) for _ in range(N - len(pairs))), strict=True)
    c = [3 if each in (0, -1) else each for each in b]
    s = [draw.randrange(8 * dtype.itemsize) for _ in range(N)]
    return torch.tensor([a, b, c, s], dtype=dtype)


def results(batch, compile, device, refusals, formulas=None):
    """Each formula's values. A kernel that is refused is halved, until the cause stands alone."""
    formulas = formulas or batch.formulas
    y = torch.zeros(len(formulas), N, dtype=getattr(torch, batch.result), device=device)
    try:
        compile(kernel(batch, formulas))(inputs(batch).to(device), y)
    except refusals:
        if len(formulas) == 1:
            return {}
        halves = formulas[: len(formulas) // 2], formulas[len(formulas) // 2 :]
        first, second = (results(batch, compile, device, refusals, half) for half in halves)
        return first | second
    return dict(zip(formulas, y.cpu(), strict=True))


def disagreements(batch, on_cpu, on_gpu):
    """The first few inputs on which a formula differs. Floats may differ in their last two bits."""
    x, found = inputs(batch), {}
    for formula in on_cpu.keys() & on_gpu.keys():
        ours, theirs = on_cpu[formula], on_gpu[formula]
        if batch.dtype in FLOATS and batch.kind != "casts":
            info = torch.finfo(ours.dtype)
            same = ours.double().isclose(theirs.double(), 4 * info.eps, info.tiny, equal_nan=True)
        else:
            same = (ours == theirs) | ((ours != ours) & (theirs != theirs))
        if wrong := (~same).nonzero()[:4, 0].tolist():
            found[formula] = [(x[:, i].tolist(), ours[i].item(), theirs[i].item()) for i in wrong]
    return found
