// The limits are the process's, so they have a file to themselves.
import assert from "node:assert/strict";
import { test } from "node:test";

import { setWorkerLimits } from "memwit";

import { folderStore, workspace } from "./support.js";

test("jobs beyond the cap wait for a worker, and other calls go on", { timeout: 60_000 }, async (t) => {
  setWorkerLimits({ running: 1, total: 3 });
  const memories = [];
  for (let n = 0; n < 6; n += 1) memories.push((await workspace(t)).memory);
  let [asked, answer, bothAsked] = [0];
  const answered = new Promise((resolve) => (answer = resolve));
  const full = new Promise((resolve) => (bothAsked = resolve));
  const model = () => (++asked === 2 && bothAsked(), answered);
  const compress = (memory, options) => memory.withOptions({ model }).compress(options);
  const jobs = memories.slice(1).map((memory) => compress(memory));
  await full;

  const cancel = new AbortController();
  const queued = compress(memories[0], { signal: cancel.signal });
  for (const memory of memories)
    assert.equal((await memory.recall("pnpm")).hits[0].text, "Use pnpm, not npm");
  assert.equal(asked, 2);
  assert.equal(process.report.getReport().workers.length <= 3, true);
  cancel.abort(new Error("enough"));
  await assert.rejects(queued, /enough/);

  answer("## Decisions\n- Use pnpm, not npm\n");
  assert.deepEqual(
    (await Promise.all(jobs)).map((report) => report.action),
    Array(5).fill("compressed"),
  );
});

test("a job that waits for another job's lock holds up no other call", { timeout: 20_000 }, async (t) => {
  setWorkerLimits({ running: 1, total: 3 });
  const { dir, memory } = await workspace(t);
  const holder = folderStore(dir).begin();
  holder.lock("messages", 0);
  const messages = ["user", "assistant", "user"].map((role) => ({
    role,
    content: "A long story. ".repeat(99),
  }));
  let isDone = false;
  const job = memory
    .withOptions({ model: () => "- A long story." })
    .compactMessages("chat", messages, { budget: 600 })
    .finally(() => (isDone = true));
  for (let n = 0; n < 20; n += 1) await memory.status();
  assert.equal(isDone, false);
  holder.unlock("messages");
  assert.equal((await job).compacted, true);
});

test("limits that would stop all work are refused", () => {
  for (const limits of [{ running: 0 }, { running: 4, total: 4 }, { total: 1.5 }, { most: 3 }]) {
    assert.throws(() => setWorkerLimits(limits), { kind: "invalid-input" });
  }
});
