// Runs tests/conformance/, whose README describes the format, through the package's own methods.
import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Memwit, MemwitError, ModelError } from "memwit";

import { Directory } from "../dist/store/directory.js";
import { folder, repository, write } from "./support.js";

const load = (path) => JSON.parse(fs.readFileSync(repository(`tests/conformance/${path}`), "utf8"));

/** Each export as a method. The sources lie in the current folder. */
const CALLS = {
  init: (m) => m.init(),
  status: (m) => m.status(),
  doctor: (m, a) => m.doctor(a),
  maintain: (m) => m.maintain(),
  "import-memory": (m, a) => m.importMemory(".", { dryRun: a["dry-run"] }),
  "install-meaning": (m, a) => m.installMeaning({ from: ".", dryRun: a["dry-run"] }),
  record: (m, a) => m.record(a.session, a.events),
  replay: (m, a) => m.replay(a.sources[0].name, { session: a.session }),
  backfill: (m, a) =>
    m.backfill(
      a.sources.map((source) => source.name),
      { dryRun: a["dry-run"] },
    ),
  "record-commits": (m, a) => m.recordCommits(a.commits, camelCase(a.request)),
  hook: (m, a) => m.hook(a.client, a.payload),
  "should-flush": (m, a) => m.shouldFlush(a.session, a.usage),
  flush: (m, a) => m.flush(a.session, a),
  "turn-prompts": (m, a) => m.turnPrompts(a.session),
  "turn-done": (m, a) => m.turnDone(a.session, a),
  "list-flushes": (m) => m.listFlushes(),
  "read-flush": (m, a) => m.readFlush(a.name),
  learn: (m, a) => m.learn(a.agent, a.text, { type: a.placement?.["learning-type"], ...a.placement }),
  "read-agent": (m, a) => m.readAgent(a.agent),
  compress: (m, a) => m.compress(a),
  remember: (m, a) => m.remember(a.text, a),
  "remember-many": (m, a) => m.rememberMany(a.memories),
  compact: (m, a) => m.compact(a),
  context: (m, a) => m.context(a.request),
  recall: (m, a) => m.recall(a.query, a.request),
  show: (m, a) => m.show(a.id),
  forget: (m, a) => m.forget(a.id, a),
  "forget-many": (m, a) => m.forgetMany(camelCase(a.request)),
  list: (m, a) => m.list(a.request),
  pin: (m, a) => m.pin(a.id, { pinned: a.pinned ?? false }),
  share: (m, a) => m.share(a.request.ids, camelCase(a.request)),
  curate: (m, a) => m.curate(a),
};

function camelCase(fields = {}) {
  const rename = (key) => key.replace(/[-_](.)/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [rename(key), value]));
}

function content(value) {
  if (typeof value === "string") return Buffer.from(value);
  if (value.hex) return Buffer.from(value.hex, "hex");
  const nth = (_, n) => value.text.replaceAll("{n}", n + 1);
  return Buffer.concat((value.parts ?? Array.from({ length: value.repeat }, nth)).map(content));
}

