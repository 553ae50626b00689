"""Read the schedules that the compiler makes of a pipelined loop, and replay them on the CPU.

Each step runs the passes as far as the schedule, and then prints the IR or walks through it.
"""

from _harness import Case, Example, fails_with, preflight

preflight(__name__, __doc__)

from collections.abc import Iterator
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm

tirx = tvm.tirx


def gemm_relu(M: int = 1024, N: int = 1024, K: int | None = 1024, stages: int = 3) -> T.PrimFunc:
    block_M, block_N, block_K = 128, 128, 32
    K = K or T.dynamic("K")  # with None, K is read from the tensors at launch

    @T.prim_func
    def gemm_relu(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((K, N), "float16"),
        C: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), "float16")
            B_shared = T.alloc_shared((block_K, block_N), "float16")
            acc = T.alloc_fragment((block_M, block_N), "float32")

            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc)

            for i, j in T.Parallel(block_M, block_N):
                acc[i, j] = T.max(acc[i, j], 0)
            T.copy(acc, C[by * block_M, bx * block_N])

    return gemm_relu


def reverse_rows(stage: list[int], order: list[int]) -> T.PrimFunc:
    @T.prim_func
    def reverse_rows(X: T.Tensor((8, 512), "float32"), Y: T.Tensor((8, 512), "float32")):
        with T.Kernel(1, threads=128):
            row = T.alloc_shared((512,), "float32")
            for k in T.Pipelined(8, stage=stage, order=order):
                source = 7 - k
                T.copy(X[source, :], row)
                T.copy(row, Y[k, :])

    return reverse_rows


def reversed_by_hand(x: torch.Tensor) -> torch.Tensor:
    result: torch.Tensor = tilelang.compile(reverse_rows([0, 1], [0, 1]), out_idx=[1])(x)
    return result


def schedule(func: T.PrimFunc, arch: str = "sm_80") -> T.PrimFunc:
    """Run the passes that schedule a pipelined loop, in the compiler's order, and stop."""
    target = tvm.target.Target({"kind": "cuda", "arch": arch})
    mod = tvm.IRModule({"main": func})
    with target:
        for run in (
            tirx.transform.BindTarget(target),
            tilelang.transform.MaterializeKernelLaunch(lower_thread_binding=True),
            tilelang.transform.InjectAssumes(),
            tilelang.transform.Simplify(),
            tilelang.cuda.transform.ProducerConsumerWarpSpecialized(),
            tilelang.transform.Simplify(),
            tilelang.transform.PipelinePlanning(),
            tilelang.transform.InjectSoftwarePipeline(),
            tilelang.transform.Simplify(),
        ):
            mod = run(mod)
    return mod["main"]


def value(expr: Any, known: dict[str, int]) -> int:
    """Evaluate an expression of the IR, given its variables by name."""
    if isinstance(expr, tirx.Call) and expr.op.name.endswith("bitwise_xor"):
        return value(expr.args[0], known) ^ value(expr.args[1], known)
    numbers = {v: tirx.const(known[v.name], v.dtype) for v in tirx.analysis.undefined_vars(expr)}
    return int(tvm.arith.Analyzer().simplify(tirx.stmt_functor.substitute(expr, numbers)))


def calls(stmt: Any, known: dict[str, int]) -> Iterator[tuple[str, Any, dict[str, int]]]:
    """The calls that one thread makes, in order: name, arguments and the variables' values."""
    if isinstance(stmt, tirx.SeqStmt):
        for part in stmt.seq:
            yield from calls(part, known)
    elif isinstance(stmt, tirx.For) and stmt.kind != tirx.ForKind.PARALLEL:
        start = value(stmt.min, known)
        for index in range(start, start + value(stmt.extent, known)):
            yield from calls(stmt.body, known | {stmt.loop_var.name: index})
    elif isinstance(stmt, tirx.IfThenElse):
        yield from calls(stmt.then_case if value(stmt.condition, known) else stmt.else_case, known)
    elif isinstance(stmt, tirx.SBlockRealize) and value(stmt.predicate, known):
        yield from calls(stmt.block.body, known)
    elif isinstance(stmt, tirx.AttrStmt):
        yield from calls(stmt.body, known)
    elif isinstance(stmt, tirx.Evaluate) and isinstance(stmt.value, tirx.Call):
        yield stmt.value.op.name.rpartition(".")[2], stmt.value.args, known


def replay(func: T.PrimFunc, steps: int) -> list[dict[str, Any]]:
    """Follow an Ampere schedule of the GEMM, supposing that no copy lands until it must."""
    events: list[dict[str, Any]] = []
    slots: dict[int, int] = {}  # the tile that was last sent to each slot
    started: list[int] = []
    groups: list[list[int]] = []
    landed: list[int] = []
    multiplied: list[int] = []
    for name, args, known in calls(func.body, {"K": 32 * steps}):
        if name == "copy" and args[0].args[0].buffer.name == "A":
            tile = value(args[0].args[0].indices[1], known) // 32
            slot = value(args[1].args[0].indices[0], known)
            assert slot not in slots or slots[slot] in multiplied, "a tile was overwritten"
            slots[slot] = tile
            started.append(tile)
            events.append({"kind": "load", "tile": tile, "slot": slot})
        elif name == "ptx_commit_group":
            groups, started = [*groups, started], []
        elif name == "ptx_wait_group":
            allowed = int(args[0])
            done = [tile for group in groups[: max(len(groups) - allowed, 0)] for tile in group]
            events.append({"kind": "wait", "allowed": allowed, "lands": done[len(landed) :]})
            landed = max(done, landed, key=len)
        elif name == "gemm":
            slot = value(args[0].args[0].indices[0], known)
            assert slots[slot] in landed, "a tile was read before it had landed"
            multiplied.append(slots[slot])
            events.append({"kind": "multiply", "tile": slots[slot], "slot": slot})
        else:
            continue
        events[-1]["in_loop"] = "k" in known
    assert multiplied == sorted(landed) == list(range(steps)), "a tile was missed or repeated"
    return events


