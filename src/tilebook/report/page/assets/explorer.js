// The explorer's state, and what follows from it: the stage, the marks and the address.

const ABOUT = {
  traced: _("What running your Python built: the tile program, before any pass has touched it."),
  cuda: _("The C++ that TileLang printed from the last IR, and handed to nvcc."),
  ptx: _("The portable assembly that nvcc made from the CUDA."),
  sass: _("The machine instructions that the GPU runs, disassembled from the cubin. One may be filed under a neighbour's line."),
};
const NOUNS = { traced: _("traced IR"), passes: "IR", cuda: "CUDA", ptx: "PTX", sass: "SASS" };

const data = await unpack(byId("data").textContent);
const notable = data.passes.filter((run) => run.changed || run.failed);
const failed = data.passes.find((run) => run.failed);
const attributed = new Set(Object.values(data.listings).flatMap((shown) => shown.origins));
attributed.delete(null);
const START = {
  stage: failed ? "passes" : data.listings.cuda ? "cuda" : "traced",
  pass: failed ?? notable[0] ?? data.passes[0],
  layout: data.layouts[0],
  origin: null, // the selected Python line, as "file:line"
  form: "reading",
  extent: "diff",
};
const state = { ...START };
let places = []; // the first row of each stretch of marked rows
let place = 0;
let picked = null; // the row of the listing that the reader chose, if that is how the line was selected

const python = new Pane(byId("python"), (row) => select(originOf(row), python));
const listing = new Pane(byId("listing"), (row) => select(row.dataset.origin ?? null, listing));
const sheet = new Sheet(byId("sheet"), byId("layout-about"), byId("readout"));
const tabs = [...byId("tabs").children];
const railLinks = [...byId("rail").querySelectorAll("a")];
const layoutOrigin = (layout) => layout?.origin?.join(":") ?? null;

// Drawing a stage

function currentListing() {
  return state.stage === "passes" ? data.snapshots[state.pass?.after] : data.listings[state.stage];
}

function aboutPass(run) {
  const parts = [element("h2", "", run.key)];
  if (run.entry) {
    const { summary, url, path, tvmPath } = run.entry;
    const link = Object.assign(element("a", "", path), { href: url });
    const source = tvmPath ? [_("From TVM, in {{1}}. Called in", tvmPath), " ", link] : [link];
    parts.push(prose(_(summary)), element("p", "source", ...source));
  } else parts.push(prose(_("This pass is not one of those in TileLang's own pipeline.")));
  if (run.failed) {
    const causes = [...document.querySelectorAll(".finding.error .message")];
    const heading = element("b", "", _("Compilation stopped here. Below is the IR that the pass was given."));
    parts.push(element("div", "cause", heading, ...causes.map((cause) => cause.cloneNode(true))));
  } else if (run.note) {
    const hint = run.diff?.raw.length > 1 && _("Choose Raw text to see it.");
    if (state.form === "reading" || !hint) parts.push(prose(sentences(_(run.note), hint), "notice"));
  }
  return parts;
}

function drawListing(shown) {
  const form = shown.reading ? state.form : "raw";
  const runs = state.stage === "passes" && state.extent === "diff" && state.pass.diff?.[form];
  const lines =
    runs && runs.some(([kind]) => kind !== "same")
      ? diffLines(data.lines, data.snapshots[state.pass.before], shown, form, runs)
      : wholeLines(data.lines, shown, form);
  const rows = document.createDocumentFragment();
  lines.forEach((line, index) => rows.append(drawRow(line, index)));
  listing.box.replaceChildren(rows);
  listing.box.dataset.language = shown.language;
  // Generated code opens with a screenful of includes and declarations.
  const first = !shown.reading && listing.box.querySelector("[data-origin]");
  listing.box.scrollTo(0, first ? first.offsetTop - listing.box.clientHeight / 4 : 0);

  const unknown = lines.filter((line) => !line.origin && line.tokens.length).length;
  const column = lines.some((line) => line.origin && !line.origin.startsWith("0:"))
    ? _("The second column is the Python line, with * in another file")
    : _("The second column is the Python line");
  const folded = form === "reading" ? shown.folded.map((kind) => _(kind)) : [];
  const kinds = folded.join(_(", "));
  byId("stage-foot").textContent = sentences(
    unknown ? _("{{1}}; ? marks the {{2}} that cannot be attributed.", column, countedLines(unknown)) : _("{{1}}.", column),
    folded.length && _("Folded: {{1}}.", kinds),
  );
}

