"""No summary flatters a kernel by its choice of baseline or cases, and every table has a key."""

import json
import re

import pytest

from tilebook.core.paths import DOCS
from tilebook.site import benchmarks
from tilebook.site.benchmarks import Legend, Standing, legend, strongest_first
from tilebook.site.context import Context
from tilebook.site.directives.counters import agreement
from tilebook.site.measurements import Row, baseline_name, gpu_record, headline_rows, rows_of

BOOK = Context(DOCS, "page.md", "NVIDIA H200")


def row(**baselines):
    return Row("Toy", "f", "sm_80", "case", 1.0, baselines, 1, None, None, False)


def test_the_strongest_baseline_is_the_fastest_that_was_timed_throughout():
    rows = [row(weak=2, strong=0.5, seldom=0.1), row(weak=0.9, strong=1)]
    assert strongest_first(rows) == ["strong", "weak", "seldom"]


def test_a_loss_is_what_the_table_shows_as_one():
    standing = Standing("", [row(b=0.25), row(b=4), row(b=0.996), row(b=0.994)], "b")
    assert (round(standing.mean, 2), standing.worst, standing.losses) == (1, 0.25, 2)


def test_each_operator_has_one_baseline_and_keeps_all_its_cases():
    for name, baseline in {"gemm": "cublas", "attention": "cudnn", "softmax": "copy"}.items():
        operator = benchmarks.operator(BOOK, name)
        for function in operator.functions:
            lines = [*function.groups, *function.older]
            assert {line.baseline for line in lines} == {baseline}
            timed = rows_of(BOOK, gpu_record(BOOK, function.example), kernel=function.name)
            shown = [each for line in lines for each in line.rows]
            assert sorted(shown, key=repr) == sorted(timed, key=repr)


def test_at_a_glance_counts_plain_attentions_losses(parsed, built_site):
    table = parsed[built_site / "benchmarks" / "index.html"].css("table.glance")[-1]
    (group,) = [body for body in table.css("tbody") if "Attention, against cuDNN" in body.text()]
    counts = [re.findall(r"\d+", line.css("td")[-1].text()) for line in group.css("tr")[1:]
              if line.text().startswith("Plain")]  # fmt: skip
    timed = rows_of(BOOK, gpu_record(BOOK, "ch16_flash_attention"))
    lost = sum(round(each.speed("cudnn"), 2) < 1 for each in timed)
    assert [sum(map(int, column)) for column in zip(*counts, strict=True)] == [lost, len(timed)]


def test_the_home_page_is_held_to_the_strongest_baselines(parsed, built_site):
    home = parsed[built_site / "index.html"].text()
    calls = benchmarks.operators(BOOK, "calls")
    assert len(calls) >= 5
    for call in calls:
        (function,) = call.functions
        rows = headline_rows(BOOK, function.example, kernel=function.name)
        assert f"{call.title}, against {baseline_name(strongest_first(rows)[0])}" in home
        assert f"{function.groups[0].mean:.2f}×" in home


def test_a_prediction_agrees_only_within_a_tenth(tmp_path):
    counted = {"blocks": 8, "occupancy": 50, "ns": 10, "global load cost": 100}
    counted |= dict.fromkeys(["global store cost", "shared load cost", "shared store cost"], 0)
    guesses = {"near": 109, "high": 111, "low": 89}
    record = {"gpu": "Toy", "ncu": "1", "counted": dict.fromkeys(guesses, counted)}
    record["predicted"] = {k: counted | {"global load cost": v} for k, v in guesses.items()}
    (tmp_path / "recorded").mkdir()
    (tmp_path / "recorded" / "counters.json").write_text(json.dumps(record))
    found = agreement(Context(tmp_path, "page.md", "Toy"))
    assert [found[key] for key in ("blocks", "sectors", "wavefronts")] == [
        "3 of 3",
        "1 of 3",
        "0 of 0",
    ]


def test_every_timed_example_names_its_axes_and_its_kernels():
    for record in BOOK.records.measured():
        if record["rows"]:
            found = legend(BOOK, record["example"])
            meanings = found.describe(each["kernel"] for each in record["rows"])
            complaint = f"describe {record['example']} in docs/benchmarks.yml"
            assert found.axes != "Case" and found.meaning and all(meanings.values()), complaint


def test_a_legend_explains_numbered_kernels_once():
    known = Legend("", kernels={"stages_n": "deep", "stages_0": "none"})
    meanings = known.describe(["stages_0", "stages_2", "stages_3", "new_4"])
    assert meanings == {"stages_0": "none", "stages_n": "deep", "new_4": ""}


def test_take_a_fast_one_leads_to_every_function(parsed, built_site):
    buttons = parsed[built_site / "index.html"].css(".md-button")
    (target,) = [button.attrs["href"] for button in buttons if button.text() == "Take a fast one"]
    cards = parsed[built_site / target / "index.html"].css(".function")
    functions = [f for operator in benchmarks.operators(BOOK) for f in operator.functions]
    assert len(cards) == len(functions) >= 10
    for card, function in zip(cards, functions, strict=True):
        file = built_site / target / card.css_first("a[download]").attrs["href"]
        assert f"\ndef {function.name}(" in file.read_text(encoding="utf-8")
        assert card.css_first("p").text().partition("(")[0] == f"{file.stem}.{function.name}"
        assert card.css_first("strong").text() == f"{function.groups[0].mean:.2f}×"
        assert card.css(f"a[href='../examples/{function.example}/#the-kernel-alone']")
        portable = "sm_80" in BOOK.script(function.example).archs
        assert ("Hopper only" in card.text()) != portable


def test_an_unknown_operator_is_named():
    with pytest.raises(LookupError, match="no operator 'conv'"):
        benchmarks.operator(BOOK, "conv")
