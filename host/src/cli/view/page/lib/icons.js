// Line drawings on a grid of 24.

const SVG = "http://www.w3.org/2000/svg";

const PATHS = {
  briefing: "M6 3h9l4 4v14H6zM9.5 11h6M9.5 15h6",
  facts: "M7 4h10v17l-5-4-5 4z",
  sessions: "M4 5h16v11h-9l-4 4v-4H4z",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l4.5 4.5",
  health: "M3 12h4l3-7 4 14 3-7h4",
  pin: "M9 4h6v6l3 4H6l3-4zM12 14v7M8 4h8",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  share: "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  forget: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  back: "M14 6l-6 6 6 6",
  branch: "M7 4v16M17 6v2c0 5-10 3-10 8",
  commit: "M3 12h5.5M15.5 12H21M8.5 12a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0",
  theme: "M4 12a8 8 0 1 0 16 0 8 8 0 1 0-16 0M12 4v16M12 9l4-3.5M12 14l7-6M12 19l8-7",
  keys: "M3 7h18v11H3zM7 11h.01M12 11h.01M17 11h.01M8 14.5h8",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
