// A window on a session, which grows at either end and follows the session while it runs.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { withQuery } from "../lib/links.js";
import { live } from "../lib/live.js";
import { button } from "./controls.js";
import { eventList } from "./events.js";

/** @import { Mark } from "./events.js" */

const WINDOW = 200;
const LINES_BEFORE = 30;
const NEAR_PIXELS = 160;

/**
 * @param {string} session
 * @param {Mark} mark
 */
export function conversation(session, mark) {
  const content = h("div");
  let start = Math.max(0, (mark.line ?? 0) - LINES_BEFORE);
  let end = start + WINDOW;
  /** Once the window has reached the session's end, it takes in all that comes. */
  let isFollowing = false;

  // All that is shown is read again, since any of it may have been forgotten meanwhile.
  async function load() {
    const first = start;
    const read = (/** @type {number} */ from) =>
      call("read-session", { session, request: { from, limit: isFollowing ? 5 * WINDOW : end - from } });
    let { events, next, total } = await read(first);
    while (next !== null && (isFollowing || next < end)) {
      const part = await read(next);
      events = events.concat(part.events);
      ({ next, total } = part);
    }
    return { events, first, next, total };
  }

  const refresh = live(load, ({ events, first, next, total }) => {
    const page = document.documentElement;
    const isWatching = isFollowing && page.scrollHeight - scrollY - innerHeight < NEAR_PIXELS;
    const anchor = content.querySelector(".message");
    const top = anchor?.getBoundingClientRect().top ?? 0;
    const toEnd = h("a", { href: withQuery({ line: total, from: null }) }, "Go to the end");
    const more = next !== null && [
      button("Show more", later, { key: "m" }),
      `Line ${number(next)} of ${number(total)}`,
      toEnd,
    ];
    fill(
      content,
      h("p", { class: "more" }, first > 0 && button("Show earlier", earlier)),
      eventList(session, events, mark),
      h("p", { class: "more" }, more),
    );
    isFollowing = next === null;
    end = next ?? total;
    if (!content.isConnected) return;
    const same = content.querySelector(`.message[data-row="${anchor?.getAttribute("data-row")}"]`);
    const moved = same ? same.getBoundingClientRect().top - top : 0;
    if (moved) scrollBy(0, moved);
    else if (isWatching) scrollTo(0, page.scrollHeight);
  });

  function later() {
    end += WINDOW;
    return refresh();
  }

  function earlier() {
    start = Math.max(0, start - WINDOW);
    return refresh();
  }

  return { content, refresh };
}
