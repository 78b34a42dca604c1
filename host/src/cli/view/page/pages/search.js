// Search as you type and, before anything is typed, the notes and the agents' files.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, capital, sessionName, size } from "../lib/format.js";
import { fileHref, itemHref, route, sessionHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { marking, phrases } from "../lib/prose.js";
import { button, filterChoice, filterField } from "../parts/controls.js";
import { badge, empty, header, row, rows, section } from "../parts/layout.js";

/** @import { Page } from "../parts/layout.js" */
/** @import { Hit, DocumentEntry } from "../reports.js" */

const HITS = 25;
const FILES_SHOWN = 8;
/** Enough of a passage to tell its place in a message. */
const PLACE_CHARACTERS = 60;

const KINDS = {
  "": "Everything",
  fact: "Facts",
  session: "Sessions",
  commit: "Commits",
  user: "Prompts",
  assistant: "Replies",
  error: "Errors",
  note: "Notes",
  learning: "Agents' files",
};

/** @type {Record<string, string | undefined>} */
const LABELS = Object.setPrototypeOf({ memory: "Fact", user: "Prompt", assistant: "Reply" }, null);

const SHELVES = [
  ["notes", "Notes", "Write in `MEMORY.md` in the workspace, and every session is told."],
  ["agent", "Agents' files", "`memwit learn AGENT TEXT` starts an agent's own file."],
  ["summary", "Summaries", "`memwit maintain` sums up the sessions that have ended."],
];

/** @returns {Promise<Page>} */
export async function searchPage() {
  const body = h("div");
  let limit = HITS;
  const load = async () => {
    const { q = "", kind } = route().query;
    if (!q.trim()) return { files: (await call("documents")).documents };
    return { q, hits: (await call("recall", { query: q, request: { kind, limit } })).hits };
  };
  const showMore = () => {
    limit += HITS;
    return refresh();
  };
  const refresh = live(load, ({ files, q, hits }) => {
    if (files) return fill(body, shelves(files));
    if (!hits.length) return fill(body, empty("Nothing was found", "Try other words, or search everything."));
    const more =
      hits.length === limit && h("p", { class: "more" }, button("Show more", showMore, { key: "m" }));
    fill(body, rows(hits.map((hit) => hitRow(hit, q))), more);
  });
  const restart = () => {
    limit = HITS;
    return refresh();
  };
  await refresh();

  const field = filterField("q", "Search facts, sessions, commits and notes", restart);
  const toolbar = h("div", { class: "toolbar large" }, field, filterChoice("kind", "Kind", KINDS, restart));
  const shown = () => {
    const input = field.querySelector("input");
    input?.focus();
    input?.setSelectionRange(input.value.length, input.value.length);
  };
  const top = header("Search", "Ranked as it is for your agent.");
  return { title: "Search", content: [top, toolbar, body], refresh, shown };
}

/**
 * @param {Hit} hit
 * @param {string} query
 */
function hitRow({ id, text, kind, at, path, line, session, agent }, query) {
  const isEvent = session && line && path.endsWith(`${session}.jsonl`);
  const from = text.replace(/^\.{3}/, "").slice(0, PLACE_CHARACTERS);
  const target = isEvent
    ? sessionHref(session, { line, q: query, from })
    : id.startsWith("#")
      ? itemHref(id)
      : sessionHref(id);
  return row(id, {
    text: h("span", { class: "passage" }, phrases(text, marking(query))),
    target,
    notes: [
      badge(LABELS[kind] ?? capital(kind), kind === "memory" ? "good" : ""),
      ago(at),
      session ? `Session ${sessionName(session)}` : h("span", { class: "path" }, path),
      agent,
    ],
  });
}

/** @param {DocumentEntry[]} files */
function shelves(files) {
  return SHELVES.map(([kind, title, advice]) => {
    const some = files.filter((file) => file.kind === kind);
    if (kind === "summary") some.sort((a, b) => b.name.localeCompare(a.name));
    if (!some.length)
      return section(title, h("p", { class: "hint" }, phrases(`There are none yet. ${advice}`)));
    const list = rows(some.slice(0, FILES_SHOWN).map(fileRow));
    const showAll = () => {
      fill(list, some.map(fileRow));
      more.remove();
    };
    const more = h("p", { class: "more" }, button(`Show all ${some.length}`, showAll));
    return section(title, list, some.length > FILES_SHOWN && more);
  });
}

/** @param {DocumentEntry} file */
function fileRow({ path, name, size: bytes, modified, shared }) {
  const notes = [
    shared && badge("Shared"),
    path !== name && h("span", { class: "path" }, path),
    size(bytes),
    ago(modified),
  ];
  return row(path, { text: name, target: fileHref(path), notes });
}
