// Rank the book's sections for a query: BM25, over the fields that site/search_index.py explains.
import { COMMON, analyse, isChinese, isName, withoutQuestion, words } from "./words.js";

// What one occurrence is worth. Only running text is discounted for its length.
const WEIGHT = { title: 9, cited: 4, defines: 4, prose: 1, page: 0.4, code: 0.25, printed: 0.15 };
const RUNNING = ["prose", "code", "printed"];
const PART = 0.25; // "reduce" within `T.reduce_max`
const SATURATION = 5; // occurrences at which a word has half of its greatest worth
const FIRST = [4, 2, 1]; // added for the first sections of the book whose prose uses a name
const MOST_WORDS = 24;

const oneEditApart = (a, b) => {
  if (Math.abs(a.length - b.length) > 1) return false;
  const i = [...a].findIndex((letter, at) => letter !== b[at]);
  const same = (skipA, skipB) => a.slice(i + skipA) === b.slice(i + skipB);
  return i < 0 || same(1, 1) || same(1, 0) || same(0, 1) || (a[i] === b[i + 1] && a[i + 1] === b[i] && same(2, 2));
};

export class Ranker {
  #worth = new Map(); // key → section → weighted occurrences
  #order = new Map(); // section → its keys in order, for phrases

  constructor(sections) {
    const met = new Map();
    for (const section of sections) {
      const order = {};
      for (const [field, weight] of Object.entries(WEIGHT)) {
        const found = words([section[field] ?? ""].flat().join("\n"));
        const each = RUNNING.includes(field) ? weight / (0.7 + found.length / 600) : weight;
        order[field] = ` ${found.map((word) => this.#count(word, section, each)).join(" ")} `;
        // A book explains a name where it first uses it. An aside, with a lower boost, does not.
        if (field !== "prose" || section.boost < 1) continue;
        for (const word of new Map(found.filter(isName).map((name) => [analyse(name).key, name])).values()) {
          const { key } = analyse(word);
          const before = met.get(key) ?? 0;
          met.set(key, before + 1);
          if (FIRST[before]) this.#count(word, section, FIRST[before]);
        }
      }
      this.#order.set(section, order);
    }
  }

  #count(word, section, worth) {
    const add = (key, amount) => {
      if (!this.#worth.has(key)) this.#worth.set(key, new Map());
      const bySection = this.#worth.get(key);
      bySection.set(section, (bySection.get(section) ?? 0) + amount);
    };
    const { key, names, parts } = analyse(word);
    add(key, worth);
    for (const name of names) add(name, isName(name) ? worth : worth / 2);
    for (const part of parts) add(part, worth * PART);
    return key;
  }

  /** The keys that a word of a query stands for: its own, or else those that it starts or misspells. */
  #meanings(word) {
    const { key, names } = analyse(word);
    if (this.#worth.has(key) && !(isChinese(key) && key.length === 1)) return [key];
    const all = [...this.#worth.keys()];
    const typed = word.toLowerCase();
    const guesses = [
      (known) => (isChinese(key) ? known.includes(key) : known.startsWith(key)),
      (known) => !isName(word) && known.length > 4 && typed.startsWith(known) && typed.length < known.length + 5, // "pipelini"
      (known) => key.length > 4 && oneEditApart(key, known),
      (known) => names.includes(known) && typed.endsWith(known), // `kernel.get_kernel_source`
    ];
    for (const guess of guesses) {
      const found = all.filter(guess);
      if (found.length) return found;
    }
    return [];
  }

  /** The sections that fit, the best first; the keys that matched; and the words that are nowhere as they were typed. */
  search(query) {
    const asFlag = (word) => (this.#worth.has(`--${word}`) ? `--${word}` : word);
    const typed = words(withoutQuestion(query).replace(/(?<![\w-])-?(\w+(?:-\w+)+)/g, (_, word) => asFlag(word))).slice(0, MOST_WORDS);
    const telling = typed.filter((word) => !COMMON.has(word.toLowerCase()));
    const terms = [...new Set(telling.length ? telling : typed)].map((word) => {
      const keys = this.#meanings(word);
      const worth = new Map();
      for (const [section, amount] of keys.flatMap((key) => [...this.#worth.get(key)])) {
        worth.set(section, Math.max(worth.get(section) ?? 0, amount));
      }
      const rarity = Math.log(1 + this.#order.size / (worth.size + 1)) * (isName(word) ? 1.5 : 1);
      return { word, keys, worth, rarity };
    });
    const present = terms.filter((term) => term.worth.size);
    const total = present.reduce((sum, term) => sum + term.rarity, 0);
    // Each two neighbours among the words that count, with what stands between: "out of memory".
    const keys = typed.map((word) => analyse(word).key);
    const counted = [...keys.keys()].filter((i) => !COMMON.has(keys[i]));
    const pairs = counted.slice(1).map((end, n) => ` ${keys.slice(counted[n], end + 1).join(" ")} `);

    const score = (section) => {
      let [sum, covered] = [0, 0];
      for (const { worth, rarity } of present) {
        const amount = worth.get(section) ?? 0;
        sum += (rarity / total) * (amount / (amount + SATURATION));
        covered += amount && rarity / total;
      }
      const order = this.#order.get(section);
      for (const pair of pairs) {
        const amount = Object.entries(WEIGHT).reduce((n, [field, weight]) => n + weight * (order[field].split(pair).length - 1), 0);
        sum += amount / (amount + 2) / pairs.length;
      }
      return sum * covered ** 2 * section.boost;
    };
    const scored = [...new Set(present.flatMap((term) => [...term.worth.keys()]))]
      .map((section) => [section, score(section)])
      .sort((a, b) => b[1] - a[1]);
    return {
      sections: scored.filter(([, value]) => terms.length === 1 || value > scored[0][1] / 25).map(([section]) => section),
      keys: new Set(present.flatMap((term) => term.keys)),
      // A pair of characters may straddle two words, so its absence says nothing.
      missing: terms.filter(({ word, keys }) => !isChinese(word) && !keys.some((key) => key.startsWith(analyse(word).key))).map((term) => term.word),
    };
  }
}
