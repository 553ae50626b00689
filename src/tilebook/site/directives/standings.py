"""The functions to import, each beside the strongest baseline of its operator."""

import ast

from tilebook.core import records
from tilebook.site import benchmarks
from tilebook.site.benchmarks import Function
from tilebook.site.context import Context, Html, template
from tilebook.site.directives import directive
from tilebook.site.directives.figures import bars, table
from tilebook.site.kernel_alone import offers
from tilebook.site.measurements import STALE, baseline_name, gpu_record


@directive
def at_a_glance(context: Context, part: str = "operators") -> Html:
    """Every timing of every function to import, in groups, with the losses counted."""
    operators = benchmarks.operators(context, part)
    return Html(template("at_a_glance.html", operators=operators, name=baseline_name, stale=STALE))


@directive
def call_headlines(context: Context) -> Html:
    """A bar for the first group of each call in `tilebook.ops`."""
    values = []
    for operator in benchmarks.operators(context, "calls"):
        first = operator.functions[0].groups[0]
        text = f"{operator.title}, against {baseline_name(operator.baseline)}"
        values.append((text + f" {STALE}" * first.stale, first.mean))
    caption = f"Speed in bfloat16 on an {context.headline_gpu}, as a multiple of the baseline's."
    return bars(context, values, caption, form="{:.2f}×", line=1.0)


@directive
def host_times(context: Context) -> Html:
    """What `scripts/bench_operators.py --record` measured."""
    times = records.read(context.records.root / "host_time.json")["microseconds"]
    rows = [[name, f"{a:.0f}", f"{b:.0f}", f"{a / b:.2f}"] for name, (a, b) in times.items()]
    return table(context, ["Operator", "Ours, µs", "PyTorch, µs", "Ours / PyTorch"], rows)


def _call(context: Context, function: Function) -> str:
    """The function's name and parameters, without their types."""
    definition = ast.parse(context.script(function.example).text_of(function.name)).body[0]
    assert isinstance(definition, ast.FunctionDef)
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{function.name}({ast.unparse(definition.args)})"


@directive
def functions_for(context: Context, operator: str) -> str:
    """Each function of an operator: its call, its GPUs, its speed and where to get it."""
    found, alone = benchmarks.operator(context, operator), offers(context.docs / "examples")
    return "\n".join(
        template(
            "function.md",
            function=function,
            call=_call(context, function),
            alone=alone[function.example],
            portable="sm_80" in context.script(function.example).archs,
            baseline=baseline_name(found.baseline),
            link=context.link,
            stale=STALE,
        )
        for function in found.functions
    )


def readme_table(context: Context) -> str:
    """The README's headlines. It is not built as a page is, so a script writes them into it."""
    lines: dict[tuple[str, str], tuple[str, Function]] = {}
    for operator in benchmarks.operators(context, "calls"):
        call, comma, rest = operator.title.partition(",")
        lines |= {(f.example, f.name): (f"`{call}`{comma}{rest}", f) for f in operator.functions}
    for operator in benchmarks.operators(context):
        for f in operator.functions:
            lines.setdefault((f.example, f.name), (f"`{f.example}.{f.name}`", f))
    model = gpu_record(context, "ch24_language_model")["runs"]["sm_90a"]["data"]["llama_3_8b"]
    return template(
        "readme_table.md", lines=lines.values(), model=model["tokens_per_s"], name=baseline_name
    )
