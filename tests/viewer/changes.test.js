// Each change and its undo, checked with the command.

import assert from "node:assert/strict";
import fs from "node:fs";

import { settles, viewerTest } from "./fixture.js";

const CENTS = "From now on, keep money in whole cents everywhere.";

async function undo(t) {
  await t.button("Undo").click();
  await t.toast("Undone");
}

viewerTest("a fact is added, privately unless asked, and bad input loses nothing", async (t) => {
  await t.open("facts");
  await t.button("Add a fact").click();
  await t.dialog.getByLabel("Fact").fill("A loan lasts three weeks");
  await t.dialog.getByLabel("Tags").fill("loans, policy");
  await t.dialog.getByLabel("Expires").fill("2020-01-01");
  await t.button("Save").click();
  await t.sees("give a later date", t.dialog);
  await t.dialog.getByLabel("Expires").fill("2027-01-01");
  await t.button("Save").click();
  await t.sees("Expires 1 Jan 2027", t.row("three weeks"));
  const { tags, shared } = t.project.fact("three weeks");
  assert.deepEqual({ tags, shared }, { tags: ["loans", "policy"], shared: false });
  await t.link("#policy").click();
  await settles(t.texts, ["A loan lasts three weeks"]);
  await undo(t);
  assert.equal(t.project.fact("three weeks"), undefined);
});

viewerTest("an edit keeps the fact private and its history, and can be undone", async (t) => {
  await t.open("facts");
  // It is not the newest fact, so a page that took the first of the list would edit another.
  assert.notEqual((await t.texts())[0], CENTS);
  await t.link(CENTS).click();
  await t.sees("Kept in");
  await t.button("Edit").click();
  await t.dialog.getByLabel("Fact").fill("Keep money in whole cents");
  await t.page.keyboard.press("Enter");
  await t.page.getByRole("heading", { name: "Keep money in whole cents", exact: true }).waitFor();
  await t.sees("Replaced", t.row(CENTS));
  await t.sees(CENTS, t.page.locator(".marked"));
  assert.equal(t.project.fact("Keep money").shared, false);
  await undo(t);
  assert.equal(t.project.fact("Keep money"), undefined);
  assert.equal(t.project.fact(CENTS).shared, false);
});

viewerTest("a fact is pinned and forgotten from the briefing", async (t) => {
  await t.open("briefing");
  await t.button("Pin", t.row(CENTS)).click();
  await t.sees("Pinned", t.row(CENTS));
  await t.button("Forget", t.row(CENTS)).click();
  await t.row(CENTS).waitFor({ state: "detached" });
  assert.equal(t.project.fact(CENTS), undefined);
  await undo(t);
  await t.row(CENTS).waitFor();
  assert.equal(t.project.fact(CENTS).pinned, true);
  await t.button("Unpin", t.row(CENTS)).click();
  await t.toast("Unpinned 1 fact");
  assert.equal(t.project.fact(CENTS).pinned, false);
});

viewerTest("sharing shows its dry run first", async (t) => {
  await t.open("facts");
  await t.button("Share", t.row(CENTS)).click();
  await t.sees(CENTS, t.dialog);
  await t.sees("log/memories.jsonl", t.dialog);
  await t.button("Cancel").click();
  assert.equal(t.project.fact(CENTS).shared, false);
  await t.button("Share", t.row(CENTS)).click();
  await t.button("Share", t.dialog).click();
  await t.sees("Shared", t.row(CENTS));
  assert.match(fs.readFileSync(t.project.file("log/memories.jsonl"), "utf8"), /whole cents/);
  await t.button("Make private", t.row(CENTS)).click();
  await t.toast("private");
  assert.doesNotMatch(fs.readFileSync(t.project.file("log/memories.jsonl"), "utf8"), /whole cents/);
  await undo(t);
  assert.equal(t.project.fact(CENTS).shared, true);
});

viewerTest("many facts change at once, and an undo restores each as it was", async (t) => {
  const [first, , third] = t.project.facts();
  t.project.run(["pin", first.id]);
  const state = () =>
    Object.fromEntries(t.project.facts().map(({ id, pinned, shared }) => [id, { pinned, shared }]));
  const before = state();
  const bar = t.page.getByRole("toolbar");
  await t.open("facts");
  await t.row(first.text).getByRole("checkbox").click();
  await t
    .row(third.text)
    .getByRole("checkbox")
    .click({ modifiers: ["Shift"] });
  await t.sees("3 selected");
  await t.button("Pin", bar).click();
  await t.toast("Pinned 2 facts");
  assert.equal(t.project.facts().filter((fact) => fact.pinned).length, 3);
  await undo(t);
  assert.deepEqual(state(), before);
  await t.page.getByLabel("Select all facts shown").click();
  await t.button("Forget", bar).click();
  await t.sees("There are no facts yet");
  assert.deepEqual(state(), {});
  await undo(t);
  assert.deepEqual(state(), before);
});

