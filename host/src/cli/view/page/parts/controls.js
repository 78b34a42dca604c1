// Buttons, filters and tabs.

import { about } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { route, setQuery, withQuery } from "../lib/links.js";
import { afterTyping } from "../lib/live.js";
import { attempt, toast } from "./toast.js";

/** @import { IconName } from "../lib/icons.js" */

/**
 * @typedef {object} Look
 * @property {IconName} [icon]
 * @property {string} [style] is any of `primary`, `danger`, `quiet`, `link`, `on` and `bare`, which hides the label.
 * @property {string} [key]
 * @property {string | false} [unless] says why the button cannot work.
 */

export const READ_ONLY =
  about.read_only && "The viewer was started with --read-only, so nothing can be changed.";

/**
 * Makes a button. One that cannot work can still be reached and pressed, and then says why.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Look} [look]
 */
export function button(label, action, { icon: name, style = "", key, unless } = {}) {
  let isBusy = false;
  const onclick = async (/** @type {MouseEvent} */ { detail: clicks }) => {
    if (unless) return toast(unless);
    // The second of a double click may land on the row that has taken the first one's place.
    if (isBusy || clicks > 1) return;
    isBusy = true;
    await attempt(action);
    isBusy = false;
  };
  return h(
    "button",
    {
      type: "button",
      class: `button ${style}`,
      title: unless || (key ? `${label} (${key})` : null),
      "aria-disabled": unless && "true",
      "data-key": key,
      onclick,
    },
    name && icon(name),
    h("span", { class: style.includes("bare") && "unseen" }, label),
  );
}

/**
 * Makes a button that changes the memory.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Look} [look]
 */
export function changer(label, action, look = {}) {
  return button(label, action, { ...look, unless: READ_ONLY || look.unless });
}

/**
 * Makes a text field that keeps one value of the address's query.
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} changed
 * @param {IconName} [picture]
 */
export function filterField(name, label, changed, picture = "search") {
  const later = afterTyping(() => attempt(changed));
  const input = h("input", {
    type: "search",
    name,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
    value: route().query[name],
    "data-key": name === "q" && "/",
    oninput: () => {
      setQuery({ [name]: input.value });
      later();
    },
  });
  return h("label", { class: `field field-${name}` }, icon(picture), input);
}

/**
 * Makes a field that keeps one day in the address's query. A year that is half typed is no day yet.
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} changed
 */
export function filterDay(name, label, changed) {
  const onchange = () => {
    setQuery({ [name]: input.validity.valid ? input.value : null });
    attempt(changed);
  };
  const value = route().query[name];
  const input = h("input", { type: "date", min: "1970-01-01", max: "9999-12-31", value, onchange });
  return h("label", { class: "field field-day" }, label, input);
}

/**
 * Makes a choice that keeps one value of the address's query.
 * @param {string} name
 * @param {string} label
 * @param {Record<string, string>} choices are labels by value, where the empty value is the default.
 * @param {() => unknown} changed
 */
export function filterChoice(name, label, choices, changed) {
  const chosen = route().query[name] ?? "";
  const select = h(
    "select",
    {
      "aria-label": label,
      onchange: () => {
        setQuery({ [name]: select.value });
        attempt(changed);
      },
    },
    Object.entries(choices).map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return select;
}

/**
 * Shows a filter that came by a link, with a way to drop it.
 * @param {string} label
 * @param {string[]} names
 */
export function filterChip(label, ...names) {
  const href = withQuery(Object.fromEntries(names.map((name) => [name, null])));
  return h(
    "a",
    { class: "button on chip", href, title: "Remove this filter" },
    h("span", {}, label),
    icon("close"),
  );
}

/**
 * Makes links that set `tab` in the address's query.
 * @param {[value: string, label: string, count?: number][]} choices
 */
export function tabs(choices) {
  const chosen = route().query.tab ?? "";
  const tab = (/** @type {(typeof choices)[0]} */ [value, label, count]) =>
    h(
      "a",
      {
        href: withQuery({ tab: value }),
        "aria-current": value === chosen && "page",
        // The filters may have changed since the link was made.
        onclick: (/** @type {MouseEvent} */ event) =>
          /** @type {Element} */ (event.currentTarget).setAttribute("href", withQuery({ tab: value })),
      },
      label,
      count !== undefined && [" ", h("span", { class: "count" }, number(count))],
    );
  return h("nav", { class: "tabs", "aria-label": "Views" }, choices.map(tab));
}
