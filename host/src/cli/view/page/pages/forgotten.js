// What was forgotten, and can come back.

import { fill, h } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { route } from "../lib/links.js";
import { inline } from "../lib/prose.js";
import { restoreButton } from "../parts/changes.js";
import { filterField } from "../parts/controls.js";
import { originLabel } from "../parts/fact-notes.js";
import { empty, row, rows } from "../parts/layout.js";
import { paged } from "../parts/paged.js";
import { purgeButton } from "../parts/purge.js";
import { factsTop } from "./facts.js";

/** @import { Page } from "../parts/layout.js" */
/** @import { Listed } from "../reports.js" */

/** @returns {Promise<Page>} */
export async function forgottenPage() {
  const body = h("div");
  const none = () =>
    empty("No forgotten fact is here", "What you forget stays here until you restore it or purge it.");
  const { refresh, restart } = paged(
    () => ({ kind: "forgotten", text: route().query.q }),
    (items, _, more) => fill(body, items.length ? [rows(items.map(itemRow)), more] : none()),
  );
  await refresh();
  const toolbar = h("div", { class: "toolbar" }, filterField("q", "Filter what was forgotten", restart));
  return { title: "Forgotten", content: [factsTop(), toolbar, body], refresh };
}

/** @param {Listed} item */
function itemRow({ id, text, at, origin, note }) {
  return row(id, {
    text: inline(text),
    notes: [["Forgotten ", ago(at)], note ? "A note, which comes back as a fact" : originLabel(origin)],
    actions: [restoreButton(id, "quiet"), purgeButton({ ids: [id] }, "this fact", { style: "quiet" })],
  });
}
