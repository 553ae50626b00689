"""The gradients of SwiGLU, softmax and the embedding, and a rotary embedding that has one.

Each takes float16, bfloat16 or float32, computes in float32, and gives the same bits on every run.
`tilebook.ops` calls them when autograd asks.
"""

from _harness import (
    Case,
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
from typing import Any

import tilelang
import tilelang.language as T
import torch
from ch24_layers import (
    FLOATS,
    INDICES,
    LIMIT,
    Launcher,
    Named,
    Run,
    access,
    call,
    check_grid,
    check_rows,
    folded,
    new_like,
    on_one_device,
    rows_of,
    shapes_of,
    shortcut,
    strided_rows,
    torch_embedding,
    torch_rope,
    torch_softmax,
    torch_swiglu,
)
from ch25_linear_backward import backward_of, copying
from torch import Tensor


@tilelang.jit
def gate_backward(dtype: str, vector: int, tile: int = 1024) -> T.PrimFunc:
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def gate_backward(
        DY: strided_rows(M, N, "dy", dtype),
        Gate: strided_rows(M, N, "gate", dtype),
        Up: strided_rows(M, N, "up", dtype),
        DGate: T.Tensor((M, N), dtype),
        DUp: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(M, T.ceildiv(N, tile), threads=128) as (row, part):
            T.assume(DY.strides[0] % vector == 0)
            T.assume(Gate.strides[0] % vector == 0)
            T.assume(Up.strides[0] % vector == 0)
            dy = T.alloc_fragment((tile,), dtype)
            gate, dgate = T.alloc_fragment((tile,), dtype), T.alloc_fragment((tile,), dtype)
            up, dup = T.alloc_fragment((tile,), dtype), T.alloc_fragment((tile,), dtype)

            T.copy(DY[row, part * tile], dy)
            T.copy(Gate[row, part * tile], gate)
            T.copy(Up[row, part * tile], up)
            for j in T.Parallel(tile):
                d, g, u = T.float32(dy[j]), T.float32(gate[j]), T.float32(up[j])
                s = 1 / (1 + T.exp(-g))  # recomputed, since the forward pass did not store it
                dgate[j] = d * u * s * (1 + g * (1 - s))
                dup[j] = d * (g * s)
            T.copy(dgate, DGate[row, part * tile])
            T.copy(dup, DUp[row, part * tile])

    return gate_backward


@tilelang.jit
def softmax_rows_backward(dtype: str, vector: int, width: int, rows: int) -> T.PrimFunc:
    M, N = T.dynamic("M"), T.dynamic("N_vectors") * vector

    @T.prim_func
    def softmax_rows_backward(
        DY: strided_rows(M, N, "dy", dtype),
        Y: strided_rows(M, N, "y", dtype),
        DX: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(T.ceildiv(M, rows), threads=256) as block:
            T.assume(DY.strides[0] % vector == 0)
            T.assume(Y.strides[0] % vector == 0)
            y, dy = T.alloc_fragment((rows, width), dtype), T.alloc_fragment((rows, width), dtype)
            products = T.alloc_fragment((rows, width), "float32")
            mean = T.alloc_fragment((rows,), "float32")

            T.clear(products)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(Y[block * rows, n * width], y)
                T.copy(DY[block * rows, n * width], dy)
                for i, j in T.Parallel(rows, width):
                    products[i, j] += T.float32(y[i, j]) * T.float32(dy[i, j])
            T.reduce_sum(products, mean, dim=1)
            for n in T.serial(T.ceildiv(N, width)):
                T.copy(Y[block * rows, n * width], y)
                T.copy(DY[block * rows, n * width], dy)
                for i, j in T.Parallel(rows, width):
                    dy[i, j] = T.float32(y[i, j]) * (T.float32(dy[i, j]) - mean[i])
                T.copy(dy, DX[block * rows, n * width])

    return softmax_rows_backward


@tilelang.jit
def sum_by_token(dtype: str, vector: int, tile: int = 1024) -> T.PrimFunc:
    """`Order[Starts[v] : Starts[v + 1]]` lists the rows of DY that belong to token v."""
    M, V, N = T.dynamic("M"), T.dynamic("V"), T.dynamic("N_vectors") * vector
    bounds = T.dynamic("bounds")  # V + 1
    wider = "float64" if dtype == "float32" else "float32"  # a common token's sum is a long one

    @T.prim_func
    def sum_by_token(
        DY: strided_rows(M, N, "dy", dtype),
        Order: T.Tensor((M,), "int64"),
        Starts: T.Tensor((bounds,), "int32"),
        DW: T.Tensor((V, N), dtype),
    ):
        with T.Kernel(V, T.ceildiv(N, tile), threads=128) as (token, part):
            T.assume(DY.strides[0] % vector == 0)
            dy = T.alloc_fragment((tile,), dtype)
            total = T.alloc_fragment((tile,), wider)

            T.clear(total)
            for at in T.serial(Starts[token], Starts[token + 1]):
                row = Order[at]
                T.copy(DY[row, part * tile], dy)
                for j in T.Parallel(tile):
                    total[j] += dy[j]
            T.copy(total, dy)
            T.copy(dy, DW[token, part * tile])

    return sum_by_token


# Write each load and store as one PTX instruction. Otherwise nvcc splits some stores in four.
WHOLE_VECTORS = {"tl.enable_lower_ldgstg": True}


@tilelang.jit(pass_configs=WHOLE_VECTORS)
def rotate(dtype: str, vector: int, index: str, width: int) -> T.PrimFunc:
    """A block turns `width` pairs of every head of one token, forwards or backwards by `sign`."""
    tokens, H, half = T.dynamic("tokens"), T.dynamic("H"), T.dynamic("half_vectors") * vector
    strides = T.dynamic("token_stride"), T.dynamic("head_stride"), T.dynamic("half_stride"), 1
    heads = 1024 // width

    @T.prim_func
    def rotate(
        X: T.StridedTensor((tokens, H, 2, half), strides, dtype),
        Positions: T.Tensor((tokens,), index),
        Frequencies: T.Tensor((half,), "float32"),
        Y: T.Tensor((tokens, H, 2, half), dtype),
        sign: T.float32,
    ):
        with T.Kernel(tokens, T.ceildiv(half, width), threads=128) as (t, part):
            T.assume(X.strides[0] % vector == 0)
            T.assume(X.strides[1] % vector == 0)
            T.assume(X.strides[2] % vector == 0)
            cos, sin = T.alloc_shared((width,), "float32"), T.alloc_shared((width,), "float32")
            a, b = T.alloc_fragment((heads, width), dtype), T.alloc_fragment((heads, width), dtype)
            # Eight neighbours to a thread, so that it loads and stores 16 bytes at a time.
            eights = T.Fragment(a.shape, forward_fn=lambda h, i: ((h * width + i) // 8, i % 8))
            T.annotate_layout({a: eights, b: eights})

            for i in T.Parallel(width):
                angle = T.float32(Positions[t]) * Frequencies[part * width + i]
                cos[i] = T.cos(angle)
                sin[i] = T.sin(angle) * sign
            for n in T.serial(T.ceildiv(H, heads)):
                for h, i in T.Parallel(heads, width):
                    a[h, i] = X[t, n * heads + h, 0, part * width + i]
                    b[h, i] = X[t, n * heads + h, 1, part * width + i]
                for h, i in T.Parallel(heads, width):
                    old_a, old_b = T.float32(a[h, i]), T.float32(b[h, i])
                    a[h, i] = old_a * cos[i] - old_b * sin[i]
                    b[h, i] = old_a * sin[i] + old_b * cos[i]
                for h, i in T.Parallel(heads, width):
                    Y[t, n * heads + h, 0, part * width + i] = a[h, i]
                    Y[t, n * heads + h, 1, part * width + i] = b[h, i]

    return rotate


# ---- The plans, as in chapter 24 ---------------------------------------------------------------


def plan_swiglu_backward(launcher: Launcher, dy: Tensor, gate: Tensor, up: Tensor) -> Run:
    build = launcher(**check_rows(dy=dy, gate=gate, up=up))
    check_grid("gate", gate.shape[-1])
    if gate.numel() == 0:
        return lambda dy, gate, up: (new_like(gate), new_like(up))
    dys, gates, ups = rows_of("dy", dy), rows_of("gate", gate), rows_of("up", up)
    kernel = build(gate_backward, access(dys(dy), gates(gate), ups(up)))

    def run(dy: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
        dgate, dup = new_like(gate), new_like(up)
        kernel(dys(dy), gates(gate), ups(up), folded(dgate), folded(dup))
        return dgate, dup

    return run


def plan_softmax_backward(launcher: Launcher, dy: Tensor, y: Tensor) -> Run:
    build = launcher(**check_rows(dy=dy, y=y))
    if y.numel() == 0:
        return lambda dy, y: new_like(y)
    dys, ys, width = rows_of("dy", dy), rows_of("y", y), 256 if y.shape[-1] <= 2048 else 4096
    tiles = {"width": width, "rows": 4096 // width}
    kernel = build(softmax_rows_backward, access(dys(dy), ys(y)) | tiles)

    def run(dy: Tensor, y: Tensor) -> Tensor:
        dx = new_like(y)
        kernel(dys(dy), ys(y), folded(dx))
        return dx

    return run


def group_by_token(tokens: Tensor, V: int) -> tuple[Tensor, Tensor]:
    """The places of token 0, then those of token 1, and so on; and where each group starts."""
    ordered, order = tokens.flatten().contiguous().sort(stable=True)
    every_token = torch.arange(V + 1, dtype=tokens.dtype, device=tokens.device)
    return order, torch.searchsorted(ordered, every_token, out_int32=True)


def plan_embedding_backward(launcher: Launcher, dy: Tensor, tokens: Tensor, V: int) -> Run:
    check_tensors(INDICES, rank=None, tokens=tokens)
    tensors = on_one_device(**check_rows(dy=dy), tokens=tokens)
    if dy.shape[:-1] != tokens.shape:
        raise ValueError(f"dy must have a row for each token, but {shapes_of(tensors)}")
    if not isinstance(V, int) or not 0 < V <= LIMIT:
        raise ValueError(f"V must be an integer from 1 to 2**30, not {V!r}")
    build = launcher(**tensors)
    check_grid("dy", N := dy.shape[-1])
    if dy.numel() == 0:
        return lambda dy, *_: dy.new_zeros(V, N)
    rows = rows_of("dy", dy)
    kernel = build(sum_by_token, access(rows(dy)))

    def run(dy: Tensor, tokens: Tensor, V: int) -> Tensor:
        dweight = dy.new_empty(V, N)
        kernel(rows(dy), *group_by_token(tokens, V), dweight)
        return dweight

    return run


def check_rope(x: Tensor, positions: Tensor, frequencies: Tensor) -> Named:
    check_tensors(FLOATS, rank=3, x=x)
    check_tensors(INDICES, rank=1, positions=positions)
    check_tensors((torch.float32,), rank=1, frequencies=frequencies)
    tensors = on_one_device(x=x, positions=positions, frequencies=frequencies)
    if positions.shape[0] != x.shape[0]:
        raise ValueError(f"each token must have a position, but {shapes_of(tensors)}")
    if 2 * frequencies.shape[0] != x.shape[2]:
        shapes = shapes_of(tensors)
        raise ValueError(f"a head must have two elements for each frequency, but {shapes}")
    if max(x.shape[:2]) > LIMIT or x.shape[2] > 2**20:
        raise ValueError(f"x has shape {tuple(x.shape)}, and the limits are (2**30, 2**30, 2**20)")
    return tensors


def plan_rope(
    launcher: Launcher, x: Tensor, positions: Tensor, frequencies: Tensor, sign: float = 1.0
) -> Run:
    build = launcher(**check_rope(x, positions, frequencies))
    if x.numel() == 0:
        return lambda x, *_: new_like(x)
    shape = (*x.shape[:2], 2, half := x.shape[2] // 2)
    in_place = x.stride(2) == 1 and max(x.stride()) <= LIMIT

    def halves(x: Tensor) -> Tensor:
        x = x.detach() if in_place else new_like(x).copy_(x.detach())
        return x.as_strided(shape, (*x.stride()[:2], half, 1))

    widest, seen = 16 // x.element_size(), halves(x)
    aligned = seen.data_ptr() % 16 == 0 and not any(step % widest for step in seen.stride()[:3])
    types = {"dtype": dtype_name(x.dtype), "index": dtype_name(positions.dtype)}
    sizes = {"vector": widest if aligned else 1, "width": 32 if half <= 32 else 64}
    kernel = build(rotate, types | sizes)
    places, rates = shortcut(packed, positions), shortcut(packed, frequencies)

    def run(x: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
        y = new_like(x)
        kernel(halves(x), places(positions), rates(frequencies), y.view(shape), sign)
        return y

    return run


def plan_rope_backward(launcher: Launcher, *inputs: Tensor) -> Run:
    dy, positions, frequencies = inputs
    return plan_rope(launcher, dy, positions, frequencies, sign=-1.0)


# ---- The functions -----------------------------------------------------------------------------


def swiglu_backward(dy: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
    """Return the gradients of `gate` and `up`, given that of `silu(gate) * up`."""
    dgate, dup = call(plan_swiglu_backward, dy, gate, up)
    return dgate, dup


def softmax_backward(dy: Tensor, y: Tensor) -> Tensor:
    """Return the gradient of `x`, given that of `y = softmax(x)`."""
    return call(plan_softmax_backward, dy, y)


def embedding_backward(dy: Tensor, tokens: Tensor, V: int) -> Tensor:
    """Return the gradient of a table of V rows, given that of `table[tokens]`."""
    return call(plan_embedding_backward, dy, tokens, V)


def rope(x: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    """Turn elements i and i + D/2 of each head of token t by `positions[t] * frequencies[i]`."""
    return call(plan_rope, x, positions, frequencies)


def rope_backward(dy: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    """Return the gradient of `x`, given that of `rope(x, ...)`. It is `dy`, turned back."""
    return call(plan_rope_backward, dy, positions, frequencies)


# ---- The same in PyTorch, and the cases --------------------------------------------------------


def swiglu_dgate(dy: Tensor, gate: Tensor, up: Tensor) -> Tensor:
    return swiglu_backward(dy, gate, up)[0]


def swiglu_dup(dy: Tensor, gate: Tensor, up: Tensor) -> Tensor:
    return swiglu_backward(dy, gate, up)[1]


def softmax_dx(dy: Tensor, x: Tensor) -> Tensor:
    return softmax_backward(dy, x.softmax(-1))


def embedding_dweight(dy: Tensor, tokens: Tensor, weight: Tensor) -> Tensor:
    return embedding_backward(dy, tokens, weight.shape[0])


def torch_rope_backward(dy: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    turn = functools.partial(torch_rope, positions=positions, frequencies=frequencies)
    return backward_of(turn)(dy, dy)  # it is linear, so any x will do


def views(M: int, N: int, inputs: int, outputs: int) -> Case:
    """Each input is N columns of a wider matrix."""
    return Case(
        f"{M}x{N} bfloat16",
        lambda: torch.randn(M, inputs * N, dtype=torch.bfloat16).split(N, dim=1),
        bytes_moved=2 * M * N * (inputs + outputs),
    )


def lookups(M: int, V: int, N: int) -> Case:
    def make() -> list[Tensor]:
        dy, weight = (torch.randn(rows, N, dtype=torch.bfloat16) for rows in (M, V))
        return [dy, torch.randint(V, (M,)), weight]

    return Case(f"{M}x{N} bfloat16", make, bytes_moved=2 * (M + V) * N)


def heads(tokens: int, H: int, D: int) -> Case:
    def make() -> list[Tensor]:
        x = torch.randn(tokens, H + 2, D, dtype=torch.bfloat16)[:, :H]
        return [x, torch.randint(2**17, (tokens,)), 500000 ** -(torch.arange(0, D, 2) / D)]

    return Case(f"{tokens}x{H * D} bfloat16", make, bytes_moved=4 * tokens * H * D)


example = Example(__doc__)
WIDE: dict[str, Any] = {"dtype": "bfloat16", "vector": 8}
CLAIMS = [uses(each, stage="sass") for each in ("LDG.E.128", "STG.E.128")]
CLAIMS += [lacks("atom"), lacks("red."), no_spills()]
example.kernel("gate_backward", gate_backward, WIDE, claims=CLAIMS, on="sm_80", listings=())
KERNELS: dict[str, tuple[Any, dict[str, Any]]] = {
    "softmax_rows_backward": (softmax_rows_backward, {"width": 4096, "rows": 1}),
    "sum_by_token": (sum_by_token, {}),
    "rotate": (rotate, {"index": "int64", "width": 64}),
}
for name, (kernel, more) in KERNELS.items():
    example.kernel(name, kernel, WIDE | more, claims=CLAIMS, on="sm_80", listings=())

for which, ours in enumerate([swiglu_dgate, swiglu_dup]):
    example.check(ours, backward_of(torch_swiglu, which), [views(3, N, 3, 2) for N in (1096, 1025)])
example.check(softmax_dx, backward_of(torch_softmax), [views(19, 520, 2, 1), views(3, 50257, 2, 1)])
example.check(embedding_dweight, backward_of(torch_embedding), [lookups(90, 40, 1096)])
example.check(rope, torch_rope, [heads(5, 19, 128), heads(5, 3, 6)])
example.check(rope_backward, torch_rope_backward, [heads(5, 19, 160)])

# Llama 3 8B's sizes.
example.bench(
    swiglu_dgate,
    backward_of(torch_swiglu),
    {"copy": copying(5), "torch": backward_of(torch_swiglu, keeps_graph=True)},
    [views(8192, 14336, 3, 2)],
)
example.bench(
    embedding_dweight,
    backward_of(torch_embedding),
    {"torch": backward_of(torch_embedding, keeps_graph=True)},
    [lookups(8192, 128256, 4096)],
)
example.bench(rope, torch_rope, {"copy": copying(2), "torch": torch_rope}, [heads(8192, 32, 128)])

if __name__ == "__main__":
    raise SystemExit(example.main())
