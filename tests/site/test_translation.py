"""Finding a page's text, putting a translation in its place, and keeping the catalogues."""

import codecs
import json
import re
import shutil
import subprocess
import sys

import pytest
from babel.messages import Catalog
from markdown import markdown
from mkdocs.exceptions import PluginError
from selectolax.lexbor import LexborHTMLParser

from tilebook.core.paths import DOCS
from tilebook.site.glossary import Term, with_tooltips
from tilebook.site.measurements import STALE
from tilebook.site.translation import blocks, catalogues, editions, markup
from tilebook.site.translation.messages import Message, blemishes, faults, sentences
from tilebook.site.translation.translator import Edition

PAGE = """\
# A `T.copy` & more

!!! card "In short"

    - One item,
      on two lines.
    - {{ script("a") }}

| Name | Does `a | b` |
| --- | --- |
| `x` | Takes {{ [1, 2]
| length }} steps |

A term
:   Its meaning.

```sh title="Run it"
echo not prose
```

$$x = \\text{not prose}$$

## Twice
## Twice
## Named { #kept .wide }
Last words.
{ .lead }
"""


def edition(folder, **files):
    for name, entries in files.items():
        catalogue = Catalog()
        for english, chinese in entries.items():
            catalogue.add(english, chinese)
        catalogues.write(folder / "zh" / f"{name}.po", catalogue)
    return Edition(folder / "zh")


def test_every_text_of_a_page_is_found_and_nothing_else(tmp_path):
    chinese = edition(tmp_path)
    chinese.translator("page").page(PAGE)
    assert list(chinese.used["page"]) == [
        "A `T.copy` & more",
        "In short",
        "One item, on two lines.",
        "Name",
        "Does `a | b`",
        "Takes {{1}} steps",
        "A term",
        "Its meaning.",
        "Run it",
        "Twice",
        "Named",
        "Last words.",
    ]


def test_a_heading_keeps_its_english_anchor():
    def anchors(text):
        html = markdown(text, extensions=["toc", "attr_list", "fenced_code"])
        return [part.partition('"')[0] for part in html.split(' id="')[1:]]

    chinese = blocks.translated(PAGE, lambda *_: "文", blocks.explicit_anchors(PAGE))
    assert anchors(chinese) == anchors(PAGE) == ["a-tcopy-more", "twice", "twice_1", "kept"]


@pytest.mark.parametrize(
    "source",
    [
        "> one\n> two\n>\n> - item\n> - item\n>\n> ## Quoted",
        ">tight",
        "~~~sh\n# comment\nsome code\n~~~",
        "Name | Use\n--- | ---\nthis | that",
        "<!--\nOld text.\n\nSee [it](gone.md).\n-->\n\n<!-- short -->\nShown.",
        "First line  \nsecond line",
        "!!! note\n    The body.",
        "Before.\n\n    some code\n      more code",
        "- An item.\n\n    Its text.\n\n        its code",
        "See [this][ref].\n\n[ref]: https://example.org/a",
        "Title\n=====\n\nPart\n----\n\n## Closed ##\n\nText\n***\nMore",
        "<table>\n<tr><td>Raw cell</td></tr>\n</table>",
        '1. One\n    - nested\n    - again\n2. Two `x^{{2}}` and ![alt](a.png "title")',
    ],
)
def test_markdown_that_is_not_translated_renders_as_in_english(tmp_path, source):
    def rendered(text):
        extensions = ["admonition", "attr_list", "fenced_code", "tables", "toc"]
        tree = LexborHTMLParser(markdown(text, extensions=extensions))
        for mark in tree.css(".untranslated"):
            assert mark.text()
            mark.unwrap()
        return re.sub(r"(?<=<br>) ", "", " ".join(tree.html.split())), [
            each.text() for each in tree.css("pre")
        ]

    assert rendered(edition(tmp_path).translator("page").page(source)) == rendered(source)


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("It costs $5 an hour, or $40 a day.", "每小时 $5，每天 $40。"),
        ('See ![the logo](a.svg "Ours").', '见![标志](a.svg "本书的")。'),
    ],
)
def test_a_sound_translation_is_accepted(english, chinese):
    assert [*faults(english, chinese), *blemishes(chinese)] == []


def test_directives_may_change_places_and_changed_english_is_marked(tmp_path):
    chinese = edition(
        tmp_path, page={"{{1}} of {{2}} cases": "{{2}} 个用例中的 {{1}} 个", "Old.": "旧。"}
    )
    page = chinese.translator("page").page("- {{ won() }} of\n  {{ all() }} cases\n- New.")
    assert page.splitlines() == [
        "- {{ all() }} 个用例中的 {{ won() }} 个",
        "- <span class='untranslated' lang='en'>New.</span>",
    ]