function digest(data) {
  const bytes = Buffer.from(data);
  return { bytes: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") };
}

function shown(data) {
  const bytes = Buffer.from(data);
  if (bytes.length > 8192) return digest(bytes);
  return isUtf8(bytes) ? (bytes.toString().match(/[^\n]*\n|[^\n]+/g) ?? []) : { hex: bytes.toString("hex") };
}

function workspace(dir) {
  const files = {};
  for (const path of fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true }) : []) {
    const inside = path.replace(/^memory\/users\/[^/]+\//, "");
    if (/^(cache|state\/locks)\//.test(inside) || !fs.statSync(join(dir, path)).isFile()) continue;
    files[path] = shown(fs.readFileSync(join(dir, path)));
  }
  return files;
}

async function runStep(t, dir, script, now, { call, args = {}, replies = [], ignore = [], ...step }) {
  for (const [path, data] of Object.entries(step.write ?? {})) write(join(dir, path), content(data));
  process.chdir(folder(t));
  for (const { name, modified = 0, ...source } of args.sources ?? []) {
    const path = call === "hook" ? args.payload[name] : name;
    write(path, content(source.content));
    fs.utimesSync(path, modified / 1000, modified / 1000);
  }

  const requests = [];
  const model = async ({ system, user, maxOutputTokens, timeoutMs, hints }) => {
    const texts = { system: digest(system), user: shown(user) };
    requests.push({ ...texts, "max-output-tokens": maxOutputTokens, "timeout-ms": timeoutMs, hints });
    const reply = replies[requests.length - 1];
    if (reply.failure) throw new ModelError(reply.failure, reply.message);
    return camelCase(reply);
  };
  const offset = (Date.parse(`${now.slice(0, 19)}Z`) - Date.parse(now)) / 1000;
  const memory = new Memwit(dir, {
    projectRoot: "/srv/shop",
    meaningDir: join(dir, "../meaning"),
    clock: { now: () => Date.parse(now), utcOffset: () => offset },
    ...(script.model && { model, modelId: script.model.id, contextTokens: script.model["context-tokens"] }),
  }).withOptions(camelCase(args.options));

  const seen = { call };
  try {
    const report = JSON.stringify(await CALLS[call](memory, args));
    seen.report = JSON.parse(report, (key, value) => (ignore.includes(key) ? undefined : value));
  } catch (error) {
    if (!(error instanceof MemwitError)) throw error;
    seen.error = { kind: error.kind, message: error.message };
  }
  return requests.length > 0 ? { ...seen, requests } : seen;
}

for (const name of fs.readdirSync(repository("tests/conformance/cases"))) {
  test(name, async (t) => {
    t.after(() => process.chdir(import.meta.dirname));
    const [script, expected] = [load(`cases/${name}`), load(`expected/${name}`)];
    const dir = join(folder(t), ".memwit");
    const steps = [];
    let { now } = script;
    for (const step of script.steps) steps.push(await runStep(t, dir, script, (now = step.now ?? now), step));
    assert.deepEqual({ steps, files: workspace(dir) }, expected);
  });
}

/** One step of files.json. `seen` holds the versions that its path has had. */
function operate(store, step, seen) {
  const val = { current: seen.at(-1), stale: seen.at(-2) ?? "0" }[step.if];
  const onlyIf = val ? { tag: "version", val } : { tag: step.if ?? "always" };
  switch (step.op) {
    case "stat": {
      const entry = store.stat(step.path);
      if (entry) assert.equal(entry.version, (seen[Math.max(seen.length - 1, 0)] ??= entry.version));
      return entry && Number(entry.size);
    }
    case "list":
      return store
        .list(step.folder, step.recursive)
        .map((entry) => entry.path)
        .sort();
    case "read":
      return store.read(step.path, BigInt(step.offset), BigInt(step.length)).content[0].val.toString("hex");
    case "rename":
      return store.rename(step.path, step.target, onlyIf);
    case "remove":
      return store.remove(step.path, onlyIf);
    case "lock":
      return store.locks.lock(step.name, 0);
    default: {
      const { before, after } = store[step.op](step.path, { tag: "text", val: step.text }, onlyIf);
      assert.equal(before, seen.at(-1));
      assert.ok(!seen.includes(after.version));
      seen.push(after.version);
      return Number(after.size);
    }
  }
}

test("files.json", (t) => {
  const store = new Directory(join(folder(t), ".memwit"));
  t.after(() => store.locks.unlockAll());
  const versions = {};
  for (const step of load("files.json")) {
    const run = () => operate(store, step, (versions[step.path] ??= [])) ?? null;
    if (step.fails) assert.throws(run, (error) => error.payload?.kind === step.fails, JSON.stringify(step));
    else assert.deepEqual(run(), step.gives, JSON.stringify(step));
  }
});
