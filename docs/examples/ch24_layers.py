"""The small layers of a language model: all that lies between its products and its attention.

They are `embedding`, `rms_norm`, `add_rms_norm`, `rope_and_cache`, `swiglu`, `softmax` and
`argmax`, in float16, bfloat16 or float32. Each computes in float32, and reads a view in place if
its rows are contiguous and evenly spaced. `tilebook.ops` offers them under the same names.
"""

from _harness import (
    Case,
    Example,
    check_device,
    check_tensors,
    dtype_name,
    lacks,
    no_spills,
    packed,
    preflight,
    running_on,
    uses,
)

preflight(__name__, __doc__)

import functools
import math
from collections.abc import Callable
from typing import Any

import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F
from ch14_rmsnorm import LONGEST_IN_REGISTERS, tiling
from ch15_online_softmax import choose
from ch21_linear import compile_kernel, on_device_of, remember
from torch import Tensor

FLOATS, INDICES = (torch.float16, torch.bfloat16, torch.float32), (torch.int32, torch.int64)
LIMIT = 2**30  # of a size or a stride, so that it fits a kernel's int32 with room for a tile


def strided_rows(M: Any, N: Any, name: str, dtype: str) -> Any:
    """A matrix with contiguous rows, whose row stride is read from the tensor at each call."""
    return T.StridedTensor((M, N), (T.dynamic(f"{name}_stride"), 1), dtype)


