// The changes that have no undo. Each shows its dry run first.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count } from "../lib/format.js";
import { changer } from "./controls.js";
import { dialog } from "./dialog.js";
import { row, rows } from "./layout.js";
import { changedForGood } from "./toast.js";

/** @import { Touched } from "../reports.js" */

/**
 * @param {{ ids: string[] } | { sessions: string[] }} what
 * @param {string} name is how the dialog speaks of it.
 * @param {{ done?: () => void, unless?: string | false, style?: string }} [how]
 */
export function purgeButton(what, name, { done, unless, style = "" } = {}) {
  const ask = () => confirm({ ...what, purge: true }, `Purge ${name}?`, "Purge", done);
  return changer("Purge…", ask, { style: `${style} danger`, unless });
}

/**
 * Forgets what is not a fact of the log. Nothing puts a line back in its file, or a session in its place.
 * @param {{ ids: string[] } | { sessions: string[] }} what
 * @param {string} name
 * @param {{ done?: () => void, style?: string }} [how]
 */
export function forgetButton(what, name, { done, style = "" } = {}) {
  const ask = () => confirm(what, `Forget ${name}?`, "Forget", done);
  return changer("Forget…", ask, {
    style: `${style} danger`,
    icon: "forget",
    key: "ids" in what ? "f" : undefined,
  });
}

/**
 * @param {object} request
 * @param {string} title
 * @param {"Purge" | "Forget"} label
 * @param {() => void} [done]
 */
async function confirm(request, title, label, done) {
  const plan = await call("forget", { request: { ...request, dry_run: true } });
  const reach = `${count(plan.count, "item")} in ${count(plan.files.length, "file")}`;
  const force = h("input", { type: "checkbox", required: true });
  const body = [
    h("p", {}, `This changes ${reach}. `, h("strong", {}, "It cannot be undone.")),
    plan.warnings.map((warning) => h("p", { class: "notice warn" }, `${capital(warning)}.`)),
    plan.sweeping && h("label", { class: "check" }, force, "This reaches far, and I mean it"),
    rows(plan.items.map(erased)),
    plan.count > plan.items.length && h("p", {}, `There are ${plan.count - plan.items.length} more.`),
    plan.left.length > 0 && [h("h3", {}, "These have the same words, and stay"), rows(plan.left.map(erased))],
  ];
  const run = async () => {
    await call("forget", { request: { ...request, force: force.checked } });
    done?.();
    changedForGood(`${label === "Purge" ? "Purged" : "Forgot"} ${reach}.`);
  };
  await dialog(title, body, { label, run, isDangerous: true });
}

/** @param {Touched} item */
function erased({ action, path, line, text }) {
  const place = h("span", { class: "path" }, line ? `${path}:${line}` : path);
  return row(path, { text: text || "The whole file", notes: [capital(action), place] });
}
