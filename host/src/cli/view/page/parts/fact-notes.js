// What is said in small type about a fact.

import { h } from "../lib/dom.js";
import { ago, capital, count, ownDate } from "../lib/format.js";
import { href } from "../lib/links.js";
import { badge } from "./layout.js";

/** @import { Listed } from "../reports.js" */

/** @type {Record<string, string>} */
export const ORIGINS = {
  stated: "Stated",
  agent: "Saved by the agent",
  curated: "Curated by a model",
  inferred: "Inferred from a message",
  counted: "Counted over sessions",
  imported: "Imported",
};

/** @param {string | null} origin */
export function originLabel(origin) {
  return origin && (Object.hasOwn(ORIGINS, origin) ? ORIGINS[origin] : capital(origin));
}

/** @param {string} trigger */
export function triggerNote(trigger) {
  return ["Before ", h("code", {}, trigger)];
}

/** @param {Listed} fact */
export function factNotes(fact) {
  return [
    fact.pinned && badge("Pinned", "good"),
    fact.global ? badge("Global") : fact.shared && badge("Shared"),
    fact.note ? "A note in MEMORY.md" : originLabel(fact.origin),
    ago(fact.at),
    fact.folder && `Only in ${fact.folder}`,
    fact.branch && `Only on ${fact.branch}`,
    fact.evidence && `Seen in ${count(fact.evidence.count, "session")}`,
    ...fact.triggers.map(triggerNote),
    fact.expires && `Expires ${ownDate(fact.expires)}`,
    ...fact.tags.map((tag) => h("a", { href: href("facts", { tag }) }, `#${tag}`)),
  ];
}
