// A text in the page's language, with its blanks filled. The build finds each call of `_`.
import translated from "./translated.js";

/** The pieces of a text, for blanks that are filled with elements. */
export const pieces = (text, ...values) =>
  text.split(/\{\{(\d+)\}\}/).map((piece, i) => (i % 2 ? values[piece - 1] ?? `{{${piece}}}` : piece));

export const _ = (text, ...values) => pieces(translated[text] ?? text, ...values).join("");
