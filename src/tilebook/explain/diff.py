"""What a pass changed: line diffs between the IR before it and the IR after it."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from tilebook.explain.reading import WIDTH, fit, read

UNCHANGED = "This pass changed nothing."
ONLY_FOLDED = "This pass changed only what the reading view folds or respells."
ONLY_HIDDEN = "This pass changed only what TVMScript does not print."

_FEW = 4
# The printer spells a launch this way until a folded line mentions its variable first.
_LAUNCH = re.compile(r'(\w+) = T\.launch_thread\("[\w.]+",')


@dataclass(frozen=True)
class Run:
    """Consecutive lines that were kept, removed or added."""

    kind: Literal["same", "removed", "added"]
    start: int  # an index into the lines before, if removed; otherwise into the lines after
    count: int


def diff_lines(before: Sequence[str], after: Sequence[str]) -> list[Run]:
    """Compare two listings. A line that only lost or gained a wrapper counts as the same."""
    kept = _match(before, after, loosely=True)
    if len(kept) == len(before) == len(after) and list(before) != list(after):
        kept = _match(before, after, loosely=False)
    runs: list[Run] = []
    old = new = 0
    for next_old, next_new in [*kept, (len(before), len(after))]:
        if next_old > old:
            runs.append(Run("removed", old, next_old - old))
        if next_new > new:
            runs.append(Run("added", new, next_new - new))
        if next_new < len(after):
            last = runs.pop() if runs and runs[-1].kind == "same" else Run("same", next_new, 0)
            runs.append(Run("same", last.start, last.count + 1))
        old, new = next_old + 1, next_new + 1
    return runs


def _match(before: Sequence[str], after: Sequence[str], loosely: bool) -> list[tuple[int, int]]:
    """Pair the indices of the lines that survive."""
    keys = [[_key(line) if loosely else line for line in side] for side in (before, after)]
    blocks = _blocks(keys[0], keys[1])
    old_parents, new_parents = _parents(before), _parents(after)
    old_to_new: dict[int, int] = {}
    survivors: set[int] = set()
    for old, new in ((a + i, b + i) for a, b, size in blocks for i in range(size)):
        if _indent(before[old]) != _indent(after[new]):
            # A line that left a loop or a branch which is still there has really moved.
            was, now = old_parents[old], new_parents[new]
            while was >= 0 and was not in old_to_new:
                was = old_parents[was]
            while now >= 0 and now not in survivors:
                now = new_parents[now]
            if old_to_new.get(was, -1) != now:
                continue
        old_to_new[old] = new
        survivors.add(new)
    return list(old_to_new.items())


def _blocks(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """difflib's matches, but when a few lines move into a loop, they move and the loop stays."""
    found = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    blocks = [(0, 0, 0)]
    for (a, b, size), following in itertools.pairwise(found):
        new_gap = range(blocks[-1][1] + blocks[-1][2], b)
        header = old[a + size] if a + size < following.a and size <= _FEW else ""
        stays = [line for line in new_gap if new[line] == header and header.endswith(":")]
        blocks.append((a + size, stays[0], 1) if stays else (a, b, size))
    return blocks


def _key(line: str) -> str:
    line = line.lstrip()
    launch = _LAUNCH.match(line)
    return f"T.launch_thread({launch[1]},{line[launch.end() :]}" if launch else line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _parents(lines: Sequence[str]) -> list[int]:
    """For each line, the index of the line that it is indented under, or -1."""
    indents = [_indent(line) for line in lines]
    parents: list[int] = []
    for number, indent in enumerate(indents):
        parent = number - 1
        while parent >= 0 and indents[parent] >= indent:
            parent = parents[parent]
        parents.append(parent)
    return parents


def reading_diff(before: str, after: str, width: int = WIDTH, context: int = 2) -> str:
    """The diff of two raw IRs' reading views, as text to highlight as `diff`.

    Each line starts with a space, `-` or `+`. Unchanged statements further than `context` from a
    change become `...`. When there is nothing to show, the text is a comment that says why.
    """
    old, new = read(before, None).lines, read(after, None).lines
    if old == new:
        return f"# {UNCHANGED if before == after else ONLY_FOLDED}"
    runs = diff_lines(old, new)
    rows: list[str] = []
    for number, run in enumerate(runs):
        lines = list((old if run.kind == "removed" else new)[run.start : run.start + run.count])
        if run.kind == "same":
            head = context if number > 0 else 0
            tail = len(lines) - (context if number < len(runs) - 1 else 0)
            if tail - head > 1:
                lines[head:tail] = [" " * _indent(lines[head]) + "..."]
        sign = {"same": " ", "removed": "-", "added": "+"}[run.kind]
        rows += [(sign + part).rstrip() for line in lines for part in fit(line, width - 1)]
    return "\n".join(rows)
