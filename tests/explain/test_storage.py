import json

import pytest

from tilebook.explain import storage
from tilebook.explain.model import (
    BufferLayout,
    Explanation,
    Finding,
    Listing,
    PassRun,
    Resources,
    SourceFile,
)

LISTING = Listing("a\nb", ((0, 1), None))
EXPLANATION = Explanation(
    kernel="größe",
    arch="sm_80",
    settings={"N": "8", "M": "4"},
    versions={"tilelang": "0.1.16"},
    sources=(SourceFile("k.py", "é\n"),),
    traced=LISTING,
    passes=(PassRun("one", True, LISTING), PassRun("two", False, None, failed=True)),
    cuda=LISTING,
    ptx=None,
    sass=None,
    layouts=(BufferLayout("x", "fragment", "int8", 8, (2,), "f", (1, 2), (0, 0), (0, 1)),),
    launches=(Resources("k", ("N",), 128, None, 1024, None, None, ("mma",)),),
    findings=(Finding("race", "warning", (0, 1), "message", "advice"),),
)


def test_a_round_trip_keeps_everything():
    loaded = storage.loads(storage.dumps(EXPLANATION))
    assert loaded == EXPLANATION
    assert list(loaded.settings) == ["N", "M"]
    assert json.loads(storage.dumps(EXPLANATION))["format"] == 1


@pytest.mark.parametrize("text", ["[]", '{"format": 2}', '{"format": 1}'])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="record it again"):
        storage.loads(text)
