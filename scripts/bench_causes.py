"""Spoil the exercises' solutions as a beginner would, and count the errors that get a cause.

Each mutant has one change, and is explained for sm_80 in a fork of this process. An error has a
cause if `tilebook explain` says more than that some stage failed. Exits with 1 if the share of
those misses the target.
"""

import argparse
import ast
import copy
import gc
import multiprocessing
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import Any

from mutations import HELD_OUT, PRACTISED, Mutation

from tilebook.adapter import builder
from tilebook.compiler import pipeline
from tilebook.compiler.stages import Stages
from tilebook.core import paths, records
from tilebook.core.arch import find_arch
from tilebook.core.output import output_to
from tilebook.core.sources import Sources
from tilebook.core.trace import Request, UsageError
from tilebook.exercises.skeletons import EXERCISES, exercise_files
from tilebook.report.findings import compilation

TARGET = 0.9
SECONDS = 60
RECORD = paths.RECORDED / "error_causes.json"
IMPORTS = (
    "import math\nimport numpy\nimport tilelang\nimport tilelang.language as T\nimport torch\n"
)


@dataclass(frozen=True)
class Mutant:
    kind: str
    exercise: str
    kernel: str
    change: str
    text: str


def solutions() -> Iterator[tuple[str, str, ast.Module]]:
    """Each exercise that asks for a kernel, the kernel's name, and the code down to that kernel."""
    for path in exercise_files(EXERCISES / "solutions"):
        source = path.read_text(encoding="utf-8")
        if name := source.partition("= Exercise(")[2].partition(",")[0].strip():
            body = [
                n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef | ast.Assign)
            ]
            last = [getattr(each, "name", "") for each in body].index(name)
            yield path.stem, name, ast.Module([*body[: last + 1]], [])


def _nodes(tree: ast.AST) -> list[ast.AST]:
    """Those of the parameters and the statements of the kernels."""
    functions = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef))
    kernels = (f for f in functions if "T.prim_func" in map(ast.unparse, f.decorator_list))
    return [node for f in kernels for part in (f.args, *f.body) for node in ast.walk(part)]


def _replaced(tree: ast.Module, at: int, text: str) -> str:
    tree = copy.deepcopy(tree)
    old = _nodes(tree)[at]
    new = ast.parse(text).body if isinstance(old, ast.stmt) else ast.parse(text, mode="eval").body

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            return new if node is old else self.generic_visit(node)

    return IMPORTS + ast.unparse(Replace().visit(tree)) + "\n"


def mutants(kinds: dict[str, Mutation], each: int, seed: int) -> Iterator[Mutant]:
    """So many distinct ones of each kind, from places drawn among all the solutions."""
    trees = list(solutions())
    places = [(*one, at, node) for one in trees for at, node in enumerate(_nodes(one[2]))]
    for kind, mutation in kinds.items():
        chance, made = Random(f"{seed} {kind}"), 0
        for exercise, kernel, tree, at, node in chance.sample(places, len(places)):
            if made < each and (new := mutation(node, chance)) not in (None, ast.unparse(node)):
                made += 1
                changed = zip(ast.unparse(node).split("\n"), str(new).split("\n"), strict=False)
                change = next((f"{a.strip()} -> {b.strip()}" for a, b in changed if a != b), "")
                yield Mutant(kind, exercise, kernel, change, _replaced(tree, at, str(new)))


class _Unpredicted(Stages):
    def predict(self) -> None:
        """Speed has no bearing on an error."""


def _explain(path: Path, kernel: str, until: pipeline.Until, parent: Connection) -> None:
    """As `tilebook explain` does, but with no listing of each pass and no prediction of speed."""
    request, sources = Request(path, kernel, {}, find_arch("sm_80")), Sources(path)
    with output_to(path.with_suffix(".log")) as logged, builder.user_spans_only(sources):
        stages = _Unpredicted(request, sources, logged, detailed=False)
        try:
            trace = pipeline.finish(stages, pipeline.load, pipeline.toolkit_for(until))
        except UsageError as error:
            return parent.send((False, str(error)))
    finding = next(compilation.failure(trace), None)
    said = finding and f"{finding.message}\n{finding.advice}"
    parent.send(finding and (compilation.has_cause(finding), said))


def outcome(mutant: Mutant, until: pipeline.Until) -> tuple[bool, str] | None:
    """Whether its error has a cause, and what was said. None if it compiles."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, ours:
        (path := Path(folder, "mutant.py")).write_text(mutant.text, encoding="utf-8")
        child = context.Process(target=_explain, args=(path, mutant.kernel, until, theirs))
        child.start()
        theirs.close()
        try:
            return ours.recv() if ours.poll(SECONDS) else (False, "It did not finish.")
        except EOFError:
            return False, "It crashed."
        finally:
            child.kill()
            child.join()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--each", type=int, default=10, help="of a kind; default: %(default)s")
    parser.add_argument("--kinds", nargs="+", choices=[*PRACTISED, *HELD_OUT], metavar="KIND")
    parser.add_argument("--no-nvcc", action="store_true", help="miss its errors, to save time")
    parser.add_argument("--show", action="store_true", help="print the causes too")
    parser.add_argument("--record", action="store_true", help=f"write docs/recorded/{RECORD.name}")
    args = parser.parse_args()
    if args.each < 1:
        parser.error("--each must be at least 1")
    if args.record and (args.kinds or args.no_nvcc):
        parser.error("a record is of every kind, with nvcc")

    kinds = {k: v for k, v in (PRACTISED | HELD_OUT).items() if k in (args.kinds or [k])}
    gc.freeze()  # or each fork copies the whole heap as it collects
    counts = {kind: Counter(mutants=0, errors=0, causes=0) for kind in kinds}
    for mutant in mutants(kinds, args.each, args.seed):
        counts[mutant.kind]["mutants"] += 1
        if result := outcome(mutant, "cuda" if args.no_nvcc else "sass"):
            has_cause, said = result
            counts[mutant.kind].update(errors=1, causes=int(has_cause))
            if args.show or not has_cause:
                verdict, lines = "cause" if has_cause else "NO CAUSE", said.replace("\n", "\n    ")
                print(f"{verdict}: {mutant.exercise}: {mutant.change}\n    {lines}", flush=True)
    for kind, count in counts.items():
        print(f"{kind:32}{count['causes']:4} of {count['errors']:3} errors")
    total = sum(counts.values(), Counter())
    if args.record:
        record = {
            "seed": args.seed,
            "each": args.each,
            "solutions": len(list(solutions())),
            "versions": {"tilelang": metadata.version("tilelang")},
            "kinds": {k: {**count, "held_out": k in HELD_OUT} for k, count in counts.items()},
        }
        records.write_text(RECORD, records.as_text(record))
    met = total["causes"] >= TARGET * total["errors"]
    print(f"{total['causes']} of {total['errors']} errors have a cause.")
    print(f"Target of {TARGET:.0%}: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
