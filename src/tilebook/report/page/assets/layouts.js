// Draw one buffer's layout as a sheet of its elements.

const WARP = 32;
const BANKS = 32;
const BANK_BITS = 32;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

class Sheet {
  layout = null;

  constructor(box, about, readout) {
    Object.assign(this, { box, about, readout });
    const indexOf = (event) => event.target.closest("td")?.dataset.index;
    box.addEventListener("mouseover", (event) => this.describe(Number(indexOf(event) ?? this.chosen)));
    box.addEventListener("mouseleave", () => this.describe(this.chosen));
    box.addEventListener("click", (event) => this.choose(Number(indexOf(event) ?? this.chosen)));
    box.addEventListener("keydown", (event) => this.press(event));
  }

  /** The thread of a fragment's element, or the bank of a shared one. */
  owner(index) {
    const { kind, threads, offsets, element_bits } = this.layout;
    if (kind === "fragment") return threads[index];
    return Math.floor((offsets[index] * element_bits) / BANK_BITS) % BANKS;
  }

  draw(layout) {
    if (layout === this.layout) return;
    this.layout = layout;
    const [rows, columns] = layout.window;
    const range = (count) => Array.from({ length: count }, (_, i) => i);
    this.cells = layout.offsets.map((_, index) => this.drawCell(index));
    const head = element("tr", "", element("td"), ...range(columns).map((c) => element("th", "", c)));
    const body = range(rows).map((r) =>
      element("tr", "", element("th", "", r), ...this.cells.slice(r * columns, (r + 1) * columns)),
    );
    const parts = [element("thead", "", head), element("tbody", "", ...body)];
    this.box.replaceChildren(element("table", layout.kind, ...parts));
    const digits = String(layout.offsets.reduce((a, b) => Math.max(a, b), 0)).length;
    this.box.style.setProperty("--cell", `${Math.max(26, 6 * digits + 2)}px`);
    this.box.style.setProperty("--columns", columns);
    this.box.scrollTo(0, 0);
    this.drawAbout();
    this.kin = [];
    this.choose(0);
  }

  drawCell(index) {
    const { kind, offsets, window } = this.layout;
    const owner = this.owner(index);
    const cell = element("td", "", element("b", "", owner), element("small", "", offsets[index]));
    cell.dataset.index = index;
    // A shade for each four lanes, or for each four banks: 16 bytes, the unit that swizzles move.
    cell.style.setProperty("--shade", Math.floor((owner % WARP) / 4));
    if (kind === "fragment") {
      const otherWarp = (i) => Math.floor(this.owner(i) / WARP) !== Math.floor(owner / WARP);
      if (index % window[1] && otherWarp(index - 1)) cell.classList.add("left");
      if (index >= window[1] && otherWarp(index - window[1])) cell.classList.add("top");
    }
    return cell;
  }

  drawAbout() {
    const { kind, dtype, shape, offsets, window, formula } = this.layout;
    const what = [shape.join(" × "), `\`${dtype}\``];
    const key =
      kind === "fragment"
        ? _("{{1}} elements of {{2}} in registers. Each cell has the thread that holds the element, and under it the element's place in that thread's registers. Heavy lines separate warps.", ...what)
        : _("{{1}} elements of {{2}} in shared memory. Each cell has the element's bank, and under it the element's offset. Both are counted from the start of the buffer.", ...what);
    const partial = offsets.length < shape.reduce((a, b) => a * b, 1);
    const corner = partial && _("The first {{1}} are shown.", window.join(" × "));
    const summary = element("summary", "", _("The formula that TileLang inferred"));
    this.about.replaceChildren(
      prose(sentences(key, corner)),
      element("details", "", summary, element("pre", "", formula)),
    );
  }

  choose(index) {
    this.cells[this.chosen]?.classList.remove("cursor");
    this.chosen = index;
    this.cells[index]?.classList.add("cursor");
    this.describe(index);
  }

  describe(index) {
    const { buffer, kind, shape, offsets, window, replicas, element_bits } = this.layout;
    if (!this.cells[index]) return this.readout.replaceChildren();
    const owner = this.owner(index);
    for (const cell of this.kin) cell.classList.remove("kin");
    this.kin = this.cells.filter((_, other) => this.owner(other) === owner);
    for (const cell of this.kin) cell.classList.add("kin");

    const leading = shape.slice(2).map(() => 0);
    const at = shape.length < 2 ? [index] : [...leading, Math.floor(index / window[1]), index % window[1]];
    const copies =
      replicas > 1 && counted(replicas - 1, _("It has a copy in {{1}} other thread."), _("It has a copy in {{1}} other threads."));
    const kin = counted(this.kin.length, _("{{1}} cell"), _("{{1}} cells"));
    const where =
      kind === "fragment"
        ? sentences(
            _("is element {{1}} of thread {{2}} (warp {{3}}, lane {{4}}).", offsets[index], owner, Math.floor(owner / WARP), owner % WARP),
            copies,
            _("Outlined: the {{1}} with the same thread.", kin),
          )
        : sentences(
            _("is in bank {{1}}, at offset {{2}} (byte {{3}}).", owner, offsets[index], Math.floor((offsets[index] * element_bits) / 8)),
            _("Outlined: the {{1}} with the same bank.", kin),
          );
    const name = element("code", "", `${buffer}[${at.join(", ")}]`);
    this.readout.replaceChildren(name, ` ${where}`);
  }

  press(event) {
    if (!(event.key in MOVES) || hasModifier(event)) return;
    event.preventDefault();
    const [rows, columns] = this.layout.window;
    const [down, across] = MOVES[event.key];
    const row = clamp(Math.floor(this.chosen / columns) + down, 0, rows - 1);
    this.choose(row * columns + clamp((this.chosen % columns) + across, 0, columns - 1));
    this.cells[this.chosen].scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
