// What the package adds to the component: promises, models, cancelling and limits.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Memwit } from "memwit";

import { Directory } from "../dist/node/folder/directory.js";
import { folder, workspace, write } from "./support.js";

const SUMMARY = "## Decisions\n- Use pnpm, not npm\n";
const never = () => new Promise(() => {});

test("a wrong argument is invalid-input, and the next call works", async (t) => {
  const { memory } = await workspace(t);
  const wrong = [
    [() => memory.remember(undefined), /`text` must be a string/],
    [() => memory.remember("x", { tags: "travel" }), /`tags` must be an array/],
    [() => memory.remember("x", { tags: ["travel", 7] }), /`tags\[1\]` must be a string/],
    [
      () => memory.remember("x", { expires: new Date("never") }),
      /`expires` must be a string or a valid Date/,
    ],
    [() => memory.forgetMany({ ids: ["x"], dryRun: "yes" }), /`dryRun` must be true or false/],
    [() => memory.record("s", 7), /line 1/],
    [() => memory.record("s", { kind: "fact", text: 1n }), /not JSON/],
    [() => memory.shouldFlush("s", { tokens: 1.5 }), /`usage.tokens` must be a whole number/],
    [() => memory.shouldFlush("s", { tokens: 1, window: -1 }), /`usage.window` must be 0 or more/],
    [() => memory.gc({ days: 2 ** 32 }), /`days` must be 4294967295 at most/],
    [() => memory.compactMessages("s", [], { context: { budgte: 9 } }), /`context` has no field `budgte`/],
    [() => memory.learn("qa", "x", { type: "mistake", section: "Other" }), /not both/],
    [() => memory.replay("missing.jsonl"), /cannot read missing.jsonl/],
    [() => memory.importMemory("missing"), /cannot read missing/],
    [() => memory.list({ kind: "facts" }), /`kind` must be one of fact, session/],
    [() => memory.pin(undefined), /`ids\[0\]` must be a string/],
    [async () => memory.withOptions({ profile: "chat" }), /`profile` must be one of coding, conversation/],
    [async () => memory.withOptions({ userId: "u-1" }), /no option `userId`/],
  ];
  for (const [call, message] of wrong) await assert.rejects(call, { kind: "invalid-input", message });
  assert.equal((await memory.remember("Still works")).added, true);
});

test("forgetMany has a dry run, and refuses a misspelt one", async (t) => {
  const { memory } = await workspace(t);
  const ids = [(await memory.remember("Feed the otter")).id, (await memory.remember("Walk the ferret")).id];
  const dry = await memory.forgetMany({ ids, purge: true, dryRun: true });
  assert.deepEqual([dry.ids, dry.items[0].text], [ids, "Feed the otter"]);
  await assert.rejects(memory.forgetMany({ ids, purge: true, dryrun: true }), { kind: "invalid-input" });
  assert.equal((await memory.show(ids[1])).text, "Walk the ferret");
  assert.equal((await memory.forgetMany({ ids, purge: true })).count, 2);
  await assert.rejects(memory.show(ids[1]), { kind: "not-found" });
});

test("a person's facts come along from their own workspace, but not for a user", async (t) => {
  const global = await workspace(t);
  await global.memory.withOptions({ user: "me" }).remember("I read diffs before tests");
  const { memory } = await workspace(t, { globalDir: global.dir });
  assert.match((await memory.context()).content, /I read diffs before tests/);
  assert.doesNotMatch((await memory.withOptions({ user: "ann" }).context()).content, /diffs/);
});

test("a host's patterns, as strings or as RegExps, are masked with a warning", async (t) => {
  const { memory } = await workspace(t, { secretPatterns: ["EMP-\\d+", /falcon/i] });
  const { warnings } = await memory.remember("Ask EMP-4711 about FALCON");
  assert.match(warnings[0], /secret_patterns/);
  assert.equal((await memory.list()).items[0].text, "Ask [REDACTED] about [REDACTED]");
});

test("half an emoji and a Date are stored", async (t) => {
  const { memory } = await workspace(t);
  await memory.record("s", { kind: "fact", text: "parcel 📦".slice(0, -1), at: new Date(1e12) });
  const [hit] = (await memory.recall("parcel")).hits;
  assert.deepEqual([hit.text, Date.parse(hit.at)], ["parcel \ufffd", 1e12]);
});

