// Load a page in a hidden frame as wide as a phone, where it runs and is laid out but never painted.
async ([url, width]) => {
  const frame = Object.assign(document.createElement("iframe"), { src: url, width, height: 800 });
  frame.style.cssText = "visibility: hidden; border: 0";
  await new Promise((loaded) => {
    frame.onload = loaded;
    document.body.append(frame);
  });
  const page = frame.contentDocument;
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  for (const fold of all("details")) fold.open = true;

  const ratios = all("td").filter((cell) => cell.matches(".ratio") || /^\d+\.\d+×/.test(cell.textContent.trim()));
  const hidden = (cell) => box(cell).right > Math.min(width, box(cell.closest(".wide, .md-typeset__scrollwrap")).right) + 1;

  // Labels side by side need a space between them. A box is taller than its letters, and so may
  // overlap that of the line above by a quarter.
  const touching = all("figure svg").flatMap((drawing) => {
    const labels = all("text", drawing).map((label) => [label.textContent, box(label)]);
    return labels.flatMap(([text, a], i) =>
      labels.slice(0, i)
        .filter(([, b]) => Math.max(a.left - b.right, b.left - a.right) < 0.2 * Math.min(a.height, b.height))
        .filter(([, b]) => Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.25 * Math.min(a.height, b.height))
        .map(([other]) => `${other} | ${text}`));
  });
  // A label stays inside its drawing, and inside the box that it is centred in.
  const spilling = all("figure svg text").filter((label) => {
    const [a, drawing] = [box(label), label.closest("svg")];
    const middle = (b) => (b.left + b.right) / 2;
    const holders = all("rect", drawing).map(box)
      .filter((b) => Math.abs(middle(a) - middle(b)) < 2 && b.top < a.top + 2 && b.bottom > a.bottom - 2);
    const leaves = (b) => a.left < b.left - 2 || a.right > b.right + 2;
    return leaves(box(drawing)) || (holders.length > 0 && holders.every(leaves));
  }).map((label) => label.textContent);
  const found = {
    title: page.querySelector("article h1")?.textContent,
    width: page.documentElement.scrollWidth,
    ratios: ratios.length,
    hiddenRatios: ratios.filter(hidden).map((cell) => cell.parentElement.textContent.replace(/\s+/g, " ")),
    touching,
    spilling,
  };
  frame.remove();
  return found;
}
