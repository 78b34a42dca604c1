// Addresses. All that a page shows follows from the part after `#`, so any link survives a reload.

/** @typedef {Record<string, string | number | null | undefined>} Query */
/** @typedef {{ page: string, name: string, query: Record<string, string | undefined> }} Route */

/**
 * @param {string} page
 * @param {Query} [query]
 * @param {string} [name] is the one thing that the page shows.
 */
export function href(page, query = {}, name = "") {
  const given = Object.entries(query).filter(([, value]) => value);
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return `#/${page}${name && `/${encodeURIComponent(name)}`}${search && `?${search}`}`;
}

/** @param {string} id */
export const itemHref = (id) => href("facts", {}, id.replace(/^#/, ""));

/**
 * @param {string} name
 * @param {Query} [query]
 */
export const sessionHref = (name, query) => href("sessions", query, name);

/** @param {string} path */
export const fileHref = (path) => href("search", {}, path);

/** @returns {Route} */
export function route() {
  const [, page = "", name = "", search = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return {
    page: page || "briefing",
    name: new URLSearchParams(`name=${name}`).get("name") ?? "",
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

/**
 * Builds the current address with other values in its query.
 * @param {Query} changes
 */
export function withQuery(changes) {
  const { page, name, query } = route();
  return href(page, { ...query, ...changes }, name);
}

/**
 * Notes a filter in the address, without a new page or a step for the Back button.
 * @param {Query} changes
 */
export function setQuery(changes) {
  history.replaceState(history.state, "", withQuery(changes));
}
