// What a word is. The index, the query and the highlighting all split text here.

// A flag; a run of Chinese; or a word, which may be a dotted name.
const LETTER = String.raw`(?:(?!\p{sc=Han})[\p{L}\p{N}_])`;
const TOKEN = new RegExp(
  String.raw`(?<![\w-])--[a-z]\w*(?:-\w+)*|\p{sc=Han}+|${LETTER}+(?:\.[A-Za-z_]\w*)*`,
  "gu",
);

export const isChinese = (word) => /^\p{sc=Han}/u.test(word);

/** Each word and its place. Chinese has no spaces, so there each two neighbours count as a word. */
const tokens = (text) =>
  [...text.matchAll(TOKEN)].flatMap(({ 0: word, index }) =>
    isChinese(word) && word.length > 2
      ? Array.from({ length: word.length - 1 }, (_, i) => [word.slice(i, i + 2), index + i])
      : [[word, index]]);

/** A query without the Chinese words that only make it a question, as COMMON has the English ones. */
export const withoutQuestion = (query) =>
  query.replace(/为什么|是什么|什么是|怎么办|怎么|怎样|如何|什么|我的|[的吗呢]/g, " ").trim() || query;

export const COMMON = new Set(
  `a about am an and any are as at be been but by can could did do does for from get had has have how
  i if in into is it its me my no not of on or should so than that the their them then there these they
  this to use want was way we were what when where which who why will with would you your`.split(/\s+/),
);

// Enough to join "pipelines", "pipelined" and "pipelining", or "quantise" and "quantization".
const stem = (word) => {
  if (!/^[a-z]{3,}$/.test(word) || COMMON.has(word)) return word;
  return word
    .replace(/(?<=..)ies$/, "y")
    .replace(/(?<=.[^sui])s$/, "")
    .replace(/(?<=...)i[sz](e|ed|er|ing|ation)$/, "iz")
    .replace(/(?<=[aeiou].+)(?<!e)(ing|ed)$/, "")
    .replace(/(?<=..)e$/, "")
    .replace(/(?<=..)([bdgmnprt])\1$/, "$1")
    .replace(/(?<=...)our$/, "or");
};

export const isName = (word) => /^--|[._]|[a-z][A-Z]/.test(word);

// One thing has several spellings: PassConfigKey.TL_ENABLE_FAST_MATH is tl.enable_fast_math.
const keyOf = (word) =>
  stem(
    word.toLowerCase()
      .replace(/^((tilelang\.)?passconfigkey\.)?tl_/, "tl.")
      .replace(/^tilelang\.language\./, "t.")
      .replace(/^0(?=\d$)/, ""),
  );

const known = new Map();

/** A word's key; the shorter names within it, as `T.gemm` holds `gemm`; and the words within those. */
export const analyse = (word) => {
  if (!known.has(word)) {
    const key = keyOf(word);
    const pieces = word.replace(/^--/, "").split(".");
    const runs = pieces.flatMap((_, i) => pieces.slice(i).map((_, n) => pieces.slice(i, i + n + 1).join(".")));
    const keys = (words) => [...new Set(words.map(keyOf))].filter((each) => each.length > 1 && each !== key);
    const names = keys(runs);
    const parts = keys(word.split(/[-._]|(?<=[a-z])(?=[A-Z])/)).filter((each) => !names.includes(each));
    known.set(word, { key, names, parts });
  }
  return known.get(word);
};

export const words = (text) => tokens(text).map(([word]) => word);

/** The start and end of each word that has one of these keys, or holds a name that has. */
export const places = (text, keys) =>
  tokens(text)
    .filter(([word]) => {
      const { key, names } = analyse(word);
      return keys.has(key) || names.some((name) => keys.has(name));
    })
    .reduce((found, [word, index]) => {
      const start = found.at(-1)?.[1] > index ? found.pop()[0] : index; // Chinese pairs overlap
      found.push([start, index + word.length]);
      return found;
    }, []);
