// The changes that a person can make to facts, each with its undo.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, date } from "../lib/format.js";
import { inline } from "../lib/prose.js";
import { changer } from "./controls.js";
import { dialog } from "./dialog.js";
import { row, rows } from "./layout.js";
import { changed, toast } from "./toast.js";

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
  return [
    facts.length === 1 && changer("Edit", () => write(facts[0], edited), { ...look, icon: "edit", key: "e" }),
    changer(arePinned ? "Unpin" : "Pin", () => pin(facts, !arePinned), { ...look, icon: "pin", key: "p" }),
    areShared
      ? changer("Make private", () => makePrivate(ids), { ...look, icon: "lock", key: "s" })
      : changer("Share", () => share(facts), { ...look, icon: "share", key: "s" }),
    forgetButton(ids, "fact", style, unless),
  ];
}

/**
 * @param {string[]} ids
 * @param {string} noun
 * @param {string} style
 * @param {string | false} [unless]
 */
export function forgetButton(ids, noun, style, unless) {
  const forget = async () => {
    const report = await call("forget", { request: { ids } });
    changed(`Forgot ${count(ids.length, noun)}.`, () => call("restore", { request: { ids: report.ids } }));
  };
  return changer("Forget", forget, { icon: "forget", key: "f", style: `${style} danger`, unless });
}

/**
 * @param {Listed[]} facts
 * @param {boolean} pinned
 */
async function pin(facts, pinned) {
  /** @type {string[]} */
  const done = [];
  const undo = async () => {
    for (const id of done) await call("pin", { ids: [id], pinned: !pinned });
  };
  try {
    for (const { id } of facts.filter((fact) => fact.pinned !== pinned)) {
      await call("pin", { ids: [id], pinned });
      done.push(id);
    }
  } finally {
    if (done.length) changed(`${pinned ? "Pinned" : "Unpinned"} ${count(done.length, "fact")}.`, undo);
  }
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
        ...item.triggers.map((trigger) => `Before ${trigger}`),
        item.expires && `Until ${date(item.expires)}`,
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
  const expires = h("input", { type: "date" });
  const shared = h("input", { type: "checkbox" });
  text.setSelectionRange(text.value.length, text.value.length);

  const add = async () => {
    const labels = tags.value.split(/[\s,]+/).filter(Boolean);
    const fact = {
      text: text.value,
      tags: labels,
      expires: expires.value || null,
      private: !shared.checked,
      shared: shared.checked,
    };
    const { id, added, warnings } = await call("remember", { request: fact });
    if (!added) return toast(["The memory holds that fact already.", ...warnings].join(" "));
    changed("Added the fact.", () => call("forget", { request: { ids: [id] } }));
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
      h("label", { class: "check" }, shared, "Share it with the team"),
    ],
  ];
  return dialog(old ? "Edit the fact" : "Add a fact", body, { label: "Save", run });
}

/**
 * The pin, the scope, the tags and the expiry carry over.
 * @param {Listed} old
 * @param {string} text
 * @param {(id: string) => void} [edited]
 */
async function edit(old, text, edited) {
  const reword = (/** @type {string} */ replaces, /** @type {string} */ text) =>
    call("remember", { request: { text, replaces, private: !old.shared, shared: old.shared } });
  if (text.trim() === old.text) return;
  const { id } = await reword(old.id, text);
  edited?.(id);
  changed("Edited the fact.", () => reword(id, old.text));
}
