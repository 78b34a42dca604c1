// The timeline of sessions and commits.

import { fill, grouped, h } from "../lib/dom.js";
import { clock, count, date, isRecent, sessionName, weekday } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { href, itemHref, route, sessionHref } from "../lib/links.js";
import { inline } from "../lib/prose.js";
import { filterChoice, filterDay, filterField, tabs } from "../parts/controls.js";
import { badge, branchLink, empty, fileLink, header, row, rows, section } from "../parts/layout.js";
import { paged } from "../parts/paged.js";

/** @import { Route } from "../lib/links.js" */
/** @import { Page } from "../parts/layout.js" */
/** @import { Listed } from "../reports.js" */

const FILES_SHOWN = 2;
const GROUPS = { "": "By day", branch: "By branch" };

function filters() {
  const { q, branch, file, since, until, tab } = route().query;
  // The list is grouped by the browser's days, which need not be the server's.
  const instant = (/** @type {string | undefined} */ day, /** @type {string} */ time) =>
    day && new Date(`${day}T${time}`).toJSON();
  const [first, last] = since && until ? [since, until].toSorted() : [since, until];
  return {
    kind: tab === "commits" ? "commit" : "session",
    text: q,
    branch: tab === "commits" ? undefined : branch,
    file,
    since: instant(first, "00:00"),
    until: instant(last, "23:59:59.999"),
  };
}

/**
 * @param {Route} route
 * @returns {Promise<Page>}
 */
export async function sessionsPage({ query }) {
  const body = h("div", { class: "timeline" });
  const total = h("p", { class: "aside" });
  const [branches, files] = [h("datalist", { id: "branches" }), h("datalist", { id: "files" })];
  let draw = () => {};
  const { refresh, restart } = paged(filters, (cards, found, more) => {
    draw = () => fill(body, cards.length ? [timeline(cards), more] : none());
    draw();
    fill(total, count(found, filters().kind));
    suggest(
      branches,
      cards.map((item) => item.branch),
    );
    suggest(
      files,
      cards.flatMap((item) => item.card?.files ?? []),
    );
  });
  await refresh();

  const branch = filterField("branch", "Branch", restart, "branch");
  const file = filterField("file", "File", restart, "briefing");
  branch.querySelector("input")?.setAttribute("list", branches.id);
  file.querySelector("input")?.setAttribute("list", files.id);
  // A commit does not say which branch it was made on.
  const hasBranches = query.tab !== "commits";
  const toolbar = h(
    "div",
    { class: "toolbar" },
    filterField("q", "Filter", restart),
    [hasBranches && [branch, branches], file, files],
    [filterDay("since", "From", restart), filterDay("until", "To", restart)],
    hasBranches && filterChoice("by", "Grouping", GROUPS, () => draw()),
  );
  const kinds = tabs([
    ["", "Sessions"],
    ["commits", "Commits"],
  ]);
  const top = header("Sessions", "What was asked, done and left open, by when it ended.");
  const content = [top, h("div", { class: "tab-bar" }, kinds, total), toolbar, body];
  return { title: "Sessions", content, refresh };
}

/**
 * Adds to a field's suggestions. Those seen before stay, since half a name matches no session.
 * @param {HTMLDataListElement} list
 * @param {(string | null)[]} values
 */
function suggest(list, values) {
  const known = new Set([...list.options].map((option) => option.value));
  for (const value of new Set(values)) if (value && !known.has(value)) list.append(h("option", { value }));
}

/** @param {Listed[]} cards */
function timeline(cards) {
  const { by, tab, branch: chosen } = route().query;
  if (by === "branch" && tab !== "commits") {
    // A session may have been on several branches, and its card names the last.
    return grouped(cards, (item) => chosen ?? item.branch ?? "").map(([branch, some]) =>
      section(
        branch ? branchLink(branch) : "No branch",
        rows(some.map((item) => cardRow(item, date(item.at)))),
      ),
    );
  }
  return grouped(cards, (item) => date(item.at)).map(([day, some]) =>
    section(
      [day, " ", h("span", { class: "count" }, weekday(some[0].at))],
      rows(some.map((item) => cardRow(item, item.branch && branchLink(item.branch)))),
    ),
  );
}

/**
 * @param {Listed} item
 * @param {HTMLElement | string | null} place is what its group does not say already.
 */
function cardRow({ id, at, text, card, session }, place) {
  const files = card?.files ?? [];
  const named = files.slice(0, FILES_SHOWN).map((file) => fileLink(file, file.split("/").at(-1)));
  return row(id, {
    before: h("time", { class: "hour", datetime: at }, clock(at)),
    text: inline(card ? (card.subject ?? `Session ${sessionName(id)}`) : text),
    target: session ? sessionHref(id) : itemHref(id),
    notes: [
      session && isRecent(at) && badge("Active", "good"),
      card && date(card.began) !== date(at) && `Began ${date(card.began)}`,
      place,
      Boolean(card?.commits) &&
        h("span", { class: "with-icon" }, icon("commit"), count(card?.commits ?? 0, "commit")),
      ...named,
      files.length > FILES_SHOWN && "and more",
      Boolean(card?.open) && badge(`${card?.open} open`, "warn"),
    ],
  });
}

function none() {
  const { kind, ...rest } = filters();
  if (Object.values(rest).some(Boolean)) {
    const everything = h("a", { href: href("sessions", { tab: route().query.tab }) }, `Show all ${kind}s`);
    return empty(`No ${kind} matches`, "Try fewer words, or a branch's whole name.", everything);
  }
  return empty(
    `There are no ${kind}s yet`,
    "Run `memwit backfill` to take in this project's past, and `memwit install` to record what comes.",
  );
}
