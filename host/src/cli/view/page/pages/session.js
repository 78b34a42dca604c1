// One session: its card, its conversation, its snapshots and what it was told.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital, count, date, dateTime, duration, isRecent, sessionName, size } from "../lib/format.js";
import { href, itemHref, sessionHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { inline, phrases, prose } from "../lib/prose.js";
import { tabs } from "../parts/controls.js";
import { conversation } from "../parts/conversation.js";
import { reveal } from "../parts/events.js";
import {
  backLink,
  badge,
  branchLink,
  details,
  empty,
  fileLink,
  meta,
  row,
  rows,
  section,
} from "../parts/layout.js";
import { forgetButton, purgeButton } from "../parts/purge.js";
import { attempt } from "../parts/toast.js";

/** @import { Route } from "../lib/links.js" */
/** @import { Page } from "../parts/layout.js" */
/** @import { Card, Reports, Told } from "../reports.js" */

const ENTRIES_SHOWN = 6;

/**
 * @param {Route} route
 * @returns {Promise<Page>}
 */
export async function sessionPage({ name, query }) {
  const marked = Math.floor(Number(query.line)) || null;
  const { session } = await call("read-session", { session: name, request: { from: 0, limit: 1 } });
  const talk = conversation(session, { line: marked, words: query.q });
  let isActive = false;
  const [top, choices, body] = [h("div"), h("div", { class: "tab-bar" }), h("div")];

  const refreshCard = live(
    async () => {
      const [item, { snapshots, subagents, injections }] = await Promise.all([
        call("show", { id: session }),
        call("read-session", { session, request: { limit: 1 } }),
      ]);
      isActive = Boolean(item.card && isRecent(item.card.ended));
      return { card: item.card, isActive, snapshots, subagents, injections };
    },
    ({ card, snapshots, subagents, injections }) => {
      fill(top, summary(session, card, isActive, subagents));
      const views = tabs([
        ["", "Conversation"],
        ["told", "Told", injections.length],
        ["snapshots", "Snapshots", snapshots.length],
      ]);
      fill(
        choices,
        views,
        h("a", { class: "aside", href: href("facts", { session }) }, "Facts from this session"),
      );
      if (query.tab === "told") fill(body, told(injections));
      if (query.tab === "snapshots") fill(body, saved(snapshots));
    },
  );
  if (!query.tab) fill(body, talk.content);
  let isStale = false;
  const refresh = async () => {
    if (await talk.refresh()) isStale = true;
    if (isStale || isActive) await refreshCard();
    isStale = false;
  };
  await refresh();

  return {
    title: `Session ${sessionName(session)}`,
    content: [backLink("All sessions", href("sessions")), top, choices, body],
    refresh,
    shown: () => {
      const event = body.querySelector(".marked");
      if (event) reveal(event, query.from);
      else if (marked) body.scrollIntoView({ block: "end" });
      else if (query.tab) choices.scrollIntoView({ block: "nearest" });
    },
  };
}

/**
 * @param {string} session
 * @param {Card | null | undefined} card
 * @param {boolean} isActive
 * @param {string[]} subagents
 */
function summary(session, card, isActive, subagents) {
  const leave = () => location.assign(href("sessions"));
  const title = card?.title ?? card?.asked ?? `Session ${sessionName(session)}`;
  const subagentLink = (/** @type {string} */ name) =>
    h("a", { class: "path", href: sessionHref(name) }, name);
  return [
    h(
      "header",
      { class: "item-header" },
      h("h1", {}, inline(title)),
      meta(
        isActive && badge("Active", "good"),
        card && dateTime(card.began),
        card &&
          (date(card.began) === date(card.ended)
            ? duration(Date.parse(card.ended) - Date.parse(card.began))
            : `until ${dateTime(card.ended)}`),
        card?.branch && branchLink(card.branch),
        card?.person,
        h("span", { class: "path", title: session }, sessionName(session)),
      ),
      h(
        "div",
        { class: "actions" },
        forgetButton({ sessions: [session] }, "this session", { done: leave }),
        purgeButton({ sessions: [session] }, "this session", { done: leave }),
      ),
    ),
    h(
      "div",
      { class: "card" },
      details([
        ["Asked", card?.title && card.asked && inline(card.asked)],
        ["Outcome", card?.outcome && phrases(card.outcome)],
        ["Decisions", entries(card?.decisions, phrases)],
        ["Still open", entries(card?.open, phrases)],
        ["Commits", entries(card?.commits, inline)],
        ["Files", entries(card?.files, fileLink)],
        ["Subagents", entries(subagents, subagentLink)],
      ]),
    ),
  ];
}

/**
 * Lists the first few, and folds the rest.
 * @param {string[] | undefined} values
 * @param {(value: string) => import("../lib/dom.js").Child} draw
 */
function entries(values, draw) {
  const lines = (values ?? []).map((value) => h("p", {}, draw(value)));
  if (lines.length <= ENTRIES_SHOWN + 1) return lines;
  const rest = lines.splice(ENTRIES_SHOWN);
  return [lines, h("details", { "data-keep": values?.[0] }, h("summary", {}, `${rest.length} more`), rest)];
}

/** @param {Reports["read-session"]["injections"]} injections */
function told(injections) {
  if (!injections.length) {
    return empty(
      "This session was told nothing",
      "A session that ran before `memwit install`, or that had nothing to be told, has no record here.",
    );
  }
  const itemRow = (/** @type {Told} */ { id, text }) => {
    if (id === "habits") return row(id, { text: "How this project is run" });
    const target = id.startsWith("#") ? itemHref(id) : sessionHref(id);
    return row(id, { text: text ? inline(text) : h("span", { class: "past" }, `Item ${id}`), target });
  };
  return injections.map(({ at, moment, bytes, items }) => {
    const facts = `${dateTime(at)}, ${count(items.length, "item")}, ${size(bytes)}`;
    return section([capital(moment), " ", h("span", { class: "count" }, facts)], rows(items.map(itemRow)));
  });
}

/** @param {string[]} snapshots */
function saved(snapshots) {
  if (!snapshots.length) {
    return empty(
      "There are no snapshots",
      "One is written before a session's context is compacted, or by `memwit flush`.",
    );
  }
  const snapshot = (/** @type {string} */ name) => {
    const text = h("div", { class: "sheet" });
    const ontoggle = () =>
      attempt(async () => fill(text, prose((await call("read-flush", { name })).content)));
    const summary = h("summary", { class: "path", "data-key": "Enter" }, name);
    return h(
      "li",
      { class: "row", "data-row": name, tabindex: -1 },
      h("details", { class: "row-body", "data-keep": name, ontoggle }, summary, text),
    );
  };
  return rows(snapshots.map(snapshot));
}
