// A file of notes, an agent's file or a summary.

import { call } from "../lib/api.js";
import { fill, grouped, h } from "../lib/dom.js";
import { href, itemHref } from "../lib/links.js";
import { live } from "../lib/live.js";
import { phrases } from "../lib/prose.js";
import { tabs } from "../parts/controls.js";
import { backLink, empty, header, row, rows, section } from "../parts/layout.js";
import { forgetButton } from "../parts/purge.js";

/** @import { Route } from "../lib/links.js" */
/** @import { Page } from "../parts/layout.js" */
/** @import { Reports } from "../reports.js" */

/**
 * @param {Route} route
 * @returns {Promise<Page>}
 */
export async function filePage({ name: path, query }) {
  const body = h("div");
  const draw = (/** @type {Reports["read-document"]} */ { content, items }) => {
    const choices = tabs([
      ["", "Items", items.length],
      ["text", "Exact text"],
    ]);
    const view =
      query.tab === "text" ? h("div", { class: "sheet" }, h("pre", {}, content)) : byHeading(items);
    fill(body, h("div", { class: "tab-bar" }, choices), view);
  };
  const refresh = live(() => call("read-document", { path }), draw);
  await refresh();
  const top = header(path, "This is plain markdown in the workspace, so you may also edit it by hand.");
  return { title: path, content: [backLink("All files", href("search")), top, body], refresh };
}

/** @param {Reports["read-document"]["items"]} items */
function byHeading(items) {
  if (!items.length)
    return empty("This file has no items yet", "Each list item or paragraph that you write is one.");
  const itemRow = (/** @type {(typeof items)[0]} */ { id, text }) =>
    row(id, {
      text: phrases(text),
      target: itemHref(id),
      actions: forgetButton({ ids: [id] }, "this item", { style: "quiet bare" }),
    });
  return grouped(items, (item) => item.heading ?? "").map(([title, some]) =>
    section(title, rows(some.map(itemRow))),
  );
}
