/** What the main thread and a worker say to each other. */

import type { Area } from "../../generated/interfaces/memwit-memory-files.js";
import type { Answer, Call } from "../core/questions.js";

/** A call, with what the worker needs to answer questions itself. It sends the others to the main thread. */
export interface Task {
  call: Call;
  /** Each area's folder. `own` has none if it is in a store on the main thread. */
  folders: Record<Area, string | undefined>;
  distant: boolean;
  /** True if the caller has a clock of its own. */
  hasClock: boolean;
}

/** Sent before and after a wait for a lock. It moves the call's time limit, so that the wait does not count. */
export interface Allowance {
  allowMs: number;
  isWaiting: boolean;
}

export type Reply = Answer | { abandon: true };
