// Runs a case of tests/conformance/, whose README describes the format, through the package's own methods.
// It uses only the web's standard APIs, so that browsers and workerd run it too.
import { MemwitError, ModelError } from "memwit/portable";

/** Each export as a method. `offered` has the step's sources as the entry point takes them. */
const CALLS = {
  init: (m) => m.init(),
  status: (m) => m.status(),
  doctor: (m, a) => m.doctor({ fix: a.fix }),
  maintain: (m) => m.maintain(),
  "import-memory": (m, a, offered) => m.importMemory(offered.folder, { dryRun: a["dry-run"] }),
  "install-meaning": (m, a, offered) => m.installMeaning({ from: offered.folder, dryRun: a["dry-run"] }),
  record: (m, a) => m.record(a.session, a.events),
  replay: (m, a, offered) => m.replay(offered.files[0], { session: a.session }),
  backfill: (m, a, offered) => m.backfill(offered.files, { dryRun: a["dry-run"] }),
  "record-commits": (m, a) => m.recordCommits(a.commits, camelCase(a.request)),
  hook: (m, a, offered) => m.hook(a.client, a.payload, { ...offered.forHook, mark: a.mark }),
  "should-flush": (m, a) => m.shouldFlush(a.session, a.usage),
  flush: (m, a) => m.flush(a.session, { tokens: a.tokens }),
  "turn-prompts": (m, a) => m.turnPrompts(a.session),
  "turn-done": (m, a) => m.turnDone(a.session, { tokens: a.tokens, reply: a.reply }),
  "list-flushes": (m) => m.listFlushes(),
  "read-flush": (m, a) => m.readFlush(a.name),
  learn: (m, a) =>
    m.learn(a.agent, a.text, { type: a.placement?.["learning-type"], section: a.placement?.section }),
  "read-agent": (m, a) => m.readAgent(a.agent),
  compress: (m, a) => m.compress({ force: a.force }),
  remember: (m, a) => {
    const { text, ...request } = a.request ?? { text: a.text, source: a.source, replaces: a.replaces };
    return m.remember(text, request);
  },
  "remember-many": (m, a) => m.rememberMany(a.memories),
  compact: (m, a) => m.compact({ force: a.force }),
  context: (m, a) => m.context(camelCase(a.request)),
  recall: (m, a) => m.recall(a.query, camelCase(a.request)),
  show: (m, a) => m.show(a.id),
  forget: (m, a) => m.forgetMany(camelCase(a.request)),
  list: (m, a) => m.list(camelCase(a.request)),
  pin: (m, a) => m.pin(a.ids, { pinned: a.pinned ?? false }),
  share: (m, { request: { ids, ...request } }) => m.share(ids, camelCase(request)),
  curate: (m, a) => m.curate({ force: a.force }),
  restore: (m, a) => m.restore(a.request.ids),
  "compact-messages": (m, a) => m.compactMessages(a.session, a.messages, camelCase(a.request)),
  "read-session": (m, a) => m.readSession(a.session, a.request),
  documents: (m) => m.documents(),
  "read-document": (m, a) => m.documents({ path: a.path }),
  statistics: (m, a) => m.statistics(a.request),
  pause: (m, a) => m.pause({ paused: a.paused ?? false }),
  gc: (m, a) => m.gc(camelCase(a.request)),
  "list-users": (m, a) => m.listUsers(a.request),
  "erase-user": (m, a) => m.eraseUser(a.user),
  "maintain-all": (m) => m.maintainAll(),
  "export-memory": (m, a) => m.exportMemory(a.request),
  "list-tools": (m) => m.listTools(),
  "call-tool": (m, a) => m.callTool(a.name, a.arguments),
};

function camelCase(fields = {}) {
  const rename = (key) => key.replace(/[-_](.)/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [rename(key), value]));
}

const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const bytesOf = async (parts) => new Uint8Array(await new Blob(parts).arrayBuffer());

/** Returns a case's content as the parts of a Blob. */
function parts(value) {
  if (typeof value === "string") return [value];
  if (value.hex) return [Uint8Array.from(value.hex.match(/../g), (pair) => parseInt(pair, 16))];
  if (value.parts) return value.parts.flatMap(parts);
  return [Array.from({ length: value.repeat }, (_, n) => value.text.replaceAll("{n}", n + 1)).join("")];
}

async function digest(data) {
  const bytes = await bytesOf([data]);
  return { bytes: bytes.length, sha256: hex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))) };
}

async function shown(data) {
  const bytes = await bytesOf([data]);
  if (bytes.length > 8192) return digest(bytes);
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  } catch {
    return { hex: hex(bytes) };
  }
}

async function workspace(files) {
  const found = {};
  for (const { path, size } of await files.list("", true)) {
    if (/^(memory\/users\/[^/]+\/)?cache\//.test(path)) continue;
    found[path] = await shown((await files.read(path, 0, size)).content);
  }
  return found;
}

async function runStep(host, files, script, now, { call, args = {}, replies = [], ignore = [], write = {} }) {
  for (const [path, data] of Object.entries(write))
    await files.put(path, await bytesOf(parts(data)), "always");
  const sources = (args.sources ?? []).map(
    ({ name, content, modified = 0 }) => new File(parts(content), name, { lastModified: modified }),
  );

  const requests = [];
  const model = async ({ system, user, maxOutputTokens, timeoutMs, hints }) => {
    const texts = { system: await digest(system), user: await shown(user) };
    requests.push({
      ...texts,
      "max-output-tokens": maxOutputTokens,
      "timeout-ms": timeoutMs,
      hints: JSON.parse(JSON.stringify(hints)),
    });
    const reply = replies[requests.length - 1];
    if (reply.failure) throw new ModelError(reply.failure, reply.message);
    return camelCase(reply);
  };
  const offset = (Date.parse(`${now.slice(0, 19)}Z`) - Date.parse(now)) / 1000;
  const memory = host.memory
    .withOptions({
      projectRoot: "/srv/shop",
      clock: { now: () => Date.parse(now), utcOffset: () => offset },
      ...(script.model && { model, modelId: script.model.id, contextTokens: script.model["context-tokens"] }),
    })
    .withOptions(camelCase(args.options));

  const seen = { call };
  try {
    const report = JSON.stringify(await CALLS[call](memory, args, await host.offer(sources, args.payload)));
    seen.report = JSON.parse(report, (key, value) => (ignore.includes(key) ? undefined : value));
  } catch (error) {
    if (!(error instanceof MemwitError)) throw error;
    seen.error = { kind: error.kind, message: error.message };
  }
  return requests.length > 0 ? { ...seen, requests } : seen;
}

/** Returns what `expected/` has for the case. `host` is `{ memory, store, offer }`, on an empty store. */
export async function runCase(script, host) {
  const files = host.store.begin();
  try {
    const steps = [];
    let { now } = script;
    for (const step of script.steps)
      steps.push(await runStep(host, files, script, (now = step.now ?? now), step));
    return { steps, files: await workspace(files) };
  } finally {
    await files.end?.();
  }
}
