import importlib.util
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def kernels():
    path = Path(__file__).with_name("portable_kernels.py")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module
