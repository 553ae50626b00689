"""The slips of a beginner, each as a change to one node of a kernel's syntax tree.

A mutation is given a node and a source of chance. It returns the text to put in the node's place,
or None if it does not apply there. `bench_causes.py` uses these.
"""

import ast
import re
from collections.abc import Callable, Sequence
from keyword import iskeyword
from random import Random

Mutation = Callable[[ast.AST, Random], str | None]
PRACTISED: dict[str, Mutation] = {}  # the causes were written with these at hand
HELD_OUT: dict[str, Mutation] = {}  # these were first run for the record
text = ast.unparse


def practised(mutation: Mutation) -> Mutation:
    return PRACTISED.setdefault(mutation.__name__, mutation)


def held_out(mutation: Mutation) -> Mutation:
    return HELD_OUT.setdefault(mutation.__name__, mutation)


def _call(node: ast.AST, pattern: str = r"\w+") -> tuple[str, list[str], list[str]] | None:
    """The name, the arguments and the keyword arguments of a call of the language."""
    if isinstance(node, ast.Call) and re.fullmatch(rf"T\.(?:{pattern})", text(node.func)):
        return text(node.func), list(map(text, node.args)), list(map(text, node.keywords))
    return None


def _written(name: str, arguments: Sequence[str], keywords: Sequence[str] = ()) -> str:
    return f"{name}({', '.join([*arguments, *keywords])})"


def _indices(node: ast.AST) -> tuple[str, list[str]] | None:
    if not isinstance(node, ast.Subscript):
        return None
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return text(node.value), list(map(text, parts))


def _misspelt(word: str, chance: Random) -> str:
    at = chance.randrange(len(word))
    wrong = chance.choice([word[:at] + word[at + 1 :], word + "s", word.swapcase()])
    return wrong if wrong.isidentifier() and not iskeyword(wrong) else word + "z"


@practised
def misspell_an_operator(node: ast.AST, chance: Random) -> str | None:
    call = _call(node)
    return call and _written(f"T.{_misspelt(call[0][2:], chance)}", *call[1:])


@practised
def misspell_a_name(node: ast.AST, chance: Random) -> str | None:
    is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id != "T"
    return _misspelt(text(node), chance) if is_read else None


@practised
def misspell_a_keyword(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node)) or not call[2]:
        return None
    key, _, value = call[2][0].partition("=")
    return _written(call[0], call[1], [f"{_misspelt(key, chance)}={value}", *call[2][1:]])


@practised
def drop_the_prefix(node: ast.AST, _: Random) -> str | None:
    call = _call(node)
    return call and _written(call[0][2:], *call[1:])


@practised
def drop_an_argument(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node)) or not call[1]:
        return None
    del call[1][chance.randrange(len(call[1]))]
    return _written(*call)


@practised
def swap_arguments(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node)) or len(arguments := call[1]) < 2:
        return None
    one, other = chance.sample(range(len(arguments)), 2)
    arguments[one], arguments[other] = arguments[other], arguments[one]
    return _written(*call)


@practised
def drop_a_statement(node: ast.AST, _: Random) -> str | None:
    return "pass" if isinstance(node, ast.Assign | ast.Expr | ast.AugAssign) else None


@practised
def change_the_rank_of_an_index(node: ast.AST, chance: Random) -> str | None:
    if not (access := _indices(node)):
        return None
    name, indices = access
    indices = indices[:-1] if len(indices) > 1 and chance.random() < 0.6 else [*indices, "0"]
    return f"{name}[{', '.join(indices)}]"


@practised
def swap_indices(node: ast.AST, _: Random) -> str | None:
    access = _indices(node)
    return f"{access[0]}[{', '.join(access[1][::-1])}]" if access and len(access[1]) > 1 else None


@practised
def use_a_whole_buffer(node: ast.AST, _: Random) -> str | None:
    access = _indices(node)
    return access and access[0]


