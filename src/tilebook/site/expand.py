"""Expand the `{{ ... }}` directives in a page. Each is one Jinja expression."""

import importlib
import pkgutil
import re
import textwrap
from collections.abc import Callable
from functools import cache, partial

import jinja2

from tilebook.site import directives
from tilebook.site.context import Context, Html, log

# A space after the braces keeps LaTeX such as x^{{2}} out of it.
DIRECTIVE = re.compile(
    r"(?P<indent>^[ ]*)?\{\{\s(?P<expression>.*?)\s\}\}", re.MULTILINE | re.DOTALL
)


@cache
def _registry() -> dict[str, Callable[..., object]]:
    for module in pkgutil.iter_modules(directives.__path__):
        importlib.import_module(f"{directives.__name__}.{module.name}")
    return directives.REGISTRY


def expand(
    markdown: str, context: Context, translate: Callable[[object], object] | None = None
) -> str:
    """A directive that fails logs a warning, which fails a strict build but not a preview.

    `translate` is given each value, unless that stands in inline code or is a link's target.
    """
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined, optimized=False)
    jinja.globals |= {name: partial(function, context) for name, function in _registry().items()}

    def replace(match: re.Match[str]) -> str:
        indent, expression = match["indent"] or "", " ".join(match["expression"].splitlines())
        try:
            value = jinja.compile_expression(expression, undefined_to_none=False)()
            if value is None:
                raise LookupError("it has no value")
            before = markdown[markdown.rfind("\n", 0, match.start()) + 1 : match.start()]
            if translate and before.count("`") % 2 == 0 and not before.endswith("]("):
                value = translate(value)
            text = value.held() if isinstance(value, Html) else str(value)
        except (LookupError, ValueError, TypeError, OSError, jinja2.TemplateError) as error:
            line = markdown.count("\n", 0, match.start()) + 1
            log.warning(f"{context.page}:{line}: {expression[:70]}: {error}")
            return f"{indent}**This could not be included: see the build's log.**"
        return textwrap.indent(text, indent)

    return DIRECTIVE.sub(replace, markdown)
