// The changes that a person can make to facts, each with its undo.

import { about, call, ifFound } from "../lib/api.js";
import { h, rowOf } from "../lib/dom.js";
import { capital, count, date, ownDate } from "../lib/format.js";
import { inline } from "../lib/prose.js";
import { changer } from "./controls.js";
import { dialog } from "./dialog.js";
import { triggerNote } from "./fact-notes.js";
import { row, rows } from "./layout.js";
import { forgetButton } from "./purge.js";
import { changed } from "./toast.js";

/** @import { Listed, SharedFact } from "../reports.js" */

export const ELSEWHERE = "A global fact is changed in its own workspace: run `memwit --global view`.";

/**
 * Builds the buttons for one fact or for many.
 * @param {Listed[]} facts
 * @param {string} style
 * @param {(id: string) => void} [edited] is told the ID of the new version.
 */
export function factButtons(facts, style, edited) {
  const unless = facts.some((fact) => fact.global) && ELSEWHERE;
  const arePinned = facts.every((fact) => fact.pinned);
  const areShared = facts.every((fact) => fact.shared);
  const ids = facts.map((fact) => fact.id);
  const look = { style, unless };
  const edit =
    facts.length === 1 && changer("Edit", () => write(facts[0], edited), { ...look, icon: "edit", key: "e" });
  if (facts.some((fact) => fact.note))
    return [edit, forgetButton({ ids }, count(ids.length, "item"), { style })];
  return [
    edit,
    changer(arePinned ? "Unpin" : "Pin", () => pin(facts, !arePinned), { ...look, icon: "pin", key: "p" }),
    // A user's memory never goes to git.
    !about.user &&
      (areShared
        ? changer("Make private", () => makePrivate(ids), { ...look, icon: "lock", key: "s" })
        : changer("Share", () => share(facts), { ...look, icon: "share", key: "s" })),
    changer("Forget", () => forget(ids), { icon: "forget", key: "f", style: `${style} danger`, unless }),
  ];
}

/** @param {string[]} ids */
async function forget(ids) {
  // The same statement under another ID goes too, and only what is in force now may come back.
  const plan = await call("forget", { request: { ids, dry_run: true } });
  const { items } = await call("list", { request: { ids: plan.ids, limit: plan.ids.length } });
  const report = await call("forget", { request: { ids } });
  const lines = report.items.filter((item) => item.action === "removed").length;
  const lost = lines
    ? [`Undo does not bring back ${count(lines, "line")} that repeated it in other files`]
    : [];
  const undo = () => call("restore", { request: { ids: items.map((item) => item.id) } });
  changed(`Forgot ${count(items.length, "fact")}.`, items.length ? undo : undefined, [
    ...lost,
    ...report.warnings,
  ]);
}

/**
 * @param {string} id
 * @param {string} style
 */
export function restoreButton(id, style) {
  const restore = async () => {
    const { warnings } = await call("restore", { request: { ids: [id] } });
    changed("Restored the fact.", undefined, warnings);
  };
  return changer("Restore", restore, { icon: "undo", style });
}

/**
 * @param {Listed[]} facts
 * @param {boolean} pinned
 */
async function pin(facts, pinned) {
  const ids = facts.filter((fact) => fact.pinned !== pinned).map((fact) => fact.id);
  await call("pin", { ids, pinned });
  const undo = () => call("pin", { ids, pinned: !pinned });
  changed(`${pinned ? "Pinned" : "Unpinned"} ${count(ids.length, "fact")}.`, undo);
}

/** @param {Listed[]} facts */
async function share(facts) {
  const ids = facts.filter((fact) => !fact.shared).map((fact) => fact.id);
  const { path, items } = await call("share", { request: { ids, dry_run: true } });
  const preview = (/** @type {SharedFact} */ item) =>
    row(item.id, {
      text: inline(item.text),
      notes: [
        date(item.at),
        capital(item.origin ?? ""),
        item.folder,
        item.branch,
        ...item.tags,
        ...item.triggers.map(triggerNote),
        item.expires && `Until ${ownDate(item.expires)}`,
      ],
    });
  const run = async () => {
    await call("share", { request: { ids } });
    changed(`Shared ${count(ids.length, "fact")}.`, () => call("share", { request: { ids, undo: true } }));
  };
  const body = [
    h("p", {}, "This is all that goes into ", h("code", {}, path), ". Quotes and sessions stay private."),
    rows(items.map(preview)),
  ];
  await dialog(`Share ${count(ids.length, "fact")} with the team?`, body, { label: "Share", run });
}

/** @param {string[]} ids */
async function makePrivate(ids) {
  await call("share", { request: { ids, undo: true } });
  const message = `Made ${count(ids.length, "fact")} private. What was committed stays in git's history.`;
  changed(message, () => call("share", { request: { ids } }));
}

/**
 * Asks for a new fact, or for the new wording of an old one.
 * @param {Listed} [old]
 * @param {(id: string) => void} [edited]
 */
export function write(old, edited) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    text.form?.requestSubmit();
  };
  const placeholder = "One lasting statement, such as: Run the tests with pnpm test";
  const text = h("textarea", { rows: 4, required: true, autofocus: true, placeholder, onkeydown }, old?.text);
  const tags = h("input", { placeholder: "Separated by commas" });
  const trigger = h("input", { placeholder: "Words of a command, or a path" });
  const expires = h("input", { type: "date" });
  const shared = h("input", { type: "checkbox" });
  text.setSelectionRange(text.value.length, text.value.length);

  const add = async () => {
    const labels = tags.value.split(/[\s,]+/).filter(Boolean);
    const fact = {
      text: text.value,
      tags: labels,
      triggers: [trigger.value.trim()].filter(Boolean),
      expires: expires.value || null,
      private: !shared.checked,
      shared: shared.checked,
      only_new: true,
    };
    const { id, warnings } = await call("remember", { request: fact });
    const ids = [id];
    const undo = async () => {
      // Forgetting alone would leave the text in the file that git has.
      if (fact.shared) await ifFound(call("share", { request: { ids, undo: true } }));
      await call("forget", { request: { ids } });
    };
    changed("Added the fact.", undo, warnings);
  };
  const run = () => (old ? edit(old, text.value, edited) : add());
  const body = [
    h("label", { class: "entry" }, "Fact", text),
    !old && [
      h(
        "div",
        { class: "pair" },
        h("label", { class: "entry" }, "Tags", tags),
        h("label", { class: "entry" }, "Expires", expires),
      ),
      h("label", { class: "entry" }, "Remind the agent before", trigger),
      !about.user && h("label", { class: "check" }, shared, "Share it with the team"),
    ],
  ];
  return dialog(old ? "Edit the fact" : "Add a fact", body, { label: "Save", run });
}

/**
 * The pin, the scope, the tags, the triggers and the expiry carry over.
 * @param {Listed} old
 * @param {string} text
 * @param {(id: string) => void} [edited]
 */
async function edit(old, text, edited) {
  if (text.trim() === old.text) return;
  const request = { text, replaces: old.id, private: !old.shared, shared: old.shared, only_new: true };
  const { id, warnings } = await call("remember", { request });
  // The keyboard follows a row by its ID.
  rowOf(old.id)?.setAttribute("data-row", id);
  edited?.(id);
  if (old.note) changed("Edited the note, which has left its file and is now a fact.", undefined, warnings);
  else changed("Edited the fact.", () => call("restore", { request: { ids: [old.id] } }), warnings);
}
