// What memwit learned by itself, to correct, to drop or to hand to the project's instruction file.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { itemHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { inline } from "../lib/prose.js";
import { factButtons } from "../parts/changes.js";
import { changer } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { factNotes, ORIGINS } from "../parts/fact-notes.js";
import { empty, row, rows, section } from "../parts/layout.js";
import { changed } from "../parts/toast.js";
import { factsTop } from "./facts.js";

/** @import { Page } from "../parts/layout.js" */
/** @import { Listed, Reports } from "../reports.js" */

/** @returns {Promise<Page>} */
export async function lessonsPage() {
  const body = h("div");
  const of = (/** @type {string} */ origin) => call("list", { request: { origin, limit: 10_000 } });
  const refresh = live(
    () => Promise.all([call("suggest"), of("counted"), of("curated")]),
    ([offer, ...lists]) => {
      const some = lists.map((list) => list.items).filter((lessons) => lessons.length);
      const group = (/** @type {Listed[]} */ lessons) =>
        section(ORIGINS[lessons[0].origin ?? ""], rows(lessons.map((lesson) => lessonRow(lesson, offer))));
      fill(body, some.length ? some.map(group) : none());
    },
  );
  await refresh();
  return { title: "Lessons", content: [factsTop(), body], refresh };
}

/**
 * @param {Listed} lesson
 * @param {Reports["suggest"]} offer
 */
function lessonRow(lesson, { path, items }) {
  const offered = items.find((item) => item.id === lesson.id);
  return row(lesson.id, {
    text: inline(lesson.text),
    target: itemHref(lesson.id),
    notes: [
      ...factNotes({ ...lesson, origin: null }),
      offered && changer(`Add to ${path}…`, () => addTo(path, offered), { style: "link" }),
    ],
    actions: factButtons([lesson], "quiet bare"),
  });
}

/**
 * @param {string} path
 * @param {Listed} lesson
 */
function addTo(path, { id, text, contradicts = [] }) {
  const run = async () => {
    const { applied } = await call("suggest", { ids: [id], apply: true });
    changed(applied ? `Added it to ${path}.` : `That lesson has changed or gone, so ${path} is as it was.`);
  };
  const body = [
    h("p", {}, "This line goes to the end of the file. To take it out again, edit the file."),
    h("div", { class: "sheet" }, h("pre", {}, `- ${text}`)),
    contradicts.map((line) => h("p", { class: "notice warn" }, `It may contradict line ${line} there.`)),
  ];
  return dialog(`Add this lesson to ${path}?`, body, { label: "Add", run });
}

function none() {
  return empty(
    "There are no lessons yet",
    "A lesson is a failure, a check or a request that comes back in several sessions, or what a model finds in one.",
  );
}
