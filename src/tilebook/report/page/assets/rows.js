// Turn a listing, or the diff of two, into rows.

const CONTEXT = 3;
const SIGNS = { added: "+", removed: "−", same: "" };

function lineOf(lines, listing, form, index, kind = "same") {
  const view = listing[form];
  const raw = view.rawLines?.[index] ?? index;
  const tokens = lines[listing.language][view.text[index]];
  return { kind, tokens, indent: view.indent[index], number: raw + 1, origin: listing.origins[raw] };
}

function wholeLines(lines, listing, form) {
  return listing[form].text.map((_, index) => lineOf(lines, listing, form, index));
}

function diffLines(lines, before, after, form, runs) {
  const groups = runs.map(([kind, start, count]) =>
    Array.from({ length: count }, (_, i) =>
      lineOf(lines, kind === "removed" ? before : after, form, start + i, kind),
    ),
  );
  groups.forEach((group, i) => {
    const next = groups[i + 1];
    if (group[0].kind === "removed" && next?.[0].kind === "added" && next.length === group.length) {
      group.forEach((line, j) => markEdit(line, next[j]));
    }
    if (group[0].kind !== "same") return;
    const far = group.slice(i > 0 ? CONTEXT : 0, next ? -CONTEXT : undefined);
    if (far.length > 1) for (const line of far) line.far = true;
  });
  return groups.flat();
}

/** If two lines are mostly alike, note in each the stretch of words in which they differ. */
function markEdit(...pair) {
  const [a, b] = pair.map((line) => line.tokens.map(([, text]) => text).join("").match(/\w+|\W/g) ?? []);
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (tail < shorter - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  if (head + tail < shorter / 3) return;
  [a, b].forEach((words, side) => {
    pair[side].edit = [head, words.length - tail].map((end) => words.slice(0, end).join("").length);
  });
}

function drawText(line) {
  const text = element("span", "text", element("span", "indent", " ".repeat(line.indent)));
  text.style.setProperty("--indent", line.indent);
  let [from, to] = line.edit ?? [0, 0];
  for (const [kind, value] of line.tokens) {
    const [start, end] = [from, to].map((edge) => clamp(edge, 0, value.length));
    const edited = start < end && element("mark", "", value.slice(start, end));
    const pieces = edited ? [value.slice(0, start), edited, value.slice(end)] : [value];
    text.append(...(kind ? [element("span", kind, ...pieces)] : pieces));
    from -= value.length;
    to -= value.length;
  }
  return text;
}

function drawRow(line, index) {
  const from = element("span", "from");
  const number = element("span", "number", line.kind === "removed" ? "" : line.number);
  const sign = element("span", "sign", SIGNS[line.kind]);
  const row = element("div", `row ${line.kind}`, number, from, sign, drawText(line));
  row.id = `row-${index}`;
  row.setAttribute("role", "option");
  if (line.far) row.classList.add("far");
  if (line.origin) {
    const [file, at] = line.origin.split(":");
    row.dataset.origin = line.origin;
    from.append(file === "0" ? at : `${at}*`);
  } else if (line.tokens.length) {
    from.append("?");
    from.classList.add("unknown");
  }
  return row;
}

/** Hide the unchanged rows that are far from a change and not marked, behind one row a stretch. */
function foldRows(box) {
  for (const gap of box.querySelectorAll(".gap")) gap.remove();
  let stretch = [];
  for (const row of [...box.children, null]) {
    if (row) row.hidden = row.matches(".far:not(.marked, .cursor)");
    if (row?.hidden) stretch.push(row);
    else if (stretch.length) {
      const gap = element("div", "row gap", counted(stretch.length, _("Show {{1}} unchanged line"), _("Show {{1}} unchanged lines")));
      gap.id = `gap-${stretch[0].id}`;
      gap.setAttribute("role", "option");
      stretch[0].before(gap);
      stretch = [];
    }
  }
}

/** Show what `gap` hides, and return the first of it. */
function unfoldRows(gap) {
  const first = gap.nextElementSibling;
  for (let row = first; row?.hidden; row = row.nextElementSibling) {
    row.classList.remove("far");
    row.hidden = false;
  }
  gap.remove();
  return first;
}
