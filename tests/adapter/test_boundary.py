"""Outside `adapter/`, nothing patches TileLang, or names its private parts or its passes."""

import ast
import json
import re
from pathlib import Path

import pytest

import tilebook
from tilebook.adapter import patches

PACKAGE = Path(tilebook.__file__).parent
PASSES = json.loads((PACKAGE / "report" / "passes.json").read_text("utf-8"))
PASS_NAMES = {entry[key] for entry in PASSES for key in ("name", "reported")}
PUBLIC = re.compile(r"tilelang(\.(language|layout|env|contrib\.\w+))?|tvm")
# Those whose underscores are no affair of TileLang's. The second row is PyTorch's.
NOT_TILELANGS = ("self", "cls", "super()", "os", "sys", "functools")
NOT_TILELANGS += ("torch", "operator", "overload", "forward_ad")
TILELANGS = re.compile(r"'?(tilelang|tvm|T|tirx|Fragment)\b")
PATCHED = {
    re.split("[:.]", each.path)[-1]
    for each in vars(patches).values()
    if isinstance(each, patches.Patch)
}
PATCHERS = ("mock.patch", "patch", "setattr")


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_ours(node):
    return ast.unparse(node).partition(".")[0] in NOT_TILELANGS


def trespasses(node):
    match node:
        case ast.Import(names=names):
            modules = (each.name for each in names if each.name.startswith(("tilelang", "tvm")))
            return not all(map(PUBLIC.fullmatch, modules))
        case ast.ImportFrom(module=str(module)) if module.startswith(("tilelang", "tvm")):
            return not PUBLIC.fullmatch(module) or any(is_private(n.name) for n in node.names)
        case ast.ImportFrom(module=str(module)):
            imported = {module, *(f"{module}.{each.name}" for each in node.names)}
            return "tilebook.adapter.patches" in imported
        case ast.Attribute(ctx=ast.Store()) if TILELANGS.match(ast.unparse(node)):
            return True
        case ast.Attribute(attr=name):
            is_record = name in ("_asdict", "_replace", "_fields")
            return is_private(name) and not is_record and not is_ours(node.value)
        case ast.Call(args=[first, *rest]) if ast.unparse(node.func).startswith(PATCHERS):
            name = str(getattr(rest[0], "value", "")) if rest else ""
            is_suspect = (name in PATCHED or is_private(name)) and not is_ours(first)
            return is_suspect or bool(TILELANGS.match(ast.unparse(first)))
        case ast.Constant(value=str(text)):
            is_pass = text in PASS_NAMES or re.fullmatch(r"tl\.[A-Z]\w+", text)
            is_module = re.fullmatch(r"tilelang(\.\w+)+", text) and not PUBLIC.fullmatch(text)
            return bool(is_pass or is_module or text == "__tb")
    return False


def found_in(source):
    nodes = list(ast.walk(ast.parse(source)))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return [node for node in nodes if trespasses(node) and getattr(node, "attr", "") not in own]


def test_tilelangs_internals_stay_in_the_adapter():
    folders = [each for each in PACKAGE.iterdir() if each.name not in ("adapter", "book")]
    files = [*PACKAGE.glob("*.py"), *(path for each in folders for path in each.glob("**/*.py"))]
    assert len(files) > 100
    assert [
        f"{path.relative_to(PACKAGE)}:{node.lineno}: {ast.unparse(node)}"
        for path in files
        for node in found_in(path.read_text("utf-8"))
    ] == []


@pytest.mark.parametrize(
    "source",
    [
        "from tilelang.jit import JITImpl",
        "import tilelang.engine.lower",
        "from tilelang import _private",
        "from tilebook.adapter import patches",
        "importlib.import_module('tilelang.jit')",
        "function._kernel_cache.clear()",
        "mock.patch.object(Builder, 'get', get)",
        "setattr(tilelang, 'compile', mine)",
        "tilelang.compile = mine",
        "mock.patch.object(T, 'copy', mine)",
        "mock.patch.object(function, '_kernel_cache', {})",
        "name == 'tl.LayoutInference'",
        "name == 'tl.NewPass'",
        "lookup('LowerTileOp')",
    ],
)
def test_each_kind_of_trespass_is_seen(source):
    assert found_in(source)