viewerTest("a purge shows its dry run, and has no undo", async (t) => {
  const session = () => fs.readFileSync(t.project.file("sessions/fine-rounding.jsonl"), "utf8");
  await t.open(`facts/${t.project.fact(CENTS).id.slice(1)}`);
  await t.button("Pin").click();
  await t.toast("Pinned");
  await t.button("Purge…", t.page.locator("header")).click();
  await t.sees("sessions/fine-rounding.jsonl", t.dialog);
  assert.match(session(), /keep money/);
  await t.button("Purge", t.dialog).click();
  await t.toast("Purged");
  await t.sees("This is not in the memory");
  assert.doesNotMatch(session(), /keep money/);
  assert.equal(await t.button("Undo").count(), 0);
  await t.page.keyboard.press("u");
  await t.toast("There is nothing to undo");
});

viewerTest("a whole session is forgotten after a dry run", async (t) => {
  await t.open("sessions/isbn-search");
  await t.button("Forget…").click();
  await t.sees("It cannot be undone", t.dialog);
  await t.button("Forget", t.dialog).click();
  await settles(async () => (await t.texts()).length, 3);
  assert.equal(t.project.run(["recall", "ISBN hyphens"]).hits.length, 0);
});

viewerTest("a line of a file is forgotten after a dry run, since no undo can put it back", async (t) => {
  fs.writeFileSync(t.project.file("MEMORY.md"), "- A loan lasts three weeks\n");
  await t.open("facts");
  assert.deepEqual(await t.row("three weeks").getByRole("button").allTextContents(), ["Edit", "Forget…"]);
  await t.open("search");
  await t.link("backend").click();
  await t.button("Forget…", t.row("Lock loan rows")).click();
  await t.button("Forget", t.dialog).click();
  await t.row("Lock loan rows").waitFor({ state: "detached" });
  assert.doesNotMatch(t.project.text(["agent", "backend"]), /Lock loan rows/);
  assert.equal(await t.button("Undo").count(), 0);
});

viewerTest("recording is paused and resumed", async (t) => {
  await t.open("health");
  await t.button("Pause recording").click();
  await t.sees("Recording paused", t.page.locator(".sidebar"));
  assert.ok(t.project.run(["status"]).paused);
  await t.button("Resume recording").click();
  await t.sees("No hooks are wired");
  await settles(() => t.page.evaluate(() => document.activeElement.textContent), "Pause recording");
  t.project.run(["install", "claude-code"]);
  await t.sees("Recording is on for claude-code");
  assert.equal(t.project.run(["status"]).paused, null);
});

viewerTest("old sessions are cleared out after a dry run, and facts stay", async (t) => {
  const sessions = () => t.project.run(["list", "--kind", "session"]).total;
  const facts = t.project.facts().length;
  await t.open("health");
  await t.button("Clear out old sessions…").click();
  await t.dialog.getByLabel("Days to keep").fill("3");
  await t.button("Preview").click();
  await t.sees("Remove 2 old sessions?", t.dialog);
  assert.equal(sessions(), 4);
  await t.button("Remove").click();
  await t.toast("Removed 2 sessions");
  assert.deepEqual([sessions(), t.project.facts().length], [2, facts]);
});

viewerTest("damage is found and repaired", async (t) => {
  fs.appendFileSync(t.project.file("sessions/isbn-search.jsonl"), "not an event\n");
  await t.open("health");
  await t.button("Run a check").click();
  await t.sees("sessions/isbn-search.jsonl", t.dialog);
  await t.button("Repair").click();
  await t.toast("Repaired 1 of 1 problem");
  assert.equal(t.project.run(["doctor"]).healthy, true);
});

viewerTest("with --read-only every page reads, and a control says why it cannot work", async (t) => {
  await t.open("briefing", ["--read-only"]);
  for (const address of ["briefing", "search?q=cents", "sessions/fine-rounding", "facts"]) {
    await t.open(address);
    await t.sees("whole cents");
  }
  const forget = t.button("Forget", t.row(CENTS));
  assert.equal(await forget.isDisabled(), true);
  await forget.click({ force: true });
  await t.toast("started with --read-only");
  await t.open("health");
  assert.equal(await t.button("Pause recording").isDisabled(), true);
});

viewerTest(
  "with --user it shows and changes that user's memory",
  async (t) => {
    t.project.run(["--user", "ann", "remember", "Prefers large print"]);
    t.project.run(["--user", "bo", "remember", "Prefers audio books"]);
    await t.open("facts", ["--user", "ann"]);
    assert.deepEqual(await t.texts(), ["Prefers large print"]);
    await t.sees("User ann", t.page.locator(".sidebar"));
    await t.button("Add a fact").click();
    await t.dialog.getByLabel("Fact").fill("Reads on the train");
    await t.button("Save").click();
    await t.toast("Added");
    assert.deepEqual([t.project.facts("--user", "ann").length, t.project.facts().length], [2, 0]);
  },
  { isEmpty: true },
);

viewerTest("a global fact is labelled, and says where it is changed", async (t) => {
  t.project.run(["--global", "remember", "Answer in British English"]);
  await t.open("briefing");
  await t.row("British English").waitFor();
  await t.open("facts");
  await t.sees("Global", t.row("British English"));
  await t.button("Forget", t.row("British English")).click({ force: true });
  await t.toast("memwit --global view");
});