def test_generated_text_is_translated_whatever_its_numbers(tmp_path):
    known = {"It took {{1}} ms on {{2}}.": "在 {{2}} 上耗时 {{1}} ms。", "Done.": "<完> & 了。"}
    translator = edition(tmp_path, common=known).translator("page")
    for ms, name in [("1.5", "sm_80"), ("1,024", "<code>a. B</code>")]:
        assert translator.html(f"<p>It took {ms} ms on {name}. Done.</p>") == (
            f"<p>在 {name} 上耗时 {ms} ms。&lt;完&gt; &amp; 了。</p>"
        )


def test_a_stale_record_needs_no_new_translation(tmp_path):
    translator = edition(
        tmp_path, common={"On the {{1}}.": "在 {{1}} 上。", STALE: "（过时）"}
    ).translator("a")
    assert translator.label(f"On the H200 {STALE}.") == "在 H200 上。（过时）"


def test_markup_keeps_its_code_and_marks_nothing_inside_a_drawing():
    html = (
        '<pre>a</pre><b translate="no">b</b><svg aria-label="c"><text>d</text></svg><p> e </p>'
        '<script type="application/json">{"f g":["h i",1],"key":2}</script>'
    )
    assert markup.translated(html, lambda text, mark: f'"{text}{"!" * mark}') == (
        '<pre>a</pre><b translate="no">b</b><svg aria-label="&quot;c"><text>"d</text></svg>'
        '<p> "e! </p><script type="application/json">{"\\"f g":["\\"h i",1],"key":2}</script>'
    )


def test_a_sentence_does_not_end_inside_code_or_a_link():
    assert sentences("See `a. b` and [c. d](e.md). Then 1.5 more.") == [
        "See `a. b` and [c. d](e.md).",
        "Then 1.5 more.",
    ]


ENGLISH = "Use `a` and `a` in [this](b.md#c){ .d } for $x^2$, in {{1}} of {{2}}."
CHINESE = "在{{2}}的 {{1}} 中，对 $x^2$ 用[这里](b.md#c){ .d }的 `a` 和 `a`。"


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("{{1}}", "", "drops the directive {{1}}"),
        ("{{1}}", "{{3}}", "adds the directive {{3}}"),
        ("。", '{{ snippet("x") }}', "adds the directive"),
        ("b.md#c", "b.md#丙", "drops the link's target b.md#c"),
        ("[这里](b.md#c)", "[这里]（b.md#c）", "drops the link's target"),
        ("[这里]", "这里]", "no opening bracket"),
        (" 和 `a`", "", "drops the inline code `a`"),
        ("和 `a`", "和 `A`", "adds the inline code `A`"),
        ("x^2", "x^3", "drops the maths $x^2$"),
        ("{ .d }", "", "drops the attributes"),
        ("。", "<script>", "adds the tag <script>"),
        ("用", "**用", "leaves ** open"),
        ("，", " | ", "adds a table's |"),
    ],
)
def test_a_part_that_is_dropped_or_altered_is_named(old, new, fault):
    assert list(faults(ENGLISH, CHINESE)) == []
    assert fault in "; ".join(faults(ENGLISH, CHINESE.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("每个 warp 用 `a,b` 算 (1 + 2) / 3 次，见[第 3 章](a.md)。", 0),
        ("每个warp", 1),
        ("用`a` 算", 1),
        ("见[T 章](a.md)", 1),
        ("好,好.", 2),
        ("共享内存(shared memory)", 1),
    ],
)
def test_typography(text, count):
    assert len(list(blemishes(text))) == count


def used(**pages):
    return {name: {text: Message(text) for text in texts} for name, texts in pages.items()}


def test_an_update_keeps_what_moved_and_offers_what_changed(tmp_path):
    long, folder = "A block has 128 threads, in four warps.", tmp_path / "zh"
    edition(tmp_path, a={long: "甲", "Moves.": "乙", "Gone.": "丙"}, old={"Stays.": "丁"})
    now = used(a=[long.replace("128", "256"), "Stays."], b=["Moves.", "New."])
    tallies = catalogues.update(folder, now)
    assert [(t.name, t.missing, t.changed) for t in tallies if t.messages] == [
        ("a", 1, 1),
        ("b", 1, 0),
    ]
    assert catalogues.load(folder) == {"a": {"Stays.": "丁"}, "b": {"Moves.": "乙"}, "common": {}}
    files = {path: path.read_bytes() for path in folder.iterdir()}
    assert 'msgstr "甲"' in files[folder / "a.po"].decode()
    assert '#~ msgstr "丙"' in files[folder / "a.po"].decode()
    catalogues.update(folder, now)
    assert {path: path.read_bytes() for path in folder.iterdir()} == files
    catalogues.update(folder, used(b=["Gone."]))
    assert catalogues.load(folder)["b"] == {"Gone.": "丙"}


