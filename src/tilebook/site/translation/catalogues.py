"""The .po files of a language: one for each page, and `common` for what many pages say."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import PoFileError, read_po, write_po
from mkdocs.exceptions import PluginError

from tilebook.site.translation.messages import Message, blemishes, faults

COMMON = "common"
_HINT = 60  # characters of a blank's value that a translator is shown

Used = Mapping[str, Mapping[str, Message]]  # by catalogue, and then by text in the order of use


def name_for(page: str) -> str:
    """The catalogue of a page, from its path under `docs`."""
    if page.startswith("examples/"):
        return "examples"
    return page.rpartition(".")[0].removesuffix("/index").replace("/", "_")


def read(path: Path) -> Catalog:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return read_po(file, abort_invalid=True, ignore_obsolete=True)
    except (PoFileError, ValueError) as error:
        raise PluginError(f"{path} is not a gettext catalogue in UTF-8: {error}") from error


def translations(catalogue: Catalog) -> dict[str, str]:
    """Those that are fit to show. A fuzzy one is a guess, made for English that has changed."""
    done = (entry for entry in catalogue if entry.id and not entry.fuzzy)
    found = {str(entry.id): " ".join(str(entry.string or "").split()) for entry in done}
    return {english: translation for english, translation in found.items() if translation}


def load(folder: Path) -> dict[str, dict[str, str]]:
    return {path.stem: translations(read(path)) for path in sorted(folder.glob("*.po"))}


def write(path: Path, catalogue: Catalog) -> None:
    """With no dates, so that a file changes only when a message does."""
    language = path.parent.name
    header = f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
    header += '"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
    for entry in catalogue:
        entry.flags &= {"fuzzy"}  # Babel takes a brace or a per cent sign for a Python format
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".partial")
    with draft.open("wb") as file:
        file.write(header.encode())
        write_po(file, catalogue, 0, omit_header=True, ignore_obsolete=True)
    draft.replace(path)


def _placed(used: Used, known: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, Message]]:
    """Each catalogue's messages. A page keeps a common one if it translates it in its own way."""
    users = Counter(text for messages in used.values() for text in messages)
    shared = known.get(COMMON, {})
    placed: dict[str, dict[str, Message]] = {COMMON: {}}
    for name, messages in used.items():
        for text, message in messages.items():
            own = known.get(name, {}).get(text)
            differs = own is not None and text in shared and own != shared[text]
            # A short label may mean different things on two pages, and a sentence does not.
            is_common = users[text] >= (2 if text in shared or text.count(" ") >= 3 else 6)
            home = COMMON if is_common and not differs else name
            placed.setdefault(home, {}).setdefault(text, message)
    return placed


def _hints(message: Message) -> list[str]:
    values = (" ".join(value.strip("{} ").split()) for value in message.values)
    cut = (value if len(value) <= _HINT else f"{value[:_HINT]}…" for value in values)
    return [f"{{{{{number}}}}}: {value}" for number, value in enumerate(cut, 1)]


@dataclass(frozen=True)
class Tally:
    name: str
    messages: int
    missing: int  # including those whose English has changed
    changed: int


def update(folder: Path, used: Used) -> list[Tally]:
    """Make the files list what the book now says. A message that moves keeps its translation."""
    old = {path.stem: read(path) for path in sorted(folder.glob("*.po"))}
    known = {name: translations(catalogue) for name, catalogue in old.items()}
    placed, tallies = _placed(used, known), []
    moved = {
        text: translation
        for name, found in known.items()
        for text, translation in found.items()
        if text not in placed.get(name, {})
    }
    for name, messages in sorted(placed.items()):
        catalogue, template = old.get(name, Catalog()), Catalog()
        for text, message in messages.items():
            template.add(text, auto_comments=_hints(message))
            if text in moved and text not in known.get(name, {}):
                catalogue.delete(text)
                catalogue.add(text, moved[text])
        catalogue.update(template)
        write(folder / f"{name}.po", catalogue)
        changed = sum(entry.fuzzy for entry in catalogue if entry.id)
        tallies.append(
            Tally(name, len(messages), len(messages) - len(translations(catalogue)), changed)
        )
    for name in old.keys() - placed.keys():
        (folder / f"{name}.po").unlink()
    return tallies


def problems(path: Path) -> Iterator[str]:
    """What is wrong with the translations in one file, in their parts or in their typography."""
    for english, translation in translations(read(path)).items():
        for problem in (*faults(english, translation), *blemishes(translation)):
            yield f"{path.name}: the translation of {english[:50]!r} {problem}"
