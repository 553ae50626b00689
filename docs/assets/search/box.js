// The search box in the header: opening it, its keys, and the words that it carries to the next page.
import { _ } from "../say.js";

const open = document.querySelector("#__search"); // Material's styles show the results while this is checked
const search = document.querySelector(".md-search");
const box = search.querySelector("input");
const status = search.querySelector("[role=status]");
const list = search.querySelector("ol");
const INVITATION = status.textContent;

// A reader who never searches loads nothing more.
const engine = () => import("./results.js");

const setOpen = (wanted) => open.checked !== wanted && open.click();

const show = async () => {
  const query = box.value;
  let answer = { items: [], status: INVITATION };
  try {
    if (query.trim()) answer = await (await engine()).results(query);
  } catch {
    answer.status = _("The index could not be loaded. Check the connection, and type again.");
  }
  if (query !== box.value) return;
  status.textContent = answer.status;
  list.replaceChildren(...answer.items);
  list.closest(".md-search__scrollwrap").scrollTop = 0;
};

box.addEventListener("focus", () => {
  setOpen(true);
  engine().then(({ prepare }) => prepare()).catch(() => {}); // `show` reports it
});
box.addEventListener("input", () => {
  setOpen(true);
  show();
});
open.addEventListener("change", () => (open.checked ? box.focus() : box.blur()));
list.addEventListener("click", (event) => event.ctrlKey || event.metaKey || setOpen(false));
search.addEventListener("focusout", ({ relatedTarget: next }) => next && !search.contains(next) && setOpen(false));

box.form.addEventListener("reset", () => {
  box.value = "";
  box.focus();
  show();
});
box.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await show();
  list.querySelector("a")?.click();
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!open.checked) {
    if (!["/", "s", "f"].includes(event.key) || event.target.matches("input[type=text], textarea, select")) return;
    event.preventDefault();
    box.focus();
    box.select();
  } else if (event.key === "Escape") {
    setOpen(false);
  } else if (step) {
    event.preventDefault();
    const stops = [box, ...list.querySelectorAll("a")];
    stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
  } else if (event.key.length === 1 || event.key === "Backspace") {
    box.focus();
  }
});

const parameters = new URLSearchParams(location.search);
if (parameters.has("h")) {
  import("./highlight.js").then(({ highlight }) => highlight(document.querySelector("article"), parameters.get("h")));
}
if (parameters.has("q")) {
  box.value = parameters.get("q");
  box.focus();
  show();
}
