// Turn what was typed into a list of links.
import { _ } from "../say.js";
import { address, element, sections } from "./book.js";
import { looksLikeError, messageIn, quoting } from "./messages.js";
import { Ranker } from "./rank.js";
import { analyse, places, words } from "./words.js";

const MOST = 30;
const MOST_QUOTING = 3;
const TEASER = 170; // characters

let ranker;

export const prepare = async () => {
  const all = await sections();
  ranker ??= new Ranker(all);
  return all;
};

const marked = (text, keys) => {
  let done = 0;
  const pieces = places(text, keys).flatMap(([start, end]) => {
    const before = text.slice(done, start);
    done = end;
    return [before, element("mark", {}, text.slice(start, end))];
  });
  return [...pieces, text.slice(done)];
};

const matches = (text, keys) => places(text, keys).map((place) => text.slice(...place));

/** The first paragraph, or failing that the line of a listing, that has most of the words. */
const teaser = (section, keys) => {
  const lines = ["prose", "printed", "code"].flatMap((field) => section[field]?.split("\n") ?? []);
  const counts = lines.map((line) => new Set(matches(line, keys).flatMap(words).map((word) => analyse(word).key)).size);
  const line = lines[counts.indexOf(Math.max(...counts))] ?? "";
  const first = places(line, keys)[0]?.[0] ?? 0;
  const length = /\p{sc=Han}/u.test(line) ? TEASER / 2 : TEASER; // its characters are twice as wide
  const gap = Math.max(...[..." ，。"].map((mark) => line.lastIndexOf(mark, first - length / 4))) + 1;
  const start = first < length / 2 ? 0 : gap > first - 0.75 * length && gap ? gap : first;
  const shown = line.slice(start, start + length);
  return (start ? "… " : "") + (start + length < line.length ? `${shown.replace(/ [!-~]*$/, "")} …` : shown);
};

const item = (href, place, title, text) =>
  element("li", { className: "md-search-result__item" },
    element("a", { className: "md-search-result__link", href },
      element("small", {}, place), element("strong", {}, ...title), element("span", {}, ...text)));

const result = (section, keys, carried) => {
  const text = teaser(section, keys);
  const h = [...new Set(matches(`${section.title} ${text}`, keys))].join(" ");
  const href = address(section.url, carried && h ? { h } : {});
  return item(href, section.page === section.title ? "" : section.page, marked(section.title, keys), marked(text, keys));
};

export const results = async (query) => {
  const all = await prepare();
  const quoted = quoting(all, query).slice(0, MOST_QUOTING);
  const isError = quoted.length > 0 || looksLikeError(query);
  const { sections: ranked, keys, missing } = ranker.search(isError ? messageIn(query) : query);
  const found = [...new Set([...quoted, ...ranked])];
  const items = found.slice(0, MOST).map((section) => result(section, keys, !isError));

  if (isError) {
    const catalogue = address("I_error_catalogue/", { message: query.slice(-2000) });
    const text = _("It takes a message or a whole traceback, and lists the mistakes that have none.");
    items.splice(quoted.length, 0, item(catalogue, "", [_("Look this up in the error catalogue")], [text]));
  } else if (!found.length) {
    items.push(
      item(address("recipes/"), "", [_("Browse the recipes")], [_("Tasks, and the sections that teach them.")]),
      item(address("I_error_catalogue/"), "", [_("Browse the error catalogue")], [_("Messages and symptoms, and their fixes.")]),
    );
  }
  const few = [_("No section"), _("1 section")][found.length] ?? _("{{1}} sections", found.length);
  const counted = found.length > MOST ? _("The best {{1}} of {{2}} sections", MOST, found.length) : few;
  const lacks = missing.length && !isError;
  return { items, status: lacks ? _("{{1}}. Not in the book: {{2}}", counted, missing.slice(0, 4).join(", ")) : counted };
};