function drawRail() {
  for (const summary of byId("rail").querySelectorAll("summary")) summary.tabIndex = -1;
  for (const link of railLinks) {
    const current = link.dataset.pass === state.pass.key;
    setFlag(link, "aria-current", current);
    link.tabIndex = current ? 0 : -1;
    if (!current) continue;
    link.closest("details")?.setAttribute("open", "");
    reveal(byId("rail"), link, byId("rail").contains(document.activeElement));
  }
}

function drawStage() {
  const shown = currentListing();
  const isPass = state.stage === "passes" && Boolean(state.pass);
  const isLayout = state.stage === "layouts" && Boolean(state.layout);
  const visible = {
    rail: isPass,
    step: isPass,
    extent: isPass && state.pass.diff,
    form: shown?.reading,
    switches: isPass || shown?.reading,
    listing: shown,
    "stage-foot": shown,
    layouts: isLayout,
  };
  for (const [id, on] of Object.entries(visible)) byId(id).hidden = !on;
  for (const tab of tabs) setFlag(tab, "aria-current", tab.dataset.stage === state.stage);
  for (const button of byId("switches").querySelectorAll("[data-form], [data-extent]")) {
    const { form, extent } = button.dataset;
    button.setAttribute("aria-pressed", form === state.form || extent === state.extent);
  }

  const noLayouts = state.stage === "layouts" && data.listings.cuda;
  const missing = noLayouts ? _("No buffer has a layout to draw.") : _("This stage was not reached.");
  const plain = isLayout ? [] : [prose(shown ? ABOUT[state.stage] ?? "" : missing)];
  byId("about").replaceChildren(...(isPass ? aboutPass(state.pass) : plain));
  listing.moveTo(null);
  if (shown) drawListing(shown);
  else listing.box.replaceChildren();
  if (isPass) drawRail();
  drawCounts(listing.box.querySelectorAll(".row:not(.removed)"));
  select(state.origin);
}

/** Beside each Python line, how many lines of this stage it became. */
function drawCounts(rows) {
  const origins = [...rows].map((row) => row.dataset.origin);
  if (state.stage === "layouts") origins.push(...data.layouts.map(layoutOrigin));
  const counts = new Map();
  for (const origin of origins) counts.set(origin, (counts.get(origin) ?? 0) + 1);
  for (const row of python.rows) row.lastChild.textContent = counts.get(row.dataset.origin) ?? "";
  byId("python-foot").textContent =
    state.stage === "layouts"
      ? _("The figures on the right count the buffers drawn for each line.")
      : _("The figures on the right count the lines of {{1}} from each line.", NOUNS[state.stage]);
}

// Selecting a line

function lineName(row) {
  const number = row.dataset.origin.split(":")[1];
  return row.dataset.file ? _("Line {{1}} of {{2}}", number, row.dataset.file) : _("Line {{1}}", number);
}

function describeSelection(source, marked) {
  if (!source && listing.cursor) return _("This line cannot be attributed to a line of Python.");
  if (state.stage === "layouts") {
    return source && layoutOrigin(state.layout) === state.origin
      ? _("{{1}} allocates {{2}}. Point at an element to see where it lives.", lineName(source), state.layout.buffer)
      : _("Choose a buffer, then point at an element to see where it lives.");
  }
  if (!currentListing()) return source ? _("{{1}} is selected.", lineName(source)) : _("There is nothing to show here.");
  if (!source) return _("Select a line on either side to see what it became, or where it came from.");
  const noun = NOUNS[state.stage];
  if (!marked.length) return _("{{1}} has no {{2}} that can be attributed to it.", lineName(source), noun);
  const removed = marked.filter((row) => row.classList.contains("removed")).length;
  const lost = removed && _("The pass removed or replaced {{1}}.", removed);
  return sentences(_("{{1}} became {{2}} of {{3}}.", lineName(source), countedLines(marked.length - removed), noun), lost);
}

/** Whether a marked row is part of the same stretch as the last row above it that has text. */
function continues(row) {
  let above = row.previousElementSibling;
  while (above && !above.lastChild.textContent.trim()) above = above.previousElementSibling;
  return above?.matches(".marked") && above.matches(".removed") === row.matches(".removed");
}

