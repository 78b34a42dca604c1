// Saying what happened, and offering to undo it.

import { CallError } from "../lib/api.js";
import { fill, h, rowOf } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { announceChange } from "../lib/live.js";
import { inline } from "../lib/prose.js";

const SHOWN_MILLISECONDS = 8000;

export const toasts = h("div", { class: "toasts", role: "status" });
/** @type {{ message: string, undo: () => Promise<unknown> }[]} */
const undoable = [];
let timer = 0;

/** It stays when the message has gone. */
export const undoButton = h(
  "button",
  { class: "button quiet bare", hidden: true, "data-key": "u", onclick: undoLast },
  icon("undo"),
  h("span", { class: "unseen" }, "Undo the last change"),
);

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
 * @param {() => Promise<unknown>} [undo] is given only if it puts back exactly what was.
 * @param {string[]} [warnings]
 */
export function changed(message, undo, warnings = []) {
  if (undo) undoable.push({ message, undo });
  undoButton.hidden = !undoable.length;
  undoButton.title = `Undo: ${undoable.at(-1)?.message}`;
  toast([message, ...warnings.map((warning) => `${capital(warning)}.`)].join(" "), {
    canUndo: Boolean(undo),
  });
  announceChange();
}

/** Reports a change that has no undo. Undoing an earlier one could bring back what this one erased. */
export function changedForGood(/** @type {string} */ message) {
  undoable.length = 0;
  changed(message);
}

/** @param {MouseEvent} event */
function undoLast({ detail: clicks }) {
  if (clicks > 1) return;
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

/**
 * Words a failure for the page, which has an item's text in place of its ID, and buttons in place of
 * the commands that mend bad input.
 * @param {unknown} error
 */
export function messageOf(error) {
  let message = error instanceof Error ? error.message : String(error);
  if (error instanceof CallError && ["invalid-input", "not-found"].includes(error.kind)) {
    message = message.replace(/; [^;]*`(memwit |list`|documents`)[^]*/, "");
  }
  const named = (/** @type {string} */ id) => {
    const text = rowOf(id)?.querySelector(".text")?.textContent;
    return text ? `“${text}”` : "the fact";
  };
  return capital(message.replace(/#[A-Z]-[A-Z\d]{8}\b/g, named));
}
