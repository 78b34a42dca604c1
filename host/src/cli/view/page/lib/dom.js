// Making elements. Every string becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | number | null | undefined | false | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>} Props */

/**
 * Makes an element. A function among `props` listens for the event that its name gives after `on`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} [props]
 * @param {Children} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Replaces an element's content. What has `data-keep` stays open if it was. The keyboard stays in its
 * row or on its control, or goes to the one that took its place.
 * @param {HTMLElement} parent
 * @param {Children} children
 */
export function fill(parent, ...children) {
  const open = all(parent, "[data-keep][open]").map((it) => it.dataset.keep);
  const focused = document.activeElement;
  const isInRow = Boolean(focused?.closest("[data-row]"));
  const stops = isInRow ? "[data-row]" : ":is(a, button, input, summary):not([data-row] *)";
  const nameOf = (/** @type {HTMLElement} */ stop) => stop.dataset.row ?? stop.textContent;
  const before = all(parent, stops);
  const place = before.findIndex((stop) => stop.contains(focused));

  parent.replaceChildren(...nodes(children));
  for (const it of all(parent, "[data-keep]")) {
    if (open.includes(it.dataset.keep)) it.toggleAttribute("open", true);
  }
  if (place < 0) return;
  const after = all(parent, stops);
  const same = after.find((stop) => nameOf(stop) === nameOf(before[place]));
  (same ?? after[place] ?? all(parent, "[data-row]").at(-1))?.focus({ preventScroll: true });
}

/**
 * Finds the row that shows an item.
 * @param {string} id
 */
export function rowOf(id) {
  return all(document, "[data-row]").find((row) => row.dataset.row === id);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function all(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * Groups items by a key, in the order in which the keys first come.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function grouped(items, keyOf) {
  return [...Map.groupBy(items, keyOf)];
}