@tilelang.jit
def gather_rows(dtype: str, vector: int, index: str, tile: int = 1024) -> T.PrimFunc:
    M, V, N = T.dynamic("M"), T.dynamic("V"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def gather_rows(
        Tokens: T.Tensor((M,), index), W: strided_rows(V, N, "w", dtype), Y: T.Tensor((M, N), dtype)
    ):
        with T.Kernel(M, T.ceildiv(N, tile), threads=128) as (row, part):
            T.assume(W.strides[0] % vector == 0)
            y = T.alloc_fragment((1, tile), dtype)
            token = Tokens[row]
            if token >= 0 and token < V:
                T.copy(W[token, part * tile], y)
            else:  # a kernel cannot raise, and zeros would pass for a real token
                T.fill(y, math.nan)
            T.copy(y, Y[row, part * tile])

    return gather_rows


@tilelang.jit
def norm_rows(
    dtype: str, vector: int, adds: bool, width: int, rows: int, threads: int
) -> T.PrimFunc:
    """Each block holds `rows` whole rows. Unless it `adds`, it leaves Residual and Sum alone."""
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def norm_rows(
        X: strided_rows(M, N, "x", dtype),
        Residual: strided_rows(M, N, "residual", dtype),
        W: T.Tensor((N,), dtype),
        Sum: T.Tensor((M, N), dtype),
        Y: T.Tensor((M, N), dtype),
        eps: T.float32,
    ):
        with T.Kernel(T.ceildiv(M, rows), threads=threads) as block:
            T.assume(X.strides[0] % vector == 0)
            x = T.alloc_fragment((rows, width), dtype)
            squares = T.alloc_fragment((rows, width), "float32")
            scale = T.alloc_fragment((rows,), "float32")

            T.copy(X[block * rows, 0], x)
            if adds:
                T.assume(Residual.strides[0] % vector == 0)
                residual = T.alloc_fragment((rows, width), dtype)
                T.copy(Residual[block * rows, 0], residual)
                for i, j in T.Parallel(rows, width):
                    x[i, j] = T.float32(x[i, j]) + T.float32(residual[i, j])
                T.copy(x, Sum[block * rows, 0])
            for i, j in T.Parallel(rows, width):
                squares[i, j] = T.float32(x[i, j]) * T.float32(x[i, j])
            T.reduce_sum(squares, scale, dim=1)
            for i in T.Parallel(rows):
                scale[i] = T.rsqrt(scale[i] / N + eps)
            for i, j in T.Parallel(rows, width):
                x[i, j] = T.float32(x[i, j]) * scale[i] * T.float32(W[j])
            T.copy(x, Y[block * rows, 0])

    return norm_rows


@tilelang.jit
def norm_long_rows(dtype: str, vector: int, width: int = 8192) -> T.PrimFunc:
    """Chapter 14's two passes, with a row stride."""
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def norm_long_rows(
        X: strided_rows(M, N, "x", dtype),
        W: T.Tensor((N,), dtype),
        Y: T.Tensor((M, N), dtype),
        eps: T.float32,
    ):
        with T.Kernel(M, threads=512) as row:
            T.assume(X.strides[0] % vector == 0)
            x = T.alloc_fragment((1, width), dtype)
            squares = T.alloc_fragment((1, width), "float32")
            scale = T.alloc_fragment((1,), "float32")

            T.clear(squares)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for i, j in T.Parallel(1, width):
                    squares[i, j] += T.float32(x[i, j]) * T.float32(x[i, j])
            T.reduce_sum(squares, scale, dim=1)
            scale[0] = T.rsqrt(scale[0] / N + eps)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for i, j in T.Parallel(1, width):
                    x[i, j] = T.float32(x[i, j]) * scale[i] * T.float32(W[n * width + j])
                T.copy(x, Y[row, n * width])

    return norm_long_rows


def strided(shape: tuple[Any, ...], name: str, dtype: str) -> Any:
    """A tensor with any strides at all."""
    strides = tuple(T.dynamic(f"{name}_stride_{axis}") for axis in range(len(shape)))
    return T.StridedTensor(shape, strides, dtype)


@tilelang.jit
def rotate_and_store(dtype: str, index: str, D: int, group: int) -> T.PrimFunc:
    """A block takes one token's key and value of one head, and the `group` queries that use it."""
    tokens, kv_heads = T.dynamic("tokens"), T.dynamic("kv_heads")
    heads = kv_heads * group  # so no query needs a bounds check, and their loads can overlap
    pages, page_size, half = T.dynamic("pages"), T.dynamic("page_size"), D // 2

    @T.macro
    def rotated(X: T.Buffer, t: int, head: int, i: int, cos: float, sin: float) -> Any:
        a, b = T.float32(X[t, head, i]), T.float32(X[t, head, i + half])
        return a * cos - b * sin, a * sin + b * cos

    @T.prim_func
    def rotate_and_store(
        Q: strided((tokens, heads, D), "q", dtype),
        K: strided((tokens, kv_heads, D), "k", dtype),
        V: strided((tokens, kv_heads, D), "v", dtype),
        Positions: T.Tensor((tokens,), index),
        Frequencies: T.Tensor((half,), "float32"),
        K_cache: strided((pages, page_size, kv_heads, D), "k_cache", dtype),
        V_cache: strided((pages, page_size, kv_heads, D), "v_cache", dtype),
        Slots: T.Tensor((tokens,), index),
        Y: T.Tensor((tokens, heads, D), dtype),
    ):
        with T.Kernel(tokens, kv_heads, threads=64) as (t, h):
            slot = Slots[t]
            page, row = T.truncdiv(slot, page_size), T.truncmod(slot, page_size)
            for i in T.Parallel(half):
                angle = T.float32(Positions[t]) * Frequencies[i]
                cos, sin = T.cos(angle), T.sin(angle)
                for g in T.unroll(group):
                    q0, q1 = rotated(Q, t, h * group + g, i, cos, sin)
                    Y[t, h * group + g, i] = q0
                    Y[t, h * group + g, i + half] = q1
                if slot >= 0 and page < pages:
                    k0, k1 = rotated(K, t, h, i, cos, sin)
                    K_cache[page, row, h, i] = k0
                    K_cache[page, row, h, i + half] = k1
                    V_cache[page, row, h, i] = V[t, h, i]
                    V_cache[page, row, h, i + half] = V[t, h, i + half]

    return rotate_and_store


@tilelang.jit
def gate_rows(dtype: str, vector: int, tile: int = 1024) -> T.PrimFunc:
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def gate_rows(
        Gate: strided_rows(M, N, "gate", dtype),
        Up: strided_rows(M, N, "up", dtype),
        Y: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(M, T.ceildiv(N, tile), threads=128) as (row, part):
            T.assume(Gate.strides[0] % vector == 0)
            T.assume(Up.strides[0] % vector == 0)
            gate = T.alloc_fragment((1, tile), dtype)
            up = T.alloc_fragment((1, tile), dtype)

            T.copy(Gate[row, part * tile], gate)
            T.copy(Up[row, part * tile], up)
            for i, j in T.Parallel(1, tile):
                g = T.float32(gate[i, j])
                up[i, j] = g / (1 + T.exp(-g)) * T.float32(up[i, j])
            T.copy(up, Y[row, part * tile])

    return gate_rows


@tilelang.jit
def softmax_rows(dtype: str, vector: int, width: int = 2048) -> T.PrimFunc:
    """The online softmax, for the views that chapter 15's kernels would need a copy of."""
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def softmax_rows(X: strided_rows(M, N, "x", dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(M, threads=256) as row:
            T.assume(X.strides[0] % vector == 0)
            T.annotate_safe_value({X: -T.infinity(dtype)})
            x = T.alloc_fragment((1, width), dtype)
            maxima = T.alloc_fragment((1, width), "float32")  # for each column of the tile
            sums = T.alloc_fragment((1, width), "float32")
            row_max = T.alloc_fragment((1,), "float32")
            row_sum = T.alloc_fragment((1,), "float32")

            T.fill(maxima, T.min_value("float32"))  # never -inf, since -inf - -inf is NaN
            T.clear(sums)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for i, j in T.Parallel(1, width):
                    value = T.float32(x[i, j])
                    top = T.max(maxima[i, j], value)
                    sums[i, j] = sums[i, j] * T.exp(maxima[i, j] - top) + T.exp(value - top)
                    maxima[i, j] = top
            T.reduce_max(maxima, row_max, dim=1)
            for i, j in T.Parallel(1, width):
                sums[i, j] *= T.exp(maxima[i, j] - row_max[i])
            T.reduce_sum(sums, row_sum, dim=1)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for i, j in T.Parallel(1, width):
                    x[i, j] = T.exp(T.float32(x[i, j]) - row_max[i]) / row_sum[i]
                T.copy(x, Y[row, n * width])

    return softmax_rows


@tilelang.jit
def argmax_rows(dtype: str, vector: int, width: int = 8192) -> T.PrimFunc:
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def argmax_rows(X: strided_rows(M, N, "x", dtype), Y: T.Tensor((M,), "int64")):
        with T.Kernel(M, threads=512) as row:
            T.assume(X.strides[0] % vector == 0)
            T.annotate_safe_value({X: -T.infinity(dtype)})
            x = T.alloc_fragment((1, width), dtype)
            maxima = T.alloc_fragment((1, width), "float32")
            columns = T.alloc_fragment((1, width), "int32")
            row_max = T.alloc_fragment((1,), "float32")
            first = T.alloc_fragment((1,), "int32")

            T.fill(maxima, -T.infinity("float32"))
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for i, j in T.Parallel(1, width):
                    maxima[i, j] = T.max(maxima[i, j], T.float32(x[i, j]))  # it skips NaN
            T.reduce_max(maxima, row_max, dim=1)

            T.fill(columns, LIMIT)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(X[row, n * width], x)
                for i, j in T.Parallel(1, width):
                    value, column = T.float32(x[i, j]), n * width + j
                    if T.isnan(value):  # as in PyTorch, NaN beats every number
                        columns[i, j] = T.min(columns[i, j], column - LIMIT)
                    elif value == row_max[i]:
                        columns[i, j] = T.min(columns[i, j], column)
            T.reduce_min(columns, first, dim=1)
            for i in T.Parallel(1):
                Y[row + i] = first[i] % LIMIT

    return argmax_rows


# ---- The checks. Each looks only at types and shapes, and returns the tensors by name ----------

Named = dict[str, Tensor]


def shapes_of(tensors: Named) -> str:
    return ", ".join(f"{name} has shape {tuple(each.shape)}" for name, each in tensors.items())


def on_one_device(**tensors: Tensor) -> Named:
    if len({each.device for each in tensors.values()}) > 1:
        found = ", ".join(f"{name} is on {each.device}" for name, each in tensors.items())
        raise ValueError(f"the tensors must be on one device, but {found}")
    return tensors


def check_rows(**tensors: Tensor) -> Named:
    """Require tensors of one shape, which has a last axis."""
    check_tensors(FLOATS, rank=None, **tensors)
    (name, first), *others = tensors.items()
    if first.ndim == 0:
        raise ValueError(f"{name} must have at least 1 dimension (rank 1), not shape ()")
    if any(each.shape != first.shape for _, each in others):
        raise ValueError(f"the tensors must have one shape, but {shapes_of(tensors)}")
    return on_one_device(**tensors)


def check_embedding(tokens: Tensor, weight: Tensor) -> Named:
    check_tensors(INDICES, rank=None, tokens=tokens)
    check_tensors(FLOATS, rank=2, weight=weight)
    if weight.shape[0] == 0:
        raise ValueError(f"weight must have a row, but has shape {tuple(weight.shape)}")
    return on_one_device(tokens=tokens, weight=weight)


def check_norm(weight: Tensor, eps: float, **inputs: Tensor) -> Named:
    x = check_rows(**inputs)["x"]
    check_tensors(FLOATS, rank=None, x=x, weight=weight)
    if weight.shape != x.shape[-1:]:
        shapes = shapes_of({"x": x, "weight": weight})
        raise ValueError(f"weight must be a vector as long as the last axis of x, but {shapes}")
    if not isinstance(eps, int | float):
        raise TypeError(f"eps must be a number, not {type(eps).__name__}")
    if not 0 <= eps < math.inf:
        raise ValueError(f"eps must be finite and not negative, but is {eps}")
    if "residual" in inputs and x.shape[-1] > LONGEST_IN_REGISTERS:
        raise ValueError(f"x has rows of {x.shape[-1]}, and the limit is {LONGEST_IN_REGISTERS}")
    return on_one_device(**inputs, weight=weight)


def check_rope(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    positions: Tensor,
    frequencies: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    slots: Tensor,
) -> Named:
    heads, caches = {"q": q, "k": k, "v": v}, {"k_cache": k_cache, "v_cache": v_cache}
    indices = {"positions": positions, "slots": slots}
    check_tensors(FLOATS, rank=3, **heads)
    check_tensors(FLOATS, rank=4, **caches)
    check_tensors(FLOATS, rank=None, q=q, k_cache=k_cache)
    check_tensors(INDICES, rank=1, **indices)
    check_tensors((torch.float32,), rank=1, frequencies=frequencies)
    (tokens, H, D), kv_heads = q.shape, k.shape[1]
    if k.shape != (tokens, kv_heads, D) or v.shape != k.shape:
        raise ValueError(f"k and v must both be ({tokens}, key heads, {D}), but {shapes_of(heads)}")
    if not 0 < kv_heads < 2**16 or H == 0 or H % kv_heads:
        raise ValueError(f"q has {H} heads, which the {kv_heads} heads of k cannot share out")
    if D == 0 or 2 * frequencies.shape[0] != D:
        shapes = shapes_of({"q": q, "frequencies": frequencies})
        raise ValueError(f"a head must have two elements for each frequency, but {shapes}")
    if k_cache.shape[2:] != (kv_heads, D) or v_cache.shape != k_cache.shape or 0 in k_cache.shape:
        wanted = f"(pages, page size, {kv_heads}, {D}), and not empty"
        raise ValueError(f"the caches must both be {wanted}, but {shapes_of(caches)}")
    if positions.shape != (tokens,) or slots.shape != (tokens,):
        raise ValueError(f"q has {tokens} tokens, but {shapes_of(indices)}")
    return on_one_device(**heads, **indices, frequencies=frequencies, **caches)


def check_argmax(x: Tensor) -> Named:
    check_rows(x=x)
    if x.shape[-1] == 0:
        raise ValueError(f"x has shape {tuple(x.shape)}, and an empty row has no largest element")
    return {"x": x}


# ---- The plans. Each checks its arguments, and returns a function for any that look like them ---

Run = Callable[..., Any]
Launcher = Callable[..., Callable[..., Run]]  # `on_gpu`, or how `tilebook.ops` uses the CPU


def on_gpu(**tensors: Tensor) -> Callable[..., Run]:
    """Check the tensors' device. Return a function that compiles a kernel for it."""
    device = check_device(**tensors)

    def build(kernel: Any, arguments: dict[str, Any]) -> Run:
        with running_on(device):
            compiled: Run = compile_kernel(functools.partial(kernel, **arguments))
        return compiled

    return build


def as_matrix(name: str, tensor: Tensor) -> Tensor:
    """Fold the leading axes into rows. The result is a view if a kernel can read one."""
    M, N = math.prod(tensor.shape[:-1]), tensor.shape[-1]
    if max(M, N) > LIMIT:
        raise ValueError(f"{name} has {M} rows of {N}, and neither number may exceed 2**30")
    matrix = tensor.detach().reshape(M, N)
    if matrix.stride(1) != 1 or (M > 1 and matrix.stride(0) > LIMIT):
        return matrix.new_empty(M, N).copy_(matrix)
    return matrix.as_strided((1, N), (N, 1)) if M == 1 else matrix


def access(*matrices: Tensor) -> dict[str, Any]:
    """The dtype, and how many elements a load may take: 16 bytes' worth if all rows are aligned."""
    widest = 16 // matrices[0].element_size()
    aligned = all(
        each.shape[1] % widest == each.stride(0) % widest == each.data_ptr() % 16 == 0
        for each in matrices
    )
    return {"dtype": dtype_name(matrices[0].dtype), "vector": widest if aligned else 1}


def check_grid(name: str, N: int) -> None:
    """A row's tiles lie along the grid's second axis, which has at most 65,535 blocks."""
    if N > 65535 * 1024:
        raise ValueError(f"{name} has rows of {N}, and the limit is {65535 * 1024}")


def shortcut(prepare: Run, tensor: Tensor) -> Run:
    """`prepare`, unless it would change nothing. Even making a view takes a microsecond."""
    same = [(x.data_ptr(), x.shape, x.stride()) for x in (tensor, prepare(tensor))]
    return (lambda x: x) if same[0] == same[1] else prepare


def rows_of(name: str, tensor: Tensor) -> Run:
    return shortcut(functools.partial(as_matrix, name), tensor)


def folded(y: Tensor) -> Tensor:
    return y if y.ndim == 2 else y.view(-1, y.shape[-1])


def new_like(x: Tensor) -> Tensor:
    return torch.empty_like(x, memory_format=torch.contiguous_format)


def plan_embedding(launcher: Launcher, tokens: Tensor, weight: Tensor) -> Run:
    build = launcher(**check_embedding(tokens, weight))
    check_grid("weight", N := weight.shape[1])
    shape = (*tokens.shape, N)
    if 0 in shape:
        return lambda tokens, weight: weight.new_empty(shape)
    flat = shortcut(lambda x: packed(as_matrix("tokens", x.unsqueeze(-1))[:, 0]), tokens)
    table = rows_of("weight", weight)
    kernel = build(gather_rows, access(table(weight)) | {"index": dtype_name(tokens.dtype)})

    def run(tokens: Tensor, weight: Tensor) -> Tensor:
        y = weight.new_empty(shape)
        kernel(flat(tokens), table(weight), folded(y))
        return y

    return run


def plan_rms_norm(launcher: Launcher, x: Tensor, weight: Tensor, eps: float = 1e-6) -> Run:
    build = launcher(**check_norm(weight, eps, x=x))
    if x.numel() == 0:
        return lambda x, *_: new_like(x)
    rows, vector, N = rows_of("x", x), shortcut(packed, weight), x.shape[-1]
    if is_long := N > LONGEST_IN_REGISTERS:
        kernel = build(norm_long_rows, access(rows(x)))
    else:
        kernel = build(norm_rows, access(rows(x)) | {"adds": False} | tiling(N))

    def run(x: Tensor, weight: Tensor, *_: float) -> Tensor:
        y = new_like(x)
        x, weight, out = rows(x), vector(weight), folded(y)
        kernel(*((x, weight, out) if is_long else (x, x, weight, out, out)), float(eps))
        return y

    return run


def plan_add_rms_norm(
    launcher: Launcher, x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6
) -> Run:
    build = launcher(**check_norm(weight, eps, x=x, residual=residual))
    if x.numel() == 0:
        return lambda x, *_: (new_like(x), new_like(x))
    rows, others, vector = rows_of("x", x), rows_of("residual", residual), shortcut(packed, weight)
    arguments = access(rows(x), others(residual)) | {"adds": True} | tiling(x.shape[-1])
    kernel = build(norm_rows, arguments)

    def run(x: Tensor, residual: Tensor, weight: Tensor, *_: float) -> tuple[Tensor, Tensor]:
        total, y = new_like(x), new_like(x)
        kernel(rows(x), others(residual), vector(weight), folded(total), folded(y), float(eps))
        return total, y

    return run


def plan_rope_and_cache(launcher: Launcher, *inputs: Tensor) -> Run:
    tensors = check_rope(*inputs)
    build = launcher(**tensors)
    for name, each in tensors.items():
        strides = [step for size, step in zip(each.shape, each.stride(), strict=True) if size > 1]
        if max(strides, default=0) > LIMIT:
            raise ValueError(f"{name} has strides {each.stride()}: none may exceed 2**30")
        if name.endswith("cache") and 0 in strides:
            raise ValueError(f"{name} has strides {each.stride()}, so its elements share memory")
    (tokens, H, D), kv_heads = tensors["q"].shape, tensors["k"].shape[1]
    if tokens == 0:
        return lambda q, *_: new_like(q)
    types = {"dtype": dtype_name(inputs[0].dtype), "index": dtype_name(inputs[-1].dtype)}
    kernel = build(rotate_and_store, types | {"D": D, "group": H // kv_heads})
    prepare = [shortcut(packed if x.ndim == 1 else Tensor.detach, x) for x in inputs]

    def run(*inputs: Tensor) -> Tensor:
        y = new_like(inputs[0])
        kernel(*(step(x) for step, x in zip(prepare, inputs, strict=True)), y)
        return y

    return run


def plan_swiglu(launcher: Launcher, gate: Tensor, up: Tensor) -> Run:
    build = launcher(**check_rows(gate=gate, up=up))
    check_grid("gate", gate.shape[-1])
    if gate.numel() == 0:
        return lambda gate, up: new_like(gate)
    gates, ups = rows_of("gate", gate), rows_of("up", up)
    kernel = build(gate_rows, access(gates(gate), ups(up)))

    def run(gate: Tensor, up: Tensor) -> Tensor:
        y = new_like(gate)
        kernel(gates(gate), ups(up), folded(y))
        return y

    return run


def plan_softmax(launcher: Launcher, x: Tensor) -> Run:
    build = launcher(**check_rows(x=x))
    if x.numel() == 0:
        return new_like
    rows, N = rows_of("x", x), x.shape[-1]
    if (matrix := rows(x)).stride(0) == N and matrix.data_ptr() % 16 == 0:
        kernel = build(*choose(N, x.dtype))  # one of chapter 15's kernels
    else:
        kernel = build(softmax_rows, access(matrix))

    def run(x: Tensor) -> Tensor:
        y = new_like(x)
        kernel(rows(x), folded(y))
        return y

    def run_on_a_plain_matrix(x: Tensor) -> Tensor:  # three Python calls fewer
        kernel(x, y := torch.empty_like(x))
        return y

    is_plain = (x.shape, x.stride(), x.data_ptr()) == (matrix.shape, (N, 1), matrix.data_ptr())
    return run_on_a_plain_matrix if is_plain else run


def plan_argmax(launcher: Launcher, x: Tensor) -> Run:
    build, shape = launcher(**check_argmax(x)), x.shape[:-1]
    if x.numel() == 0:
        return lambda x: x.new_empty(shape, dtype=torch.int64)
    rows = rows_of("x", x)
    kernel = build(argmax_rows, access(rows(x)))

    def run(x: Tensor) -> Tensor:
        y = x.new_empty(shape, dtype=torch.int64)
        kernel(rows(x), y if y.ndim == 1 else y.view(-1))
        return y

    return run


# ---- The functions -----------------------------------------------------------------------------

RUNS: dict[Any, Run] = {}


def looks(x: Any) -> Any:
    """Everything about an argument that a plan looks at."""
    if isinstance(x, Tensor) and x.layout is torch.strided:
        return x.shape, x.stride(), x.dtype, x.device, x.requires_grad, x.data_ptr() % 16
    return x if isinstance(x, int | float) else type(x)


def on_its_device(run: Run, *arguments: Any) -> Any:
    return on_device_of(arguments[0], run, *arguments)


def call(plan: Callable[..., Run], *arguments: Any) -> Any:
    key = plan, torch.is_grad_enabled(), *map(looks, arguments)
    if (run := RUNS.get(key)) is None:
        run = plan(on_gpu, *arguments)
        if torch.cuda.device_count() > 1:  # with one GPU, no call need ask which is current
            run = functools.partial(on_its_device, run)
        remember(RUNS, key, run, arguments[0])
    return run(*arguments)


def embedding(tokens: Tensor, weight: Tensor) -> Tensor:
    """Return `weight[tokens]`. A token that is not a row of `weight` gives NaN."""
    return call(plan_embedding, tokens, weight)


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-6) -> Tensor:
    """Return `x / sqrt(mean(x², -1) + eps) * weight`."""
    return call(plan_rms_norm, x, weight, eps)


def add_rms_norm(
    x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6
) -> tuple[Tensor, Tensor]:
    """Return `x + residual`, and the RMSNorm of that sum."""
    total, y = call(plan_add_rms_norm, x, residual, weight, eps)
    return total, y


def rope_and_cache(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    positions: Tensor,
    frequencies: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    slots: Tensor,
) -> Tensor:
    """Rotate `q` and `k` by their tokens' positions, put `k` and `v` in the caches, and return `q`.

    Token t goes to row `slots[t] % page size` of page `slots[t] // page size`. A slot that is
    outside the cache, such as -1, stores nothing.
    """
    return call(plan_rope_and_cache, q, k, v, positions, frequencies, k_cache, v_cache, slots)


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """Return `silu(gate) * up`."""
    return call(plan_swiglu, gate, up)


def softmax(x: Tensor) -> Tensor:
    """Return `torch.softmax(x, -1)`."""
    return call(plan_softmax, x)


def argmax(x: Tensor) -> Tensor:
    """Return `torch.argmax(x, -1)`: the first column that holds each row's largest value."""
    return call(plan_argmax, x)


# ---- The same in PyTorch, and the cases --------------------------------------------------------


def torch_rope(x: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    """The angle is rounded to float32 whatever the dtype, as it was when the model was trained."""
    angle = (positions[:, None, None] * frequencies.float()).double()
    cos, sin, (a, b) = angle.cos().to(x.dtype), angle.sin().to(x.dtype), x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def torch_rope_and_cache(*inputs: Tensor) -> Tensor:
    q, k, v, positions, frequencies, k_cache, v_cache, slots = inputs
    place = slots // k_cache.shape[1], slots % k_cache.shape[1]
    k_cache[place], v_cache[place] = torch_rope(k, positions, frequencies), v
    return torch_rope(q, positions, frequencies)


def with_caches(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Let a check see all that `rope_and_cache` writes, starting from empty caches."""

    def queries_and_caches(*inputs: Tensor) -> Tensor:
        caches = [torch.zeros_like(each) for each in inputs[5:7]]
        q = function(*inputs[:5], *caches, inputs[7])
        return torch.cat([each.flatten(0, -2) for each in (q, *caches)])

    return queries_and_caches


def torch_embedding(tokens: Tensor, weight: Tensor) -> Tensor:
    return F.embedding(tokens, weight)


def torch_norm(x: Tensor, weight: Tensor) -> Tensor:
    return F.rms_norm(x, weight.shape, weight, 1e-6)


def torch_add_norm(x: Tensor, residual: Tensor, weight: Tensor) -> Tensor:
    return torch_norm(x + residual, weight)


def add_norm(x: Tensor, residual: Tensor, weight: Tensor) -> Tensor:
    return add_rms_norm(x, residual, weight)[1]


def torch_swiglu(gate: Tensor, up: Tensor) -> Tensor:
    return F.silu(gate) * up


def torch_softmax(x: Tensor) -> Tensor:
    return x.softmax(-1)


def torch_argmax(x: Tensor) -> Tensor:
    return x.argmax(-1)


def views(M: int, N: int, inputs: int = 1, weight: bool = False, outputs: int = 1) -> Case:
    """Each input is N columns of a wider matrix."""

    def make() -> list[Tensor]:
        wide = torch.randn(M, (inputs + 1) * N, dtype=torch.bfloat16)
        return [*wide.split(N, dim=1)[:inputs], *[torch.randn(N).bfloat16()] * weight]

    return Case(f"{M}x{N} bfloat16", make, bytes_moved=2 * N * ((inputs + outputs) * M + weight))


def lookups(M: int, V: int, N: int) -> Case:
    return Case(
        f"{M}x{N} bfloat16",
        lambda: [torch.randint(V, (M,)), torch.randn(V, N, dtype=torch.bfloat16)],
        bytes_moved=4 * M * N,
    )


def projections(tokens: int, H: int, kv_heads: int, D: int) -> Case:
    """q, k and v are views of one product's result, and the slots are shuffled."""

    def make() -> list[Tensor]:
        qkv = torch.randn(tokens, H + 2 * kv_heads, D, dtype=torch.bfloat16)
        caches = qkv.new_zeros(2, tokens // 16 + 1, 16, kv_heads, D)
        positions, slots = torch.randint(2**17, (tokens,)).int(), torch.randperm(tokens).int()
        frequencies = 500000 ** -(torch.arange(0, D, 2) / D)
        return [*qkv.split([H, kv_heads, kv_heads], 1), positions, frequencies, *caches, slots]

    return Case(f"{tokens}x{H * D} bfloat16", make, bytes_moved=4 * tokens * (H + 2 * kv_heads) * D)


example = Example(__doc__)
WIDE = {"dtype": "bfloat16", "vector": 8}
READS, WRITES = [uses("ld.global.nc.v4"), no_spills()], [uses("st.global.v4")]
example.kernel(
    "gather_rows", gather_rows, WIDE | {"index": "int64"}, claims=READS + WRITES, listings=()
)
example.kernel(
    "norm_rows", norm_rows, WIDE | {"adds": True} | tiling(4096), claims=READS + WRITES, listings=()
)
example.kernel(
    "norm_long_rows", norm_long_rows, WIDE, claims=READS + WRITES, on="sm_80", listings=()
)
example.kernel(
    "rotate_and_store",
    rotate_and_store,
    {"dtype": "bfloat16", "index": "int32", "D": 128, "group": 4},
    claims=[lacks("sin.approx"), lacks("st.global.v"), no_spills()],
    listings=(),
)
example.kernel("gate_rows", gate_rows, WIDE, claims=READS + WRITES, listings=())
example.kernel("softmax_rows", softmax_rows, WIDE, claims=READS + WRITES, on="sm_80", listings=())
example.kernel("argmax_rows", argmax_rows, WIDE, claims=READS, listings=())

example.check(embedding, torch_embedding, [lookups(5, 40, 1096)])
example.check(rms_norm, torch_norm, [views(19, 128, 1, True), views(2, 20000, 1, True)])
example.check(add_norm, torch_add_norm, [views(19, 128, 2, True), views(0, 128, 2, True)])
example.check(
    with_caches(rope_and_cache), with_caches(torch_rope_and_cache), [projections(21, 4, 2, 64)]
)
example.check(swiglu, torch_swiglu, [views(3, 1096, 2), views(3, 1025, 2)])
example.check(softmax, torch_softmax, [views(3, 5000)])
example.check(argmax, torch_argmax, [views(3, 49152), views(3, 50257)])


def bench(ours: Callable[..., Tensor], theirs: Callable[..., Tensor], *cases: Case) -> None:
    example.bench(ours, theirs, {"torch": theirs}, cases)


# Llama 3 8B's sizes, for one token and for many.
bench(embedding, torch_embedding, *(lookups(M, 128256, 4096) for M in (1, 8192)))
bench(rms_norm, torch_norm, *(views(M, 4096, 1, True) for M in (1, 8192)))
bench(add_norm, torch_add_norm, *(views(M, 4096, 2, True, outputs=2) for M in (1, 8192)))
bench(rope_and_cache, torch_rope_and_cache, *(projections(M, 32, 8, 128) for M in (1, 8192)))
bench(swiglu, torch_swiglu, *(views(M, 14336, 2) for M in (1, 8192)))
bench(softmax, torch_softmax, *(views(M, 128256) for M in (1, 256)))
bench(argmax, torch_argmax, *(views(M, 128256, outputs=0) for M in (1, 256)))

if __name__ == "__main__":
    raise SystemExit(example.main())
