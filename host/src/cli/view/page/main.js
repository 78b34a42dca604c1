// Showing the page that the address names, and keeping it true.

import { about, CallError, isMissing } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { onKey } from "./lib/keys.js";
import { route } from "./lib/links.js";
import { repeat } from "./lib/live.js";
import { inline } from "./lib/prose.js";
import { briefingPage } from "./pages/briefing.js";
import { factsPage } from "./pages/facts.js";
import { filePage } from "./pages/file.js";
import { forgottenPage } from "./pages/forgotten.js";
import { healthPage } from "./pages/health.js";
import { itemPage } from "./pages/item.js";
import { lessonsPage } from "./pages/lessons.js";
import { searchPage } from "./pages/search.js";
import { sessionPage } from "./pages/session.js";
import { sessionsPage } from "./pages/sessions.js";
import { button } from "./parts/controls.js";
import { empty } from "./parts/layout.js";
import { main, markPage, refreshState, shell, trouble, waiting } from "./parts/shell.js";
import { messageOf } from "./parts/toast.js";

/** @import { Route } from "./lib/links.js" */
/** @import { Page } from "./parts/layout.js" */
/** @typedef {{ page: Page, element: HTMLElement, scroll: number, focus: HTMLElement }} Visit */

const VISITS_KEPT = 8;

/** @type {Map<string, (route: Route) => Promise<Page>>} */
const PAGES = new Map([
  ["briefing", briefingPage],
  ["facts", (route) => (route.name ? itemPage(route) : factsTab(route.query.tab))],
  ["sessions", (route) => (route.name ? sessionPage(route) : sessionsPage(route))],
  ["search", (route) => (route.name ? filePage(route) : searchPage())],
  ["health", healthPage],
]);

/** @param {string} [tab] */
function factsTab(tab) {
  if (tab === "lessons") return lessonsPage();
  return tab === "forgotten" ? forgottenPage() : factsPage();
}

/**
 * The last pages stay whole, so that Back returns to the same place in a long list.
 * @type {Map<string, Visit>}
 */
const visits = new Map();
/** @type {Visit | undefined} */
let current;

async function show() {
  if (!history.state) history.replaceState(crypto.randomUUID(), "");
  const key = history.state;
  const wanted = route();
  if (current) {
    current.scroll = scrollY;
    const focused = document.activeElement;
    current.focus = focused instanceof HTMLElement && main.contains(focused) ? focused : main;
  }
  current = undefined;
  markPage(wanted.page);
  main.setAttribute("aria-busy", "true");

  // A page that was kept is brought up to date first, since what it shows may have been forgotten.
  await visits
    .get(key)
    ?.page.refresh?.()
    .catch(() => visits.delete(key));
  const known = visits.get(key);
  const visit = known ?? (await open(wanted));
  if (history.state !== key) return;
  current = visit;
  if (visit.page.refresh) visits.set(key, visit);
  if (visits.size > VISITS_KEPT) visits.delete([...visits.keys()][0]);

  document.title = [visit.page.title, about.project, "memwit"].filter(Boolean).join(" · ");
  main.replaceChildren(visit.element);
  main.removeAttribute("aria-busy");
  (visit.focus.isConnected ? visit.focus : main).focus({ preventScroll: true });
  scrollTo(0, visit.scroll);
  if (!known) visit.page.shown?.();
}

/**
 * @param {Route} wanted
 * @returns {Promise<Visit>}
 */
async function open(wanted) {
  const make =
    PAGES.get(wanted.page) ?? (() => Promise.reject(new CallError("not-found", "no such page exists.")));
  const page = await make(wanted).catch(failurePage);
  return { page, element: h("div", { class: "page" }, page.content), scroll: 0, focus: main };
}

/**
 * @param {unknown} error
 * @returns {Page}
 */
function failurePage(error) {
  const title = isMissing(error) ? "This is not in the memory" : "This page cannot be shown";
  const way = isMissing(error) ? button("Go back", () => history.back()) : button("Try again", show);
  return { title, content: empty(title, messageOf(error), way) };
}

async function refresh() {
  const visit = current;
  try {
    await visit?.page.refresh?.();
    fill(trouble);
  } catch (error) {
    if (!isMissing(error)) fill(trouble, inline(messageOf(error)));
    else if (visit === current) await show();
  }
}

history.scrollRestoration = "manual";
document.body.append(...shell());
addEventListener("keydown", onKey);
addEventListener("hashchange", show);
addEventListener("memory-changed", () => {
  refresh();
  refreshState().catch(() => {});
});
await show();
// A failure here is the page's too, which reports it.
refreshState().catch(() => {});
repeat(2000, async () => {
  // Drawing anew would take away the text that a person is selecting, or the row of an open dialog.
  waiting.hidden = getSelection()?.type !== "Range";
  if (waiting.hidden && !document.querySelector("dialog[open]")) await refresh();
});
repeat(10_000, () => refreshState().catch(() => {}));
