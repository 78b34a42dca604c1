/** One instance of the component. Its imports become questions, which must be answered at once. */

import initialPages from "../../generated/initial-pages.js";
import type * as files from "../../generated/interfaces/memwit-memory-files.js";
import type * as llm from "../../generated/interfaces/memwit-memory-llm.js";
import type * as types from "../../generated/interfaces/memwit-memory-types.js";
import { type ImportObject, instantiate } from "../../generated/memwit.js";
import { objection } from "../store/access.js";
import type { Condition, Entry, Excerpt, Written } from "../store/store.js";
import { messageOf } from "./errors.js";
import type { Answer, Call, Exports, Failure, Outcome, Question } from "./questions.js";

/** The component's core modules, by their file names. */
export type Modules = Record<string, WebAssembly.Module>;

/** WebAssembly's memory never shrinks, so an instance that has grown past this is dropped. */
const MOST_BYTES_KEPT = 64 << 20;
const MIB = 1 << 20;
const PAGES_PER_MIB = 16;

/**
 * jco tries `WebAssembly.promising` on every export and drops the result. Where there is none, V8 parses the
 * bindings again to word each error, which takes far longer than the rest of instantiating.
 */
const WITHOUT_PROMISING = Object.create(WebAssembly, {
  promising: { value: (run: unknown) => run },
}) as typeof WebAssembly;

export class Component {
  readonly #exports: Exports;
  readonly #memory: WebAssembly.Memory;
  readonly #maxMemoryMib: number;
  #current: { call: Call; ask: (question: Question) => Answer } | undefined;
  #trapped = false;

  /** Gives `idle` if it has the memory limit that the call wants, or else a new instance. */
  static for(call: Call, modules: Modules, idle: Component | undefined): Component {
    return idle && idle.#maxMemoryMib === call.maxMemoryMib
      ? idle
      : new Component(modules, call.maxMemoryMib);
  }

  private constructor(modules: Modules, maxMemoryMib: number) {
    const memory = new WebAssembly.Memory({ initial: initialPages, maximum: maxMemoryMib * PAGES_PER_MIB });
    this.#memory = memory;
    this.#maxMemoryMib = maxMemoryMib;
    const imports = importsFor(
      (question) => {
        const message = "args" in question && this.#current && objection(this.#current.call.access, question);
        return message ? { failure: { kind: "denied", message } } : (this.#current?.ask(question) as Answer);
      },
      () => this.#current?.call.model,
    );
    // jco's types name each import with its version, and its code looks for it without.
    const unversioned = Object.entries(imports).map(
      ([name, it]) => [name.replace(/@.*/, ""), it as unknown] as const,
    );
    const root = instantiate(
      (name) => modules[name] as WebAssembly.Module,
      { ...imports, ...Object.fromEntries(unversioned) },
      (module, wired) => new WebAssembly.Instance(module, { ...wired, host: { memory } }),
      { shim: { globals: { WebAssembly: WITHOUT_PROMISING } } },
    );
    this.#exports = Object.assign({}, ...(Object.values(root) as object[])) as Exports;
  }

  /** Instantiating costs far more than a call, so an instance is worth keeping while this is true. */
  get reusable(): boolean {
    return !this.#trapped && this.#memory.buffer.byteLength <= MOST_BYTES_KEPT;
  }

  /** Runs one export. If `ask` throws an error, the component stops there as in a crash. */
  run(call: Call, ask: (question: Question) => Answer): Outcome {
    this.#current = { call, ask };
    try {
      return { value: (this.#exports[call.name] as (...args: unknown[]) => unknown)(...call.args) };
    } catch (thrown) {
      if (!(thrown instanceof Error)) return { error: thrown as types.Error };
      this.#trapped = true;
      return { error: this.#whyStopped(thrown) };
    } finally {
      this.#current = undefined;
    }
  }

  /**
   * A refused allocation traps as any other fault does, and the engine does not tell of the refusal. A buffer
   * grows by doubling, so it is refused only once a third of the limit is in use.
   */
  #whyStopped(thrown: Error): Failure {
    const limit = `its memory limit of ${String(this.#maxMemoryMib)} MiB`;
    if (this.#memory.buffer.byteLength * 3 > this.#maxMemoryMib * MIB) {
      return { kind: "limit", message: `the component passed ${limit}; raise maxMemoryMib` };
    }
    const otherCause = `one input too large for ${limit} has this effect too`;
    return { kind: "component", message: `the component stopped: ${messageOf(thrown)}; ${otherCause}` };
  }
}

function importsFor(
  answerTo: (question: Question) => Answer,
  model: () => llm.ModelInfo | undefined,
): ImportObject {
  const ask = <T>(question: Question): T => {
    const answer = answerTo(question);
    if ("value" in answer) return answer.value as T;
    // jco hands `payload` to the component as the import's error.
    throw Object.assign(new Error(answer.failure.message), { payload: answer.failure });
  };
  const write = (how: "put" | "append") => (path: string, data: files.Chunk, onlyIf: files.Condition) => {
    const bytes = data.tag === "text" ? new TextEncoder().encode(data.val) : data.val;
    const { before, after } = ask<Written>({ ask: how, args: [path, bytes, condition(onlyIf)] });
    return { before, after: entry(after) };
  };
  return {
    "memwit:memory/files@1.0.0": {
      stat: (path) => {
        const found = ask<Entry | undefined>({ ask: "stat", args: [path] });
        return found ? entry(found) : undefined;
      },
      list: (...args) => ask<Entry[]>({ ask: "list", args }).map(entry),
      read: (path, offset, length) => {
        const read = ask<Excerpt>({ ask: "read", args: [path, safe(offset), safe(length)] });
        return { content: [{ tag: "bytes", val: read.content }], entry: entry(read.entry) };
      },
      put: write("put"),
      append: write("append"),
      rename: (path, target, onlyIf) => ask({ ask: "rename", args: [path, target, condition(onlyIf)] }),
      remove: (path, onlyIf) => ask({ ask: "remove", args: [path, condition(onlyIf)] }),
      lock: (...args) => ask({ ask: "lock", args }),
      // It has no way to fail. A lock that is left is tried again when the call ends.
      unlock: (...args) => void answerTo({ ask: "unlock", args }),
    },
    "memwit:memory/clock@1.0.0": {
      now: () => BigInt(ask<number>({ ask: "now" })),
      utcOffset: (at) => ask({ ask: "utcOffset", at: Number(at) }),
    },
    "memwit:memory/llm@1.0.0": { model, complete: (request) => ask({ ask: "complete", request }) },
  };
}

function entry({ path, size, modified, version }: Entry): files.Entry {
  return { path, size: BigInt(size), modified: BigInt(Math.floor(modified)), version };
}

function condition(onlyIf: files.Condition): Condition {
  return onlyIf.tag === "version" ? { version: onlyIf.val } : onlyIf.tag;
}

function safe(count: bigint): number {
  return Math.min(Number(count), Number.MAX_SAFE_INTEGER);
}
