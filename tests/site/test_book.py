"""The whole book, built strictly: its links, and its behaviour in a real browser."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tilebook.core.examples import all_scripts
from tilebook.core.paths import DOCS, ROOT

WRITTEN = [*sorted(DOCS.glob("*.md")), DOCS / "exercises" / "index.md"]
PAGES = [
    "",
    *(f"{page.stem}/" for page in WRITTEN if page.stem != "index"),
    *(f"notebooks/{notebook.stem}/" for notebook in DOCS.glob("notebooks/*.ipynb")),
    "exercises/",
    "examples/",
    "examples/ch13_gemm/",
]
ON_A_PHONE = Path(__file__).with_name("phone.js").read_text(encoding="utf-8")


def test_no_page_shows_the_markup_of_its_own_code(built_site):
    for page in built_site.rglob("index.html"):
        if "examples" in page.parts or page.parent.name in ("benchmarks", "labs"):
            assert not re.search("&lt;(code|wbr)&gt;", page.read_text("utf-8")), page


def test_every_link_and_anchor_leads_somewhere(built_site, parsed):
    ids = {page: {tag.id for tag in tree.css("[id]")} for page, tree in parsed.items()}
    files = {str(path): path for path in built_site.rglob("*") if path.is_file()}
    followed = 0
    for page, tree in parsed.items():
        for tag in tree.css("[href], [src]"):
            url = urlsplit(tag.attrs.get("href") or tag.attrs.get("src") or "")
            if url.scheme:
                assert tag.tag == "a" or url.scheme == "data", f"{page} loads {url.geturl()}"
                assert url.scheme in ("https", "data"), f"{page} links to {url.geturl()}"
                continue
            path = os.path.normpath(f"{page.parent}/{unquote(url.path) or page.name}")
            target = files.get(path) or files.get(f"{path}/index.html")
            assert target, f"{page}: {url.geturl()} is not in the site"
            if url.fragment and target in ids:
                assert unquote(url.fragment) in ids[target], f"{page}: {url.geturl()}"
            followed += 1
    assert followed > 1000


def test_nothing_is_left_unrendered(parsed):
    for page, tree in parsed.items():
        article = LexborHTMLParser(tree.css_first("article").html)
        article.strip_tags(["pre", "code"])
        prose = article.text()
        assert prose.strip(), page
        assert not re.search(
            r"\{\{ |tilebookhtml|```|\\\(|\]\(\w|^(!!!|\?\?\?|===) ", prose, re.M
        ), page


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_only_shell_commands_are_typed_into_a_page(page):
    fences = re.findall(r"^ *```(.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert set(fences[::2]) <= {"sh"}


def test_every_example_has_a_download_and_a_chapter_that_links_it(built_site):
    chapters = "".join(page.read_text(encoding="utf-8") for page in WRITTEN)
    for script in all_scripts():
        assert f'script("{script.name}")' in chapters
        download = built_site / "examples" / script.path.name
        assert "class Example(" in download.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["README.md", "README.zh.md", "CONTRIBUTING.md"])
def test_the_manuals_link_to_files_that_exist(name):
    targets = re.findall(r"\]\((?!https:|tl:|#)([^)#]+)", (ROOT / name).read_text("utf-8"))
    assert targets
    assert [target for target in targets if not (ROOT / target).exists()] == []


def test_each_exercise_has_its_own_command(built_site):
    page = (built_site / "exercises" / "index.html").read_text(encoding="utf-8")
    parts = re.split(r'<h3 id="(\d\d_\w+)"', page)[1:]
    assert parts[::2] == [path.stem for path in sorted(DOCS.glob("exercises/[0-9]*.py"))]
    for name, section in zip(parts[::2], parts[1::2], strict=True):
        assert f"python my_exercises/{name}.py" in LexborHTMLParser(section).text()


def test_the_next_button_goes_where_a_chapter_says(built_site, parsed):
    said = 0
    for source in DOCS.glob("[0-9]*.md"):
        if to := re.search(r"^Next, \[[^\]]+\]\((\w+)\.md", source.read_text("utf-8"), re.M):
            page = parsed[built_site / source.stem / "index.html"]
            button = page.css_first(".md-footer__link--next").attrs["href"]
            assert button == f"../{to[1]}/", source.name
            said += 1
    assert said >= 3


@pytest.mark.parametrize("edition", ["", "zh/"])
@pytest.mark.parametrize("path", PAGES)
def test_a_page_fits_a_phone(visit, site_url, path, edition):
    found = visit("recipes/", reuse=True).evaluate(ON_A_PHONE, [site_url + edition + path, 375])
    assert found["title"]
    assert found["width"] <= 375
    assert found["hiddenRatios"] == []
    assert found["touching"] == []
    assert found["spilling"] == []
    assert path != "benchmarks/" or found["ratios"] > 500


@pytest.mark.parametrize(
    ("path", "scheme", "width"),
    [
        ("", "light", 1280),
        ("", "dark", 375),
        ("00_start_here/", "light", 375),
        ("zh/", "light", 375),
        ("01_from_python_to_cubin/", "dark", 1280),
        ("examples/ch01_vector_add/", "light", 1280),
        ("notebooks/online_softmax/", "dark", 1280),
    ],
)
def test_a_page_is_accessible(visit, path, scheme, width):
    results = Axe().run(visit(path, width, scheme))
    assert results.violations_count == 0, results.generate_report()


def test_a_bars_label_is_level_with_it(visit):
    parts = visit("").locator(".bars dt, .bars .track").all()
    middles = [box["y"] + box["height"] / 2 for box in (part.bounding_box() for part in parts)]
    assert len(middles) >= 10
    assert middles[::2] == pytest.approx(middles[1::2], abs=1)


def test_a_link_to_a_pass_opens_its_diff(visit):
    page = visit("07_every_pass/#layoutinference")
    opened = page.locator("details[open] summary")
    expect(opened).to_have_text(["What LayoutInference changed"])
    page.evaluate("location.hash = 'lowertileop'")
    expect(opened.last).to_have_text("What LowerTileOp changed")


def test_dark_mode_follows_the_system_and_can_be_switched(visit):
    page = visit("", scheme="dark")
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    page.get_by_title("Switch to light mode").click()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "default")


def test_a_chapter_reads_with_scripts_off(visit):
    page = visit("01_from_python_to_cubin/", java_script_enabled=False)
    for part in ("math", "figure svg", ".language-cuda"):
        expect(page.locator(part).first).to_be_visible()


def test_the_download_button_downloads(visit):
    page = visit("examples/ch13_gemm/")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download ch13_gemm.py").click()
    assert started.value.suggested_filename == "ch13_gemm.py"
    assert "def matmul(" in started.value.path().read_text(encoding="utf-8")


def test_a_chapter_links_into_an_explorer_and_it_links_back(visit):
    page = visit("01_from_python_to_cubin/")
    page.locator("a[href*='explorers/gemm.sm_80.html#stage=sass']").first.click()
    expect(page.get_by_text("HMMA.16816.F32").locator("visible=true").first).to_be_visible()
    page.get_by_role("link", name="The TileLang Cookbook").click()
    expect(page.locator("h1")).to_contain_text("Explain your kernel")


def test_an_explorer_shows_the_product_and_keeps_the_place_on_the_other_gpu(visit):
    page = visit("explain/")
    page.get_by_role("link", name="what T.gemm became").click()
    expect(page.locator("#listing .cursor")).to_contain_text("HMMA")
    page.get_by_role("link", name="The same place for sm_90a").click()
    expect(page.locator("#listing .cursor")).to_contain_text("HGMMA")
    page = visit("explorers/attention.sm_80.html")
    expect(page.locator("p:has(.twin)")).to_contain_text("threads=256")


def test_a_barrier_names_its_pass_and_has_an_address(visit):
    page = visit("explorers/gemm.sm_80.html")
    barrier = page.locator("#listing .row", has_text="__syncthreads").nth(1)
    barrier.click()
    page.reload()
    expect(barrier).to_have_attribute("aria-selected", "true")
    expect(page.locator("#status")).to_contain_text("The pass ThreadSync")
    page.locator("#listing .row", has_text="cp_async_commit").first.click()
    expect(page.locator("#status")).to_contain_text("The pass InjectSoftwarePipeline")

    page.get_by_role("link", name="Passes").click()
    page.get_by_role("button", name="Raw text").click()
    page.reload()
    expect(page.get_by_role("button", name="Raw text")).to_have_attribute("aria-pressed", "true")


def test_an_explorer_follows_the_books_theme(browser, site_url):
    with browser.new_page() as page:  # a tab from `visit` forgets the theme on each page
        page.goto(f"{site_url}explain/")
        page.get_by_title("Switch to dark mode").click()
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
        page.get_by_role("link", name="what T.gemm became").click()
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 20, 24)")


def test_a_term_shows_its_meaning_and_leads_to_the_glossary(visit):
    page = visit("13_gemm/")
    term = page.locator("a.term[href$='#warp']")
    term.hover()
    tip = page.locator("[role=tooltip] > *", has_text="32 threads")
    expect(tip).to_be_visible()
    expect(tip).to_have_css("font-size", "14px")
    expect(tip).to_have_css("border-top-width", "1px")
    term.click()
    expect(page.locator("h4:target")).to_contain_text("线程束")
