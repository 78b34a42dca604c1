import { on } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";

import type { Modules } from "../core/component.js";
import { MemwitError, messageOf } from "../core/errors.js";
import type { Answer, Outcome, Question } from "../core/questions.js";
import type { Allowance, Reply, Task } from "./protocol.js";

export interface Setup {
  /** Brings the compiled modules before the first task, and then each answer. The flag says that one is there. */
  answers: MessagePort;
  answered: Int32Array;
}

/** The longest delay that `setTimeout` takes. */
const FOREVER_MS = 2 ** 31 - 1;

let compiled: Promise<Modules> | undefined;

/** Node runs core modules only, so the build has taken them out of the component. */
async function compile(): Promise<Modules> {
  const generated = new URL("../../generated/", import.meta.url);
  const modules: Modules = {};
  for (const name of await readdir(generated)) {
    if (name.endsWith(".wasm"))
      modules[name] = await WebAssembly.compile(await readFile(new URL(name, generated)));
  }
  return modules;
}

/** A worker, which runs one call at a time. While idle it does not keep the process alive. */
export class Thread {
  readonly #answers = new MessageChannel();
  readonly #answered = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker: Worker;
  #alive = true;
  #crash: unknown;

  static async start(): Promise<Thread> {
    if (process.platform === "win32") {
      throw new MemwitError("other", "this package needs Linux or macOS; on Windows use the memwit command");
    }
    // The worker loads its scripts while the modules are compiled.
    const thread = new Thread();
    thread.#answers.port1.postMessage(await (compiled ??= compile()));
    return thread;
  }

  private constructor() {
    const workerData: Setup = { answers: this.#answers.port2, answered: this.#answered };
    // Flags meant for the main script, such as --input-type, would stop the worker from starting.
    const options = { workerData, transferList: [workerData.answers], execArgv: [] };
    this.#worker = new Worker(new URL("worker.js", import.meta.url), options);
    this.#worker.on("error", (error) => {
      this.#alive = false;
      this.#crash = error;
    });
    this.#worker.unref();
  }

  get alive(): boolean {
    return this.#alive;
  }

  /** Runs a call for at most `seconds`, not counting waits for `serve` or a lock. */
  async run(
    task: Task,
    seconds: number,
    serve: (question: Question) => Promise<Answer>,
    setWaiting: (isWaiting: boolean) => void,
  ): Promise<unknown> {
    const late = new AbortController();
    const messages = on(this.#worker, "message", { signal: late.signal });
    let leftMs = seconds * 1000;
    let abandoned: { reason: unknown } | undefined;
    this.#worker.ref();
    try {
      if (!this.#alive) throw crashed(this.#crash);
      this.#worker.postMessage(task);
      for (;;) {
        const began = performance.now();
        const timer = setTimeout(() => late.abort(), Math.min(Math.max(leftMs, 0), FOREVER_MS));
        const next = await messages
          .next()
          .catch((error: unknown) => this.#fail(late.signal.aborted ? tooSlow(seconds) : crashed(error)))
          .finally(() => clearTimeout(timer));
        leftMs -= performance.now() - began;

        const [message] = next.value as [Allowance | Question | Outcome];
        if ("allowMs" in message) {
          leftMs += message.allowMs;
          setWaiting(message.isWaiting);
          continue;
        }
        if (!("ask" in message)) {
          if (abandoned) throw abandoned.reason;
          if ("error" in message) throw new MemwitError(message.error.kind, message.error.message);
          return message.value;
        }
        try {
          this.#answer(await serve(message));
        } catch (reason) {
          abandoned = { reason };
          this.#answer({ abandon: true });
        }
      }
    } finally {
      await messages.return?.();
      this.#worker.unref();
    }
  }

  /** Ending a worker closes its files, which frees its locks. */
  async stop(): Promise<void> {
    this.#alive = false;
    await this.#worker.terminate();
  }

  async #fail(error: MemwitError): Promise<never> {
    await this.stop();
    throw error;
  }

  #answer(answer: Reply): void {
    this.#answers.port1.postMessage(answer);
    Atomics.store(this.#answered, 0, 1);
    Atomics.notify(this.#answered, 0);
  }
}

function tooSlow(seconds: number): MemwitError {
  return new MemwitError("limit", `the component ran for over ${String(seconds)} s; raise maxSeconds`);
}

function crashed(cause: unknown): MemwitError {
  return new MemwitError("other", `the component's thread stopped: ${messageOf(cause)}`, { cause });
}
