// Whatever was worked on can be found, and opens where it was found.

import assert from "node:assert/strict";
import fs from "node:fs";

import { settles, viewerTest } from "./fixture.js";
import { NOW, REPOSITORY } from "./support.js";

const top = (locator) => locator.evaluate((element) => Math.round(element.getBoundingClientRect().top));

viewerTest(
  "a session is found on each of its days and branches, in the browser's zone",
  async (t) => {
    t.project.record("long", [
      {
        kind: "user",
        text: "Move the catalogue to the new server",
        branch: "move",
        at: "2026-03-03T02:00:00Z",
      },
      { kind: "user", text: "Now rebuild its index too", branch: "index", at: "2026-03-05T20:00:00Z" },
    ]);
    const found = ['Asked "Move the catalogue to the new server".'];
    await t.open("sessions");
    await t.sees("Began 2 Mar 2026");
    for (const [day, expected] of [
      ["2026-03-03", []],
      ["2026-03-02", found],
      ["2026-03-04", []],
      ["2026-03-05", found],
    ]) {
      await t.page.getByLabel("From").fill(day);
      await t.page.getByLabel("To", { exact: true }).fill(day);
      await t.page.reload();
      await t.page.locator(".timeline > *").first().waitFor();
      assert.deepEqual(await t.texts(), expected, day);
    }
    for (const branch of ["move", "index"]) {
      await t.open(`sessions?branch=${branch}&by=branch`);
      assert.deepEqual([await t.page.locator("main h2").textContent(), await t.texts()], [branch, found]);
    }
    await t.link("Move the catalogue").click();
    await settles(
      () => t.page.locator(".day").allTextContents(),
      ["Monday 2 Mar 2026", "Thursday 5 Mar 2026"],
    );
  },
  { isEmpty: true, timezoneId: "America/Los_Angeles" },
);

viewerTest(
  "a hit in a message taller than the screen opens at its passage, in its own session",
  async (t) => {
    const lines = Array.from({ length: 400 }, (_, n) => `The shelf ${n} was counted.`);
    lines[330] = "The zeppelin atlas is missing.";
    t.project.record("count", [
      { kind: "user", text: "Count the shelves" },
      { kind: "assistant", text: lines.join("\n") },
    ]);
    await t.open("search?q=the+zeppelin&kind=assistant");
    await t.link("zeppelin atlas").click();
    const hit = t.page.locator(".marked mark", { hasText: "zeppelin" });
    const place = await top(hit);
    assert.ok(place > 0 && place < t.page.viewportSize().height, `it is at ${place}`);
    assert.match(await t.page.locator(".marked .speaker a").getAttribute("href"), /count\?line=2$/);
  },
  { isEmpty: true },
);

viewerTest(
  "a conversation keeps its place and what is open while it grows at either end",
  async (t) => {
    const replies = (first, length) =>
      Array.from({ length }, (_, n) => ({ kind: "assistant", text: `Step ${first + n}`, at: NOW }));
    t.project.record("long", [...replies(1, 100), { kind: "file", text: "src/hours.ts", at: NOW }]);
    await t.open("sessions/long?line=90");
    await t.page.locator(".steps summary").click();
    await t.button("Show earlier").scrollIntoViewIfNeeded();
    const message = t.page.getByText("Step 61", { exact: true });
    const place = await top(message);
    await t.button("Show earlier").click();
    await t.sees(/^Step 1$/);
    assert.ok(Math.abs((await top(message)) - place) <= 1);

    await message.selectText();
    await t.sees("Updates wait", t.page.locator(".sidebar"));
    t.project.record("long", replies(101, 450));
    await t.page.evaluate(() => getSelection().removeAllRanges());
    await t.sees(/^Step 550$/);
    assert.equal(await t.page.locator(".steps li").isVisible(), true);
  },
  { isEmpty: true },
);

viewerTest(
  "a lesson shows its evidence and trigger, and is offered to AGENTS.md, corrected or dropped",
  async (t) => {
    for (const day of ["monday", "wednesday", "friday"]) {
      t.project.run(["replay", "--session", day, `${REPOSITORY}/examples/week/${day}.jsonl`]);
    }
    const trap = t.project.fact("pnpm install");
    await t.open("facts?tab=lessons");
    await t.sees(/Seen in 2 sessions.*Before npm install/, t.row("pnpm install"));
    await t.button("Add to AGENTS.md…", t.row("pnpm install")).click();
    await t.button("Add", t.dialog).click();
    await t.toast("Added it to AGENTS.md");
    assert.equal(fs.readFileSync(`${t.project.root}/AGENTS.md`, "utf8"), `## Lessons\n\n- ${trap.text}\n`);
    await t.button("Forget", t.row("changelog")).click();
    await t.row("changelog").waitFor({ state: "detached" });

    await t.link("pnpm install").click();
    const evidence = t.page.locator("section", { hasText: "Evidence" });
    await t.sees("It fades on", evidence);
    assert.equal(await evidence.getByRole("link").count(), 2);
    await t.button("Edit").click();
    await t.dialog.getByLabel("Fact").fill("Use pnpm, never npm");
    await t.button("Save").click();
    await t.toast("Edited");
    assert.deepEqual(t.project.fact("Use pnpm").triggers, trap.triggers);
  },
  { isEmpty: true },
);

viewerTest(
  "in PostgreSQL a user sees and changes their own memory alone",
  async (t) => {
    const { env } = t.project;
    env.MEMWIT_STORE = `${process.env.MEMWIT_TEST_POSTGRES}?workspace=viewer-${crypto.randomUUID()}`;
    t.project.run(["init"]);
    t.project.run(["--user", "bo", "remember", "Prefers audio books"]);
    env.MEMWIT_USER = "ann";
    t.project.run(["remember", "Prefers large print"]);
    t.project.record("visit", [{ kind: "user", text: "Renew all of my books, please" }]);
    const before = t.project.facts();
    await t.open("facts");
    assert.deepEqual(await t.texts(), ["Prefers large print"]);
    await t.button("Forget").click();
    await t.link("Forgotten").click();
    await t.button("Restore", t.row("large print")).click();
    await t.toast("Restored");
    assert.deepEqual(t.project.facts(), before);
    await t.open("search?q=books");
    await t.link("Renew all").first().click();
    await t.sees("Renew all", t.page.locator(".conversation"));
    await t.open("search?q=audio");
    await t.sees("Nothing was found");
    await t.open("health");
    await t.sees("In PostgreSQL");
    assert.ok(!(await t.page.content()).includes(new URL(env.MEMWIT_STORE).password));
  },
  { isEmpty: true, skip: !process.env.MEMWIT_TEST_POSTGRES && "it needs the server of .ci/postgres" },
);