test("a session is curated into a fact, which can be listed, pinned and traced", async (t) => {
  const [quote, text] = ["our bugs go to the SHOP board", "Bugs are filed on the SHOP board."];
  const model = () => JSON.stringify({ op: "add", text, quote });
  const memory = new Memwit(folder(t), { branch: "refunds", person: "Ada", model });
  await memory.init();
  await memory.record("monday", [
    { kind: "title", text: "Refund form" },
    { kind: "user", text: `Add a form for refunds. By the way, ${quote}.` },
  ]);
  const curated = await memory.curate();
  assert.deepEqual([curated.action, curated.added], ["curated", 1]);

  const [fact] = (await memory.list({ origin: "curated" })).items;
  assert.deepEqual([fact.text, fact.quote, fact.session], [text, quote, "monday"]);
  await memory.pin(fact.id);
  assert.equal((await memory.list()).items[0].pinned, true);
  await memory.pin(fact.id, { pinned: false });
  assert.equal((await memory.list()).items[0].pinned, false);

  const { id } = await memory.remember("Bugs are filed on the WEB board.", { replaces: fact.id });
  const states = (await memory.show(id)).history.map((version) => version.state);
  assert.deepEqual(states, ["replaced", "current"]);

  const [session] = (await memory.list({ kind: "session" })).items;
  const { card } = await memory.show(session.id);
  assert.deepEqual([card.title, card.branch, card.person], ["Refund form", "refunds", "Ada"]);
});

test("an agent's facts are marked, and a cursor leads through them", async (t) => {
  const { memory } = await workspace(t);
  const facts = ["Orders ship from Lyon", "Staging is reset every night"];
  for (const fact of facts) await memory.withOptions({ callerIsAgent: true }).remember(fact);
  const first = await memory.list({ origin: "agent", limit: 1, cursor: null });
  const last = await memory.list({ origin: "agent", limit: 1, cursor: first.cursor });
  assert.deepEqual([...first.items, ...last.items].map((item) => item.text).sort(), facts);
  assert.equal(last.cursor, null);
});

test("with agentTurn, a hook gives the agent the silent turn that is due", async (t) => {
  const { memory } = await workspace(t);
  await memory.flush("s");
  const stop = { session_id: "s", hook_event_name: "Stop" };
  assert.equal((await memory.hook("claude-code", stop)).output, "");
  const { output } = await memory.withOptions({ agentTurn: true }).hook("claude-code", stop);
  assert.equal(JSON.parse(output).decision, "block");
});

test("a model that throws or answers nonsense fails the job, not the call", async (t) => {
  const { memory } = await workspace(t);
  const models = [
    [() => Promise.reject(new Error("no credit")), /no credit/],
    [async () => undefined, /must return a string/],
    [async () => ({ text: SUMMARY, stop: "end_turn" }), /`stop` must be/],
  ];
  for (const [model, message] of models) {
    assert.match((await memory.withOptions({ model }).compress({ force: true })).error.message, message);
  }
  const model = () => ({ text: SUMMARY, inputTokens: null, outputTokens: NaN, costUsd: null });
  assert.equal((await memory.withOptions({ model }).compress({ force: true })).model_id, "custom");
});

test("a model that never answers times out, and its wait is not running time", async (t) => {
  const { dir, memory } = await workspace(t);
  write(join(dir, "config.toml"), "[model]\ntimeout_seconds = 3\n");
  let signal;
  const model = (request) => (({ signal } = request), never());
  assert.equal((await memory.withOptions({ model, maxSeconds: 2 }).compress()).reason, "timeout");
  assert.ok(signal.aborted);
});

test("cancelling during a model call frees the job's lock and records no failure", async (t) => {
  const { memory } = await workspace(t);
  const cancel = new AbortController();
  const model = () => (cancel.abort(new Error("enough")), never());
  await assert.rejects(memory.withOptions({ model }).compress({ signal: cancel.signal }), /enough/);
  assert.equal((await memory.withOptions({ model: () => SUMMARY }).compress()).action, "compressed");
});

test("progress is told between steps, and cancelling keeps the steps done", async (t) => {
  const { memory } = await workspace(t, { model: () => assert.fail("the job went on") });
  const cancel = new AbortController();
  const flush = memory.flush("s", { signal: cancel.signal, onProgress: () => cancel.abort() });
  await assert.rejects(flush, { name: "AbortError" });
  assert.equal((await memory.listFlushes()).flushes.length, 1);
  assert.equal((await memory.status()).flush.turns_due, 1);
});

test("many models wait at once, and may use memory themselves", { timeout: 60_000 }, async (t) => {
  const [count, waiting] = [6, []];
  const jobs = Array.from({ length: count }, async () => {
    const { memory } = await workspace(t);
    const model = async () => {
      await new Promise((resume) => waiting.push(resume) === count && waiting.forEach((each) => each()));
      return `## Decisions\n- ${(await memory.recall("pnpm")).hits[0].text}\n`;
    };
    return (await memory.withOptions({ model }).compress()).action;
  });
  assert.deepEqual(await Promise.all(jobs), Array(count).fill("compressed"));
});

test("a wait for a lock is not running time", async (t) => {
  const { dir, memory } = await workspace(t);
  const locks = new Directory(dir);
  assert.ok(locks.lock("write", 0));
  setTimeout(() => locks.unlock("write"), 2500);
  assert.ok((await memory.withOptions({ maxSeconds: 2 }).remember("Worth the wait")).added);
});