@practised
def change_the_memory(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node, "alloc_(shared|fragment|local)")):
        return None
    others = sorted({"T.alloc_shared", "T.alloc_fragment", "T.alloc_local"} - {call[0]})
    return _written(chance.choice(others), *call[1:])


@practised
def change_a_shape(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node, "alloc_(shared|fragment)")) or not isinstance(node, ast.Call):
        return None
    sizes = [text(each) for each in getattr(node.args[0], "elts", [node.args[0]])]
    last = sizes[-1]
    changed = [[*sizes[:-1], f"{last} {change}"] for change in ("* 2", "// 2", "+ 1")]
    sizes = chance.choice([*changed, sizes[::-1], sizes[:-1] or [last, last], [*sizes, "1"]])
    return _written(call[0], [f"({', '.join(sizes)},)", *call[1][1:]], call[2])


@practised
def change_a_dtype(node: ast.AST, chance: Random) -> str | None:
    if not isinstance(node, ast.Constant) or not re.match(r"u?int\d|b?float\d", str(node.value)):
        return None
    dtypes = ["float16", "bfloat16", "float32", "float64", "int32", "int8", "fp16", "half", "f32"]
    return repr(chance.choice([each for each in dtypes if each != node.value]))


@practised
def change_the_loop(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node, "Parallel|serial|Pipelined")):
        return None
    others = sorted({"T.Parallel", "T.serial", "range", "T.vectorized", "T.Pipelined"} - {call[0]})
    return _written(chance.choice(others), call[1])


@practised
def divide_with_a_slash(node: ast.AST, _: Random) -> str | None:
    if call := _call(node, "ceildiv"):
        return f"({call[1][0]}) / ({call[1][1]})"
    is_floor = isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv)
    return text(node).replace("//", "/") if is_floor else None


@practised
def use_another_library(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node, "exp|exp2|log|sqrt|rsqrt|erf|tanh|max|min|abs|cos|sin")):
        return None
    library = chance.choice(["math", "torch", "numpy"])
    return _written(f"{library}.{call[0][2:]}", *call[1:])


@practised
def change_the_threads(node: ast.AST, chance: Random) -> str | None:
    call = _call(node, "Kernel")
    return call and _written(*call[:2], [f"threads={chance.choice([1, 16, 48, 96, 100, 1024])}"])


@practised
def change_the_axis(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node, r"reduce_\w+|cumsum")):
        return None
    others = [each for each in call[2] if not each.startswith("dim=")]
    return _written(*call[:2], [f"dim={chance.choice([0, 1, 2, -3])}", *others])


@practised
def change_the_variables(node: ast.AST, chance: Random) -> str | None:
    """Of a loop or a launch: one too many, or one too few."""
    if not isinstance(node, ast.For | ast.With):
        return None
    target = node.target if isinstance(node, ast.For) else node.items[0].optional_vars
    if target is None:
        return None
    names = [text(each) for each in getattr(target, "elts", [target])]
    names = names[:-1] if len(names) > 1 and chance.random() < 0.5 else [*names, "extra"]
    head, _, body = text(node).partition("\n")
    pattern = r"(?<=^for ).*?(?= in )" if isinstance(node, ast.For) else r"(?<= as ).*(?=:$)"
    written = names[0] if len(names) == 1 else f"({', '.join(names)})"
    return f"{re.sub(pattern, written, head, count=1)}\n{body}"


@practised
def write_it_as_in_pytorch(node: ast.AST, _: Random) -> str | None:
    if not isinstance(node, ast.Expr) or not (call := _call(node.value)) or not call[1]:
        return None
    first, second, third, *__ = *call[1], "", ""
    forms = {
        "T.gemm": f"{third} += {first} @ {second}",
        "T.copy": f"{second} = {first}",
        "T.clear": f"{first} = 0",
        "T.fill": f"{first}[:] = {second}",
        "T.reduce_sum": f"{second} = {first}.sum(dim=1)",
        "T.reduce_max": f"{second} = T.max({first}, dim=1)",
    }
    return forms.get(call[0])


