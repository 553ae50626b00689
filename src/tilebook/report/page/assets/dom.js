// Small helpers. Text only ever enters the document as text nodes.

const byId = (id) => document.getElementById(id);

// A copy that a translated edition hosts carries its words. That build finds each call of `_`.
const WORDS = JSON.parse(byId("words").textContent);

/** A text in the page's language, with each blank that has a value filled. */
const _ = (text, ...values) =>
  (Object.hasOwn(WORDS, text) ? WORDS[text] : text).replace(/\{\{(\d+)\}\}/g, (blank, n) => values[n - 1] ?? blank);

/** Sentences in a row. Chinese has no space after its full stop. */
const sentences = (...parts) => parts.filter(Boolean).join(" ").replace(/(?<=[。；，：]) /g, "");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (children.length) node.append(...children);
  return node;
}

/** A paragraph, with what is in backticks set as code. */
function prose(text, className = "") {
  const pieces = text.split("`").map((piece, i) => (i % 2 ? element("code", "", piece) : piece));
  return element("p", className, ...pieces);
}

const counted = (count, one, many) => _(count === 1 ? one : many, count.toLocaleString("en"));
const countedLines = (count) => counted(count, _("{{1}} line"), _("{{1}} lines"));

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;

function setFlag(node, attribute, on) {
  if (on) node.setAttribute(attribute, "true");
  else node.removeAttribute(attribute);
}

/** Scroll `box`, and never the page, to show `node`: a little below the top, unless `gently`. */
function reveal(box, node, gently = false) {
  const outer = box.getBoundingClientRect();
  const inner = node.getBoundingClientRect();
  const [above, below] = [inner.top - outer.top, inner.bottom - outer.top - box.clientHeight];
  if (above >= 0 && below <= (gently ? 0 : -box.clientHeight / 4)) return;
  if (!gently) box.scrollTop += above - box.clientHeight / 4;
  else box.scrollTop += above < 0 ? above : Math.min(above, below);
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}