test("the time limit ends a call and frees its locks", async (t) => {
  const { dir, memory } = await workspace(t);
  const locks = new Directory(dir);
  t.mock.timers.enable({ apis: ["setTimeout"] });
  // The job holds its own lock and is stuck behind this one while the minutes fly by.
  const model = () => {
    assert.ok(locks.lock("write", 0));
    const ticker = setInterval(() => t.mock.timers.tick(120_000), 20);
    t.after(() => clearInterval(ticker));
    return SUMMARY;
  };
  await assert.rejects(memory.withOptions({ model }).compress(), { kind: "limit" });
  assert.ok(locks.lock("compress", 0));
  for (const name of ["write", "compress"]) locks.unlock(name);
});

test("import follows no link out of the project", async (t) => {
  const base = folder(t);
  write(join(base, "private/2025-03-01.md"), "- The safe is behind the painting\n");
  write(join(base, "shop/notes/kept.md"), "- Orders ship from Lyon\n");
  fs.symlinkSync("../private", join(base, "shop/memory"));
  fs.symlinkSync("notes/kept.md", join(base, "shop/MEMORY.md"));
  const report = await new Memwit(join(base, "shop/.memwit")).importMemory(join(base, "shop"));
  assert.deepEqual(
    report.taken.map((file) => file.path),
    ["MEMORY.md"],
  );
  assert.match(report.warnings.join(), /memory was left out/);
});

test("the system's clock follows summer time, and an idle package lets the process end", (t) => {
  const script = `
    import { Memwit } from "memwit";
    const memory = new Memwit(process.argv[1]);
    await memory.init();
    await memory.record("s", ["2025-01-15", "2025-07-15"].map((day) => ({ kind: "tool", text: day, at: day + "T12:00:00Z" })));
    await memory.flush("s");
    console.log((await memory.readFlush()).content);`;
  const options = { cwd: import.meta.dirname, env: { TZ: "America/St_Johns" }, timeout: 60_000 };
  const snapshot = execFileSync(process.execPath, ["--input-type=module", "-e", script, folder(t)], options);
  assert.match(snapshot.toString(), /2025-07-15 09:30:00.*\n.*2025-01-15 08:30:00/);
});

test("a fact takes tags and an expiry", async (t) => {
  const { memory } = await workspace(t);
  const expires = new Date(Date.now() + 3_600_000);
  await memory.remember("She is on holiday", { tags: ["travel"], expires });
  assert.deepEqual(
    (await memory.list({ tag: "travel" })).items.map((item) => item.text),
    ["She is on holiday"],
  );
  const later = memory.withOptions({ clock: { now: () => expires.getTime() + 1000, utcOffset: () => 0 } });
  assert.deepEqual((await later.list({ tag: "travel" })).items, []);
});

test("compactMessages gives back the caller's own messages, with their bytes", async (t) => {
  const { memory } = await workspace(t);
  const turn = (n) =>
    ["user", "assistant"].map((role) => ({ role, content: `Parcel ${n} weighs a lot. `.repeat(40) }));
  const photo = { role: "user", content: [{ type: "image", image: Buffer.alloc(100_000) }] };
  const messages = [
    { role: "system", content: "Be brief." },
    ...Array.from({ length: 9 }, (_, n) => turn(n)).flat(),
    photo,
  ];

  const whole = await memory.compactMessages("chat", messages, { budget: 100_000 });
  assert.deepEqual([whole.compacted, whole.messages], [false, messages]);
  const report = await memory.compactMessages("chat", messages, { budget: 4000 });
  assert.ok(report.compacted && report.messages.length < messages.length);
  assert.equal(report.messages[0], messages[0]);
  assert.equal(report.origins.at(-1), messages.length - 1);
  assert.equal(report.messages.at(-1).content.at(-1).image, photo.content[0].image);
  const handover = await memory.context({ session: "chat", handover: true });
  assert.notEqual(handover.content, (await memory.context({ session: "chat" })).content);
  assert.deepEqual(report.warnings, []);
});

test("an erased user leaves no byte and no name", async (t) => {
  const { dir, memory } = await workspace(t);
  const zebedee = memory.withOptions({ user: "zebedee" });
  await zebedee.record("chat", { role: "user", content: "My name is Zebedee" });
  await zebedee.remember("Zebedee keeps bees");
  await zebedee.recall("bees");
  const traces = () =>
    fs
      .readdirSync(dir, { recursive: true })
      .filter((name) =>
        /zebedee/i.test(
          name + (fs.statSync(join(dir, name)).isFile() ? fs.readFileSync(join(dir, name)) : ""),
        ),
      );
  assert.notDeepEqual(traces(), []);
  await memory.eraseUser("zebedee");
  assert.deepEqual(traces(), []);
});
