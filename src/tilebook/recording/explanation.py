"""Write one hosted explorer's record. Run as a module, since it takes over the process's output."""

import runpy
import sys
from pathlib import Path

from tilebook.explain import storage
from tilebook.explain.run import explain_file
from tilebook.explorers import EXPLORERS


def main(name: str, arch: str, script: str, output: str) -> None:
    explorer, settings = EXPLORERS[name], {}
    if explorer.tiled_by_arch:
        sys.path.insert(0, str(Path(script).parent))
        settings = runpy.run_path(script)["tiling"](arch)
    explanation = explain_file(script, explorer.kernel, settings, arch)
    for finding in explanation.findings:
        if finding.severity != "note":
            raise SystemExit(f"{explorer.kernel} for {arch}: {finding.message}")
    Path(output).write_text(storage.dumps(explanation), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