example = Example(__doc__, archs=("sm_80",))


@example.step()
def five_steps() -> list[dict[str, Any]]:
    print("five steps in three stages: every tile lands before it is multiplied")
    return replay(schedule(gemm_relu(K=5 * 32)), 5)


@example.step()
def one_stage() -> None:
    print(schedule(gemm_relu(stages=1)).script())


@example.step()
def short_static() -> None:
    script = schedule(gemm_relu(K=32)).script()
    print(script)
    assert "(3, 128, 32)" in script
    assert "for k" not in script


@example.step()
def short_dynamic() -> None:
    print(schedule(gemm_relu(K=None)).script())


@example.step()
def every_length() -> dict[str, list[dict[str, Any]]]:
    replays = {}
    for stages in (2, 3, 4):
        dynamic = schedule(gemm_relu(K=None, stages=stages))
        for steps in range(1, 7):
            replay(schedule(gemm_relu(K=32 * steps, stages=stages)), steps)
            replays[stages, steps] = replay(dynamic, steps)
        print(f"{stages} stages: right for 1 to 6 steps, with K static and with K dynamic")
    return {"one": replays[3, 1], "two": replays[3, 2]}


@example.step()
def by_hand() -> None:
    script = schedule(reverse_rows(stage=[0, 1], order=[0, 1])).script()
    print(script)
    assert "(2, 512)" in script


@example.step()
def store_first() -> None:
    script = schedule(reverse_rows(stage=[0, 1], order=[1, 0])).script()
    print(script)
    assert "(2, 512)" not in script


@example.step()
def explicit_copy() -> None:
    @T.prim_func
    def main(X: T.Tensor((512,), "float32"), Y: T.Tensor((512,), "float32")):
        with T.Kernel(1, threads=128):
            row = T.alloc_shared((512,), "float32")
            T.async_copy(X, row)
            T.ptx_wait_group(0)
            T.copy(row, Y)

    with tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
        cuda = tilelang.lower(main, target=target).kernel_source
    print(cuda)
    assert cuda.count("cp_async_commit") == cuda.count("cp_async_wait") == 1


@example.step()
def parities() -> list[list[int | str]]:
    """The barrier and the parity that each side of Hopper's schedule waits on at each step."""
    func = schedule(gemm_relu(K=7 * 32), "sm_90a")
    sides = [
        [
            f"{'full' if barrier < 3 else 'empty'}[{barrier % 3}], parity {value(args[1], known)}"
            for name, args, known in calls(func.body, {"tx": thread})
            if name == "mbarrier_wait_parity"
            for barrier in [value(args[0].indices[0], known)]
        ]
        for thread in (0, 128)
    ]
    rows: list[list[int | str]] = [[k, *waits] for k, waits in enumerate(zip(*sides, strict=True))]
    for row in rows:
        print(*row, sep="    ")
    assert rows[0] == [0, "empty[0], parity 1", "full[0], parity 0"]
    assert rows[3] == [3, "empty[0], parity 0", "full[0], parity 1"]
    return rows


@example.step()
def several_tiles() -> None:
    @T.prim_func
    def main(X: T.Tensor((2, 4, 512), "float32"), Y: T.Tensor((2, 512), "float32")):
        with T.Kernel(1, threads=128):
            row = T.alloc_shared((512,), "float32")
            total = T.alloc_fragment((512,), "float32")
            for tile in T.serial(2):
                T.clear(total)
                for k in T.Pipelined(4, num_stages=3):
                    T.copy(X[tile, k, :], row)
                    for i in T.Parallel(512):
                        total[i] += row[i]
                T.copy(total, Y[tile, :])

    script = schedule(main, "sm_90a").script()
    print(script)
    assert "consumer_phase_cnt" in script


@example.step()
def one_buffer_twice() -> None:
    @T.prim_func
    def main(X: T.Tensor((16, 512), "float32"), Y: T.Tensor((16, 512), "float32")):
        with T.Kernel(1, threads=128):
            row = T.alloc_shared((512,), "float32")
            for k in T.Pipelined(8, num_stages=2):
                T.copy(X[k, :], row)
                T.copy(row, Y[k, :])
                T.copy(X[k + 8, :], row)
                T.copy(row, Y[k + 8, :])

    with fails_with("Multiple writes to overlapping buffer regions"):
        schedule(main)


@example.step()
def prefetch_by_hand() -> None:
    @T.prim_func
    def main(X: T.Tensor((9, 512), "float32"), Y: T.Tensor((512,), "float32")):
        with T.Kernel(1, threads=128):
            row = T.alloc_shared((512,), "float32")
            total = T.alloc_fragment((512,), "float32")
            T.clear(total)
            T.copy(X[0, :], row)
            for k in T.Pipelined(8, num_stages=2):
                for i in T.Parallel(512):
                    total[i] += row[i]
                T.copy(X[k + 1, :], row)
            T.copy(total, Y)

    with tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
        cuda = tilelang.lower(main, target=target).kernel_source
    for call in ("cp_async_gs", "cp_async_commit", "cp_async_wait"):
        print(f"{call:<16}{cuda.count(call)}")
    assert "cp_async_gs" in cuda
    assert "cp_async_wait" not in cuda


example.check(
    reversed_by_hand,
    lambda x: x.flip(0),
    [Case("8x512 float32", lambda: (torch.randn(8, 512),))],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
