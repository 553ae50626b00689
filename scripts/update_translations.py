"""Bring the Chinese edition's catalogues in line with the English, and count what is missing.

It builds that edition into a temporary folder, and lists every text that the build asked for.
"""

import argparse
import logging
import os
import sys
import tempfile

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException

from tilebook.core import paths
from tilebook.site.translation import catalogues, editions


def used_messages() -> catalogues.Used:
    os.environ |= {editions.VARIABLE: editions.LANGUAGE, "NO_MKDOCS_2_WARNING": "1"}
    with tempfile.TemporaryDirectory(prefix="tilebook-") as site:
        config = load_config(str(paths.CONFIG), site_dir=site, strict=False)
        build(config)
    used: catalogues.Used = config.plugins["tilebook"].edition.used  # type: ignore[attr-defined]
    return used


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    failures: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        """A directive that fails asks for none of its text, whose translation would be lost."""
        if not record.getMessage().startswith("translations/"):
            failures.append(record.getMessage())
        return False

    logging.getLogger("mkdocs.plugins.tilebook").addFilter(note)
    folder = editions.folder(paths.DOCS)
    try:
        used = used_messages()
    except (MkDocsException, SystemExit) as error:
        failures.append(getattr(error, "message", str(error)))
    if failures:
        print(*failures, "The catalogues are unchanged: mend the build first.", sep="\n")
        return 1
    tallies = catalogues.update(folder, used)
    for each in tallies:
        if each.missing:
            changed = f", {each.changed} with changed English" * bool(each.changed)
            print(f"{each.name}.po: {each.missing} of {each.messages} missing{changed}")
    problems = [each for path in sorted(folder.glob("*.po")) for each in catalogues.problems(path)]
    missing, total = sum(each.missing for each in tallies), sum(each.messages for each in tallies)
    print(*problems, f"{missing:,} of {total:,} messages are missing.", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
