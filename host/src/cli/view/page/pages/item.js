// One item in full: a fact with its conversation and history, a note, an event or a commit.

import { call, ifFound } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, capital, count, date, dateTime, sessionName } from "../lib/format.js";
import { href, itemHref, sessionHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { inline, prose } from "../lib/prose.js";
import { ELSEWHERE, factButtons, restoreButton } from "../parts/changes.js";
import { eventList } from "../parts/events.js";
import { factNotes, originLabel } from "../parts/fact-notes.js";
import { backLink, badge, details, empty, fileLink, meta, row, rows, section } from "../parts/layout.js";
import { forgetButton, purgeButton } from "../parts/purge.js";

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
  const gone = () =>
    empty(
      "This is not in the memory",
      "It has been forgotten, or the link is wrong.",
      h("a", { href: href("facts", { tab: "forgotten" }) }, "Show what was forgotten"),
    );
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
  const sessions = await Promise.all(fact?.evidence?.sessions.map(asSession) ?? []);
  return { item, fact, around, seenIn: sessions.flat() };
}

/** @param {string} session */
async function asSession(session) {
  return (await call("list", { request: { kind: "session", session, limit: 1 } })).items;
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
function view({ item, fact, around, seenIn }) {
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
      h("div", { class: "actions" }, actions(item, state, fact)),
    ),
    commit?.body && section("Message", prose(commit.body)),
    fact?.evidence && evidence(fact.evidence, seenIn),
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
        ["Time", dateTime(fact?.at ?? item.at)],
        ["Kept in", path(item.line ? `${item.path}:${item.line}` : item.path)],
        ["Also in", item.also_in.map(path)],
      ]),
    ),
  ];
}

/**
 * @param {Reports["show"]} item
 * @param {Version["state"]} state
 * @param {Listed} [fact]
 */
function actions({ id }, state, fact) {
  return [
    fact && factButtons([fact], "", (next) => location.assign(itemHref(next))),
    !fact && (state === "current" ? forgetButton({ ids: [id] }, "this item") : restoreButton(id, "")),
    purgeButton({ ids: [id] }, fact ? "this fact" : "this item", {
      unless: Boolean(fact?.global) && ELSEWHERE,
    }),
  ];
}

/**
 * @param {NonNullable<Listed["evidence"]>} evidence
 * @param {Listed[]} sessions
 */
function evidence({ count: seen, fades }, sessions) {
  const sessionRow = (/** @type {Listed} */ { id, at, card }) =>
    row(id, { text: inline(card?.subject ?? sessionName(id)), target: sessionHref(id), notes: [ago(at)] });
  const summary = [
    `It was seen in ${count(seen, "session")}${seen > sessions.length ? ", of which these are the latest" : ""}. `,
    fades ? `It fades on ${date(fades)} unless it is seen again.` : "It stays, since it is pinned or shared.",
  ];
  return section("Evidence", h("p", { class: "hint" }, summary), rows(sessions.map(sessionRow)));
}

/** @param {NonNullable<Awaited<ReturnType<typeof surroundings>>>} around */
function source({ session, line, events, quote }) {
  return section(
    "Where it came from",
    quote && !events.length && h("blockquote", {}, quote),
    eventList(session, events, { line }),
    h(
      "p",
      { class: "more" },
      h(
        "a",
        { href: sessionHref(session, { line, from: quote?.slice(0, 60) }) },
        `Open session ${sessionName(session)}`,
      ),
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
    target: id === shown ? null : itemHref(id),
    notes: [badge(capital(state), state === "current" ? "good" : ""), originLabel(origin), ago(at)],
  });
}
