// Saying what happened, and offering to undo it.

import { fill, h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { announceChange } from "../lib/live.js";
import { inline } from "../lib/prose.js";

const SHOWN_MILLISECONDS = 8000;

export const toasts = h("div", { class: "toasts", role: "status" });
/** @type {{ message: string, undo: () => Promise<unknown> }[]} */
const undoable = [];
let timer = 0;

/**
 * @param {string} message
 * @param {{ isError?: boolean, canUndo?: boolean }} [how]
 */
export function toast(message, { isError, canUndo } = {}) {
  const undo = canUndo && h("button", { type: "button", onclick: undoLast }, "Undo");
  fill(toasts, h("div", { class: `toast ${isError ? "error" : ""}` }, h("p", {}, inline(message)), undo));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toasts), SHOWN_MILLISECONDS);
}

/**
 * Reports a change that has been made.
 * @param {string} message
 * @param {() => Promise<unknown>} [undo]
 */
export function changed(message, undo) {
  if (undo) undoable.push({ message, undo });
  toast(message, { canUndo: Boolean(undo) });
  announceChange();
}

/** Reports a change that has no undo. Undoing an earlier one could bring back what this one erased. */
export function changedForGood(/** @type {string} */ message) {
  undoable.length = 0;
  changed(message);
}

export function undoLast() {
  const last = undoable.pop();
  if (!last) return toast("There is nothing to undo.");
  return attempt(async () => {
    await last.undo();
    changed(`Undone: ${last.message}`);
  });
}

/**
 * Runs an action, and shows its failure.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(messageOf(error), { isError: true });
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return capital(error instanceof Error ? error.message : String(error));
}
