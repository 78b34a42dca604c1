// The pieces that every page is made of.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { href } from "../lib/links.js";
import { inline } from "../lib/prose.js";

/** @import { Child, Children } from "../lib/dom.js" */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {Child} content
 * @property {() => Promise<unknown>} [refresh] is called now and then, and after each change.
 * @property {() => void} [shown] is called once the content is in the document.
 */

/**
 * @param {Child} title
 * @param {Child} [lead]
 * @param {Child} [actions]
 */
export function header(title, lead, actions) {
  return h(
    "header",
    { class: "page-header" },
    h("div", {}, h("h1", {}, title), lead && h("div", { class: "lead" }, lead)),
    actions && h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {string} label
 * @param {string} target
 */
export function backLink(label, target) {
  return h("a", { class: "back", href: target }, icon("back"), label);
}

/**
 * @param {Child} title
 * @param {Children} content
 */
export function section(title, ...content) {
  return h("section", {}, title && h("h2", {}, title), content);
}

/**
 * Renders an empty state: why there is nothing to show, and what to do.
 * @param {string} title
 * @param {string} advice
 * @param {Child} [action]
 */
export function empty(title, advice, action) {
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, inline(advice)), action);
}

/** @param {Children} items */
export function rows(...items) {
  return h("ul", { class: "rows" }, items);
}

/**
 * Makes a row that the keyboard can visit.
 * @param {string} id
 * @param {{ before?: Child, text: Child, target?: string | null, notes?: Children, actions?: Child }} parts
 */
export function row(id, { before, text, target, notes = [], actions }) {
  return h(
    "li",
    { class: "row", "data-row": id, tabindex: -1 },
    before,
    h(
      "div",
      { class: "row-body" },
      target
        ? h("a", { class: "text", href: target, "data-key": "Enter" }, text)
        : h("p", { class: "text" }, text),
      meta(...notes),
    ),
    actions && h("div", { class: "row-actions" }, actions),
  );
}

/**
 * Sets small facts about something in one line.
 * @param {Children} notes
 */
export function meta(...notes) {
  return h(
    "p",
    { class: "meta" },
    notes.filter(Boolean).map((note) => h("span", {}, note)),
  );
}

/**
 * @param {string} text
 * @param {"" | "good" | "warn" | "bad"} [tone]
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {string} branch */
export function branchLink(branch) {
  const target = href("sessions", { branch });
  return h(
    "a",
    { class: "with-icon", href: target, title: "Sessions on this branch" },
    icon("branch"),
    branch,
  );
}

/**
 * Links to the sessions that changed a file.
 * @param {string} file
 * @param {string} [label]
 */
export function fileLink(file, label = file) {
  return h(
    "a",
    { class: "path", href: href("sessions", { file }), title: `Sessions that changed ${file}` },
    label,
  );
}

/**
 * Lists labelled values, but for those that are empty.
 * @param {[label: string, value: Child][]} entries
 */
export function details(entries) {
  const given = entries.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return h(
    "dl",
    { class: "details" },
    given.map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]),
  );
}
