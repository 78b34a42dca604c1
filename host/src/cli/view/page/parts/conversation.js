// A window on a session, which grows at either end and follows the session while it runs.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { withQuery } from "../lib/links.js";
import { button } from "./controls.js";
import { appendEvents } from "./events.js";

/** @import { Reports } from "../reports.js" */

export const WINDOW = 200;
const NEAR_PIXELS = 160;

/**
 * @param {Reports["read-session"]} first
 * @param {number} start is the number of lines before it.
 * @param {number | null} marked
 */
export function conversation(first, start, marked) {
  const { session } = first;
  const read = (/** @type {object} */ request) => call("read-session", { session, request });
  const list = h("ol", { class: "conversation" });
  const [top, bottom] = [h("p", { class: "more" }), h("p", { class: "more" })];
  let end = start;
  let length = first.total;

  /** @param {Reports["read-session"]} part */
  function add({ events, next, total }) {
    appendEvents(
      list,
      events.filter((event) => event.line > end),
      marked,
    );
    end = Math.max(end, next ?? total);
    length = total;
    const toEnd = h("a", { href: withQuery({ line: total }) }, "Go to the end");
    const shown = `Line ${number(end)} of ${number(total)}`;
    fill(bottom, end < total && [button("Show more", later, { key: "m" }), shown, toEnd]);
  }

  async function later() {
    add(await read({ from: end, limit: WINDOW }));
  }

  async function earlier() {
    const from = Math.max(0, start - WINDOW);
    const { events } = await read({ from, limit: start - from });
    const older = h("ol");
    appendEvents(
      older,
      events.filter((event) => event.line <= start),
    );
    list.prepend(...older.children);
    start = from;
    if (start === 0) fill(top);
  }

  /** Adds what has been recorded meanwhile, and returns whether there was any. */
  async function follow() {
    const part = await read({ from: length, limit: WINDOW });
    if (part.total <= length) return false;
    const page = document.documentElement;
    const isWatching = list.isConnected && page.scrollHeight - scrollY - innerHeight < NEAR_PIXELS;
    if (end < length) length = part.total;
    else {
      add(part);
      if (isWatching) scrollTo(0, page.scrollHeight);
    }
    return true;
  }

  add(first);
  if (start > 0) fill(top, button("Show earlier", earlier));
  return { content: [top, list, bottom], follow };
}
