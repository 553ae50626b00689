"""Take one kernel through the compiler by hand: trace, lower, compile, wrap and launch.

Calling a `@tilelang.jit` function does all of this at once. Each step here does one part and
prints what it made. Only those that launch the kernel need a GPU.
"""

from _harness import Example, fails_with, preflight

preflight(__name__, __doc__)

import re
import time

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm


@tilelang.jit(out_idx=[2])
def gemm_relu(M: int = 1024, N: int = 1024, K: int = 1024, stages: int = 3) -> T.PrimFunc:
    block_M, block_N, block_K = 128, 128, 32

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


example = Example(__doc__, archs=("sm_80",))


@example.step()
def python_runs_once() -> None:
    @T.prim_func
    def zeros(X: T.Tensor((1024,), "float32")):
        with T.Kernel(8, threads=128) as bx:
            for i in T.Parallel(128):
                print("i is a", type(i).__name__, "and the index is", bx * 128 + i)
                X[bx * 128 + i] = 0


@example.step()
def trace() -> None:
    func = gemm_relu.get_tir(1024, 1024, 1024)
    print(type(gemm_relu).__name__, "->", type(func).__name__)
    print(func.script())


@example.step()
def lower() -> None:
    func = gemm_relu.get_tir(1024, 1024, 1024)
    target = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target:
        artifact = tilelang.lower(func, target=target)

    print(type(artifact).__name__)
    print("  host_mod:     ", *(f.name_hint for f in artifact.host_mod.functions))
    print("  device_mod:   ", *(f.name_hint for f in artifact.device_mod.functions))
    print("  kernel_source:", len(artifact.kernel_source.splitlines()), "lines of CUDA")


@example.step()
def count_passes() -> dict[str, int]:
    """Count the passes that `lower` runs, leaving out those that run inside another."""
    before, counts = [], {"run": 0, "changed": 0}

    @tvm.instrument.pass_instrument
    class Watcher:
        def run_before_pass(self, mod: tvm.IRModule, info: object) -> None:
            before.append(mod.script())

        def run_after_pass(self, mod: tvm.IRModule, info: object) -> None:
            changed = before.pop() != mod.script()
            if not before:
                counts["run"] += 1
                counts["changed"] += changed

    target = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target, tvm.transform.PassContext(instruments=[Watcher()]):
        tilelang.lower(gemm_relu.get_tir(), target=target)
    print(f"{counts['run']} passes ran, and {counts['changed']} changed the program")
    return counts


@example.step(needs="no gpu")
def wrap() -> None:
    kernel = gemm_relu(1024, 1024, 1024)
    print(type(gemm_relu).__name__, "->", type(kernel).__name__, "for", kernel.target.attrs["arch"])
    print("same sizes, same kernel:", gemm_relu(1024, 1024, 1024) is kernel)
    print("new sizes, same kernel: ", gemm_relu(2048, 1024, 1024) is kernel)
    print(next(line for line in kernel.get_kernel_source().splitlines() if "__global__" in line))


@example.step(needs="no gpu")
def host_source() -> None:
    kernel = gemm_relu(1024, 1024, 1024)
    messages = re.findall(r'"(kernel gemm_relu input A[^"]*)"', kernel.get_host_source())
    print(*dict.fromkeys(messages), sep="\n")


@example.step(needs="no gpu")
def no_target() -> None:
    with fails_with("no arch"):
        tilelang.compile(gemm_relu.get_tir(), target="cuda")


@example.step()
def no_target_context() -> None:
    with fails_with("Target context required"):
        tilelang.lower(gemm_relu.get_tir(), target={"kind": "cuda", "arch": "sm_80"})


@example.step(needs="no gpu")
def cpu_tensors() -> None:
    a = torch.zeros(1024, 1024, dtype=torch.float16)
    with fails_with("wrong device type"):
        gemm_relu(1024, 1024, 1024)(a, a)


@example.step(needs="gpu")
def transposed_input() -> None:
    a = torch.zeros(1024, 1024, dtype=torch.float16, device="cuda")
    with fails_with("strides"):
        gemm_relu(1024, 1024, 1024)(a, a.T)


@example.step(needs="gpu")
def launch() -> None:
    a = torch.randn(1024, 1024, dtype=torch.float16, device="cuda")
    b = torch.randn(1024, 1024, dtype=torch.float16, device="cuda")
    c = gemm_relu(1024, 1024, 1024)(a, b)

    exact = torch.relu(a.double() @ b.double())
    print(f"largest value:           {exact.max():.4f}")
    print(f"largest error:           {(c - exact).abs().max():.4f}")
    print(f"PyTorch's largest error: {(torch.relu(a @ b) - exact).abs().max():.4f}")
    torch.testing.assert_close(c, exact.half(), rtol=1e-3, atol=1e-3)


@example.step(needs="bench")
def first_and_second_call() -> dict[str, float]:
    a = torch.randn(512, 512, dtype=torch.float16, device="cuda")
    tilelang.disable_cache()  # or an earlier run would have left the kernel on disk
    milliseconds = {}
    for call in ("first", "second"):
        start = time.perf_counter()
        gemm_relu(512, 512, 512)(a, a)
        torch.cuda.synchronize()  # a launch returns before the GPU has finished
        milliseconds[call] = 1000 * (time.perf_counter() - start)
        print(f"{call:<6} call: {milliseconds[call]:8.2f} ms")
    return milliseconds


if __name__ == "__main__":
    raise SystemExit(example.main())
