// Pausing, checking and clearing out.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, size } from "../lib/format.js";
import { inline } from "../lib/prose.js";
import { READ_ONLY } from "./controls.js";
import { dialog } from "./dialog.js";
import { badge, row, rows } from "./layout.js";
import { changed, changedForGood, toast } from "./toast.js";

/** @import { Reports } from "../reports.js" */

/** @param {boolean} paused */
export async function pause(paused) {
  await call("pause", { paused });
  changed(paused ? "Paused recording." : "Resumed recording.", () => call("pause", { paused: !paused }));
}

export async function clearOut() {
  const field = h("input", { type: "number", min: 1, value: 90, required: true, autofocus: true });
  let days = 0;
  const ask = [
    h("p", {}, "Old conversations are removed, and facts stay. You will see what goes before anything does."),
    h("label", { class: "entry" }, "Days to keep", field),
  ];
  await dialog("Clear out old sessions", ask, {
    label: "Preview",
    run: async () => (days = field.valueAsNumber),
  });
  if (!days) return;

  const plan = await call("gc", { request: { days, dry_run: true } });
  if (!plan.files) return toast(`Nothing is older than ${count(days, "day")}.`);
  const run = async () => {
    const done = await call("gc", { request: { days } });
    changedForGood(`Removed ${count(done.sessions, "session")} and freed ${size(done.bytes)}.`);
  };
  const reach = `This removes ${count(plan.files, "file")} and frees ${size(plan.bytes)}. `;
  const body = h("p", {}, reach, h("strong", {}, "It cannot be undone."));
  await dialog(`Remove ${count(plan.sessions, "old session")}?`, body, {
    label: "Remove",
    run,
    isDangerous: true,
  });
}

export async function check() {
  const { problems, wiring, privacy, warnings } = await call("doctor");
  const wired = wiring.filter((client) => client.hooks || client.mcp);
  const sharesPrompts = "Prompts can reach git. `memwit doctor` says how, and a repair closes that.";
  const body = [
    !problems.length && h("p", { class: "notice good" }, "No damage was found."),
    privacy.shares_prompts && h("p", { class: "notice warn" }, inline(sharesPrompts)),
    warnings.map((warning) => h("p", { class: "notice warn" }, inline(capital(warning)))),
    !wired.length && h("p", {}, inline("No client is wired in this project; `memwit install` adds yours.")),
    rows(problems.map(problemRow), wired.map(clientRow)),
  ];
  const run = async () => {
    const after = await call("doctor", { fix: true });
    const fixed = after.problems.filter((problem) => problem.fixed).length;
    changed(`Repaired ${fixed} of ${count(after.problems.length, "problem")}.`);
  };
  const canRepair = (problems.length > 0 || privacy.shares_prompts) && !READ_ONLY;
  await dialog("The check's findings", body, canRepair ? { label: "Repair", run } : undefined);
}

/** @param {Reports["doctor"]["problems"][0]} problem */
function problemRow({ path, line, message, fix }) {
  const place = h("span", { class: "path" }, line ? `${path}:${line}` : path);
  return row(path, { text: inline(capital(message)), notes: [place, inline(capital(fix))] });
}

/** @param {Reports["doctor"]["wiring"][0]} wiring */
function clientRow({ client, hooks, mcp, problem }) {
  const state = problem ? badge("Broken", "bad") : badge("Wired", "good");
  return row(client, {
    text: client,
    notes: [state, hooks && "Hooks", mcp && "MCP server", problem && inline(problem)],
  });
}
