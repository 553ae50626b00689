"""Findings about TileLang's own bugs: the kernel is right, and the CUDA is not."""

import re
from collections.abc import Iterator

from tilebook.core.model import Finding
from tilebook.core.trace import Trace
from tilebook.report.catalogue import entry_link

_TEMPORARY = r"\bv_(?:_\d+)?\b"  # as the code generator names them
_PLACE = r"(?:\*\(\w+\*\)\()?(?P<array>\w+)(?: \+ |\[)(?P<index>[^=;]+)[)\]]"
_READ = re.compile(rf"\s*\w+ (?P<temporary>{_TEMPORARY}) = {_PLACE};")
_WRITE = re.compile(rf"\s*{_PLACE} = ")
_PRODUCERS_COPY = re.compile(r"^ *\w+ (?P<copy>(?P<name>\w+)_producer_ws)\[\d+\];", re.MULTILINE)


def stale_temporaries(trace: Trace) -> Iterator[Finding]:
    """The generator reuses a temporary that was read from the same place, even after a store."""
    cuda, traced = trace.explanation.cuda, trace.explanation.traced
    if cuda is None or traced is None or re.search(_TEMPORARY, traced.text):
        return  # the user has such a name too, and may mean to keep an old value
    holds: dict[str, tuple[str, str]] = {}
    stale: dict[str, str] = {}
    for line, origin in zip(cuda.text.split("\n"), cuda.origins, strict=True):
        if read := _READ.fullmatch(line):
            holds[read["temporary"]] = read["array"], read["index"]
            stale.pop(read["temporary"], None)
            continue
        for temporary in re.findall(_TEMPORARY, line):
            if array := stale.pop(temporary, None):
                yield Finding(
                    "stale-conversion",
                    "warning",
                    origin or trace.kernel_origin,
                    f"This converts the values that `{array}` had at an earlier conversion, though "
                    "it has been written since. That is a bug in TileLang's code generator.",
                    f"Put the new values in a buffer of their own, and leave `{array}` as it was.",
                    entry_link("stale_conversion"),
                )
        if write := _WRITE.match(line):
            for temporary, (array, index) in holds.items():
                is_loop = index.isdecimal() and not write["index"].isdecimal()
                if write["array"] == array and (write["index"] == index or is_loop):
                    stale[temporary] = array


def unfilled_copies(trace: Trace) -> Iterator[Finding]:
    """Warp specialization gives the producer its own copy of each fragment that it touches."""
    if (cuda := trace.explanation.cuda) is None:
        return
    lines = list(zip(cuda.text.split("\n"), cuda.origins, strict=True))
    for declared in _PRODUCERS_COPY.finditer(cuda.text):
        copy, name = declared["copy"], declared["name"]
        uses = [(line, origin) for line, origin in lines if re.search(rf"\b{copy}\b", line)][1:]
        # Any use but on the right of an assignment might fill it.
        if uses and not any(copy in line.partition(" = ")[0] for line, _ in uses):
            yield Finding(
                "producer-reads-fragment",
                "warning",
                uses[0][1] or trace.kernel_origin,
                "Warp specialization took this loop for a load and moved it to the producer's "
                f"threads, which hold none of `{name}`. That is a bug in TileLang.",
                "Compute into a fragment and then `T.copy` that to shared memory, or pass "
                '`pass_configs={"tl.disable_warp_specialized": True}`.',
                entry_link("producer_reads_fragment"),
            )
