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
 * Replaces an element's content. If the keyboard was in a row, it stays in that row, or goes to the
 * one that took its place.
 * @param {HTMLElement} parent
 * @param {Children} children
 */
export function fill(parent, ...children) {
  const before = all(parent, "[data-row]");
  const place = before.findIndex((row) => row.contains(document.activeElement));
  parent.replaceChildren(...nodes(children));
  if (place < 0) return;
  const rows = all(parent, "[data-row]");
  const same = rows.find((row) => row.dataset.row === before[place].dataset.row);
  (same ?? rows[place] ?? rows.at(-1))?.focus({ preventScroll: true });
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
