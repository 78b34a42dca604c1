// Setting stored text in type. It makes no link, image or control, and keeps every character.

import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

const CODE = /(`[^`\n]+`)/;
const STRONG = /((?<=^|[\s(])\*\*(?=[\p{L}\p{N}`"])[^*\n]+\*\*)/u;
const BLOCK = /(^```.*\n[^]*?^```$\n?|(?:^\|.*\|$\n?){2,}|^#{1,4} .+$)/m;

/**
 * Splits text at a pattern with one group, and treats the matches and the rest each in their way.
 * @param {string} text
 * @param {RegExp} pattern
 * @param {(match: string) => Child} inside
 * @param {(rest: string) => Child} outside
 */
function split(text, pattern, inside, outside) {
  return text.split(pattern).map((part, index) => (index % 2 ? inside(part) : outside(part)));
}

/** @param {string} text is one of markdown's signs, which is copied with the text but takes no room. */
function sign(text) {
  return h("span", { class: "sign" }, text);
}

/**
 * Sets what stands between backticks as code.
 * @param {string} text
 * @param {(text: string) => Child} [plain] treats each run of characters.
 */
export function inline(text, plain = (run) => run) {
  return split(text, CODE, (code) => h("code", {}, sign("`"), plain(code.slice(1, -1)), sign("`")), plain);
}

/**
 * Renders inline text, bold words included.
 * @param {string} text
 * @param {(text: string) => Child} [plain]
 */
export function phrases(text, plain) {
  const strong = (/** @type {string} */ words) =>
    h("strong", {}, sign("**"), inline(words.slice(2, -2), plain), sign("**"));
  return split(text, STRONG, strong, (rest) => inline(rest, plain));
}

/**
 * Renders text with headings, fenced code and tables too, as in an agent's message.
 * @param {string} text
 * @param {(text: string) => Child} [plain]
 */
export function prose(text, plain = (run) => run) {
  const parts = split(
    text,
    BLOCK,
    (part) => block(part, plain),
    (rest) => phrases(rest, plain),
  );
  return h("div", { class: "prose" }, parts);
}

/**
 * @param {string} text
 * @param {(text: string) => Child} plain
 */
function block(text, plain) {
  if (text.startsWith("|")) return h("pre", {}, plain(text));
  if (text.startsWith("#")) {
    const start = text.indexOf(" ") + 1;
    return h("strong", {}, sign(text.slice(0, start)), inline(text.slice(start), plain));
  }
  const [start, end] = [text.indexOf("\n") + 1, text.lastIndexOf("```")];
  return h("pre", {}, sign(text.slice(0, start)), plain(text.slice(start, end)), sign(text.slice(end)));
}

/**
 * Returns a function that highlights the words which begin as the query's do.
 * @param {string} query
 * @returns {(text: string) => Child}
 */
export function marking(query) {
  const words = query.match(/[\p{L}\p{N}]{3,}/gu);
  if (!words) return (text) => text;
  const pattern = new RegExp(`((?<![\\p{L}\\p{N}])(?:${words.join("|")})\\p{Ll}*)`, "iu");
  return (text) =>
    split(
      text,
      pattern,
      (word) => h("mark", {}, word),
      (rest) => rest,
    );
}
