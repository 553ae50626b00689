"""The files that a reader can take: each script whole, each kernel alone, the harness, a lab."""

import io
import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from tilebook.core.definitions import HARNESS, Library
from tilebook.core.examples import Script
from tilebook.core.modules import Module, read_module
from tilebook.site.context import log
from tilebook.site.kernel_alone import kernel_alone, offers
from tilebook.site.pasting import Paste, import_blocks, in_order_of_import, joined
from tilebook.site.whole_script import WholeScript, preamble, whole_script


def _library(example: Script, harness: Script | None) -> Library:
    """`harness` has the path `_harness.py`, even as a package. The default is the example's."""
    return Library(example.path.parent, (harness or example).path.parent)


@lru_cache(maxsize=128)
def _pasted(
    harness_in: Path, modules: tuple[Module, ...], parts: tuple[Module, ...]
) -> WholeScript:
    """A file that has changed is another Module, so a result is kept only while it is true."""
    return whole_script(Library(modules[-1].path.parent, harness_in), modules[-1], parts)


def in_parts(example: Script, harness: Script | None = None) -> WholeScript:
    library, own = _library(example, harness), {part.path for part in example.parts}
    modules = library.imported_by(read_module(example.path))
    parts = (module for module in modules if module.path in own)
    return _pasted(library.harness_in, tuple(modules), tuple(parts))


def standalone(example: Script, harness: Script | None = None) -> str:
    """The example as one file, with what it uses of its siblings and of the harness."""
    return in_parts(example, harness).text


def whole_harness(library: Library) -> str:
    """The harness as one module, for a script of the reader's own to import."""
    main = library.harness
    everything = [each for module in library.imported_by(main) for each in module.definitions]
    everything = [each for each in everything if each.names != ("__all__",)]
    everything = in_order_of_import(library, main, everything)
    paste = Paste(library, main, everything)
    imports, code = import_blocks(paste.imports(everything)), joined(paste.by_module(everything))
    return "\n\n".join(filter(None, [preamble(main), imports, code])) + "\n"


def zipped(example: Script, harness: Script | None = None) -> bytes:
    """A folder that holds the example, the examples that it imports, and the harness."""
    files = {
        file.path.relative_to(example.path.parent).as_posix(): file.source for file in example.files
    }
    files[f"{HARNESS}.py"] = whole_harness(_library(example, harness))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as folder:
        for name, text in files.items():
            # An entry made from a name alone has a fixed date, so that builds are reproducible.
            entry = zipfile.ZipInfo(f"{example.name}/{name}")
            entry.external_attr = 0o100644 << 16  # a plain file that anyone may read
            folder.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def has_folder(example: Script) -> bool:
    """Whether it is a lab that builds on others. Its reader works among their files."""
    return "_lab_" in example.name and bool(example.siblings)


def file_name(example: Script) -> str:
    return f"{example.name}.zip" if has_folder(example) else example.path.name


def content(example: Script, harness: Script | None = None) -> str | bytes:
    return zipped(example, harness) if has_folder(example) else standalone(example, harness)


def is_source(address: str) -> bool:
    """Whether a file under `docs/` is one that downloads are made from, and no use by itself."""
    return address.startswith("examples/") and address.endswith((".py", ".yml"))


def all_downloads(folder: Path, scripts: Sequence[Script]) -> dict[str, str | bytes]:
    """Each file by its address. An example that cannot be made to stand alone is a warning."""
    library, offered = Library(folder), offers(folder)
    files: dict[str, str | bytes] = {f"{HARNESS}.py": whole_harness(library)}
    for script in scripts:
        try:
            files[script.path.name] = standalone(script)
            if has_folder(script):
                files[file_name(script)] = zipped(script)
            if offer := offered.get(script.name):
                files[offer.address] = kernel_alone(library, read_module(script.path), offer)
        except (ValueError, LookupError) as error:
            log.warning(error)
    return {f"examples/{name}": file for name, file in files.items()}
