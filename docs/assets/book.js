// Give Material's widgets the names and the keyboard access that they lack.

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

// A link to a heading whose section is one closed box means the box: open it.
const openTarget = () => {
  const heading = document.getElementById(location.hash.slice(1));
  for (let part = heading?.nextElementSibling; part && !part.matches("h2, h3"); part = part.nextElementSibling) {
    if (part.matches("details.opens")) part.open = true;
  }
};
openTarget();
addEventListener("hashchange", openTarget);

// The language switch leads to the section that is being read. Both editions have the same anchors.
const sectionInView = () => {
  const top = (element) => element.getBoundingClientRect().top;
  const named = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (named && top(named) >= 0 && top(named) < innerHeight) return named.id;
  const headings = [...document.querySelectorAll("article :is(h2, h3, h4)[id]")];
  return (scrollY && headings.findLast((each) => each.offsetParent && top(each) < innerHeight / 4)?.id) || "";
};
const otherEdition = document.querySelector(".language-switch");
for (const event of ["pointerdown", "click"]) {
  otherEdition?.addEventListener(event, () => (otherEdition.hash = sectionInView()));
}
