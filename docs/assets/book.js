// Give Material's widgets the names and the keyboard access that they lack.
for (const [selector, name] of [
  [".md-search", "Search"],
  [".md-search__scrollwrap", "Search results"],
]) {
  document.querySelector(selector)?.setAttribute("aria-label", name);
}

// Each listing's copy button sits in an unnamed <nav>, which is no place to navigate to.
const demoteCodeNavs = () => {
  for (const nav of document.querySelectorAll("nav.md-code__nav:not([role])")) {
    nav.setAttribute("role", "none");
  }
};
demoteCodeNavs();
new MutationObserver(demoteCodeNavs).observe(document.body, { childList: true, subtree: true });

for (const table of document.querySelectorAll(".md-typeset__scrollwrap")) table.tabIndex = 0;
