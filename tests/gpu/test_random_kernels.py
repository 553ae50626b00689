"""On seeded kernels over every dtype and operator, the CPU gives what a GPU gives, or refuses."""

import importlib.util
from pathlib import Path

import pytest
import tilelang
import torch

from tilebook import cpu

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")

path = Path(__file__).parents[1] / "cpu" / "random_kernels.py"
spec = importlib.util.spec_from_file_location(path.stem, path)
spec.loader.exec_module(kernels := importlib.util.module_from_spec(spec))


@pytest.mark.parametrize("batch", list(kernels.batches()), ids=str)
def test_the_cpu_agrees_with_the_gpu_or_refuses(batch):
    on_gpu = kernels.results(batch, tilelang.compile, "cuda", Exception)  # some do not compile
    on_cpu = kernels.results(batch, cpu.compile, "cpu", cpu.Unsupported)
    assert len(on_gpu.keys() & on_cpu.keys()) > len(batch.formulas) / 3
    assert kernels.disagreements(batch, on_cpu, on_gpu) == {}
