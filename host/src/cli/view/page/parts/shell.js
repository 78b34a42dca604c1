// What is around every page: the way to the others, and the state of the memory.

import { about, call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { KEYS } from "../lib/keys.js";
import { href } from "../lib/links.js";
import { live } from "../lib/live.js";
import { button, READ_ONLY } from "./controls.js";
import { dialog } from "./dialog.js";
import { badge } from "./layout.js";
import { toasts, undoButton } from "./toast.js";

const PAGES = /** @type {const} */ (["briefing", "facts", "sessions", "search", "health"]);

const links = PAGES.map((page, index) =>
  h(
    "a",
    { href: href(page), "data-key": page === "search" ? `${index + 1} /` : index + 1 },
    icon(page),
    capital(page),
    h("kbd", { "aria-hidden": "true" }, index + 1),
  ),
);
const state = h("div");
export const waiting = h("span", { hidden: true }, badge("Updates wait while text is selected"));

export const main = h("main", { tabindex: -1 });
/** The notice that says why the page is no longer kept up to date. */
export const trouble = h("p", { class: "notice bad trouble", role: "alert" });

export function shell() {
  document.documentElement.dataset.theme = localStorage.getItem("memwit-theme") ?? "";
  const project = h("span", { title: about.folder ?? "In a database" }, about.project);
  return [
    h(
      "aside",
      { class: "sidebar" },
      h(
        "div",
        { class: "brand" },
        h("img", { src: "icon.svg", alt: "", width: 30, height: 30 }),
        h("div", {}, h("strong", {}, "memwit"), project),
      ),
      h("nav", { "aria-label": "Pages" }, links),
      h("div", { class: "state" }, state, waiting),
      h(
        "div",
        { class: "tools" },
        button("Light or dark", changeTheme, { icon: "theme", style: "quiet bare", key: "t" }),
        button("Keys", showKeys, { icon: "keys", style: "quiet bare keys", key: "?" }),
        undoButton,
      ),
    ),
    h("div", { class: "content" }, trouble, main),
    toasts,
  ];
}

/** @param {string} page */
export function markPage(page) {
  links.forEach((link, index) => link.setAttribute("aria-current", PAGES[index] === page ? "page" : "false"));
}

export const refreshState = live(
  async () => {
    const { paused, hooks } = await call("status");
    return { paused, failures: hooks.failures.length };
  },
  ({ paused, failures }) =>
    fill(
      state,
      about.user && badge(`User ${about.user}`),
      READ_ONLY && h("span", { title: READ_ONLY }, badge("Read-only")),
      paused && h("a", { href: href("health") }, badge("Recording paused", "warn")),
      failures > 0 && h("a", { href: href("health") }, badge("Hook failures", "bad")),
    ),
);

/** The other theme is kept only while it differs from the system's. */
function changeTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem("memwit-theme", dataset.theme);
}

function showKeys() {
  const entry = (/** @type {string[]} */ [keys, meaning]) => [
    h(
      "dt",
      {},
      keys.split(" ").map((key) => h("kbd", {}, key)),
    ),
    h("dd", {}, meaning),
  ];
  return dialog("Keys", h("dl", { class: "details key-list" }, KEYS.map(entry)));
}
