// One item in full: a fact with its conversation and history, a note, an event or a commit.

import { call, ifFound } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, capital, count, dateTime, sessionName } from "../lib/format.js";
import { href, itemHref, sessionHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { inline, prose } from "../lib/prose.js";
import { ELSEWHERE, factButtons, forgetButton } from "../parts/changes.js";
import { appendEvents } from "../parts/events.js";
import { factNotes, originLabel } from "../parts/fact-notes.js";
import { backLink, badge, details, empty, fileLink, meta, row, rows, section } from "../parts/layout.js";
import { purgeButton } from "../parts/purge.js";

/** @import { Route } from "../lib/links.js" */
/** @import { Page } from "../parts/layout.js" */
/** @import { Listed, Reports, Version } from "../reports.js" */

const HEADLINE_CHARACTERS = 280;
const NEIGHBOURS = 4;

/**
 * @param {Route} route
 * @returns {Promise<Page>}
 */
export async function itemPage({ name }) {
  const body = h("div");
  const gone = () => empty("This is not in the memory", "It has been forgotten, or the link is wrong.");
  const refresh = live(
    () => load(name),
    (found) => fill(body, found ? view(found) : gone()),
  );
  await refresh();
  return { title: name, content: [backLink("All facts", href("facts")), body], refresh };
}

/** @param {string} id */
async function load(id) {
  const item = await ifFound(call("show", { id }));
  if (!item) return null;
  const [fact, around] = await Promise.all([asFact(item), surroundings(item)]);
  return { item, fact, around };
}

/**
 * Only `list` says whether a fact is pinned or shared.
 * @param {Reports["show"]} item
 */
async function asFact({ id }) {
  const { items } = await call("list", { request: { ids: [id] } });
  return items.at(0);
}

/**
 * Loads the events around the one that a fact came from.
 * @param {Reports["show"]} item
 */
async function surroundings({ id, session, history }) {
  const source = history.findLast((version) => version.session);
  const name = source?.session ?? session;
  if (!name) return null;
  const request = { around: source?.id ?? id, limit: 2 * NEIGHBOURS + 1 };
  const part = await ifFound(call("read-session", { session: name, request }));
  return (
    part && { session: name, line: part.quoted, events: part.quoted ? part.events : [], quote: source?.quote }
  );
}

/** @param {NonNullable<Awaited<ReturnType<typeof load>>>} found */
function view({ item, fact, around }) {
  const { commit, history } = item;
  const text = commit?.subject ?? item.text;
  const isShort = text.length <= HEADLINE_CHARACTERS && !text.includes("\n");
  const state = history.find((version) => version.id === item.id)?.state ?? "current";
  const notes = fact
    ? factNotes(fact)
    : [state !== "current" && badge(capital(state), "warn"), capital(item.kind), ago(item.at)];
  const path = (/** @type {string} */ name) => h("p", { class: "path" }, name);
  return [
    h(
      "header",
      { class: "item-header" },
      isShort ? h("h1", {}, inline(text)) : [h("h1", { class: "unseen" }, item.id), prose(text)],
      meta(...notes),
      h("div", { class: "actions" }, actions(item, fact)),
    ),
    commit?.body && section("Message", prose(commit.body)),
    around && source(around),
    history.length > 1 && section("History", rows(history.toReversed().map((it) => versionRow(it, item.id)))),
    section(
      "Details",
      details([
        ["ID", h("code", {}, item.id)],
        ["Commit", commit && h("code", {}, commit.hash)],
        ["Author", commit?.author],
        ["Files", commit?.files.map((file) => h("p", {}, fileLink(file)))],
        ["And", commit?.more_files ? count(commit.more_files, "more file") : null],
        ["Time", dateTime(item.at)],
        ["Kept in", path(item.line ? `${item.path}:${item.line}` : item.path)],
        ["Also in", item.also_in.map(path)],
      ]),
    ),
  ];
}

/**
 * @param {Reports["show"]} item
 * @param {Listed} [fact]
 */
function actions({ id, kind }, fact) {
  const isRestorable = ["memory", "note", "learning"].includes(kind);
  return [
    fact && factButtons([fact], "", (next) => location.assign(itemHref(next))),
    !fact && isRestorable && forgetButton([id], "item", ""),
    purgeButton({ ids: [id] }, fact ? "this fact" : "this item", {
      unless: Boolean(fact?.global) && ELSEWHERE,
    }),
  ];
}

/** @param {NonNullable<Awaited<ReturnType<typeof surroundings>>>} around */
function source({ session, line, events, quote }) {
  const list = h("ol", { class: "conversation" });
  appendEvents(list, events, line);
  return section(
    "Where it came from",
    quote && !events.length && h("blockquote", {}, quote),
    list,
    h(
      "p",
      { class: "more" },
      h("a", { href: sessionHref(session, { line }) }, `Open session ${sessionName(session)}`),
    ),
  );
}

/**
 * @param {Version} version
 * @param {string} shown
 */
function versionRow({ id, text, at, origin, state }, shown) {
  return row(id, {
    text: h("span", { class: state !== "current" && "past" }, inline(text)),
    target: state === "current" && id !== shown ? itemHref(id) : null,
    notes: [badge(capital(state), state === "current" ? "good" : ""), originLabel(origin), ago(at)],
  });
}
