"""What can be learned about an example script by reading it, with nothing imported."""

import ast
import hashlib
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tilebook.core import paths
from tilebook.core.modules import first_line, is_docstring

CHECKED_ARCHS = ("sm_80", "sm_90a")
_Definition = ast.FunctionDef | ast.ClassDef


def _canonical(node: object) -> object:
    """The code as nested lists, equal on every Python version, with no docstrings."""
    if isinstance(node, list):
        return [_canonical(item) for item in node if not is_docstring(item)]
    if isinstance(node, ast.JoinedStr):  # Python 3.12 ends a format like {x:{form}} with ""
        node = ast.JoinedStr([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        # Newer Pythons add fields, which are empty in code that older ones can read.
        fields = [(k, v) for k, v in sorted(ast.iter_fields(node)) if v is not None and v != []]
        return [type(node).__name__, *([name, _canonical(value)] for name, value in fields)]
    return ascii(node)


def source_hash(source: str) -> str:
    """A hash of the code. Comments, docstrings and formatting do not change it."""
    return hashlib.sha256(repr(_canonical(ast.parse(source))).encode()).hexdigest()[:16]


def _defines(statement: ast.stmt, name: str) -> bool:
    if isinstance(statement, ast.Assign):
        return any(ast.unparse(target) == name for target in statement.targets)
    return isinstance(statement, _Definition) and statement.name == name


@dataclass(frozen=True)
class Script:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def source(self) -> str:
        package = self.path.with_suffix("") / "__init__.py"
        return (package if package.is_file() else self.path).read_text(encoding="utf-8")

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.source, filename=self.path.name)

    @property
    def description(self) -> str:
        return ast.get_docstring(self.tree) or ""

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def _imported(self) -> set[str]:
        modules: list[str] = []
        for node in self._nodes:
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                modules.append(node.module or "")
        return {module.partition(".")[0] for module in modules}

    def _imported_paths(self) -> set[Path]:
        examples = paths.example_files(self.path.parent)
        imported = self._imported.union(*(part._imported for part in self.parts))
        return {path for path in examples if path.stem in imported}

    @cached_property
    def parts(self) -> tuple["Script", ...]:
        """The files of a folder `chNN_*` that it imports. The harness's are its modules."""
        names = [self.name, *(name for name in self._imported if name.startswith("ch"))]
        files = (file for name in names for file in (self.path.parent / name).glob("*.py"))
        return tuple(map(Script, sorted(files)))

    @cached_property
    def siblings(self) -> tuple["Script", ...]:
        """The other examples that it imports, directly or through one another."""
        found = [self]
        for script in found:
            found += [
                Script(path) for path in script._imported_paths() if Script(path) not in found
            ]
        return tuple(sorted(found[1:], key=lambda script: script.name))

    @cached_property
    def files(self) -> tuple["Script", ...]:
        """All of its code but the harness: itself, its siblings, and the parts of each."""
        return tuple(file for each in (self, *self.siblings) for file in (each, *each.parts))

    @cached_property
    def hash(self) -> str:
        return source_hash("\n".join(script.source for script in self.files))

    def _calls(self, callee: str) -> list[ast.Call]:
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        return [call for call in calls if ast.unparse(call.func) == callee]

    @cached_property
    def archs(self) -> tuple[str, ...]:
        """The architectures that it is checked on: its `Example(archs=...)`, or the usual two."""
        for call in self._calls("Example"):
            for keyword in call.keywords:
                if keyword.arg == "archs":
                    return tuple(ast.literal_eval(keyword.value))
        return CHECKED_ARCHS

    @cached_property
    def has_benchmarks(self) -> bool:
        steps = map(ast.unparse, self._calls("example.step"))
        return bool(self._calls("example.bench")) or any("needs='bench'" in s for s in steps)

    @property
    def describes_the_machine(self) -> bool:
        """Whether it sets this constant, to say that its output differs between machines."""
        return any(_defines(statement, "DESCRIBES_THE_MACHINE") for statement in self.tree.body)

    @property
    def ladder(self) -> str | None:
        """The ladder whose printed steps it times, if it names one in this constant."""
        if not any(_defines(statement, "LADDER_FILE") for statement in self.tree.body):
            return None
        return str(ast.literal_eval(self.text_of("LADDER_FILE").partition("=")[2].strip()))

    def lines_of(self, symbol: str, body_only: bool = False) -> range:
        """The line numbers of a function, class or constant. `a.b` names a nested one."""
        statements = self.tree.body
        for name in symbol.split("."):
            found = next((s for s in statements if _defines(s, name)), None)
            if found is None:
                raise LookupError(f"{self.path.name} does not define {symbol!r}")
            statements = found.body if isinstance(found, _Definition) else []
        assert found is not None and found.end_lineno is not None
        first = first_line(found)
        if body_only and statements:
            first = first_line(next(s for s in statements if not is_docstring(s)))
            lines = self.source.splitlines()
            while lines[first - 2].lstrip().startswith("#"):
                first -= 1
        return range(first, found.end_lineno + 1)

    def text_of(self, symbol: str, body_only: bool = False) -> str:
        """The text of a definition in this file, or else in one of its parts."""
        name, files = symbol.partition(".")[0], (self, *self.parts)
        file = next((f for f in files if any(_defines(s, name) for s in f.tree.body)), self)
        lines = file.lines_of(symbol, body_only)
        return textwrap.dedent("\n".join(file.source.splitlines()[lines[0] - 1 : lines[-1]]))


def all_scripts(folder: Path = paths.EXAMPLES) -> list[Script]:
    return [Script(path) for path in paths.example_files(folder)]


def select(filters: list[str], folder: Path = paths.EXAMPLES) -> list[Script]:
    """The scripts whose file names contain one of `filters`; all of them if there are none."""
    scripts = all_scripts(folder)
    parts = [Path(text).name for text in filters]
    for part in parts:
        if not any(part in script.path.name for script in scripts):
            known = ", ".join(script.name for script in scripts)
            raise LookupError(f"no example matches {part!r}; the examples are {known}")
    return [s for s in scripts if not parts or any(part in s.path.name for part in parts)]