/** The compiler knows a statement of several lines by its first. */
function originOf(row) {
  const { origin, statement } = row.dataset;
  return !attributed.has(origin) && attributed.has(statement) ? statement : origin;
}

/** Select a Python line. The pane that it was chosen `from` stays where it is. */
function select(origin, from = null) {
  const [source] = python.mark(origin);
  state.origin = source ? origin : null;
  if (from !== python) python.moveTo(source);
  if (from !== python && source) reveal(python.box, source);
  if (from !== listing) listing.moveTo(null);

  const marked = listing.mark(state.origin);
  const top = () => listing.cursor?.getBoundingClientRect().top ?? 0;
  const topBefore = top();
  foldRows(listing.box);
  listing.box.scrollTop += top() - topBefore;
  places = marked.filter((row) => !continues(row));
  if (from === listing) {
    const at = marked.indexOf(listing.cursor);
    goToPlace(places.findLastIndex((row) => marked.indexOf(row) <= at), false);
  } else {
    // A product's first lines are arithmetic on addresses, so show the multiplication itself.
    const kept = marked.filter((row) => !row.classList.contains("removed"));
    const chief = kept.find((row) => /\b[HIQ]G?MMA\.|mma\.sync|mma_async/.test(row.textContent)) ?? kept[0];
    const at = marked.indexOf(chief);
    goToPlace(Math.max(0, places.findLastIndex((row) => marked.indexOf(row) <= at)), true, chief);
  }

  if (state.stage === "layouts" && state.layout) {
    if (from === python && layoutOrigin(state.layout) !== origin) {
      state.layout = data.layouts.find((layout) => layoutOrigin(layout) === origin) ?? state.layout;
    }
    sheet.draw(state.layout);
    [...byId("buffers").children].forEach((button, i) => {
      button.setAttribute("aria-pressed", data.layouts[i] === state.layout);
    });
  }
  for (const tab of tabs) {
    const other = data.listings[tab.dataset.stage];
    const count = source && other && !other.reading && other.origins.filter((o) => o === origin).length;
    tab.lastChild.textContent = count || "";
  }
  picked = from === listing ? listing.cursor : null;
  const maker = picked ? describeMaker(data, picked, currentListing().language) : "";
  byId("status").textContent = sentences(describeSelection(source, marked), maker);
  if (from) writeAddress("replaceState");
}

function goToPlace(index, scroll = true, row = null) {
  byId("steps").hidden = !places.length;
  if (!places.length) return;
  place = (index + places.length) % places.length;
  byId("position").textContent = places.length === 1 ? _("1 of 1 place") : _("{{1}} of {{2}} places", place + 1, places.length);
  if (!scroll) return;
  listing.moveTo(row ?? places[place]);
  reveal(listing.box, listing.cursor);
}

// The address

function writeAddress(method) {
  const isPass = state.stage === "passes" && state.pass;
  const parts = new URLSearchParams(isPass ? { pass: state.pass.key } : { stage: state.stage });
  if (state.stage === "layouts" && state.layout) parts.set("buffer", state.layout.key);
  const [file, line] = state.origin?.split(":") ?? [];
  if (line && file !== "0") parts.set("file", file);
  if (line) parts.set("line", line);
  for (const key of ["form", "extent"]) if (state[key] !== START[key]) parts.set(key, state[key]);
  if (picked) parts.set("row", picked.id.replace("row-", ""));
  if (location.hash !== `#${parts}`) history[method](null, "", `#${parts}`);
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const pass = data.passes.find((run) => run.key === parts.get("pass"));
  const layout = data.layouts.find((one) => one.key === parts.get("buffer"));
  const stage = tabs.find((tab) => tab.dataset.stage === parts.get("stage"))?.dataset.stage;
  state.stage = pass ? "passes" : stage ?? START.stage;
  state.form = parts.get("form") === "raw" ? "raw" : START.form;
  state.extent = ["diff", "whole"].includes(parts.get("extent")) ? parts.get("extent") : START.extent;
  state.pass = pass ?? (location.hash ? state.pass : START.pass);
  state.layout = layout ?? state.layout;
  const line = parts.has("line") && `${parts.get("file") ?? 0}:${parts.get("line")}`;
  state.origin = line || layoutOrigin(layout);
  if (!location.hash && failed) state.origin = document.querySelector(".error a")?.dataset.origin;
  drawStage();
  const row = byId(`row-${parts.get("row")}`);
  if (row) {
    listing.pick(row, false);
    reveal(listing.box, row);
  }
  const found = { pass, stage, buffer: layout, line: state.origin };
  const lost = Object.keys(found).find((key) => parts.has(key) && !found[key]);
  if (lost) byId("status").textContent = _("This page has no {{1}} “{{2}}”.", lost, parts.get(lost));
  if (location.hash) byId("bench").scrollIntoView();
}