@practised
def drop_a_keyword(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node)) or not call[2]:
        return None
    del call[2][chance.randrange(len(call[2]))]
    return _written(*call)


@practised
def bracket_the_sizes_wrongly(node: ast.AST, _: Random) -> str | None:
    if call := _call(node, "Parallel|Kernel"):
        return _written(call[0], [f"({', '.join(call[1])},)"], call[2])
    if call := _call(node, "alloc_(shared|fragment)|Tensor"):
        return _written(call[0], [call[1][0].strip("(,)"), *call[1][1:]], call[2])
    return None


@practised
def indent_wrongly(node: ast.AST, chance: Random) -> str | None:
    """A block loses its last statement, or takes in the statement after it."""
    if not isinstance(node, ast.For | ast.With | ast.If):
        return None
    head, parts = text(node).partition("\n")[0], list(map(text, node.body))
    loops = [at for at, part in enumerate(parts[:-1]) if part.startswith("for ")]
    after = ""
    if loops and chance.random() < 0.6:
        at = chance.choice(loops)
        moved = parts.pop(at + 1)
        parts[at] += f"\n{moved}".replace("\n", "\n    ")
    elif len(parts) > 1:
        after = parts.pop()
    else:
        return None
    return "\n".join([head, *parts]).replace("\n", "\n    ") + f"\n{after}"


@practised
def add_an_argument(node: ast.AST, chance: Random) -> str | None:
    call = _call(node)
    return call and _written(call[0], [*call[1], chance.choice([*call[1], "0"])], call[2])


@practised
def confuse_two_operators(node: ast.AST, chance: Random) -> str | None:
    families = [
        "copy fill clear gemm transpose",
        "reduce_sum cumsum max",
        "reduce_max max",
        "alloc_fragment alloc_var Tensor",
        "ceildiv ceil",
    ]
    call = _call(node)
    family = next((f.split() for f in families if call and call[0][2:] in f.split()), None)
    return _written(f"T.{chance.choice(family)}", *call[1:]) if call and family else None


@practised
def name_another_buffer(node: ast.AST, chance: Random) -> str | None:
    """One argument of a tile operation is written twice."""
    if not (call := _call(node, r"copy|gemm|reduce_\w+")) or len(call[1]) < 2:
        return None
    one, other = chance.sample(range(len(call[1])), 2)
    call[1][one] = call[1][other]
    return _written(*call)


@practised
def index_an_operand(node: ast.AST, chance: Random) -> str | None:
    if not (call := _call(node, r"copy|gemm|reduce_\w+|clear|fill|cumsum")):
        return None
    if not (whole := [at for at, each in enumerate(call[1]) if each.isidentifier()]):
        return None
    call[1][chance.choice(whole)] += chance.choice(
        ["[0]", "[0, 0]", "[:]", "[0, :]", "[...]", ".T"]
    )
    return _written(*call)


@practised
def use_round_brackets(node: ast.AST, _: Random) -> str | None:
    access = _indices(node)
    is_read = isinstance(getattr(node, "ctx", None), ast.Load)
    return _written(*access) if access and is_read and ":" not in text(node) else None


@practised
def index_as_in_c(node: ast.AST, _: Random) -> str | None:
    access = _indices(node)
    return f"{access[0]}[{']['.join(access[1])}]" if access and len(access[1]) > 1 else None


@practised
def use_a_float(node: ast.AST, chance: Random) -> str | None:
    is_whole = isinstance(node, ast.Constant) and type(node.value) is int
    return chance.choice([f"{text(node)}.0", repr(text(node))]) if is_whole else None


@practised
def change_an_operator(node: ast.AST, chance: Random) -> str | None:
    if not isinstance(node, ast.BinOp):
        return None
    operator = chance.choice(["^", "**", "%", "/", "@", "and"])
    return f"({text(node.left)}) {operator} ({text(node.right)})"


