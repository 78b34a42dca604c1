// One action changes one thing, and its undo puts back exactly what was.

import assert from "node:assert/strict";
import fs from "node:fs";

import { settles, viewerTest } from "./fixture.js";

const CENTS = "From now on, keep money in whole cents everywhere.";

async function save(t, text) {
  await t.dialog.getByLabel("Fact").fill(text);
  await t.button("Save").click();
}

viewerTest("an edit, a pin, a share and a forget are undone, days after the fact was said", async (t) => {
  const before = t.project.facts();
  await t.open("facts");
  for (const [name, confirm] of [
    ["Edit", () => save(t, "Keep money in mills")],
    ["Pin"],
    ["Share", () => t.button("Share", t.dialog).click()],
    ["Forget"],
  ]) {
    await t.button(name, t.row(CENTS)).click();
    await confirm?.();
    await t.button("Undo").waitFor();
    assert.notDeepEqual(t.project.facts(), before, name);
    await t.button("Undo the last change").click();
    await t.toast("Undone");
    assert.deepEqual(t.project.facts(), before, name);
    await t.open("facts");
  }
});

viewerTest("undoing a shared fact takes its text out of the file that git has", async (t) => {
  await t.open("facts");
  await t.button("Add a fact").click();
  await t.dialog.getByLabel("Share it with the team").check();
  await save(t, "The keys are in /home/ann/keys");
  await t.sees("home path", t.dialog);
  await save(t, "A loan lasts three weeks");
  await t.sees("Shared", t.row("three weeks"));
  await t.button("Undo").click();
  await t.toast("Undone");
  assert.doesNotMatch(fs.readFileSync(t.project.file("log/memories.jsonl"), "utf8"), /weeks|keys/);
});

viewerTest("a text that is another fact, or an edit that comes too late, changes nothing", async (t) => {
  const { id } = t.project.run(["remember", "The port is 8080"]);
  await t.open("facts");
  await t.button("Edit", t.row("8080")).click();
  t.project.run(["remember", "The port is 9090", "--replaces", id]);
  const before = t.project.facts();
  await save(t, CENTS);
  await t.sees("holds that fact already", t.dialog);
  await save(t, "The port is 7070");
  await t.sees("“The port is 8080” has already been replaced", t.dialog);
  assert.doesNotMatch(await t.dialog.textContent(), /#P-/);
  await t.button("Cancel").click();
  await t.button("Add a fact").click();
  await t.dialog.getByLabel("Share it with the team").check();
  await save(t, CENTS);
  await t.sees("holds that fact already", t.dialog);
  assert.deepEqual(t.project.facts(), before);
});

viewerTest("a text that is saved with a change says so", async (t) => {
  await t.open("facts");
  await t.button("Add a fact").click();
  await save(t, "The database has password=Xk29vbq7Lm40");
  await t.toast(/Added the fact\..*password was replaced/);
});

viewerTest("a double click, a held key and a key after an edit each reach one fact", async (t) => {
  const shelves = [1, 2, 3, 4, 5].map((n) => ({ text: `Shelf ${n} holds series ${n * 7}` }));
  t.project.run(["remember", "--jsonl"], JSON.stringify(shelves));
  const { mouse, keyboard } = t.page;
  const left = async () => (await t.texts()).length;
  await t.open("facts?q=shelf");
  await t.button("Forget").first().click();
  await settles(left, 4);
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
  await keyboard.down("f");
  await settles(left, 3);
  await keyboard.down("f");
  await keyboard.up("f");

  await keyboard.press("j");
  await keyboard.press("e");
  await t.dialog.getByLabel("Fact").fill("Shelf 9 holds maps");
  await keyboard.press("Enter");
  await t.row("maps").waitFor();
  await keyboard.press("p");
  await t.toast("Pinned 1 fact");
  const kept = t.project.facts().filter((fact) => fact.text.startsWith("Shelf"));
  assert.deepEqual(
    kept.map((fact) => fact.pinned),
    [true, false, false],
  );
  assert.equal(kept[0].text, "Shelf 9 holds maps");
});

viewerTest("one of several forgotten facts is restored from their list", async (t) => {
  const [first, second] = t.project.facts();
  t.project.run(["forget", first.id, second.id]);
  await t.open("facts");
  await t.link("Forgotten").click();
  await t.button("Restore", t.row(second.text)).click();
  await settles(t.texts, [first.text]);
  assert.deepEqual(t.project.fact(second.text), second);
});

viewerTest("what was forgotten leaves an open page, and does not return with Back", async (t) => {
  await t.open("sessions/fine-rounding");
  await t.button("Purge…", t.page.locator(".message", { hasText: "The total is rounded once" })).click();
  await t.button("Purge", t.dialog).click();
  await t.page.locator(".conversation").getByText("The total is rounded once").waitFor({ state: "detached" });
  t.project.run(["forget", "--session", "fine-rounding"]);
  await t.sees("This is not in the memory");

  await t.open("sessions/isbn-search");
  await t.button("Forget…").click();
  await t.button("Forget", t.dialog).click();
  await t.sees("hold queue");
  await t.page.goBack();
  await t.sees("This is not in the memory");
});
