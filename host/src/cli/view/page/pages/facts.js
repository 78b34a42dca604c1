// The facts in force, to look after one by one or many at once.

import { all, fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { href, itemHref, route } from "../lib/links.js";
import { inline } from "../lib/prose.js";
import { ELSEWHERE, factButtons, write } from "../parts/changes.js";
import { button, changer, filterChip, filterChoice, filterField, tabs } from "../parts/controls.js";
import { factNotes, ORIGINS } from "../parts/fact-notes.js";
import { empty, header, row, rows } from "../parts/layout.js";
import { paged } from "../parts/paged.js";
import { purgeButton } from "../parts/purge.js";

/** @import { Page } from "../parts/layout.js" */
/** @import { Listed } from "../reports.js" */

const STATES = { "": "All facts", pinned: "Pinned", shared: "Shared", private: "Private" };

function filters() {
  const { q, origin, tag, session, only } = route().query;
  const shared = only === "shared" ? true : only === "private" ? false : undefined;
  return { text: q, origin, tag, session, shared, pinned: only === "pinned" || undefined };
}

/** @returns {Promise<Page>} */
export async function factsPage() {
  const body = h("div");
  const picked = selection(body);
  const { refresh, restart } = paged(filters, (facts, total, more) => {
    const head = h("div", { class: "list-head" }, picked.everything, count(total, "fact"));
    fill(
      body,
      facts.length ? [head, rows(facts.map((fact) => factRow(fact, picked.box(fact)))), more] : none(),
    );
    picked.keepTo(facts);
  });
  await refresh();

  const { tag, session } = route().query;
  const toolbar = h(
    "div",
    { class: "toolbar" },
    filterField("q", "Filter the facts", restart),
    filterChoice("only", "Show only", STATES, restart),
    filterChoice("origin", "Origin", { "": "Any origin", ...ORIGINS }, restart),
    tag && filterChip(`#${tag}`, "tag"),
    session && filterChip("One session", "session"),
  );
  return { title: "Facts", content: [factsTop(), toolbar, body, picked.bar], refresh };
}

/** Makes what the three lists of facts have above them. */
export function factsTop() {
  const add = changer("Add a fact", () => write(), { icon: "plus", key: "n", style: "primary" });
  const choices = tabs([
    ["", "In force"],
    ["lessons", "Lessons"],
    ["forgotten", "Forgotten"],
  ]);
  return [
    header("Facts", "Rules, preferences and decisions that last beyond a session.", add),
    h("div", { class: "tab-bar" }, choices),
  ];
}

/**
 * @param {Listed} fact
 * @param {HTMLElement} box
 */
function factRow(fact, box) {
  return row(fact.id, {
    before: box,
    text: inline(fact.text),
    target: itemHref(fact.id),
    notes: factNotes(fact),
    actions: factButtons([fact], "quiet bare"),
  });
}

function none() {
  if (Object.values(filters()).some((value) => value !== undefined)) {
    const everything = h("a", { href: href("facts") }, "Show all facts");
    return empty("No fact matches", "Try fewer words, or another filter.", everything);
  }
  return empty(
    "There are no facts yet",
    "Add one here, run `memwit remember 'Tests run with just test'`, or tell your agent: “From now on, …”.",
  );
}

/**
 * Keeps which facts are ticked, and the bar that acts on them. A fact that is no longer shown is no
 * longer selected, so nothing unseen is changed.
 * @param {HTMLElement} body
 */
function selection(body) {
  /** @type {Listed[]} */
  let shown = [];
  /** @type {Set<string>} */
  let ids = new Set();
  let anchor = "";
  const bar = h("div", { class: "selection", role: "toolbar", "aria-label": "Selected facts" });
  /** @type {HTMLInputElement} */
  const everything = h("input", {
    type: "checkbox",
    "aria-label": "Select all facts shown",
    "data-key": "a",
    onclick: () => select(everything.checked ? shown.map((fact) => fact.id) : []),
  });

  /** @param {Iterable<string>} wanted */
  function select(wanted) {
    const named = new Set(wanted);
    const facts = shown.filter((fact) => named.has(fact.id));
    ids = new Set(facts.map((fact) => fact.id));
    for (const box of /** @type {HTMLInputElement[]} */ (all(body, ".row input")))
      box.checked = ids.has(box.value);
    everything.checked = ids.size > 0 && ids.size === shown.length;
    everything.indeterminate = ids.size > 0 && !everything.checked;
    const unless = facts.some((fact) => fact.global) && ELSEWHERE;
    fill(
      bar,
      ids.size > 0 && [
        h("strong", {}, `${number(ids.size)} selected`),
        factButtons(facts, "quiet"),
        purgeButton({ ids: [...ids] }, count(ids.size, "fact"), { unless }),
        button("Clear the selection", () => select([]), {
          icon: "close",
          style: "quiet bare",
          key: "Escape",
        }),
      ],
    );
  }

  /** @param {Listed} fact */
  function box({ id, text }) {
    const onclick = (/** @type {MouseEvent} */ event) => {
      const order = shown.map((fact) => fact.id);
      const ends = [order.indexOf(id), order.indexOf(event.shiftKey && order.includes(anchor) ? anchor : id)];
      const range = order.slice(Math.min(...ends), Math.max(...ends) + 1);
      anchor = id;
      select(ids.has(id) ? [...ids].filter((other) => !range.includes(other)) : [...ids, ...range]);
    };
    return h("input", {
      type: "checkbox",
      value: id,
      "aria-label": `Select: ${text}`,
      "data-key": "x",
      onclick,
    });
  }

  /** @param {Listed[]} facts */
  function keepTo(facts) {
    shown = facts;
    select(ids);
  }

  return { bar, everything, box, keepTo };
}
