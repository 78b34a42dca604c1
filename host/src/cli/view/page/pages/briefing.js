// What the next session will be told, and why.

import { about, call } from "../lib/api.js";
import { fill, grouped, h } from "../lib/dom.js";
import { capital, count, number } from "../lib/format.js";
import { href, itemHref, sessionHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { inline } from "../lib/prose.js";
import { factButtons, write } from "../parts/changes.js";
import { bar } from "../parts/chart.js";
import { button, changer, tabs } from "../parts/controls.js";
import { triggerNote } from "../parts/fact-notes.js";
import { badge, empty, header, row, rows, section } from "../parts/layout.js";
import { forgetButton } from "../parts/purge.js";
import { toast } from "../parts/toast.js";

/** @import { Route } from "../lib/links.js" */
/** @import { Page } from "../parts/layout.js" */
/** @import { BriefingItem, Listed, Reports } from "../reports.js" */

/**
 * @param {Route} route
 * @returns {Promise<Page>}
 */
export async function briefingPage({ query }) {
  const body = h("div");
  const load = async () => {
    const briefing = await call("context", { request: { for_client: true, explain: true } });
    const ids = [...briefing.items, ...(briefing.left_out ?? [])].map((line) => line.id).filter(isItem);
    const list = await call("list", { request: { ids, limit: ids.length || 1 } });
    return { briefing, listed: list.items };
  };
  const refresh = live(load, ({ briefing, listed }) => {
    const facts = new Map(listed.map((fact) => [fact.id, fact]));
    const warnings = briefing.warnings.map((it) =>
      h("p", { class: "notice warn" }, inline(`${capital(it)}.`)),
    );
    const isEmpty = !briefing.items.length && !briefing.omitted;
    fill(body, warnings, isEmpty ? !warnings.length && nothing() : views(briefing, facts, query.tab));
  });
  await refresh();
  const lead = [
    `What the next session${about.clients.length ? ` of ${about.clients[0]}` : ""} is told at its start`,
    about.branch && [" on ", h("code", {}, about.branch)],
    ".",
  ];
  const add = changer("Add a fact", () => write(), { icon: "plus", key: "n" });
  return { title: "Briefing", content: [header("Briefing", lead, add), body], refresh };
}

/**
 * @param {Reports["context"]} briefing
 * @param {Map<string, Listed>} facts
 * @param {string} [tab]
 */
function views({ content, bytes, budget, items, omitted, left_out: leftOut = [] }, facts, tab) {
  const lines = (/** @type {BriefingItem[]} */ all) =>
    grouped(all, (line) => line.section ?? capital(line.source)).map(([title, some]) =>
      section(title, rows(some.map((line) => lineRow(line, facts.get(line.id))))),
    );
  const choices = tabs([
    ["", "Told", items.length],
    ["left-out", "Left out", omitted],
    ["text", "Exact text"],
  ]);
  const meter = h(
    "p",
    { class: "aside" },
    h("span", { class: "meter" }, bar(bytes, budget)),
    `${number(bytes)} of ${number(budget)} bytes`,
  );
  const top = h("div", { class: "tab-bar" }, choices, meter);
  if (tab === "text") return [top, exact(content)];
  if (tab !== "left-out") return [top, lines(items)];
  if (!omitted) return [top, empty("Nothing is left out", "All that could be told fits.")];
  const rest = omitted - leftOut.length;
  const others = [
    ["Older ", h("a", { href: href("sessions") }, "sessions"), " and "],
    [h("a", { href: href("facts") }, "facts"), ` are not listed here: ${number(rest)} in all.`],
  ];
  return [top, lines(leftOut), rest > 0 && section(null, h("p", { class: "hint" }, others))];
}

/** @param {string} id */
function isItem(id) {
  return id.startsWith("#");
}

/**
 * @param {BriefingItem} line
 * @param {Listed} [fact]
 */
function lineRow(line, fact) {
  const target = isItem(line.id) ? itemHref(line.id) : sessionHref(line.id);
  return row(line.id, {
    text: inline(line.text),
    target,
    notes: [
      fact?.pinned ? badge("Pinned", "good") : h("span", { class: "why" }, capital(line.why)),
      ...(fact?.triggers.map(triggerNote) ?? []),
      fact?.evidence ? `Seen in ${count(fact.evidence.count, "session")}` : `From: ${line.speaker}`,
      line.path && line.source !== "cards" && h("span", { class: "path" }, line.path),
    ],
    actions: fact
      ? factButtons([fact], "quiet bare")
      : isItem(line.id) && forgetButton({ ids: [line.id] }, "this item", { style: "quiet bare" }),
  });
}

/** @param {string} content */
function exact(content) {
  const copy = async () => {
    await navigator.clipboard.writeText(content);
    toast("Copied the briefing.");
  };
  return h(
    "div",
    { class: "sheet" },
    button("Copy", copy, { icon: "copy", style: "quiet bare" }),
    h("pre", {}, content),
  );
}

function nothing() {
  return empty(
    "There is nothing to tell yet",
    "Run `memwit install` to record sessions, and `memwit backfill` to take in past ones. " +
      "A fact that you add is told from the next session on.",
    h("a", { href: href("health") }, "Check the hooks"),
  );
}
