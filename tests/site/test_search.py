"""The search and the error catalogue's box, in a real browser and with the real index."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tilebook.core.paths import DOCS
from tilebook.core.records import Records
from tilebook.site.search_index import PATH, SearchIndex

OFFER = "I_error_catalogue/?message"
TAUGHT = {
    "00_start_here/#run-an-example": ["--static-only", "static-only", "--bench", "--cpu", "--emit"],
    "01_from_python_to_cubin/#blocks-and-tiles": ["T.ceildiv", "out_idx", "T.prim_func"],
    "02_how_a_gpu_runs_a_kernel/#memory-comes-in-sectors": ["coalescing"],
    "02_how_a_gpu_runs_a_kernel/#hiding-the-wait": ["occupancy"],
    "03_tile_language/#tensors-and-the-grid": ["T.Kernel", "T.Tensor"],
    "03_tile_language/#where-a-tile-lives": ["T.alloc_shared", "alloc_fragment", "T.clear"],
    "03_tile_language/#moving-tiles": ["T.copy", "tilelang.language.copy"],
    "03_tile_language/#computing-on-tiles": ["T.Parallel", "T.if_then_else", "T.exp2"],
    "03_tile_language/#multiplying-tiles": ["T.gemm", "t.GEMM", "T.gemm(A, B, C)", "T.Pipelined"],
    "03_tile_language/#names": ["T.alloc_var"],
    "03_tile_language/#functions": ["T.macro"],
    "04_control_flow/#branches-and-loops": ["T.serial", "T.unroll", "T.vectorized"],
    "04_control_flow/#sizes-that-change": ["T.dynamic", "T.assume"],
    "04_control_flow/#the-ragged-edge": ["T.annotate_safe_value", "bounds check"],
    "04_control_flow/#reductions": ["T.reduce_sum", "T.reduce_max", "T.red"],
    "04_control_flow/#scans": ["T.cumsum", "prefix sum"],
    "04_control_flow/#atomics": ["T.atomic_add"],
    "06_passes/#setting-options": ["pass_configs"],
    "07_lowering_pipeline/#3-layoutinference": ["LayoutInference"],
    "08_layouts/#deciding-for-yourself": ["T.annotate_layout"],
    "08_layouts/#banks": ["bank conflicts", "bank confkict"],
    "09_pipelining/#other-ways-to-specialize": [
        "tl.disable_warp_specialized",
        "PassConfigKey.TL_DISABLE_WARP_SPECIALIZED",
    ],
    "09_pipelining/#parity": ["hang"],
    "10_codegen/#what-fast-math-changes": ["tl.enable_fast_math"],
    "10_codegen/#an-instruction-of-your-own": ["T.call_pure_extern"],
    "11_jit/#cuda-graphs": ["cuda graph"],
    "13_gemm/#8-the-order-of-the-blocks": ["T.use_swizzle"],
    "13_gemm/#split-k": ["split-K"],
    "17_hopper/#rung-1-wgmma": ["T.wgmma_gemm"],
    "17_hopper/#rung-2-tma": ["T.tma_copy", "TMA"],
    "18_quantization/": ["quantisation"],
    "19_debugging/#3-which-value": ["T.print", "how do I print from a kernel?"],
    "19_debugging/#tracing-the-passes": ["TL_LOWER_TRACE"],
    "fast_kernels/#gemm": ["fast matmul"],
    "explain/#telling-it-which-kernel": ["--set"],
    "exercises/#how-to-work": ["--hint"],
    "F_eager_and_cute_dsl/#two-styles": ["T.const"],
    "C_glossary/#shared-memory": ["共享内存"],
}

# What the box would list for each query. Going round the box saves drawing each list.
RESULTS = """async ([root, queries]) => {
    const { results } = await import(`${root}assets/search/results.js`);
    const found = {};
    for (const query of queries) {
        found[query] = (await results(query)).items.slice(0, 4).map(item =>
            item.firstChild.href.slice(root.length).replace(/\\?h=[^#]*|(?<=\\?message)=.*/, ""));
    }
    return found;
}"""
ENTRIES = """async (texts) => {
    const [box, results] = document.querySelectorAll(".error-finder :is(textarea, [role=status])");
    const found = [];
    for (box.value of texts) {
        const shown = new Promise(done => new MutationObserver((_, observer) =>
            done(observer.disconnect())).observe(results, { childList: true }));
        box.dispatchEvent(new Event("input"));
        await shown;
        if (results.querySelectorAll(".onward a").length < 4) throw new Error("no way onward");
        found.push([...results.querySelectorAll("li a")].map(link =>
            link.href.split("/cookbook/")[1].replace("I_error_catalogue/#", "")));
    }
    return found;
}"""


@pytest.fixture
def search(visit, site_url):
    page = visit("I_error_catalogue/", reuse=True)
    return lambda queries: page.evaluate(RESULTS, [site_url, list(queries)])


@pytest.fixture
def finder(visit):
    page = visit("I_error_catalogue/", reuse=True)
    return lambda *texts: page.evaluate(ENTRIES, texts)


@pytest.fixture(scope="module")
def sections(built_site):
    return json.loads((built_site / PATH).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def printed_errors(sections):
    """Each error that a chapter prints, as a reader's copy would be, and where it is explained."""
    errors = {}
    for section in sections:
        if re.match(r"\d\d_|[A-HJ]_|running", section.get("url", "")):
            for line in re.findall(r"\b[A-Z]\w+Error: .{12,}", section.get("printed", "")):
                errors.setdefault(re.sub(r"\d+", "7", line), set()).add(section["url"])
    assert len(errors) >= 40
    return errors


def recorded_mistakes():
    """What each case of the error catalogue said, by its entry's anchor."""
    store = Records()
    runs = [store.compiled("ch19_common_errors", arch) for arch in ("sm_80", "sm_90a")]
    runs += store.measured("ch19_common_errors")[0]["runs"].values()
    said = {}
    for run in reversed(runs):
        said |= {name: case["said"] for name, case in run["data"].items() if case["said"]}
    return {name.replace("_", "-"): text for name, text in said.items()}


def test_the_section_that_teaches_a_thing_is_among_the_first_three(search):
    wanted = {query: url for url, queries in TAUGHT.items() for query in queries}
    found = search(wanted)
    assert {query: urls for query, urls in found.items() if wanted[query] not in urls[:3]} == {}


def test_every_name_that_the_book_uses_leads_to_a_section_that_has_it(search, sections):
    sources = [*DOCS.glob("*.md"), *DOCS.glob("examples/ch*.py")]
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    names = set(re.findall(r"(?<![\w.])T\.[A-Za-z]\w*[A-Za-z\d]\b", text))
    by_url = {section.get("url", ""): json.dumps(section).lower() for section in sections}
    found = search(names)
    assert len(found) > 120
    assert [n for n, urls in found.items() if n.lower() not in by_url.get(urls[0], "")] == []


def test_a_pasted_error_leads_to_its_explanation_and_to_the_catalogue(search, printed_errors):
    short = "error: M must be divisible by 16"
    assert search([short])[short][0] == "I_error_catalogue/#gemm-small-m"
    for error, urls in search(printed_errors).items():
        assert OFFER in urls, error
        assert printed_errors[error] & set(urls) or urls[0].startswith("I_error_catalogue/#"), error
    for urls in search(
        ["KeyError: 'x'", "error: zzyzx", "Segmentation fault (core dumped)"]
    ).values():
        assert urls[0] == OFFER


def test_a_question_is_not_taken_for_an_error(search):
    questions = [
        "why do I get an error when my tile does not divide the size of the matrix",
        "how do I make my kernel work for any sequence length without compiling it again?",
        "T.if_then_else",
    ]
    for urls in search(questions).values():
        assert len(urls) == 4
        assert OFFER not in urls


def test_a_search_that_finds_nothing_leads_onward(search):
    for urls in search(["zzyzx", "T.zzyzx", "((", "\\"]).values():
        assert urls == ["recipes/", "I_error_catalogue/"]


def test_a_pasted_message_finds_its_entry_in_the_catalogue(finder):
    messages = {
        a: text
        for a, text in recorded_mistakes().items()
        if not re.search("are wrong|invents", text)
    }
    assert len(messages) >= 30
    # A reader's copy has other sizes, other line breaks, and a traceback before it.
    pasted = [
        'File "mine.py", line 9\n' + re.sub(r"\d+", "7", text).replace(" the ", "\nthe ")
        for text in messages.values()
    ]
    shared = [["frag-odd-width", "reduce-two-axes"], ["argument-mismatch", "strided-cache-view"]]
    entries = [next((both for both in shared if one in both), [one]) for one in messages]
    assert list(map(sorted, finder(*pasted))) == entries


@pytest.mark.parametrize(
    ("typed", "entries"),
    [
        ("kernel add input Q dtype mismatch, expected float16", ["argument-mismatch"]),
        ("softmax denominator", ["tail-zero-max"]),
        ("hang", ["09_pipelining/#parity"]),
        ("my sum is too small", ["parallel-race", "atomic-whole-buffer", "split-clear-race"]),
        ("ModuleNotFoundError: No module named 'torch'", ["00_start_here/#install"]),
        ("CUDA error: no kernel image is available for execution on the device", ["wrong-gpu"]),
        ("out of memory", []),
        ("frag", []),
        ("<img src=x> zzyzx", []),
        ("++", []),
    ],
)
def test_the_catalogues_box_matches_whole_words(finder, typed, entries):
    assert finder(typed) == [entries]


def test_the_catalogues_box_knows_the_errors_that_chapters_print(finder, printed_errors):
    for (error, urls), found in zip(printed_errors.items(), finder(*printed_errors), strict=True):
        assert found, error
        assert urls & set(found) or "/" not in found[0], error


def test_the_search_hands_a_message_to_the_catalogue(visit):
    page = visit("I_error_catalogue/", reuse=True)
    pasted = 'File "mine.py", line 9\n<img src=x> ' + recorded_mistakes()["target-string"]
    page.locator(".md-search__input").fill(pasted)
    links = page.locator(".found a")
    expect(links.first).to_have_attribute("href", re.compile("#target-string$"))
    links.filter(has_text="Look this up in the error catalogue").press("Enter")
    expect(page.locator(".error-finder li")).to_have_text(["Options in a target string"])


def test_arriving_by_keyboard_marks_the_name_and_changes_no_listing(visit, parsed, built_site):
    page = visit("examples/?" + urlencode({"q": "JITImpl"}))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(page.locator(".found a[href*='01_from_python_to_cubin']").first).to_be_visible()
    for key in ["Escape", "/"]:
        page.keyboard.press(key)
    page.keyboard.insert_text("T.gemm")
    expect(page.locator(".found a").first).to_contain_text("Multiplying tiles")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".found a").first).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_url("**/03_tile_language/?h=T.gemm#multiplying-tiles")
    page.wait_for_function("CSS.highlights.has('searched')")

    built = parsed[built_site / "03_tile_language" / "index.html"]
    marks = page.evaluate("[...CSS.highlights.get('searched')].map(String)")
    assert set(marks) == {"T.gemm"}
    assert len(marks) == len(re.findall(r"\bT\.gemm\b", built.css_first("article").text()))
    listings = [code.text() for code in built.css("pre > code")]
    assert page.locator("pre > code").all_text_contents() == listings

    gram = next(text for text in listings if "def gram" in text)
    assert "->" in gram and '"' in gram
    page.locator("pre").nth(listings.index(gram)).locator("button").press("Enter")
    assert page.evaluate("navigator.clipboard.readText()") == gram.rstrip()


def test_the_catalogue_reads_with_scripts_off(visit):
    page = visit("I_error_catalogue/", java_script_enabled=False)
    expect(page.locator(".error-finder")).to_be_hidden()
    said = page.locator("#sync-in-branch + .symptom samp")
    expect(said).to_have_text(recorded_mistakes()["sync-in-branch"])
    expect(said).to_be_visible()


def test_the_index_sorts_a_page_into_fields():
    index = SearchIndex()
    index.add(
        "a/",
        "A",
        '<h1 id="a">A</h1><dl><dt><a href="../b/#how">Sum</a></dt><dd><code>T.sum</code></dd></dl>'
        '<h2 id="s" data-search-exclude>Source</h2><pre>x = T.rare(y)</pre>',
    )
    index.add(
        "b/",
        "B",
        '<h1 id="b">B</h1><h2 id="how">How<a class="headerlink">¶</a></h2><p>A <em>warp</em>\nis.'
        '</p><p>Two.</p><pre><span class="n">a</span> &lt; b</pre><samp>Error</samp>',
    )
    first, _, how = json.loads(index.as_json())
    assert first["code"].split() == ["T.rare"]
    assert how == {"url": "b/#how", "page": "B", "boost": 1, "title": "How"} | {
        "prose": "A warp is.\nTwo.",
        "code": "a < b",
        "printed": "Error",
        "defines": ["warp"],
        "cited": ["Sum", "T.sum"],
    }
