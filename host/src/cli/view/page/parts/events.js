// A session's events as a conversation: messages in full, and the work between them folded.

import { h } from "../lib/dom.js";
import { capital, clock, count, date, dateTime, weekday } from "../lib/format.js";
import { sessionHref } from "../lib/links.js";
import { marking, prose } from "../lib/prose.js";
import { purgeButton } from "./purge.js";

/** @import { RecordedEvent } from "../reports.js" */
/** @typedef {{ line: number | null, words?: string }} Mark is the line to stand out, and the words in it. */

const STEPS = ["tool", "file", "task", "error"];
const SPEECH = ["user", "assistant", "plan", "compaction"];
const LONG_CHARACTERS = 900;
const LONG_LINES = 14;

/**
 * @param {string} session
 * @param {RecordedEvent[]} events
 * @param {Mark} mark
 */
export function eventList(session, events, mark) {
  const list = h("ol", { class: "conversation" });
  /** @type {RecordedEvent[]} */
  let steps = [];
  const endSteps = () => {
    if (steps.length) list.append(stepGroup(steps, mark));
    steps = [];
  };
  let day = "";
  for (const event of events) {
    if (isTimed(event) && date(event.at) !== day) {
      day = date(event.at);
      endSteps();
      list.append(h("li", { class: "day" }, `${weekday(event.at)} ${day}`));
    }
    if (STEPS.includes(event.kind)) {
      steps.push(event);
    } else {
      endSteps();
      list.append(message(session, event, mark));
    }
  }
  endSteps();
  return list;
}

/**
 * A client writes a title with no time, so it has that of whoever read it.
 * @param {RecordedEvent} event
 */
function isTimed(event) {
  return event.kind !== "title";
}

/**
 * @param {string} session
 * @param {RecordedEvent} event
 * @param {Mark} mark
 */
function message(session, event, mark) {
  const { kind, line, text, detail, at } = event;
  const isMarked = line === mark.line;
  const speaker = kind === "assistant" ? (event.agent ?? "Agent") : capital(kind);
  const whole = `${text}\n${detail ?? ""}`;
  const isLong = !isMarked && (whole.length > LONG_CHARACTERS || whole.split("\n").length > LONG_LINES);
  const marked = marking(isMarked ? (mark.words ?? "") : "");
  const unfold = () => bubble.toggleAttribute("open", true);
  /** @type {HTMLElement} */
  const bubble = h(
    "div",
    { class: isLong ? "bubble long" : "bubble", "data-keep": line },
    h("div", { class: "said" }, prose(text, marked), detail && h("p", { class: "detail" }, marked(detail))),
    isLong &&
      h("button", { type: "button", class: "unfold", "data-key": "Enter", onclick: unfold }, "Show all"),
  );
  const time = h("a", { href: sessionHref(session, { line }), title: dateTime(at) }, clock(at));
  const style = `message ${SPEECH.includes(kind) ? kind : "note"} ${isMarked ? "marked" : ""}`;
  return h(
    "li",
    { class: style, "data-row": line, tabindex: -1 },
    h("div", { class: "speaker" }, h("strong", {}, speaker), isTimed(event) && time, purge(event)),
    bubble,
  );
}

/**
 * @param {RecordedEvent[]} events
 * @param {Mark} mark
 */
function stepGroup(events, mark) {
  const hasFailed = (/** @type {RecordedEvent} */ { kind, status }) =>
    status === "failed" || (kind === "error" && status !== "solved");
  const step = (/** @type {RecordedEvent} */ event) =>
    h(
      "li",
      { class: `${hasFailed(event) ? "failed" : ""} ${event.line === mark.line ? "marked" : ""}` },
      h("span", {}, capital(event.kind)),
      h("code", {}, event.text, event.detail && h("span", { class: "detail" }, ` ${event.detail}`)),
      purge(event),
    );
  const summary = h(
    "summary",
    { "data-key": "Enter" },
    h("span", {}, count(events.length, "step")),
    events.some(hasFailed) && h("span", { class: "failed" }, "with a failure"),
    h("code", {}, (events.findLast((event) => event.kind !== "task") ?? events[0]).text),
  );
  const [{ line }] = events;
  const open = events.some((event) => event.line === mark.line);
  return h(
    "li",
    { class: "steps", "data-row": line, tabindex: -1 },
    h("details", { open, "data-keep": line }, summary, h("ol", {}, events.map(step))),
  );
}

/** @param {RecordedEvent} event */
function purge({ id, text }) {
  return text && purgeButton({ ids: [id] }, "these words", { style: "link" });
}

/**
 * Scrolls to where `words` begin in a marked event, or else to the event, which may be taller than the screen.
 * @param {Element} marked
 * @param {string} [words]
 */
export function reveal(marked, words = "") {
  let offset = Math.max(0, marked.textContent.indexOf(words));
  const texts = document.createTreeWalker(marked, NodeFilter.SHOW_TEXT);
  const lengthOf = (/** @type {Node} */ node) => node.nodeValue?.length ?? 0;
  while (texts.nextNode() && offset >= lengthOf(texts.currentNode)) offset -= lengthOf(texts.currentNode);
  const range = new Range();
  range.setStart(texts.currentNode, offset);
  range.setEndAfter(marked);
  const [first] = range.getClientRects();
  scrollBy(0, (first ?? marked.getBoundingClientRect()).top - innerHeight / 3);
}
