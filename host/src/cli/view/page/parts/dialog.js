// Asking before going on.

import { fill, h } from "../lib/dom.js";
import { inline } from "../lib/prose.js";
import { messageOf } from "./toast.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Opens a dialog, and resolves when it is closed. If the action fails, it stays open with the reason
 * and with all that was typed.
 * @param {string} title
 * @param {Child} body
 * @param {{ label: string, run: () => Promise<unknown>, isDangerous?: boolean }} [action]
 * @returns {Promise<void>}
 */
export function dialog(title, body, action) {
  const problem = h("p", { class: "notice bad", role: "alert" });
  const close = h(
    "button",
    { type: "button", class: "button", onclick: () => element.close() },
    action ? "Cancel" : "Close",
  );
  const submit = h(
    "button",
    { class: `button ${action?.isDangerous ? "harmful" : "primary"}` },
    action?.label,
  );
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (submit.disabled) return;
    submit.disabled = true;
    try {
      await action?.run();
      element.close();
    } catch (error) {
      fill(problem, inline(messageOf(error)));
      submit.disabled = false;
    }
  };
  const content = h("div", { class: "dialog-body" }, body);
  const form = h(
    "form",
    { onsubmit },
    h("h2", {}, title),
    content,
    problem,
    h("footer", {}, close, action && submit),
  );
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { "aria-label": title }, form);
  document.body.append(element);
  element.showModal();
  const field = /** @type {HTMLElement | null} */ (content.querySelector("[autofocus]"));
  (field ?? (action && !action.isDangerous ? submit : close)).focus();
  return new Promise((resolve) => {
    element.addEventListener("close", () => resolve(element.remove()));
  });
}
