// Give Material's widgets the names and the keyboard access that they lack.
for (const [selector, name] of [
  [".md-search", "Search"],
  [".md-search__scrollwrap", "Search results"],
]) {
  document.querySelector(selector)?.setAttribute("aria-label", name);
}

// Material adds these after the page has loaded, and some only when they scroll into view.
const mendWidgets = () => {
  // Each listing's copy button sits in an unnamed <nav>, which is no place to navigate to.
  for (const nav of document.querySelectorAll("nav.md-code__nav:not([role])")) {
    nav.setAttribute("role", "none");
  }
  for (const table of document.querySelectorAll(".md-typeset__scrollwrap:not([tabindex])")) {
    table.tabIndex = 0;
  }
};
mendWidgets();
new MutationObserver(mendWidgets).observe(document.body, { childList: true, subtree: true });
