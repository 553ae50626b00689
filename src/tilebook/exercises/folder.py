"""Copy the skeletons into a reader's folder."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from tilebook.exercises.skeletons import EXERCISES, PREFLIGHT, exercise_files


@dataclass(frozen=True)
class Copied:
    folder: Path
    written: list[str]
    untouched: list[str]  # already there, and the same as the book's
    kept: list[str]  # already there, and different

    def text(self) -> str:
        def files(names: list[str]) -> str:
            return "1 file" if len(names) == 1 else f"{len(names)} files"

        lines = [f"Wrote {files(self.written)} to {self.folder}."]
        if self.untouched:
            lines.append(f"Left {files(self.untouched)} that you have not changed.")
        if self.kept:
            lines.append(f"Kept your version of {files(self.kept)}:")
            lines += [f"  {name}" for name in self.kept]
            lines.append("To start one afresh, move it away and run this again.")
        fresh = sorted({*self.written, *self.untouched} - {PREFLIGHT})
        if fresh:
            lines.append(f"Next: python {shlex.quote(str(self.folder / fresh[0]))}")
        return "\n".join(lines)


def copy_out(folder: Path) -> Copied:
    """Write the files that `folder` lacks, and change nothing that is in it. Raises OSError."""
    copied = Copied(folder, [], [], [])
    folder.mkdir(parents=True, exist_ok=True)
    for source in [*exercise_files(), EXERCISES / PREFLIGHT]:
        content, target = source.read_bytes(), folder / source.name
        try:
            with target.open("xb") as file:  # fails on anything of that name, even a dead link
                file.write(content)
        except FileExistsError:
            is_same = target.is_file() and target.read_bytes() == content
            (copied.untouched if is_same else copied.kept).append(source.name)
        else:
            copied.written.append(source.name)
    return copied