def test_a_label_that_pages_translate_differently_never_becomes_common(tmp_path):
    before = {name: {"Step": name} for name in "abcde"}
    edition(tmp_path, **before)
    catalogues.update(tmp_path / "zh", used(**{name: ["Step"] for name in "abcdef"}))
    assert catalogues.load(tmp_path / "zh") == {**before, "f": {}, "common": {}}


def test_a_renamed_page_is_offered_its_old_translation(tmp_path):
    edition(tmp_path, old={"Slow, but right": "慢，但正确"})
    catalogues.update(tmp_path / "zh", used(new=["Slow but right"]))
    entry = catalogues.read(tmp_path / "zh" / "new.po")["Slow but right"]
    assert (entry.string, entry.fuzzy) == ("慢，但正确", True)


def test_a_shared_sentence_is_translated_once_unless_a_page_differs(tmp_path):
    sentence, folder = "This is on every page.", tmp_path / "zh"
    edition(tmp_path, a={sentence: "甲"})
    catalogues.update(folder, used(a=[sentence], b=[sentence]))
    assert catalogues.load(folder) == {"common": {sentence: "甲"}}
    edition(tmp_path, b={sentence: "乙"})
    catalogues.update(folder, used(a=[sentence], b=[sentence]))
    assert catalogues.load(folder) == {"common": {sentence: "甲"}, "b": {sentence: "乙"}}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace('msgstr "好', 'msgstr ""\n"好').rstrip().encode(),
    ],
)
def test_a_catalogue_reads_as_editors_save_it(tmp_path, saved):
    edition(tmp_path, a={"Good.": "好。"})
    path = tmp_path / "zh" / "a.po"
    path.write_bytes(saved(path.read_text("utf-8")))
    assert catalogues.load(path.parent) == {"a": {"Good.": "好。"}}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("gbk"),
        lambda text: text.encode("utf-16"),
        lambda text: f"{text}<<<<<<< HEAD\n".encode(),
        lambda text: text.replace('。"', "。").encode(),
        lambda text: text.replace("好", '"好"').encode(),
        lambda text: text.replace('msgid "G', 'msgid "Good."\nmsgstr ""\n\nmsgid "G').encode(),
    ],
)
def test_a_catalogue_that_cannot_be_read_is_named_and_kept(tmp_path, saved):
    edition(tmp_path, a={"Good.": "好。"})
    path = tmp_path / "zh" / "a.po"
    path.write_bytes(before := saved(path.read_text("utf-8")))
    with pytest.raises(PluginError, match=r"a\.po is not a gettext catalogue in UTF-8"):
        catalogues.update(path.parent, used(a=["Good."]))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("english", "chinese", "shown"),
    [
        ("Call `f`.", "调用 `f`。", "调用 <code>f</code>。"),
        ("Call `g`.", "调用 `g`。", 'untranslated" lang="en">Call <code>f</code>.'),
        ("Call `f`.", "调用 f。", None),
    ],
)
def test_a_strict_build_fails_only_on_a_faulty_translation(tmp_path, english, chinese, shown):
    docs = tmp_path / "docs"
    (docs / "recorded").mkdir(parents=True)
    (docs / "recorded" / "source_index.json").symlink_to(DOCS / "recorded" / "source_index.json")
    shutil.copytree(DOCS / "examples" / "_harness", docs / "examples" / "_harness")
    (docs / "index.md").write_text("# Title\n\nCall `f`.\n")
    (docs / "00_start_here.md").write_text("# Run an example")  # the examples link to it
    edition(docs / "translations", index={english: chinese})
    config = {
        "site_name": "Toy",
        "theme": "material",
        "markdown_extensions": ["attr_list"],
        "plugins": [{"tilebook": {"headline_gpu": "Toy", "language": "zh"}}],
    }
    (tmp_path / "mkdocs.yml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode == 0) == bool(shown), done.stderr
    if shown:
        assert shown in (tmp_path / "site" / "index.html").read_text("utf-8").replace("'", '"')
    else:
        assert "index.po: the translation of 'Call `f`.' drops the inline code `f`" in done.stderr


def test_tooltips_need_no_spaces():
    def term(name, zh, **fields):
        return Term("gpu", name, zh, "02.md", "Means.", "释义。", **fields)

    known = [
        term("shared memory", "共享内存"),
        term("warp", "线程束", keep=True),
        term("warp specialization", "warp 特化"),
        term("macro", "宏"),
    ]
    page = with_tooltips("宏观上warp 特化让每个warp读共享内存和共享内存", known, "C/", "zh")
    marked = [part.partition("</abbr>")[0] for part in page.split('<abbr title="')[1:]]
    assert marked == [
        'warp specialization：释义。">warp 特化',
        '线程束：释义。">warp',
        'shared memory：释义。">共享内存',
    ]


def test_the_books_catalogues_are_sound():
    paths = sorted(editions.folder(DOCS).glob("*.po"))
    assert len(paths) > 50
    assert [problem for path in paths for problem in catalogues.problems(path)] == []
