// The keyboard. A control names its key in `data-key`, and a row that `j` and `k` visit has `data-row`.

import { all } from "./dom.js";

export const KEYS = [
  ["1 2 3 4 5", "Go to a page"],
  ["/", "Filter this page, or search"],
  ["j k", "Go to the next or the previous row"],
  ["Enter", "Open the row"],
  ["x", "Select the fact"],
  ["a", "Select all facts shown"],
  ["n", "Add a fact"],
  ["e", "Edit"],
  ["p", "Pin or unpin"],
  ["s", "Share, or make private"],
  ["f", "Forget"],
  ["u", "Undo"],
  ["m", "Show more"],
  ["Escape", "Leave the field, or clear the selection"],
  ["t", "Change between light and dark"],
  ["?", "Show these keys"],
];

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = event.target;
  if (!(target instanceof HTMLElement) || event.defaultPrevented || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.key === "Escape") target.blur();
    else if (event.key === "ArrowDown" && target.matches("[type=search]")) move(null, 1);
    else return;
    event.preventDefault();
  } else if (press(event, target)) {
    event.preventDefault();
  }
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 */
function press({ key, repeat }, target) {
  const row = /** @type {HTMLElement | null} */ (target.closest("[data-row]"));
  const step = { j: 1, k: -1, ArrowDown: row && 1, ArrowUp: row && -1 }[key];
  if (step) return move(row, step);
  if (key === "Enter" && target !== row) return false;

  // A selection comes before the row, the row before its page, and the page before the shell.
  const controls = all(document, "[data-key]").filter((it) => it.dataset.key?.split(" ").includes(key));
  const control =
    controls.find((it) => it.closest(".selection")) ??
    controls.find((it) => row?.contains(it)) ??
    controls.findLast((it) => !it.closest("[data-row]"));
  if (control?.matches("[type=search]")) control.focus();
  // A key that is held would go on to the row that takes this one's place.
  else if (!repeat) control?.click();
  return Boolean(control);
}

/**
 * @param {HTMLElement | null} row
 * @param {number} step
 */
function move(row, step) {
  const rows = all(document, "[data-row]");
  const next = row ? rows[rows.indexOf(row) + step] : rows.find((it) => it.getBoundingClientRect().top >= 0);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
  return true;
}
