"""Cross-entropy over a vocabulary, forward and backward, with no probabilities in memory.

`cross_entropy(logits, target)` reads the logits once, and keeps two numbers for each row.
`cross_entropy_backward` reads them once more, and writes their gradient. Rows of any length are
moved 16 bytes at a time. `tilebook.ops.cross_entropy` joins the two under autograd.
"""

from _harness import (
    Case,
    Claim,
    Example,
    check_tensors,
    dtype_name,
    lacks,
    no_spills,
    packed,
    preflight,
    uses,
)

preflight(__name__, __doc__)

import functools
import importlib.util
import math
from typing import Any

import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F
from ch15_online_softmax import FAST_MATH, LOG2_E
from ch24_layers import (
    INDICES,
    Launcher,
    Named,
    Run,
    call,
    check_grid,
    check_rows,
    new_like,
    on_one_device,
    rows_of,
    shapes_of,
    shortcut,
)
from ch25_layers_backward import WHOLE_VECTORS
from ch25_linear_backward import copying
from torch import Tensor

# These kernels test their own bounds, which are a row's and not the tensor's.
OWN_BOUNDS = FAST_MATH | {"tl.disable_safe_memory_legalize": True}
THREADS, LOADS = 256, 4  # a thread has four loads in flight


def place(t: int, j: int, vector: int) -> int:
    """Where thread t's element j lies in a tile. Neighbours load neighbouring vectors."""
    return (j // vector * THREADS + t) * vector + j % vector


@T.macro
def cut_row(row: int, V: int, vector: int) -> tuple[int, int, int]:
    """A row is a few loose elements, then whole aligned vectors, then a few more."""
    start = T.int64(row) * V
    first = T.ceildiv(start, vector)
    vectors = T.max(T.int32((start + V) // vector - first), 0)
    return first, vectors, T.int32(first * vector - start)


@T.macro
def load_tile(X: T.Buffer, first: int, left: int, vector: int, tile: T.Buffer) -> None:
    """Load from vector number `first` on. Only `left` vectors belong to the row."""
    for t, j in T.Parallel(THREADS, LOADS * vector):
        at = place(t, j, vector)
        tile[t, j] = T.if_then_else(
            at // vector < left, X[first * vector + at], -T.infinity(X.dtype)
        )


def thread_rows(share: int) -> T.Fragment:
    return T.Fragment((THREADS, share), forward_fn=lambda t, j: (t, j))


@tilelang.jit(pass_configs=OWN_BOUNDS)
def row_losses(dtype: str, vector: int, index: str) -> T.PrimFunc:
    """X is all the logits in one line, with `gap` vectors between one row and the next."""
    M, size, share = T.dynamic("M"), T.dynamic("size", "int64"), LOADS * vector

    @T.prim_func
    def row_losses(
        X: T.Tensor((size,), dtype),
        Target: T.Tensor((M,), index),
        Loss: T.Tensor((M,), "float32"),
        Stats: T.Tensor((M, 2), "float32"),
        V: T.int32,
        gap: T.int32,
        ignored: T.int64,
    ):
        with T.Kernel(M, threads=THREADS) as row:
            T.annotate_min_blocks_per_sm(4)
            loaded = T.alloc_fragment((THREADS, share), dtype)
            x = T.alloc_fragment((THREADS, share), "float32")
            my_max = T.alloc_fragment((THREADS,), "float32")
            old_max = T.alloc_fragment((THREADS,), "float32")
            my_sum = T.alloc_fragment((THREADS,), "float32")
            row_max = T.alloc_fragment((1,), "float32")
            row_sum = T.alloc_fragment((1,), "float32")
            T.annotate_layout({loaded: thread_rows(share), x: thread_rows(share)})

            first, vectors, loose = cut_row(row, V, vector)
            skipped = T.int64(row) * gap
            start, target = T.int64(row) * V + skipped * vector, T.int64(Target[row])
            for t in T.Parallel(THREADS):
                column = T.if_then_else(t < loose, t, t + vectors * vector)
                edge = T.float32(T.if_then_else(column < V, X[start + column], -T.infinity(dtype)))
                my_max[t] = T.max(edge, T.min_value("float32"))  # -inf - -inf would be NaN
                my_sum[t] = T.exp2((edge - my_max[t]) * LOG2_E)

            tiles = T.if_then_else(target == ignored, 0, T.ceildiv(vectors, THREADS * LOADS))
            for n in T.serial(tiles):
                done = n * THREADS * LOADS
                load_tile(X, first + skipped + done, vectors - done, vector, loaded)
                T.copy(loaded, x)
                T.copy(my_max, old_max)
                T.reduce_max(x, my_max, dim=1, clear=False)
                for t, j in T.Parallel(THREADS, share):
                    x[t, j] = T.exp2((x[t, j] - my_max[t]) * LOG2_E)
                for t in T.Parallel(THREADS):
                    my_sum[t] *= T.exp2((old_max[t] - my_max[t]) * LOG2_E)
                T.reduce_sum(x, my_sum, dim=1, clear=False)

            T.reduce_max(my_max, row_max, dim=0)
            for t in T.Parallel(THREADS):
                my_sum[t] *= T.exp2((my_max[t] - row_max[0]) * LOG2_E)
            T.reduce_sum(my_sum, row_sum, dim=0)

            for i in T.Parallel(1):
                Stats[row + i, 0] = row_max[i]
                Stats[row + i, 1] = row_sum[i]
                if target == ignored:
                    Loss[row + i] = 0
                elif target >= 0 and target < V:  # log1p, since fast math coarsens log near 1
                    Loss[row + i] = T.log1p(row_sum[i] - 1) + (row_max[i] - X[start + target])
                else:
                    Loss[row + i] = math.nan

    return row_losses


@tilelang.jit
def total_loss(index: str, width: int = 8192) -> T.PrimFunc:
    """One block adds up the rows' losses, and counts the rows that are not ignored."""
    M = T.dynamic("M")

    @T.prim_func
    def total_loss(
        Loss: T.Tensor((M,), "float32"),
        Target: T.Tensor((M,), index),
        Total: T.Tensor((1,), "float32"),
        Divisor: T.Tensor((1,), "float32"),
        ignored: T.int64,
        is_mean: T.int32,
    ):
        with T.Kernel(1, threads=1024):
            sums, total = T.alloc_fragment((width,), "float32"), T.alloc_fragment((1,), "float32")
            counts, count = T.alloc_fragment((width,), "int32"), T.alloc_fragment((1,), "int32")

            T.clear(sums)
            T.clear(counts)
            for n in T.serial(T.ceildiv(M, width)):
                for j in T.Parallel(width):
                    row = n * width + j
                    sums[j] += Loss[row]
                    counts[j] += T.if_then_else(row < M and T.int64(Target[row]) != ignored, 1, 0)
            T.reduce_sum(sums, total, dim=0)
            T.reduce_sum(counts, count, dim=0)
            for i in T.Parallel(1):
                divisor = T.float32(T.if_then_else(is_mean != 0, count[i], 1))
                Total[i] = total[i] / divisor
                Divisor[i] = divisor

    return total_loss


def gradient(logit: float, is_target: bool, row_max: float, row_sum: float, factor: float) -> Any:
    e = T.exp2((T.float32(logit) - row_max) * LOG2_E)
    return (e - T.if_then_else(is_target, row_sum, 0)) * factor


@tilelang.jit(pass_configs=OWN_BOUNDS | WHOLE_VECTORS)
def logit_gradients(dtype: str, vector: int, index: str) -> T.PrimFunc:
    """A block takes one tile of one row. DLoss has a number for each row, or one for all."""
    M, size, share = T.dynamic("M"), T.dynamic("size", "int64"), LOADS * vector
    V, losses = T.dynamic("V"), T.dynamic("losses")

    @T.prim_func
    def logit_gradients(
        DLoss: T.Tensor((losses,), "float32"),
        X: T.Tensor((size,), dtype),
        Target: T.Tensor((M,), index),
        Stats: T.Tensor((M, 2), "float32"),
        Divisor: T.Tensor((1,), "float32"),
        DX: T.Tensor((M, V), dtype),
        gap: T.int32,
        ignored: T.int64,
    ):
        with T.Kernel(M, T.ceildiv(V, THREADS * share), threads=THREADS) as (row, part):
            T.annotate_min_blocks_per_sm(4)
            tile = T.alloc_fragment((THREADS, share), dtype)
            dx = T.alloc_fragment((THREADS, share), "float32")
            T.annotate_layout({tile: thread_rows(share), dx: thread_rows(share)})
            DX_flat = T.reshape(DX, (M * V,))

            first, vectors, loose = cut_row(row, V, vector)
            skipped, done = T.int64(row) * gap, part * THREADS * LOADS
            load_tile(X, first + skipped + done, vectors - done, vector, tile)

            target, row_max, row_sum = T.int64(Target[row]), Stats[row, 0], Stats[row, 1]
            factor = T.alloc_var("float32")
            factor = DLoss[T.min(row, losses - 1)] / Divisor[0] / row_sum
            if target < 0 or target >= V:
                factor = math.nan
            hot = T.alloc_var("int32", init=T.int32(target) - loose - done * vector)
            if target == ignored:
                T.clear(dx)
            else:
                for t, j in T.Parallel(THREADS, share):
                    is_target = place(t, j, vector) == hot
                    dx[t, j] = gradient(tile[t, j], is_target, row_max, row_sum, factor)
            for t, j in T.Parallel(THREADS, share):
                if place(t, j, vector) // vector < vectors - done:
                    DX_flat[(first + done) * vector + place(t, j, vector)] = dx[t, j]

            for t in T.Parallel(THREADS):
                column = T.if_then_else(t < loose, t, t + vectors * vector)
                if part == 0 and column < V:
                    at = T.int64(row) * V + column
                    logit = X[at + skipped * vector]
                    edge = gradient(logit, column == target, row_max, row_sum, factor)
                    DX_flat[at] = T.if_then_else(target == ignored, 0, edge)

    return logit_gradients


def check_options(ignore_index: int, reduction: str = "mean") -> None:
    if not isinstance(ignore_index, int | torch.SymInt) or isinstance(ignore_index, bool):
        raise TypeError(f"ignore_index must be an integer, not {type(ignore_index).__name__}")
    if not -(2**63) <= ignore_index < 2**63:
        raise ValueError(f"ignore_index must fit in int64, but is {ignore_index}")
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f'reduction must be "mean", "sum" or "none", not {reduction!r}')


def check_loss(logits: Tensor, target: Tensor) -> Named:
    check_tensors(INDICES, rank=None, target=target)
    tensors = on_one_device(**check_rows(logits=logits), target=target)
    if target.shape != logits.shape[:-1] or logits.shape[-1] == 0:
        wanted = "logits must be (..., V), with V at least 1, and target (...)"
        raise ValueError(f"{wanted}, but {shapes_of(tensors)}")
    return tensors


def check_targets(target: Tensor, V: int, ignore_index: int) -> None:
    """Only the CPU can look at the values without waiting. A GPU gives NaN."""
    target = target.long()
    if len(wrong := target[(target != ignore_index) & ((target < 0) | (target >= V))]):
        raise ValueError(f"target holds {int(wrong[0])}, but logits has only {V} classes")


def plan_reading(logits: Tensor, target: Tensor) -> tuple[Run, int, dict[str, Any]]:
    """A function that gives the kernels' X and Target, then their `gap` and their settings."""
    check_grid("logits", V := logits.shape[-1])
    rows = rows_of("logits", logits)
    flat = shortcut(lambda target: packed(target.reshape(-1)), target)
    matrix, widest = rows(logits), 16 // logits.element_size()
    gap, size = matrix.stride(0) - V, (len(matrix) - 1) * matrix.stride(0) + V
    # A row and its gradient must lie alike within their vectors.
    vector = widest if gap % widest == matrix.data_ptr() % 16 == 0 else 1
    types = {"dtype": dtype_name(logits.dtype), "index": dtype_name(target.dtype)}

    def read(logits: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return rows(logits).detach().as_strided((size,), (1,)), flat(target)

    return read, gap // vector, types | {"vector": vector}


def new_results(logits: Tensor, reduction: str) -> tuple[Tensor, Tensor, Tensor]:
    """Room for the loss, for each row's maximum and sum, and for the divisor."""
    rows, new = logits.shape[:-1], functools.partial(logits.new_empty, dtype=torch.float32)
    return new(rows if reduction == "none" else ()), new((*rows, 2)), new(1)


def plan_cross_entropy(launcher: Launcher, logits: Tensor, target: Tensor, *_: Any) -> Run:
    build, M, V = launcher(**check_loss(logits, target)), target.numel(), logits.shape[-1]
    if M:
        read, gap, settings = plan_reading(logits, target)
        kernel = build(row_losses, settings)
        add_up = build(total_loss, {"index": settings["index"]})

    def run(logits: Tensor, target: Tensor, ignored: int = -100, reduction: str = "mean") -> Any:
        check_options(ignored, reduction)
        if target.is_cpu:
            check_targets(target, V, ignored)
        loss, stats, divisor = new_results(logits, reduction)
        if M == 0:
            return loss.fill_(math.nan if reduction == "mean" else 0), stats, divisor.fill_(1)
        losses = loss.view(M) if reduction == "none" else loss.new_empty(M)
        logits, target = read(logits, target)
        kernel(logits, target, losses, stats.view(M, 2), V, gap, ignored)
        if reduction == "none":
            return loss, stats, divisor.fill_(1)
        add_up(losses, target, loss.view(1), divisor, ignored, int(reduction == "mean"))
        return loss, stats, divisor

    return run


def plan_cross_entropy_backward(
    launcher: Launcher,
    dloss: Tensor,
    logits: Tensor,
    target: Tensor,
    stats: Tensor,
    divisor: Tensor,
    ignore_index: int = -100,
) -> Run:
    check_options(ignore_index)
    saved = {"dloss": dloss, "stats": stats, "divisor": divisor}
    check_tensors((torch.float32,), rank=None, **saved)
    tensors = on_one_device(**check_loss(logits, target), **saved)
    rows = target.shape
    if dloss.shape not in ((), rows) or stats.shape != (*rows, 2) or divisor.shape != (1,):
        wanted = "dloss, stats and divisor must have the shapes that cross_entropy returned"
        raise ValueError(f"{wanted}, but {shapes_of(tensors)}")
    build, M, V = launcher(**tensors), target.numel(), logits.shape[-1]
    if M == 0:
        return lambda dloss, logits, *_: new_like(logits)
    read, gap, settings = plan_reading(logits, target)
    kernel = build(logit_gradients, settings)

    def run(dloss: Tensor, logits: Tensor, target: Tensor, *saved: Any) -> Tensor:
        dx, stats, divisor = new_like(logits), packed(saved[0]).view(M, 2), packed(saved[1])
        inputs = packed(dloss).view(-1), *read(logits, target), stats, divisor
        kernel(*inputs, dx.view(M, V), gap, ignore_index)
        return dx

    return run


def cross_entropy(
    logits: Tensor, target: Tensor, ignore_index: int = -100, reduction: str = "mean"
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the loss in float32, and the `stats` and `divisor` that the backward pass needs.

    `logits` is (..., V) and `target` is (...). `reduction` is "mean", "sum" or "none".
    """
    loss, stats, divisor = call(plan_cross_entropy, logits, target, ignore_index, reduction)
    return loss, stats, divisor


def cross_entropy_backward(
    dloss: Tensor,
    logits: Tensor,
    target: Tensor,
    stats: Tensor,
    divisor: Tensor,
    ignore_index: int = -100,
) -> Tensor:
    """Return the gradient of `logits`, given that of the loss."""
    return call(plan_cross_entropy_backward, dloss, logits, target, stats, divisor, ignore_index)


# ---- The same in PyTorch, and the cases --------------------------------------------------------

SAMPLE = 64  # rows of a gradient that are compared, since float64 copies of it all are large


def losses(logits: Tensor, target: Tensor, reduction: str) -> Tensor:
    return cross_entropy(logits, target, reduction=reduction)[0]


def torch_losses(logits: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    wide = logits.to(torch.promote_types(logits.dtype, torch.float32))
    return F.cross_entropy(wide, target, reduction=reduction)


def both_passes(logits: Tensor, target: Tensor) -> Tensor:
    loss, *saved = cross_entropy(logits, target)
    return cross_entropy_backward(torch.ones_like(loss), logits, target, *saved)[-SAMPLE:]


def under_autograd(loss: Run, logits: Tensor, target: Tensor) -> Tensor:
    leaf = logits.detach().requires_grad_()
    return torch.autograd.grad(loss(leaf, target), leaf)[0]


def torch_sample(logits: Tensor, target: Tensor) -> Tensor:
    def share(logits: Tensor, last: Tensor) -> Tensor:
        return torch_losses(logits, last, "sum") / (target != -100).sum()

    return under_autograd(share, logits[-SAMPLE:], target[-SAMPLE:])


@functools.cache
def compiled_loss() -> Any:
    return torch.compile(torch_losses, dynamic=False)


def liger_loss(logits: Tensor, target: Tensor) -> Tensor:
    """It overwrites the logits with their gradient, which changes no kernel's work."""
    liger = importlib.import_module("liger_kernel.transformers")
    return liger.LigerCrossEntropyLoss()(logits, target)


def tokens(M: int, V: int, dtype: torch.dtype = torch.bfloat16, **options: str) -> Case:
    return Case(
        " ".join([f"{M}x{V}", dtype_name(dtype), *options.values()]),
        lambda: [torch.randn(M, V, dtype=dtype), torch.randint(V, (M,))],
        options,
        bytes_moved=3 * M * V * dtype.itemsize,
    )


def awkward(**options: str) -> Case:
    def make() -> list[Tensor]:
        logits, target = torch.randn(11, 50257 + 16).bfloat16()[:, 8:-8], torch.arange(11)
        logits[0] -= 30000
        logits[1, 2:-3] = -math.inf
        target[2:5] = torch.tensor([-100, 50256, 50249])
        return [logits, target]

    return Case(" ".join(["a slice with extreme values", *options.values()]), make, options)


example = Example(__doc__)
SETTINGS = {"dtype": "bfloat16", "vector": 8, "index": "int64"}
NO_ATOMICS = [lacks("atom"), lacks("red."), no_spills()]
CLAIMS = [
    Claim(
        "has four 16-byte loads",
        lambda build: (
            sum(n for op, n in build.instructions("sass").items() if "LDG.E.128" in op) == 4
        ),
        stage="sass",
    ),
    Claim("lets an SM hold four blocks", lambda build: (build.registers or 0) <= 64, stage="ptx"),
    uses("ex2.approx"),
    *NO_ATOMICS,
]
WHOLE_STORES = Claim(
    "stores four whole vectors, and one loose element",
    lambda build: (
        {op: n for op, n in build.instructions("sass").items() if op.startswith("STG")}
        == {"STG.E.128": 4, "STG.E.U16": 1}
    ),
    stage="sass",
)
example.kernel("row_losses", row_losses, SETTINGS, claims=CLAIMS, listings=())
example.kernel(
    "total_loss", total_loss, {"index": "int64"}, claims=NO_ATOMICS, on="sm_80", listings=()
)
example.kernel(
    "logit_gradients",
    logit_gradients,
    SETTINGS,
    claims=[*CLAIMS, WHOLE_STORES],
    listings=(),
)

example.check(
    losses,
    torch_losses,
    [
        *(awkward(reduction=each) for each in ("none", "sum", "mean")),
        tokens(9000, 3, reduction="mean"),
        tokens(0, 5, reduction="mean"),
    ],
)
example.check(
    both_passes,
    torch_sample,
    [awkward(), tokens(11, 3), tokens(3, 128256), tokens(9, 4099, torch.float32)],
)
BASELINES: dict[str, Run] = {
    "copy": copying(3),
    "torch": functools.partial(under_autograd, F.cross_entropy),
    "compile": lambda *inputs: under_autograd(compiled_loss(), *inputs),
}
if importlib.util.find_spec("liger_kernel"):
    BASELINES["liger"] = functools.partial(under_autograd, liger_loss)
example.bench(both_passes, torch_sample, BASELINES, [tokens(8192, V) for V in (50257, 128256)])

if __name__ == "__main__":
    raise SystemExit(example.main())