@practised
def swap_two_statements(node: ast.AST, chance: Random) -> str | None:
    if not isinstance(node, ast.For | ast.With) or len(node.body) < 2:
        return None
    parts, at = list(map(text, node.body)), chance.randrange(len(node.body) - 1)
    parts[at], parts[at + 1] = parts[at + 1], parts[at]
    return "\n".join([text(node).partition("\n")[0], *parts]).replace("\n", "\n    ")


@practised
def forget_to_call(node: ast.AST, _: Random) -> str | None:
    """Only the function is left, or only its first argument."""
    call = _call(node, "Parallel|serial|Pipelined|Kernel|infinity|Tensor|get_thread_binding")
    return call and (call[1][0] if call[0] in ("T.Parallel", "T.serial") else call[0])


@held_out
def write_it_as_in_triton(node: ast.AST, _: Random) -> str | None:
    names = {"gemm": "dot", "if_then_else": "where", "ceildiv": "cdiv", "max": "maximum"}
    names |= {"copy": "load", "alloc_fragment": "zeros", "reduce_sum": "sum", "Parallel": "arange"}
    call = _call(node, "|".join(names))
    return call and _written(f"T.{names[call[0][2:]]}", *call[1:])


@held_out
def use_another_keyword(node: ast.AST, _: Random) -> str | None:
    names = {"dim": "axis", "threads": "num_warps", "num_stages": "stages", "clear": "init"}
    if not (call := _call(node)) or not call[2]:
        return None
    key, __, value = call[2][0].partition("=")
    return _written(*call[:2], [f"{names[key]}={value}", *call[2][1:]]) if key in names else None


@held_out
def call_a_builtin(node: ast.AST, chance: Random) -> str | None:
    if not (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)):
        return None
    return f"{chance.choice(['float', 'int', 'abs', 'round', 'len', 'sum'])}({text(node)})"


@held_out
def use_a_python_type(node: ast.AST, chance: Random) -> str | None:
    if not isinstance(node, ast.Constant) or not re.match(r"u?int\d|b?float\d", str(node.value)):
        return None
    return chance.choice(["float", "None", str(node.value), f"torch.{node.value!s}", "16"])


@held_out
def change_a_slice(node: ast.AST, chance: Random) -> str | None:
    access = _indices(node)
    if not access or not (slices := [at for at, each in enumerate(access[1]) if ":" in each]):
        return None
    at = chance.choice(slices)
    low, _, high = access[1][at].partition(":")
    access[1][at] = chance.choice([f"{low}:", f":{high}", f"{low}:{high}:2", f"{high}:{low}"])
    return f"{access[0]}[{', '.join(access[1])}]"


@held_out
def loop_over_a_buffer(node: ast.AST, chance: Random) -> str | None:
    """The loop is given the buffer that it writes, in place of its sizes."""
    if not isinstance(node, ast.For) or not _call(node.iter):
        return None
    stores = [each for each in ast.walk(node) if isinstance(getattr(each, "ctx", 0), ast.Store)]
    if not (names := [text(each.value) for each in stores if isinstance(each, ast.Subscript)]):
        return None
    over = chance.choice(["{}", "enumerate({})", "T.Parallel({})", "T.Parallel({}.shape)"])
    return text(node).replace(text(node.iter), over.format(names[0]), 1)


@held_out
def use_the_result(node: ast.AST, _: Random) -> str | None:
    """An operation that writes its last argument is expected to return it."""
    if not isinstance(node, ast.Expr) or not (call := _call(node.value, r"gemm|copy|reduce_\w+")):
        return None
    *others, last = call[1]
    return f"{last} = {_written(call[0], others, call[2])}" if others else None


@held_out
def add_an_axis(node: ast.AST, chance: Random) -> str | None:
    if not (access := _indices(node)):
        return None
    access[1].insert(chance.randrange(len(access[1]) + 1), "None")
    return f"{access[0]}[{', '.join(access[1])}]"
