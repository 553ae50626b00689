"""The Chinese edition, as it is built, beside the English.

A contributor may change any English paragraph, so nothing here requires one to be translated.
"""

import re
import subprocess

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

HAN = re.compile("[\u4e00-\u9fff]")
FIRST = """async ([root, query]) => {
    const { results } = await import(`${root}assets/search/results.js`);
    return (await results(query)).items.slice(0, 4).map(item =>
        item.firstChild.href.slice(root.length).replace(/\\?h=[^#]*/, ""));
}"""


@pytest.fixture(scope="module")
def pairs(built_site, parsed):
    """The article of each page, in English and in Chinese."""
    english = [page for page in parsed if not page.is_relative_to(built_site / "zh")]
    twins = {page: built_site / "zh" / page.relative_to(built_site) for page in english}
    assert len(parsed) == 2 * len(twins)
    return {
        page.parent.name: tuple(parsed[each].css_first("article") for each in (page, twin))
        for page, twin in twins.items()
    }


def test_the_browser_has_a_chinese_font(require_program):
    """Or every label would be measured as a row of empty boxes."""
    assert subprocess.check_output([require_program("fc-list"), ":lang=zh"]).strip()


@pytest.mark.parametrize(
    "read",
    [
        lambda article: [tag.id for tag in article.css("[id]")],
        lambda article: [tag.text() for tag in article.css("pre")],
        lambda article: {tag.text() for tag in article.css("math")},
        lambda article: [tag.tag for tag in article.css("li, dd, tr, td, details, figure, label")],
        lambda article: {tag.attrs["href"] for tag in article.css("a[href]:not(.term)")},
    ],
    ids=["anchors", "listings", "maths", "structure", "links"],
)
def test_both_editions_have_the_same(pairs, read):
    assert [
        name for name, (english, chinese) in pairs.items() if read(english) != read(chinese)
    ] == []


def test_every_page_says_who_translated_it_and_no_emphasis_is_left_open(pairs):
    for name, (english, chinese) in pairs.items():
        assert "语言模型" in chinese.css_first(".translated").text(), name
        assert not english.css(".translated, .untranslated"), name
        prose = LexborHTMLParser(chinese.html)
        prose.strip_tags(["pre", "code", "math", "script", "samp"])
        assert not re.search(r"\*\*|\*[\u4e00-\u9fff]|\{\{\d", prose.text()), name


def test_the_switch_keeps_the_page_and_the_section(visit, site_url):
    page = visit("13_gemm/#split-k")
    page.get_by_role("link", name="中文", exact=True).click()
    expect(page).to_have_url(f"{site_url}zh/13_gemm/#split-k")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    page.locator("#ragged-edges").evaluate("heading => heading.scrollIntoView()")
    page.get_by_role("link", name="English", exact=True).click()
    expect(page).to_have_url(f"{site_url}13_gemm/#ragged-edges")


@pytest.mark.parametrize("path", ["", "examples/ch13_gemm/", "notebooks/roofline/"])
def test_the_switch_works_on_a_phone_with_scripts_off(visit, site_url, path):
    page = visit(path, width=375, java_script_enabled=False)
    for name, there in [("中文", f"zh/{path}"), ("English", path)]:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page).to_have_url(site_url + there)


def test_the_theme_survives_the_switch(browser, site_url):
    with browser.new_page() as page:
        page.goto(f"{site_url}explain/")
        page.get_by_title("Switch to dark mode").click()
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
        page.get_by_role("link", name="中文", exact=True).click()
        expect(page.locator("html")).to_have_attribute("lang", "zh")
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
        page.goto(f"{site_url}zh/explorers/gemm.sm_80.html")
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 20, 24)")


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("共享内存", "03_tile_language/#where-a-tile-lives"),
        ("软件流水", "09_pipelining/"),
        ("T.gemm", "03_tile_language/#multiplying-tiles"),
        ("如何避免bank冲突？", "08_layouts/#banks"),
        ("什么是合并访存", "02_how_a_gpu_runs_a_kernel/#memory-comes-in-sectors"),
        ("shared memory", "C_glossary/#shared-memory"),
        ("宏", "C_glossary/#macro"),
    ],
)
def test_search(visit, site_url, query, section):
    page = visit("zh/recipes/", reuse=True)
    assert section in page.evaluate(FIRST, [f"{site_url}zh/", query])


def test_a_result_marks_whole_words_and_stays_in_the_edition(visit, site_url):
    page = visit("zh/?q=共享内存")
    expect(page.locator(".found mark").first).to_have_text("共享内存")
    page.locator(".found a").first.click()
    expect(page).to_have_url(re.compile(f"{site_url}zh/.+h="))
    page.wait_for_function("CSS.highlights.get('searched')?.size")
    marked = page.evaluate("[...CSS.highlights.get('searched')].map(String)")
    assert "共享内存" in marked and min(map(len, marked)) > 1


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("结果全是 NaN", "attention-empty-row"),
        ("最后一个tile的结果不对", "tail-zero-max"),
        ("ValueError: Infinite while loop detected", "infinite-while"),
    ],
)
def test_the_error_finder_takes_a_symptom_in_chinese(visit, text, entry):
    page = visit("zh/I_error_catalogue/", reuse=True)
    page.locator(".error-finder textarea").fill(text)
    expect(page.locator(f".error-finder a[href$='#{entry}']")).to_be_visible()


def test_a_term_has_a_chinese_tooltip(visit):
    page = visit("zh/13_gemm/")
    page.locator("a.term[href$='#warp']").hover()
    expect(page.locator("[role=tooltip] > *", has_text="线程束：")).to_be_visible()


def test_a_tile_map_still_answers(visit):
    figure = visit("zh/08_layouts/").locator(".tile-map.shared").first
    figure.locator("select[name=grouping]").select_option(index=1)
    figure.locator("td").nth(3).click()
    expect(figure.locator(".reading")).to_contain_text("[0, 2]")
    expect(figure.locator(".reading")).not_to_contain_text("undefined")


def test_an_explorer_is_translated_and_the_switch_keeps_its_place(visit, site_url):
    page = visit("explorers/gemm.sm_80.html#pass=LayoutInference")
    page.get_by_role("link", name="中文").click()
    expect(page).to_have_url(f"{site_url}zh/explorers/gemm.sm_80.html#pass=LayoutInference")
    expect(page.locator("#about h2")).to_have_text("LayoutInference")
    for part in (".bench", "#tabs"):
        expect(page.locator(part)).to_contain_text(HAN)
    expect(page.locator("#python")).not_to_contain_text(HAN)
    expect(page.locator("#listing")).to_contain_text("T.gemm")
