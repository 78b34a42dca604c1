/** The tests that every store must pass, for any test runner. */

import steps from "../../generated/store-steps.js";
import type { FileQuestion } from "../core/questions.js";
import { StoreCall } from "./call.js";
import { type Condition, type Files, type Store, StoreError } from "./store.js";

export interface StoreTest {
  name: string;
  /** Give it a new, empty store. It rejects with what is wrong. */
  run: (store: Store) => Promise<void>;
}

/** A store's methods as the component reaches them. */
type Checked = {
  [N in (typeof METHODS)[number]]: (...args: Parameters<Files[N]>) => Promise<Awaited<ReturnType<Files[N]>>>;
} & {
  end: () => Promise<void>;
};

/** One line of `tests/conformance/files.json`. Each `op` has only the fields that it needs. */
interface Step {
  op: Exclude<(typeof METHODS)[number], "unlock">;
  path: string;
  target: string;
  folder: string;
  recursive: boolean;
  offset: number;
  length: number;
  text: string;
  name: string;
  if?: "absent" | "current" | "stale";
  gives?: unknown;
  fails?: string;
}

const METHODS = ["stat", "list", "read", "put", "append", "rename", "remove", "lock", "unlock"] as const;
const utf8 = (text: string) => new TextEncoder().encode(text);
const hex = (bytes: Uint8Array) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

function expect(what: string, actual: unknown, expected: unknown): void {
  const [got, wanted] = [JSON.stringify(actual ?? null), JSON.stringify(expected ?? null)];
  if (got !== wanted) throw new Error(`${what}: expected ${wanted}, but got ${got}`);
}

function checked(store: Store): Checked {
  const call = new StoreCall(store);
  const method =
    (ask: string) =>
    async (...args: unknown[]) => {
      const answer = await call.answer({ ask, args } as FileQuestion);
      if ("failure" in answer)
        throw new StoreError(answer.failure.kind as StoreError["kind"], answer.failure.message);
      return answer.value;
    };
  return {
    ...Object.fromEntries(METHODS.map((ask) => [ask, method(ask)])),
    end: () => call.end(),
  } as Checked;
}

/** A test that has two calls under way on the store. */
function test(name: string, body: (one: Checked, other: Checked) => Promise<void>): StoreTest {
  const run = async (store: Store) => {
    const calls = [checked(store), checked(store)] as const;
    await body(...calls).finally(() => Promise.all(calls.map((call) => call.end())));
  };
  return { name, run };
}

/** Does one step, and gives its result as the step writes it. `seen` has its path's versions so far. */
async function operate(files: Checked, step: Step, seen: string[]): Promise<unknown> {
  const version = (step.if === "current" ? seen.at(-1) : seen.at(-2)) ?? "0";
  const onlyIf: Condition =
    step.if === "current" || step.if === "stale" ? { version } : (step.if ?? "always");
  switch (step.op) {
    case "stat": {
      const entry = await files.stat(step.path);
      if (entry && seen.length === 0) seen.push(entry.version);
      if (entry) expect("the path and version", [entry.path, entry.version], [step.path, seen.at(-1)]);
      return entry?.size;
    }
    case "list":
      return (await files.list(step.folder, step.recursive)).map((entry) => entry.path).sort();
    case "read":
      return hex((await files.read(step.path, step.offset, step.length)).content);
    case "rename":
      return files.rename(step.path, step.target, onlyIf);
    case "remove":
      return files.remove(step.path, onlyIf);
    case "lock":
      return files.lock(step.name, 0);
    default: {
      const { before, after } = await files[step.op](step.path, utf8(step.text), onlyIf);
      expect("`before`", before, seen.at(-1));
      expect("whether the version is new", !seen.includes(after.version), true);
      seen.push(after.version);
      return after.size;
    }
  }
}

export const storeTests: readonly StoreTest[] = [
  test("files are read, changed and listed under their conditions", async (files) => {
    const versions: Record<string, string[]> = {};
    for (const step of steps as Step[]) {
      const outcome = await operate(files, step, (versions[step.path] ??= [])).then(
        (gives) => ({ gives: gives ?? null }),
        (error: StoreError) =>
          error.kind === step.fails ? { fails: error.kind } : { error: error.message, kind: error.kind },
      );
      expect(JSON.stringify(step), outcome, step.fails ? { fails: step.fails } : { gives: step.gives });
    }
  }),

  test("an entry has a size, a time in milliseconds and a version that never returns", async (files) => {
    const first = (await files.put("a", utf8("x"), "absent")).after;
    expect(
      "the types",
      [typeof first.size, typeof first.modified, typeof first.version],
      ["number", "number", "string"],
    );
    expect(
      "whether `modified` is within a day of now",
      Math.abs(first.modified - Date.now()) < 86_400_000,
      true,
    );
    await files.remove("a", "always");
    const second = (await files.put("a", utf8("x"), "absent")).after;
    expect("whether a file made anew has a new version", second.version !== first.version, true);
    expect("the version that a read gives", (await files.read("a", 0, 1)).entry.version, second.version);
  }),

  test("a large file of any bytes is read back by ranges", async (files, other) => {
    const bytes = Uint8Array.from({ length: 200_000 }, (_, n) => (n * 7 + (n >> 8)) % 256);
    await files.put("large", bytes.slice(0, 70_001), "always");
    await files.append("large", bytes.slice(70_001), "always");
    for (const [offset, length] of [
      [0, 300_000],
      [32_767, 2],
      [65_000, 10_000],
      [199_999, 5],
    ] as const) {
      const { content } = await other.read("large", offset, length);
      const same = hex(content) === hex(bytes.slice(offset, offset + length));
      expect(`whether ${String(length)} bytes from ${String(offset)} are right`, same, true);
    }
  }),

  test("of two writers with the same condition one wins, and appends are never lost", async (...calls) => {
    const winners = async (onlyIf: Condition) => {
      const outcomes = await Promise.allSettled(calls.map((files) => files.put("a", utf8("x"), onlyIf)));
      return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value.after] : []));
    };
    const created = await winners("absent");
    expect("the writers that created the file", created.length, 1);
    expect("the writers that replaced it", (await winners({ version: created[0]?.version ?? "" })).length, 1);
    for (let n = 0; n < 10; n += 1)
      await Promise.all(calls.map((files) => files.append("log", utf8("x"), "always")));
    expect("the bytes after 20 appends", (await calls[0].read("log", 0, 99)).content.length, 20);
  }),

  test("a lock excludes other calls until it is unlocked or its call ends", async (one, other) => {
    expect("a free lock", await one.lock("write", 0), true);
    expect("a lock that another call holds", await other.lock("write", 0), false);
    expect("the same after a wait", await other.lock("write", 20), false);
    expect("a lock of another name", await other.lock("compress", 0), true);
    await one.unlock("write");
    expect("a lock that was unlocked", await other.lock("write", 0), true);
    await other.end();
    expect("a lock whose call has ended", await one.lock("compress", 0), true);
  }),

  test("a call that waits for a lock gets it when it is freed", async (one, other) => {
    await one.lock("write", 0);
    const waiting = other.lock("write", 5000);
    await new Promise((resume) => setTimeout(resume, 50));
    await one.unlock("write");
    expect("the wait", await waiting, true);
    expect("the lock, for its first holder", await one.lock("write", 0), false);
  }),
];
