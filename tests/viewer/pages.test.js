// What each page shows.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";

import { settles, viewerTest } from "./fixture.js";
import { NOW } from "./support.js";

const CENTS = "From now on, keep money in whole cents everywhere.";

viewerTest("the briefing is exactly what a start hook gives, with reasons", async (t) => {
  t.project.run(["install", "claude-code"]);
  t.project.run(["remember", "A loan lasts three weeks"]);
  fs.writeFileSync(`${t.project.root}/CLAUDE.md`, "A loan lasts three weeks\n");
  t.project.env.MEMWIT_MODEL = "command:false";
  await t.open("briefing");
  assert.match(await t.row("whole cents").textContent(), /A person typed it.*private\.jsonl/);
  await t.link("Exact text").click();
  const shown = await t.page.locator("pre").textContent();
  const told = JSON.parse(t.project.hook("SessionStart", "next", { source: "startup" }));
  assert.match(shown, /whole cents/);
  assert.equal(shown.trim(), told.hookSpecificOutput.additionalContext.trim());

  t.project.hook("UserPromptSubmit", "next", { prompt: "Add a page for the opening hours" });
  await t.open("sessions/next?tab=told");
  await t.row("whole cents").waitFor();

  fs.writeFileSync(t.project.file("config.toml"), "[context]\nat_start = false\n");
  await t.open("briefing");
  await t.sees("is told nothing at its start");
  assert.deepEqual(await t.texts(), []);
});

viewerTest("the briefing says what did not fit", async (t) => {
  const many = Array.from({ length: 300 }, (_, n) => ({
    text: `Shelf ${n} holds the books of series ${n * 7}`,
  }));
  t.project.run(["remember", "--jsonl"], JSON.stringify(many));
  await t.open("briefing");
  const told = await t.texts();
  await t.link("Left out").click();
  await t.sees("was full");
  const leftOut = await t.texts();
  assert.ok(leftOut.some((text) => text.startsWith("Shelf")));
  assert.ok(!leftOut.some((text) => told.includes(text)));
});

viewerTest("facts are filtered, and the filter survives a reload", async (t) => {
  await t.open("facts");
  assert.equal((await t.texts()).length, t.project.facts().length);
  await t.page.getByLabel("Origin").selectOption("inferred");
  await t.page.getByLabel("Filter the facts").fill("cents");
  await settles(t.texts, [CENTS]);
  await t.page.reload();
  await settles(t.texts, [CENTS]);
  assert.equal(await t.page.getByLabel("Filter the facts").inputValue(), "cents");
  await t.page.getByLabel("Show only").selectOption("pinned");
  await t.sees("No fact matches");
});

viewerTest("a long list comes in pages, and Back returns to the same place", async (t) => {
  const many = Array.from({ length: 120 }, (_, n) => ({ text: `Shelf ${n} holds series ${n * 7}` }));
  t.project.run(["remember", "--jsonl"], JSON.stringify(many));
  await t.open("facts?q=shelf");
  await t.button("Show more").click();
  await settles(async () => new Set(await t.texts()).size, 100);
  const far = t.page.locator(".row .text").nth(80);
  await far.scrollIntoViewIfNeeded();
  const place = await t.page.evaluate(() => scrollY);
  await far.click();
  await t.sees("Kept in");
  await t.page.goBack();
  await settles(() => t.page.evaluate(() => scrollY), place);
  assert.ok(place > 1000);
});

viewerTest("a fact leads to its quote in its conversation", async (t) => {
  await t.open("facts");
  await t.link(CENTS).click();
  await t.sees(CENTS, t.page.locator(".marked"));
  await t.sees("The total is rounded once");
  await t.link("Open session fine-rounding").click();
  await t.page.getByRole("heading", { name: "Round fines per loan" }).waitFor();
  await t.page.reload();
  await t.sees(CENTS, t.page.locator(".marked"));
});

viewerTest("sessions are listed by day, branch and file", async (t) => {
  await t.open("sessions");
  const days = await t.page.locator("main h2").allTextContents();
  assert.deepEqual(days, [
    "14 Mar 2026 Saturday",
    "12 Mar 2026 Thursday",
    "10 Mar 2026 Tuesday",
    "9 Mar 2026 Monday",
  ]);
  await t.page.getByLabel("Grouping").selectOption("branch");
  await t.page.getByRole("heading", { name: "isbn-search" }).getByRole("link").click();
  await settles(t.texts, ["Find ISBNs with or without hyphens."]);
  await t.open("sessions");
  await t.link("total.ts").click();
  await settles(t.texts, ["Round fines per loan."]);
  await t.open("sessions");
  await t.page.getByLabel("To", { exact: true }).fill("2026-03-09");
  await settles(t.texts, ["Show a member's place in the hold queue."]);
});

viewerTest("a card opens into its conversation and its snapshots", async (t) => {
  await t.open("sessions");
  await t.link("Send each overdue notice").click();
  await t.sees("Claim overdue loans before sending notices", t.page.locator(".card"));
  await t.sees("Some library members get the same", t.page.locator(".conversation"));
  const step = t.page.locator(".steps li", { hasText: "Read src/jobs/scheduler.ts" });
  assert.equal(await step.isVisible(), false);
  await t.page.locator(".steps summary").first().click();
  await step.waitFor();
  await t.link("Snapshots").click();
  await t.page
    .getByText(/^flush_/)
    .first()
    .click();
  await t.sees("Memory Flush");
});

