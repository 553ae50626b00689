"""The command line of every exercise. Keep this file in the same folder as the exercises.

It uses only the standard library, so that `--help` works with nothing installed, and so that a
missing package is named before its import fails.
"""

import argparse
import gc
import importlib
import os
import sys
from pathlib import Path

MISSING = 2
INSTALL = 'activate the environment that has it, or run `pip install ".[kernels]"` in the book'


def _require(package: str) -> None:
    try:
        importlib.import_module(package)
    except (ImportError, OSError) as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name == package
        problem = "is not installed" if absent else f"does not load ({error})"
        print(f"{package} {problem}: {INSTALL}.", file=sys.stderr)
        raise SystemExit(MISSING) from None


def preflight(name: str, file: str, description: str | None) -> None:
    if name != "__main__":
        return
    parser = argparse.ArgumentParser(
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="With no option, your kernel runs on a GPU if there is one, and otherwise on the\n"
        "CPU. It is compared with PyTorch, and compiled for sm_80.\n"
        "Exit status: 0 solved, 1 not yet, 2 a dependency is missing or the usage is\n"
        "wrong, 3 the kernel uses something that only a GPU can run.",
    )
    parser.add_argument(
        "--hint",
        type=int,
        nargs="?",
        const=1,
        metavar="N",
        help="show the first hint, or N of them",
    )
    parser.add_argument("--cpu", action="store_true", help="use the CPU even if there is a GPU")
    args = parser.parse_args()
    if args.hint is not None and args.hint < 1:
        parser.error("--hint counts from 1")
    _require("tilebook")
    if args.hint:
        from tilebook.exercises import hints

        try:
            print(hints.shown(Path(file).stem, args.hint))
        except LookupError as error:
            parser.error(str(error))
        raise SystemExit(0)
    if args.cpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    gc.disable()  # the imports are quicker if nothing searches them for garbage
    _require("torch")
    _require("tilelang")
    gc.freeze()
    gc.enable()
