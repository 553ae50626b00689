"""The entries of the glossary."""

from tilebook.site.context import Context, Verbatim, template
from tilebook.site.directives import directive
from tilebook.site.glossary import terms


@directive
def glossary(context: Context, group: str) -> str:
    """One group of `docs/glossary.yml`, in alphabetical order."""
    chosen = [term for term in terms(context.docs) if term.group == group]
    if not chosen:
        raise LookupError(f"the glossary has no group {group!r}")
    name = "glossary.md" if context.language == "en" else f"glossary.{context.language}.md"
    return Verbatim(template(name, terms=chosen))
