// The error catalogue's box: the entries for a pasted message or a symptom, and where else to look.
import { _, pieces } from "./say.js";
import { address, element, sections } from "./search/book.js";
import { letters, messageIn, quoting } from "./search/messages.js";
import { COMMON, analyse, isChinese, withoutQuestion, words } from "./search/words.js";

const finder = document.querySelector(".error-finder");
const box = finder.querySelector("textarea");
const results = finder.querySelector("[role=status]");
const MOST = 8;

const keys = (text) => words(text).map((word) => analyse(word).key);

// An entry's prose, and not its listings, whose names would match nearly anything.
const entries = [...document.querySelectorAll("h3 + .symptom")].map((symptom) => {
  const heading = symptom.previousElementSibling;
  const title = heading.textContent.replace("¶", "");
  const paragraphs = [title];
  for (let part = symptom; part && !part.matches("h2, h3"); part = part.nextElementSibling) {
    if (part.matches("p, .symptom")) paragraphs.push(part.textContent);
  }
  return {
    links: [{ href: `#${heading.id}`, title }],
    phrases: JSON.parse(symptom.dataset.phrases).map(letters),
    said: letters(symptom.querySelector("samp")?.textContent ?? ""),
    keys: keys(paragraphs.join("\n")),
  };
});

const symptoms = [...document.querySelectorAll("#symptoms tbody tr")].map(({ cells: [seen, causes] }) => ({
  links: [...causes.querySelectorAll("a:not(.term)")].map((link) => ({ href: link.href, title: `${seen.textContent}: ${link.textContent}` })),
  keys: keys(seen.textContent),
}));

/** From the surest test to the loosest. The first that finds anything decides. */
const onThisPage = (text) => {
  const [pasted, message] = [letters(text), letters(messageIn(text))];
  const typed = keys(withoutQuestion(messageIn(text)));
  const wanted = typed.filter((key) => !COMMON.has(key));
  const hasAll = (have) => wanted.length > 0 && wanted.every((key) => have.includes(key));
  // "Out of memory" is a phrase. Its words are in many entries, and mean nothing apart.
  const isPhrase = typed.slice(1, -1).includes("of");
  const fits = (have) => (isPhrase ? ` ${have.join(" ")} `.includes(` ${typed.join(" ")} `) : hasAll(have));
  // Few people word a symptom in Chinese with the very characters of the table. A name counts as two pairs.
  const shared = (row) => wanted.reduce((sum, key) => sum + row.keys.includes(key) * (isChinese(key) ? 1 : 2), 0);
  const most = wanted.some(isChinese) ? Math.max(2, ...symptoms.map(shared)) : Infinity;
  return [
    entries.filter((entry) => entry.phrases.some((phrase) => pasted.includes(phrase))),
    entries.filter((entry) => message.trim().includes(" ") && wanted.length > 1 && entry.said.includes(message)),
    symptoms.filter((row) => fits(row.keys)),
    entries.filter((entry) => fits(entry.keys)),
    symptoms.filter((row) => shared(row) === most),
  ].find((found) => found.length)?.flatMap((found) => found.links);
};

const elsewhere = async (text) =>
  quoting(await sections().catch(() => []), text, true)
    .slice(0, 3)
    .map(({ url, page, title }) => ({ href: address(url), title: page === title ? page : `${page}: ${title}` }));

const link = (href, text) => element("a", { href }, text);

const show = async () => {
  const text = box.value;
  if (!text.trim()) return results.replaceChildren();
  const here = onThisPage(text);
  const found = here ?? (await elsewhere(text));
  if (text !== box.value) return;

  const items = found.slice(0, MOST).map(({ href, title }) => element("li", {}, link(href, title)));
  if (found.length > MOST) items.push(element("li", {}, _("and {{1}} more", found.length - MOST)));
  const verdict = here ? [] : [found.length ? _("The book prints a message like this in:") : _("No entry matches.")];
  results.replaceChildren(
    ...verdict.map((sentence) => element("p", {}, sentence)),
    ...(items.length ? [element("ul", {}, ...items)] : []),
    element("p", { className: "onward" },
      ...pieces(
        _("{{1}} {{2}}, look through {{3}}, run {{4}} on your file, or follow {{5}}."),
        found.length ? _("If that is not it,") : _("You can"),
        link(address("", { q: messageIn(text) }), _("search the whole book")),
        link("#symptoms", _("the symptoms")),
        link(address("explain/"), "tilebook explain"),
        link(address("19_debugging/"), _("chapter 19's method")),
      )),
  );
};

box.addEventListener("input", show);
box.value ||= new URLSearchParams(location.search).get("message") ?? ""; // from the site's search
finder.hidden = false;
show();