function go(change, method = "pushState") {
  Object.assign(state, change);
  drawStage();
  writeAddress(method);
}

function stepPass(stride) {
  if (state.stage !== "passes") return;
  const at = data.passes.indexOf(state.pass);
  const ahead = notable.filter((run) => (data.passes.indexOf(run) - at) * stride > 0);
  if (ahead.length) go({ pass: ahead.at(stride > 0 ? 0 : -1) }, "replaceState");
}

// Events

const findPass = (link) => data.passes.find((run) => run.key === link.dataset.pass);

document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  // The other architecture has the same Python lines, and other rows.
  if (control?.matches(".twin")) control.hash = location.hash.replace(/&row=\d+/, "");
  if (control?.matches(".language-switch")) control.hash = location.hash;
  if (!control || hasModifier(event)) return;
  const { stage, pass, origin, form, extent } = control.dataset;
  if (stage) go({ stage });
  else if (pass) go({ pass: findPass(control) });
  else if (form || extent) go(form ? { form } : { extent });
  else if (origin) {
    go({ origin });
    byId("bench").scrollIntoView();
    python.box.focus({ preventScroll: true });
  } else return;
  event.preventDefault();
});

const SHORTCUTS = {
  n: () => goToPlace(place + 1),
  p: () => goToPlace(place - 1),
  "]": () => stepPass(1),
  "[": () => stepPass(-1),
  Escape: () => select(null, document),
};
byId("bench").addEventListener("keydown", (event) => {
  if (!hasModifier(event)) SHORTCUTS[event.key]?.();
});
byId("next").addEventListener("click", SHORTCUTS.n);
byId("previous").addEventListener("click", SHORTCUTS.p);
byId("later").addEventListener("click", SHORTCUTS["]"]);
byId("earlier").addEventListener("click", SHORTCUTS["["]);

// The list of passes is one tab stop, and the arrow keys move within it.
byId("rail").addEventListener("keydown", (event) => {
  if (!(event.key in STRIDES) || hasModifier(event)) return;
  event.preventDefault();
  const stops = [...byId("rail").querySelectorAll(":scope > a, summary, [open] > a")];
  const stop = stops[clamp(stops.indexOf(event.target) + STRIDES[event.key], 0, stops.length - 1)];
  stop.focus();
  if (stop.dataset.pass) go({ pass: findPass(stop) }, "replaceState");
});
addEventListener("hashchange", readAddress);

// Start

// A copy that the book hosts follows the theme that the reader chose there.
if (document.querySelector(".back") && location.protocol.startsWith("http") && navigator.cookieEnabled) {
  const site = new URL(document.documentElement.lang === "en" ? ".." : "../..", location);
  const chosen = JSON.parse(localStorage.getItem(`${site.pathname}.__palette`))?.color;
  if (chosen) document.documentElement.style.colorScheme = chosen.scheme === "slate" ? "dark" : "light";
}
for (const row of python.rows) row.setAttribute("role", "option");
for (const name of python.box.querySelectorAll(".file-name")) name.setAttribute("aria-hidden", "true");
for (const layout of data.layouts) {
  const kind = element("small", "", layout.kind === "shared" ? _("shared") : layout.kind);
  const button = element("button", layout.kind, layout.key, " ", kind);
  button.addEventListener("click", () => go({ layout, origin: layoutOrigin(layout) }));
  byId("buffers").append(button);
}
document.documentElement.classList.add("ready");
readAddress();
const firstCounted = python.rows.find((row) => row.lastChild.textContent);
if (firstCounted && !state.origin) reveal(python.box, firstCounted);
