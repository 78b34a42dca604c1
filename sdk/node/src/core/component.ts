/** One instance of the component. */

import initialPages from "../../generated/initial-pages.js";
import { type ImportObject, instantiate } from "../../generated/memwit.js";
import { messageOf } from "./errors.js";
import { importsFor, type Running } from "./imports.js";
import type { Call, Failure, Outcome } from "./questions.js";

type Exports = Record<string, (...args: unknown[]) => unknown>;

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
  #running: Running | undefined;
  #trapped = false;

  /** Returns `idle` if it has the memory limit that the call wants, or else a new instance. */
  static for(call: Call, modules: Modules, idle: Component | undefined): Component {
    return idle && idle.#maxMemoryMib === call.maxMemoryMib
      ? idle
      : new Component(modules, call.maxMemoryMib);
  }

  private constructor(modules: Modules, maxMemoryMib: number) {
    const memory = new WebAssembly.Memory({ initial: initialPages, maximum: maxMemoryMib * PAGES_PER_MIB });
    this.#memory = memory;
    this.#maxMemoryMib = maxMemoryMib;
    const root = instantiate(
      (name) => modules[name] as WebAssembly.Module,
      // jco's types name each import with its version, and its code looks for it without.
      importsFor(() => this.#running as Running) as unknown as ImportObject,
      (module, wired) => new WebAssembly.Instance(module, { ...wired, host: { memory } }),
      { shim: { globals: { WebAssembly: WITHOUT_PROMISING } } },
    );
    this.#exports = Object.assign({}, ...(Object.values(root) as object[])) as Exports;
  }

  /** Instantiating costs far more than a call, so an instance is worth keeping while this is true. */
  get reusable(): boolean {
    return !this.#trapped && this.#memory.buffer.byteLength <= MOST_BYTES_KEPT;
  }

  /** Runs one export. If `answer` throws an error, the component stops there as in a crash. */
  run(running: Running): Outcome {
    this.#running = running;
    const { name, args } = running.call;
    try {
      return { value: this.#exports[name]?.(...args) };
    } catch (thrown) {
      if (!(thrown instanceof Error)) return { error: thrown as Failure };
      this.#trapped = true;
      return { error: this.#whyStopped(thrown) };
    } finally {
      this.#running = undefined;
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
