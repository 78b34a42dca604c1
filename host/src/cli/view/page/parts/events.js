// A session's events as a conversation: messages in full, and the work between them folded.

import { h } from "../lib/dom.js";
import { capital, clock, count, dateTime } from "../lib/format.js";
import { itemHref } from "../lib/links.js";
import { prose } from "../lib/prose.js";

/** @import { RecordedEvent } from "../reports.js" */

const STEPS = ["tool", "file", "task", "error"];
const SPEECH = ["user", "assistant", "plan", "compaction"];
const LONG_CHARACTERS = 900;
const LONG_LINES = 14;

/**
 * Adds events to the end of a conversation. What is there stays as it is, open or folded.
 * @param {HTMLElement} list
 * @param {RecordedEvent[]} events
 * @param {number | null} [marked] is the line to stand out.
 */
export function appendEvents(list, events, marked) {
  for (const event of events) {
    const isMarked = event.line === marked;
    const element = STEPS.includes(event.kind)
      ? addStep(list, event, isMarked)
      : addMessage(list, event, isMarked);
    element.dataset.line = String(event.line);
    element.classList.toggle("marked", isMarked);
  }
}

/**
 * @param {HTMLElement} list
 * @param {RecordedEvent} event
 * @param {boolean} isMarked
 */
function addMessage(list, event, isMarked) {
  const isSpeech = SPEECH.includes(event.kind);
  const speaker = event.kind === "assistant" ? (event.agent ?? "Agent") : capital(event.kind);
  const isLong = event.text.length > LONG_CHARACTERS || event.text.split("\n").length > LONG_LINES;
  const body = h(
    "div",
    { class: "said" },
    prose(event.text),
    event.detail && h("p", { class: "detail" }, event.detail),
  );
  const unfold = () => {
    body.classList.remove("folded");
    more.remove();
  };
  const more = h(
    "button",
    { type: "button", class: "unfold", "data-key": "Enter", onclick: unfold },
    "Show all",
  );
  if (isLong && !isMarked) body.classList.add("folded");
  const message = h(
    "li",
    { class: `message ${isSpeech ? event.kind : "note"}`, "data-row": event.line, tabindex: -1 },
    h("div", { class: "speaker" }, h("strong", {}, speaker), timeLink(event)),
    h("div", { class: "bubble" }, body, isLong && !isMarked && more),
  );
  return list.appendChild(message);
}

/**
 * @param {HTMLElement} list
 * @param {RecordedEvent} event
 * @param {boolean} isMarked
 */
function addStep(list, event, isMarked) {
  if (!list.lastElementChild?.matches(".steps")) {
    const summary = h("summary", { "data-key": "Enter" });
    list.append(
      h("li", { class: "steps", "data-row": event.line, tabindex: -1 }, h("details", {}, summary, h("ol"))),
    );
  }
  const group = /** @type {HTMLDetailsElement} */ (list.lastElementChild?.firstElementChild);
  const [summary, steps] = group.children;
  const hasFailed = event.status === "failed" || (event.kind === "error" && event.status !== "solved");
  const step = h(
    "li",
    { class: hasFailed && "failed" },
    h("a", { href: itemHref(event.id) }, capital(event.kind)),
    h("code", {}, event.text, event.detail && h("span", { class: "detail" }, ` ${event.detail}`)),
  );
  steps.append(step);
  group.open ||= isMarked;
  summary.replaceChildren(
    h("span", {}, count(steps.children.length, "step")),
    steps.querySelector(".failed") ? h("span", { class: "failed" }, "with a failure") : "",
    h("code", {}, event.text),
  );
  return step;
}

/** @param {RecordedEvent} event */
function timeLink(event) {
  return h(
    "a",
    { href: itemHref(event.id), title: `${dateTime(event.at)}. Open this item.` },
    clock(event.at),
  );
}
