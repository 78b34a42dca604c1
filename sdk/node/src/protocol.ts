/** What the main thread and a worker say to each other. */

import type { MessagePort } from "node:worker_threads";

import type * as llm from "../generated/interfaces/memwit-memory-llm.js";
import type { Root } from "../generated/memwit.js";
import type { ErrorKind } from "./errors.js";

export type Exports = Root["workspace"] &
  Root["recording"] &
  Root["memoryFlush"] &
  Root["agentMemory"] &
  Root["compaction"] &
  Root["retrieval"] &
  Root["facts"];

export interface Setup {
  /** The component's core modules, compiled once for all workers. */
  modules: Map<string, WebAssembly.Module>;
  /** Where the answer to a question arrives, and the flag that says it has. */
  answers: MessagePort;
  answered: Int32Array;
}

/** One call of one export. */
export interface Call {
  name: keyof Exports;
  args: unknown[];
  dir: string;
  meaningDir: string;
  model: llm.ModelInfo | undefined;
  hasClock: boolean;
}

/** An import that only the main thread can serve. The worker sleeps until it has the answer. */
export type Question =
  { ask: "complete"; request: llm.Request } | { ask: "now" } | { ask: "utcOffset"; at: number };

/** Moves the call's time limit, so that a wait for a lock does not count. */
export interface Allowance {
  allowMs: number;
}

export type Answer = { value: unknown } | { abandon: true };

export type Outcome = { value: unknown } | { error: { kind: ErrorKind; message: string } };
