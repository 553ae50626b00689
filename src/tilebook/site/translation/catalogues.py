"""The .po files of a language: one for each page, and `common` for what many pages say."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import PoFileError, read_po, write_po
from mkdocs.exceptions import PluginError

from tilebook.site.translation.messages import Message, blemishes, faults

COMMON = "common"
_LINE = re.compile(r'|#.*|(?:msg\w+ +)?"(?:\\.|[^"\\])*"')
_HINT = 60  # characters of a blank's value that a translator is shown

Used = Mapping[str, Mapping[str, Message]]  # by catalogue, and then by text in the order of use


def name_for(page: str) -> str:
    """The catalogue of a page, from its path under `docs`."""
    if page.startswith("examples/"):
        return "examples"
    return page.rpartition(".")[0].removesuffix("/index").replace("/", "_")


def read(path: Path) -> Catalog:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        for number, line in enumerate(lines, 1):
            if not _LINE.fullmatch(line.strip()):  # Babel would cut off its ends, whatever they are
                raise ValueError(f'line {number} must be one "string", with any inner " as \\"')
        catalogue = read_po(lines, abort_invalid=True)
        entries = sum(line.startswith("msgid ") for line in lines)
        if entries > len(catalogue) + 1:  # the header is one
            raise ValueError("it has a msgid twice")
    except (PoFileError, ValueError) as error:
        raise PluginError(f"{path} is not a gettext catalogue in UTF-8: {error}") from error
    return catalogue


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
        write_po(file, catalogue, 0, omit_header=True)
    draft.replace(path)


def _placed(used: Used, known: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, Message]]:
    """Each catalogue's messages. A page keeps a common one if it translates it in its own way."""
    users = Counter(text for messages in used.values() for text in messages)
    shared = known.get(COMMON, {})

    def home(name: str, text: str) -> str:
        if text in shared:
            agrees = known.get(name, {}).get(text, shared[text]) == shared[text]
            return COMMON if agrees and users[text] > 1 else name
        # A short label may mean different things on two pages, and a sentence seldom does.
        is_common = users[text] >= (2 if text.count(" ") >= 3 else 6)
        ways = {found[text] for found in known.values() if text in found}
        return COMMON if is_common and len(ways) < 2 else name

    placed: dict[str, dict[str, Message]] = {COMMON: {}}
    for name, messages in used.items():
        for text, message in messages.items():
            placed.setdefault(home(name, text), {}).setdefault(text, message)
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
    """Make the files list what the book now says, and lose no translation.

    One whose English has moved goes with it, and one whose English has changed a little is offered
    as fuzzy. Any other stays at the end of its file, as an obsolete entry.
    """
    old = {path.stem: read(path) for path in sorted(folder.glob("*.po"))}
    placed = _placed(used, {name: translations(catalogue) for name, catalogue in old.items()})
    spare = {
        str(entry.id): (name, entry)
        for name, catalogue in old.items()
        for entry in (*catalogue.obsolete.values(), *catalogue)
        if entry.id and entry.string
        if entry.id not in placed.get(name, {}) or entry.id not in catalogue
    }
    gone = {text for text in spare if not any(text in each for each in placed.values())}
    taken: set[str] = set()
    new = {name: Catalog() for name in placed}
    for name, messages in placed.items():
        for text, message in messages.items():
            entry = old[name].get(text) if name in old else None
            flags = set(entry.flags) if entry else set()
            if not (entry and entry.string):
                alike = (
                    [text] if text in spare else difflib.get_close_matches(text, sorted(gone), 1)
                )
                if alike:
                    entry = spare[alike[0]][1]
                    flags = set(entry.flags) if alike == [text] else {"fuzzy"}
                    taken |= set(alike)
            string, notes = (entry.string, entry.user_comments) if entry else ("", [])
            new[name].add(text, string, (), flags, _hints(message), notes)
    for text in sorted(gone - taken):
        name, entry = spare[text]
        entry.auto_comments = []
        new.get(name, new[COMMON]).obsolete[text] = entry
    for name, catalogue in new.items():
        write(folder / f"{name}.po", catalogue)
    for name in old.keys() - new.keys():
        (folder / f"{name}.po").unlink()
    return [
        Tally(name, len(c), len(c) - len(translations(c)), sum(e.fuzzy for e in c if e.id))
        for name, c in sorted(new.items())
    ]


def problems(path: Path) -> Iterator[str]:
    """What is wrong with the translations in one file, in their parts or in their typography."""
    for english, translation in translations(read(path)).items():
        for problem in (*faults(english, translation), *blemishes(translation)):
            yield f"{path.name}: the translation of {english[:50]!r} {problem}"
