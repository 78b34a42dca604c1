// Bars, made of plain elements so that they fit any width.

import { h } from "../lib/dom.js";
import { shortDate } from "../lib/format.js";

/** @import { Day } from "../reports.js" */

/**
 * Sets the share of its room that a bar takes.
 * @param {number} part
 * @param {number} whole
 */
export function bar(part, whole) {
  const element = h("span", { class: part > 0 ? "bar" : "bar none" });
  element.style.setProperty("--share", String(Math.min(1, part / (whole || 1))));
  return element;
}

/**
 * Draws a column for each day.
 * @param {string} title
 * @param {Day[]} days
 * @param {(day: Day) => number} valueOf
 * @param {(value: number) => string} words
 * @param {(day: Day) => string} [target]
 */
export function dayChart(title, days, valueOf, words, target) {
  const sorted = days.toSorted((a, b) => a.date.localeCompare(b.date));
  const most = Math.max(0, ...sorted.map(valueOf));
  const sum = words(sorted.reduce((total, day) => total + valueOf(day), 0));
  const reading = h("span", {}, sum);
  const column = (/** @type {Day} */ day) => {
    const label = `${shortDate(day.date)}: ${words(valueOf(day))}`;
    const link = valueOf(day) > 0 && target?.(day);
    const props = { "aria-label": label, onpointerenter: () => reading.replaceChildren(label) };
    const where = link ? { href: link, tabindex: -1 } : { role: "img" };
    return h(link ? "a" : "span", { ...props, ...where }, bar(valueOf(day), most));
  };
  const ends = [sorted.at(0), sorted.at(-1)].map((day) => h("span", {}, day && shortDate(day.date)));
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, h("strong", {}, title), reading),
    h("div", { class: "columns", onpointerleave: () => reading.replaceChildren(sum) }, sorted.map(column)),
    h("div", { class: "axis" }, ends[0], most > 0 && h("span", {}, `At most ${words(most)} a day`), ends[1]),
  );
}
