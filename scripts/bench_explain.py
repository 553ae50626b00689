"""Time `tilebook explain` beside a plain uncached compile, and weigh its page.

Both sides are whole processes, imports included, run in turn. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path
from typing import Any

from tilebook.core import paths

MAX_RATIO = 1.5
MAX_PAGE_BYTES = 2_000_000
RECORD = paths.RECORDED / "explain_cost.json"
KERNELS = ("ch13_gemm", "ch16_flash_attention")
ARCHS = ("sm_80", "sm_90a")
# The jitted function that the example is named after, with its default arguments.
PLAIN = (
    "import sys, importlib, tilelang; "
    "getattr(importlib.import_module(sys.argv[1]), sys.argv[1].partition('_')[2])()"
)


def seconds(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True
    )
    if result.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - start


def measure(example: str, arch: str, repeats: int, page: Path) -> dict[str, Any]:
    uncached = {
        "PYTHONPATH": str(paths.EXAMPLES),
        "TILELANG_DISABLE_CACHE": "1",
        "TILELANG_DEFAULT_TARGET": json.dumps({"kind": "cuda", "arch": arch}),
    }
    explain = ("-m", "tilebook", "explain", str(paths.EXAMPLES / f"{example}.py"), "--arch", arch)
    runs = [
        (
            seconds("-c", PLAIN, example, **uncached),
            seconds(*explain, "-o", str(page), TILELANG_DISABLE_CACHE="1"),
        )
        for _ in range(repeats)
    ]
    plain, explained = map(statistics.median, zip(*runs, strict=True))
    return {
        "example": example,
        "arch": arch,
        "compile_seconds": round(plain, 2),
        "explain_seconds": round(explained, 2),
        "ratio": round(explained / plain, 2),
        "page_bytes": page.stat().st_size,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--record", action="store_true", help=f"write docs/recorded/{RECORD.name}")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")

    print(f"{'example':22}{'arch':8}{'compile':>9}{'explain':>9}{'ratio':>7}{'page':>10}")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for example in KERNELS:
            for arch in ARCHS:
                row = measure(example, arch, args.repeats, Path(folder, "page.html"))
                rows.append(row)
                print(
                    f"{example:22}{arch:8}{row['compile_seconds']:7.1f} s"
                    f"{row['explain_seconds']:7.1f} s{row['ratio']:7.2f}"
                    f"{row['page_bytes'] / 1e6:7.2f} MB",
                    flush=True,
                )
    if args.record:
        record = {
            "machine": f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores",
            "versions": {name: metadata.version(name) for name in ("tilelang", "torch")},
            "repeats": args.repeats,
            "rows": rows,
        }
        RECORD.parent.mkdir(exist_ok=True)
        RECORD.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    met = all(row["ratio"] <= MAX_RATIO and row["page_bytes"] < MAX_PAGE_BYTES for row in rows)
    verdict = "met" if met else "MISSED"
    print(f"Targets of {MAX_RATIO}× and {MAX_PAGE_BYTES / 1e6:g} MB: {verdict}")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
