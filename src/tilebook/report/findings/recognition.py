"""Recognise an error or a warning of TileLang's as an entry of the error catalogue.

`errors.json` has the patterns and the prose. A key there is the name of a case, with a suffix after
a slash if the case has several wordings. `$name` in the prose is a group of the pattern, or a value
that `diagnoses.py` adds. `omit` is a part of TileLang's text that tells a user nothing.
`from_python` marks an error that Python raises in the user's own code. A diagnosis must confirm it,
unless the pattern names something of TileLang's. The case `unlisted` has no entry to link to.
`slips.json` and `slips.py` do the same for slips in writing the language, all of them unlisted.
A rule with no prose only leads to a diagnosis.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from tilebook.core.model import Origin
from tilebook.core.trace import Message, Trace
from tilebook.report.catalogue import entry_link
from tilebook.report.findings import slips
from tilebook.report.findings.clues import Clue
from tilebook.report.findings.diagnoses import DIAGNOSES

UNLISTED = "unlisted"


@dataclass(frozen=True)
class Recognised:
    cause: str
    advice: str
    link: str | None
    text: str = ""  # TileLang's own words
    origin: Origin | None = None
    case: str = ""


@cache
def rules() -> Mapping[str, Mapping[str, Any]]:
    folder = files("tilebook.report.findings")
    texts = (folder.joinpath(name).read_text("utf-8") for name in ("errors.json", "slips.json"))
    return {name: rule for text in texts for name, rule in json.loads(text).items()}


def describe(clue: Clue, text: str = "") -> Recognised:
    rule = rules()[clue.rule]
    cause, advice = (Template(rule[part]).substitute(clue.values) for part in ("cause", "advice"))
    case = clue.rule.partition("/")[0]
    link = None if case == UNLISTED else entry_link(case)
    return Recognised(cause, advice, link, text, clue.origin, case)


def recognise(message: Message, trace: Trace) -> Recognised | None:
    """None if its cause is not known, or if the user's own code raised it on purpose."""
    start = Clue("", {"arch": trace.explanation.arch, **dict(message.details)}, message.origin)
    if slip := slips.evident(start, message, trace):
        return describe(slip, message.text)
    for name, rule in rules().items():
        if message.foreign and not rule.get("from_python"):
            continue
        for pattern in rule.get("patterns", ()):
            if match := re.search(pattern, message.text, re.DOTALL):
                clue: Clue | None = Clue(
                    name, {**start.values, **match.groupdict("")}, start.origin
                )
                if clue and (diagnose := DIAGNOSES.get(name) or slips.DIAGNOSES.get(name)):
                    clue = diagnose(clue, trace)
                text = message.text
                if "omit" in rule:
                    text = re.sub(rule["omit"], " …", text, flags=re.DOTALL)
                if clue:
                    return describe(clue, text)
    return None
