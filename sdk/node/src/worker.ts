/** Runs the component. Its imports are synchronous, so they block this thread instead of the caller's. */

import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";

import type * as types from "../generated/interfaces/memwit-memory-types.js";
import { type ImportObject, instantiate } from "../generated/memwit.js";
import { messageOf } from "./errors.js";
import type { Completion } from "./model.js";
import type { Allowance, Answer, Call, Exports, Outcome, Question, Setup } from "./protocol.js";
import { Directory } from "./store/directory.js";

/** WebAssembly's memory never shrinks, so an instance that has grown past this is dropped. */
const MOST_BYTES_KEPT = 64 << 20;
/** A path that starts so is read from the user's meaning folder. */
const MEANING = "@meaning/";

const { modules, answers, answered } = workerData as Setup;
let call: Call;
let store: Directory;
/** Kept between calls, since instantiating costs far more than a call. */
let instance: { exports: Exports; memories: WebAssembly.Memory[] } | undefined;

function ask(question: Question): unknown {
  Atomics.store(answered, 0, 0);
  parentPort?.postMessage(question);
  // A wake-up meant for the last question can arrive late.
  while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
  const answer = receiveMessageOnPort(answers)?.message as Answer;
  if ("abandon" in answer) throw new Error("the call was abandoned");
  return answer.value;
}

function lock(name: string, waitMs: number): boolean {
  if (store.locks.lock(name, 0)) return true;
  const allow = (allowMs: number) => parentPort?.postMessage({ allowMs } satisfies Allowance);
  const deadline = performance.now() + waitMs;
  allow(waitMs);
  try {
    return store.locks.lock(name, waitMs);
  } finally {
    allow(performance.now() - deadline);
  }
}

function place(path: string): [Directory, string] {
  return path.startsWith(MEANING)
    ? [new Directory(call.meaningDir), path.slice(MEANING.length)]
    : [store, path];
}

const imports: ImportObject = {
  "memwit:memory/files@1.0.0": {
    stat: (path) => {
      const [folder, name] = place(path);
      return folder.stat(name);
    },
    list: (...args) => store.list(...args),
    read: (path, offset, length) => {
      const [folder, name] = place(path);
      return folder.read(name, offset, length);
    },
    put: (...args) => store.put(...args),
    append: (...args) => store.append(...args),
    rename: (...args) => store.rename(...args),
    remove: (...args) => store.remove(...args),
    lock,
    unlock: (...args) => store.locks.unlock(...args),
  },
  "memwit:memory/clock@1.0.0": {
    now: () => BigInt(call.hasClock ? (ask({ ask: "now" }) as number) : Date.now()),
    utcOffset: (instant) => {
      const at = Number(instant);
      if (call.hasClock) return ask({ ask: "utcOffset", at }) as number;
      return Math.round(new Date(at).getTimezoneOffset() * -60) || 0;
    },
  },
  "memwit:memory/llm@1.0.0": {
    model: () => call.model,
    complete: (request) => {
      const completion = ask({ ask: "complete", request }) as Completion;
      if ("reply" in completion) return completion.reply;
      throw Object.assign(new Error(completion.failure.message), { payload: completion.failure });
    },
  },
};

function create(): NonNullable<typeof instance> {
  // jco's types name each import with its version, and its code looks for it without.
  const unversioned = Object.fromEntries(
    Object.entries(imports).map(([name, it]) => [name.replace(/@.*/, ""), it]),
  );
  const memories: WebAssembly.Memory[] = [];
  const root = instantiate(
    (name) => modules.get(name) as WebAssembly.Module,
    { ...imports, ...unversioned },
    (module, wired) => {
      const core = new WebAssembly.Instance(module, wired as WebAssembly.Imports);
      memories.push(...Object.values(core.exports).filter((item) => item instanceof WebAssembly.Memory));
      return core;
    },
  );
  const { workspace, recording, memoryFlush, agentMemory, compaction, retrieval, facts } = root;
  return {
    exports: {
      ...workspace,
      ...recording,
      ...memoryFlush,
      ...agentMemory,
      ...compaction,
      ...retrieval,
      ...facts,
    },
    memories,
  };
}

function run(): Outcome {
  store = new Directory(call.dir);
  try {
    instance ??= create();
    return { value: (instance.exports[call.name] as (...args: unknown[]) => unknown)(...call.args) };
  } catch (thrown) {
    if (!(thrown instanceof Error)) return { error: thrown as types.Error };
    instance = undefined;
    return { error: { kind: "component", message: `the component stopped: ${messageOf(thrown)}` } };
  } finally {
    store.locks.unlockAll();
    if (instance?.memories.some((memory) => memory.buffer.byteLength > MOST_BYTES_KEPT)) instance = undefined;
  }
}

parentPort?.on("message", (next: Call) => {
  call = next;
  parentPort?.postMessage(run());
});
