// Let the reader pick a cell of a tile map, and mark its group. The counts come with the page.
for (const figure of document.querySelectorAll(".tile-map")) {
  const groupings = JSON.parse(figure.querySelector("script").textContent);
  const views = [...figure.querySelectorAll(".view")];
  const [viewMenu, groupingMenu] = figure.querySelectorAll("select");
  let [row, column] = [0, 0];

  const draw = () => {
    const table = views[viewMenu.selectedIndex].querySelector("table");
    const cells = [...table.querySelectorAll("tbody td")];
    const headings = table.querySelectorAll("thead th");
    row = Math.max(0, Math.min(row, cells.length / headings.length - 1));
    column = Math.max(0, Math.min(column, headings.length - 1));
    const at = row * headings.length + column;
    const picked = cells[at];
    const { of_cell: groups, notes, loads } = groupings[viewMenu.selectedIndex][groupingMenu.value];

    views.forEach((view, index) => (view.hidden = index !== viewMenu.selectedIndex));
    cells.forEach((cell, index) => {
      cell.classList.toggle("on", groups[index] === groups[at]);
      cell.setAttribute("aria-selected", groups[index] === groups[at]);
      cell.tabIndex = index === at ? 0 : -1;
    });

    const [text, small] = picked.textContent.split(" ");
    const parts = {
      row: picked.parentElement.cells[0].textContent,
      column: headings[column].textContent,
      text,
      small,
    };
    const sentence = figure.dataset.sentence.replace(/\{(\w+)\}/g, (_, name) => parts[name]);
    figure.querySelector(".reading").textContent = `${sentence} ${notes[groups[at]]}`;

    const asked = loads[groups[at]] ?? [];
    const total = asked.reduce((sum, words) => sum + words, 0);
    const tallest = Math.min(total, cells.length / headings.length);
    figure.querySelectorAll(".loads span").forEach((bar, bank) => {
      bar.style.height = `${(100 * asked[bank]) / Math.max(tallest, ...asked)}%`;
      bar.dataset.words = asked[bank] || "";
    });
    return picked;
  };

  figure.addEventListener("change", draw);
  figure.addEventListener("click", (event) => {
    const cell = event.target.closest("tbody td");
    if (!cell) return;
    [row, column] = [cell.parentElement.sectionRowIndex, cell.cellIndex - 1];
    draw().focus();
  });
  figure.addEventListener("keydown", (event) => {
    const move = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      Home: [0, -Infinity],
      End: [0, Infinity],
    }[event.key];
    if (!move || event.altKey || event.metaKey || !event.target.matches("td")) return;
    event.preventDefault();
    [row, column] = [row + move[0], column + move[1]];
    draw().focus();
  });

  for (const view of views) {
    view.querySelector(".still").hidden = true;
    view.querySelector(".wide").removeAttribute("tabindex"); // the picked cell takes the focus
    view.querySelector("table").setAttribute("role", "grid");
    view.querySelector("table").setAttribute("aria-multiselectable", "true");
  }
  for (const part of figure.querySelectorAll(".menus, .reading, .loads, .hint")) part.hidden = false;
  draw();
}
