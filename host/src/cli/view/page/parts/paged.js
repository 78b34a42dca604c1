// A long list that is read a page at a time, and kept true.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { button } from "./controls.js";

/** @import { Listed } from "../reports.js" */

const PAGE = 50;
const MOST_AT_ONCE = 1000;

/**
 * @param {() => object} filters gives the request of `list`.
 * @param {(items: Listed[], total: number, more: HTMLElement | false) => void} draw
 */
export function paged(filters, draw) {
  let wanted = PAGE;

  // All that is shown is read again, since a change may have moved any of it.
  const load = async () => {
    const request = filters();
    const page = (/** @type {number} */ left, /** @type {string | null} */ cursor) =>
      call("list", { request: { ...request, limit: Math.min(left, MOST_AT_ONCE), cursor } });
    const list = await page(wanted, null);
    while (list.cursor && list.items.length < wanted) {
      const next = await page(wanted - list.items.length, list.cursor);
      list.items.push(...next.items);
      list.cursor = next.cursor;
    }
    return { ...list, request };
  };
  const showMore = () => {
    wanted += PAGE;
    return refresh();
  };
  const refresh = live(load, ({ items, total, cursor }) => {
    const shown = `${number(items.length)} of ${number(total)}`;
    const more = h("p", { class: "more" }, button("Show more", showMore, { key: "m" }), shown);
    draw(items, total, cursor !== null && more);
  });
  const restart = () => {
    wanted = PAGE;
    return refresh();
  };
  return { refresh, restart };
}
