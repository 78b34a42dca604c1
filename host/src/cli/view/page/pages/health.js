// Whether memwit is at work, and what that takes.

import { about, call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, count, dateTime, number, size } from "../lib/format.js";
import { href, route } from "../lib/links.js";
import { live } from "../lib/live.js";
import { inline } from "../lib/prose.js";
import { bar, dayChart } from "../parts/chart.js";
import { button, changer, filterChoice } from "../parts/controls.js";
import { badge, details, header, row, rows, section } from "../parts/layout.js";
import { check, clearOut, pause } from "../parts/upkeep.js";

/** @import { Page } from "../parts/layout.js" */
/** @import { Day, Reports } from "../reports.js" */

const SPANS = { "": "Last 30 days", 7: "Last 7 days", 90: "Last 90 days" };

/** @returns {Promise<Page>} */
export async function healthPage() {
  const [top, charts, rest] = [h("div"), h("div", { class: "charts" }), h("div")];
  const load = () =>
    Promise.all([
      call("about"),
      call("status"),
      call("statistics", { request: { days: Number(route().query.days) || 30 } }),
    ]);
  const refresh = live(load, ([{ clients }, status, figures]) => {
    fill(top, heading(status, clients), totals(figures), failures(status));
    fill(charts, activity(figures.days), unpriced(status, figures.days));
    fill(rest, hooks(status), disk(figures), setup(status));
  });
  await refresh();
  const span = h(
    "div",
    { class: "section-head" },
    h("h2", {}, "Activity"),
    filterChoice("days", "Span", SPANS, refresh),
  );
  return { title: "Health", content: [top, span, charts, rest], refresh };
}

/**
 * @param {Reports["status"]} status
 * @param {string[]} clients
 */
function heading({ paused, hooks }, clients) {
  const times = Object.values(hooks.last_ran).flatMap(Object.values);
  const last = times.toSorted((a, b) => Date.parse(a) - Date.parse(b)).at(-1);
  const wired = clients.length
    ? `Recording is on for ${clients.join(", ")}.`
    : inline("No hooks are wired, and `memwit install` adds them.");
  const lead = paused
    ? ["Recording was paused ", ago(paused), "."]
    : [wired, last && [" Last hook: ", ago(last), "."]];
  return header("Health", lead, [
    button("Run a check", check),
    changer(paused ? "Resume recording" : "Pause recording", () => pause(!paused), {
      style: paused ? "primary" : "",
    }),
  ]);
}

/** @param {Reports["statistics"]} figures */
function totals({ facts, pinned, shared, sessions }) {
  const tile = (/** @type {string} */ label, /** @type {number} */ value, /** @type {string} */ target) =>
    h("a", { href: target }, h("strong", {}, number(value)), " ", label);
  return h(
    "div",
    { class: "tiles" },
    tile("Sessions", sessions, href("sessions")),
    tile("Facts", facts, href("facts")),
    tile("Pinned", pinned, href("facts", { only: "pinned" })),
    tile("Shared", shared, href("facts", { only: "shared" })),
  );
}

/** @param {Day[]} days */
function activity(days) {
  const counting = (/** @type {string} */ noun) => (/** @type {number} */ value) => count(value, noun);
  const dollars = (/** @type {number} */ value) => `$${value.toFixed(value > 0 && value < 0.1 ? 4 : 2)}`;
  const toDay = (/** @type {Day} */ day) => href("sessions", { since: day.date, until: day.date });
  const hasCalls = days.some((day) => day.calls > 0);
  return [
    dayChart("Sessions ended", days, (day) => day.sessions, counting("session"), toDay),
    dayChart("New facts", days, (day) => day.facts, counting("fact")),
    hasCalls && dayChart("Model calls", days, (day) => day.calls, counting("call")),
    hasCalls && dayChart("Model tokens", days, (day) => day.tokens, counting("token")),
    days.some((day) => day.cost_usd) && dayChart("Known cost", days, (day) => day.cost_usd ?? 0, dollars),
    !hasCalls && h("p", { class: "hint" }, "No model was called in these days, so nothing was spent."),
  ];
}

/**
 * @param {Reports["status"]} status
 * @param {Day[]} days
 */
function unpriced({ spend }, days) {
  const within = spend.days.filter((spent) => days.some((day) => day.date === spent.date));
  const calls = within.reduce((sum, spent) => sum + spent.calls - spent.priced_calls, 0);
  return calls > 0 && h("p", { class: "hint" }, `The cost of ${count(calls, "call")} is unknown.`);
}

/** @param {Reports["status"]} status */
function failures({ hooks }) {
  const failure = (/** @type {(typeof hooks.failures)[0]} */ { at, client, event, message }) =>
    row(at, { text: inline(message), notes: [badge("Failed", "bad"), `${client} ${event}`, ago(at)] });
  return hooks.failures.length > 0 && section("Failures", rows(hooks.failures.map(failure)));
}

/** @param {Reports["status"]} status */
function hooks({ hooks }) {
  const clients = Object.entries(hooks.last_ran).map(([client, events]) =>
    row(client, { text: client, notes: Object.entries(events).map(([event, at]) => [`${event} `, ago(at)]) }),
  );
  return section("Hooks", clients.length ? rows(clients) : h("p", { class: "hint" }, "None has run yet."));
}

/** @param {Reports["statistics"]} figures */
function disk({ disk }) {
  const sorted = disk.toSorted((a, b) => b.bytes - a.bytes);
  const total = size(disk.reduce((sum, part) => sum + part.bytes, 0));
  const line = (/** @type {(typeof disk)[0]} */ { folder, files, bytes }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row", class: "path" }, folder || "."),
      h("td", { class: "wide" }, h("span", { class: "meter" }, bar(bytes, sorted[0].bytes))),
      h("td", {}, count(files, "file")),
      h("td", {}, size(bytes)),
    );
  const title = h("h2", {}, "Disk ", h("span", { class: "count" }, total));
  return [
    h("div", { class: "section-head" }, title, changer("Clear out old sessions…", clearOut)),
    h("table", { class: "disk" }, h("tbody", {}, sorted.map(line))),
  ];
}

/** @param {Reports["status"]} status */
function setup({ model, spend }) {
  const caps = `${count(spend.max_calls_per_day, "call")} and ${count(spend.max_tokens_per_day, "token")}`;
  return section(
    "Setup",
    details([
      ["Workspace", about.folder ? h("span", { class: "path" }, about.folder) : "In PostgreSQL"],
      ["User", about.user],
      ["Model", model ?? "None"],
      ["Daily caps", model && caps],
      ["Backing off", spend.backoff_until && `After failures, until ${dateTime(spend.backoff_until)}`],
      ["Version", about.version],
    ]),
  );
}
