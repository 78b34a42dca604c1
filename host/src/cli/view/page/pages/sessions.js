// The timeline of sessions and commits.

import { fill, grouped, h } from "../lib/dom.js";
import { clock, count, date, isRecent, sessionName, weekday } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { href, itemHref, route, sessionHref, setQuery } from "../lib/links.js";
import { inline } from "../lib/prose.js";
import { filterChip, filterChoice, filterField, tabs } from "../parts/controls.js";
import { badge, branchLink, empty, fileLink, header, row, rows, section } from "../parts/layout.js";
import { paged } from "../parts/paged.js";
import { attempt } from "../parts/toast.js";

/** @import { Route } from "../lib/links.js" */
/** @import { Page } from "../parts/layout.js" */
/** @import { Listed } from "../reports.js" */

const FILES_SHOWN = 2;
const GROUPS = { "": "By day", branch: "By branch" };

function filters() {
  const { q, branch, file, day, until, tab } = route().query;
  return {
    kind: tab === "commits" ? "commit" : "session",
    text: q,
    branch,
    file,
    since: day,
    until: day ?? until,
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
  const until = h("input", {
    type: "date",
    "aria-label": "Up to this day",
    title: "Up to this day",
    value: query.until,
    onchange: () => {
      setQuery({ until: until.value });
      attempt(restart);
    },
  });
  const toolbar = h(
    "div",
    { class: "toolbar" },
    filterField("q", "Filter", restart),
    [branch, branches, file, files],
    query.day ? filterChip(date(query.day), "day") : until,
    filterChoice("by", "Grouping", GROUPS, () => draw()),
  );
  const kinds = tabs([
    ["", "Sessions"],
    ["commits", "Commits"],
  ]);
  const top = header("Sessions", "What was asked, done and left open, newest first.");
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
  if (route().query.by === "branch") {
    return grouped(cards, (item) => item.branch ?? "").map(([branch, some]) =>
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
