"""What a GPU record was measured with, and whether any of that has changed."""

import re
from functools import cache
from pathlib import Path

from tilebook.core.definitions import HARNESS, Library, harness_used_by
from tilebook.core.examples import Script, source_hash
from tilebook.core.modules import read_module
from tilebook.core.records import Json

# The harness's modules that make the inputs, prepare a launch, judge it and time it.
MEASURING = ("cases", "guards", "targets", "comparison", "timing", "ladders")
_hash = cache(source_hash)


@cache
def _harness_hash(script: Path, _version: object) -> str:
    """Only what this script uses counts, so a new helper costs no run on a GPU."""
    used = (each for each in harness_used_by(script) if each.module.path.stem in MEASURING)
    return source_hash(repr(sorted(_hash(each.text) for each in used)))


@cache
def _ladder_hash(ladder: Path, _version: object) -> str:
    """Of all that its programs are made from, without comments."""
    import yaml

    def read(path: Path) -> Json:
        return dict(yaml.safe_load(path.read_text(encoding="utf-8")))

    folder, parts = ladder.parents[1], list[object]()
    for step, row in read(ladder).items():
        code = re.sub(r"(?m) *# .*", "", row.get("text", "") + row.get("change", ""))
        parts += [step, row.get("after"), code]
        if program := row.get("program"):
            if isinstance(program, str):
                program = read(folder / "programs.yml")[program]
            library, module = Library(folder), read_module(folder / f"{program['example']}.py")
            taken = library.named(module, [name.partition(".")[0] for name in program["take"]])
            parts += [program.get("given"), *(_hash(d.text) for d in library.reachable(taken))]
    return source_hash(repr(parts))


def hashes(script: Script) -> Json:
    files = sorted(script.path.with_name(HARNESS).glob("*.py"))
    version = (script.hash, *(file.stat().st_mtime_ns for file in files))
    harness = _harness_hash(script.path, version) if files else None
    found = {"source_hash": script.hash, "harness_hash": harness}
    if script.ladder:
        ladder = script.path.with_name("ladders") / f"{script.ladder}.yml"
        sources = (ladder, *sorted(script.path.parent.glob("*.*")))
        found["ladder_hash"] = _ladder_hash(ladder, tuple(f.stat().st_mtime_ns for f in sources))
    return found


def is_stale(record: Json, script: Script) -> bool:
    """A record with no hash of the harness is judged by its script alone."""
    now = hashes(script) if "harness_hash" in record else {"source_hash": script.hash}
    return any(record.get(key) != value for key, value in now.items())
