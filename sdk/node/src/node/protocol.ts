/** What the main thread and a worker say to each other. */

import type { MessagePort } from "node:worker_threads";

import type { Modules } from "../core/component.js";
import type { Answer, Call } from "../core/questions.js";

export interface Setup {
  /** They are compiled once for all workers. */
  modules: Modules;
  /** Where the answer to a question arrives, and the flag that says it has. */
  answers: MessagePort;
  answered: Int32Array;
}

/** A call, with what the worker needs to answer questions itself. It sends the others to the main thread. */
export interface Task {
  call: Call;
  /** The workspace's folder, unless it is in a store on the main thread. */
  dir: string | undefined;
  /** Its private folder, if it is split. */
  privateDir: string | undefined;
  meaningDir: string;
  /** This is true if the caller has a clock of its own. */
  hasClock: boolean;
}

/** Sent before and after a wait for a lock. It moves the call's time limit, so that the wait does not count. */
export interface Allowance {
  allowMs: number;
  isWaiting: boolean;
}

export type Reply = Answer | { abandon: true };