viewerTest("a long session opens at any line, and grows at both ends", async (t) => {
  const events = Array.from({ length: 700 }, (_, n) => ({
    kind: n ? "assistant" : "user",
    text: `Step ${n + 1}`,
  }));
  t.project.record("long", events);
  const lines = () => t.page.locator(".message .prose").allTextContents();
  await t.open("sessions/long?line=220");
  assert.equal(await t.page.locator(".marked .prose").textContent(), "Step 220");
  await t.button("Show earlier").click();
  await t.button("Show more").click();
  await t.sees("Line 590 of 700");
  await t.button("Show more").click();
  await settles(
    lines,
    events.map((event) => event.text),
  );
});

viewerTest("the list and the conversation follow a running session", async (t) => {
  await t.open("sessions");
  t.project.record("running", [
    { kind: "user", text: "Add a page for the library's opening hours", at: NOW },
    { kind: "file", text: "src/pages/hours.tsx", at: NOW },
  ]);
  await t.sees("Active", t.row("opening hours"));
  await t.link("opening hours").click();
  await t.sees("1 step");
  t.project.record("running", [
    { kind: "file", text: "test/hours.test.ts", at: NOW },
    { kind: "assistant", text: "The page is there now.", at: NOW },
  ]);
  await t.sees("The page is there now.", t.page.locator(".conversation"));
  await t.sees("2 steps");
  await t.sees("test/hours.test.ts", t.page.locator(".card"));
  await t.project.stopViewers();
  await t.sees("The viewer has stopped", t.page.getByRole("alert"));
});

viewerTest("commits are listed and open", async (t) => {
  const git = (...args) => execFileSync("git", args, { cwd: t.project.root, env: t.project.env });
  git("init", "--quiet", "--initial-branch=main");
  fs.writeFileSync(`${t.project.root}/loans.ts`, "");
  git("add", "loans.ts");
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  git(...author, "commit", "-m", "Lend a book for three weeks", "-m", "Two weeks proved too short.");
  t.project.run(["backfill"]);
  await t.open("sessions");
  await t.link("Commits").click();
  await t.link("Lend a book for three weeks").click();
  await t.sees("Two weeks proved too short.");
  await t.link("loans.ts").waitFor();
  await t.open("sessions?tab=commits&file=loans.ts");
  assert.equal((await t.texts()).length, 1);
  await t.page.getByLabel("File").fill("fines.ts");
  await t.sees("No commit matches");
});

viewerTest("search answers while a word is typed, and leads to the line", async (t) => {
  await t.open("search");
  await t.page.keyboard.type("deadl");
  await t.sees("Deadlock", t.page.locator("mark"));
  await t.page.getByLabel("Kind").selectOption("error");
  await settles(async () => [...new Set(await t.page.locator("main .badge").allTextContents())], ["Error"]);
  await t.link("Deadlock in the race test").first().click();
  await t.sees("Deadlock in the race test", t.page.locator(".marked"));
  await t.open("search?q=zeppelin");
  await t.sees("Nothing was found");
});

viewerTest("notes and agents' files can be read", async (t) => {
  fs.writeFileSync(t.project.file("MEMORY.md"), "# Loans\n\n- A loan lasts three weeks\n");
  await t.open("search");
  await t.link("backend").click();
  await t.row("Lock loan rows in id order").waitFor();
  await t.open("search/MEMORY.md?tab=text");
  assert.equal(await t.page.locator("pre").textContent(), "# Loans\n\n- A loan lasts three weeks\n");
});

viewerTest("health shows hooks, failures, disk, activity and spend", async (t) => {
  t.project.hook("SessionStart", "next", { source: "startup" });
  t.project.text(["hook", "claude-code"], "{");
  t.project.record("next", [{ kind: "user", text: "Add a page for the library's opening hours" }]);
  const model = String.raw`command:printf '## Active Threads\n- A page for the opening hours\n'`;
  t.project.run(["--model", model, "compress", "--force"]);
  await t.open("health");
  await t.row("SessionStart").waitFor();
  await t.sees(/The cost of \d+ calls? is unknown/);
  const [sessions, facts] = await t.page.locator(".tiles strong").allTextContents();
  assert.match(t.project.text(["status"]), new RegExp(`^Memory +${facts} facts and ${sessions} sessions`));
  await t.sees("Failed", t.page.locator("section", { hasText: "Failures" }));
  assert.match(await t.page.getByRole("row", { name: "sessions" }).textContent(), /\d files.* kB/);
  await t.page.getByRole("img", { name: /^14 Mar: [1-9]\d* calls?$/ }).waitFor();
  await t.link("10 Mar: 1 session").click();
  await settles(t.texts, ["Find ISBNs with or without hyphens."]);
});

viewerTest(
  "an empty memory and a wrong link say what to do",
  async (t) => {
    for (const [address, advice] of [
      ["briefing", "memwit install"],
      ["facts", "memwit remember"],
      ["sessions", "memwit backfill"],
      ["search", "memwit learn"],
      ["health", "memwit install"],
      ["facts/P-AAAAAAAA", "This is not in the memory"],
      ["sessions/none", "This is not in the memory"],
      ["nowhere/%", "No such page"],
    ]) {
      await t.open(address);
      await t.sees(advice);
    }
  },
  { isEmpty: true },
);
