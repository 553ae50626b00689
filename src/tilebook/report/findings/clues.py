"""What a diagnosis starts from, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from tilebook.core.model import Origin
from tilebook.core.trace import Trace


@dataclass(frozen=True)
class Clue:
    rule: str  # a key of errors.json
    values: Mapping[str, str]
    origin: Origin | None

    def but(self, rule: str = "", origin: Origin | None = None, **values: object) -> "Clue":
        added = {name: str(value) for name, value in values.items()}
        return Clue(rule or self.rule, {**self.values, **added}, origin or self.origin)


def line_at(origin: Origin | None, trace: Trace) -> str:
    """A line of the user's, without its comment."""
    if origin is None:
        return ""
    lines = trace.explanation.sources[origin[0]].text.split("\n")
    return "".join(lines[origin[1] - 1 : origin[1]]).partition("#")[0]
