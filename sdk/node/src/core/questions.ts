/** What passes between the component and its host, in values that can cross to another thread. */

import type { Area } from "../../generated/interfaces/memwit-memory-files.js";
import type * as llm from "../../generated/interfaces/memwit-memory-llm.js";
import type { Access } from "../store/access.js";
import type { Awaitable, Files } from "../store/store.js";
import type { ErrorKind } from "./errors.js";

/** One call of one export, in jco's names and values. */
export interface Call {
  name: string;
  args: unknown[];
  /** The caller's model, if it has one. */
  model: llm.ModelInfo | undefined;
  /** True for a step of a job that can ask that model. */
  mayAskModel: boolean;
  maxMemoryMib: number;
  access: Access;
}

export interface Failure {
  kind: ErrorKind;
  message: string;
}

export type Outcome = { value: unknown } | { error: Failure };

type FileMethod = Exclude<keyof Files, "end">;
export type FileQuestion = {
  [N in FileMethod]: { ask: N; args: Parameters<Required<Files>[N]> };
}[FileMethod];
/** Only a `rename` has a `targetArea`. */
export type AreaQuestion = FileQuestion & { area: Area; targetArea?: Area };
export type ClockQuestion = { ask: "now" } | { ask: "utcOffset"; at: number };
export type CallerQuestion = ClockQuestion | { ask: "complete"; request: llm.Request };

/** One call of one import. */
export type Question = AreaQuestion | CallerQuestion;

export type Answer = { value: unknown } | { failure: { kind: string; message: string } };

/**
 * Runs a call on one workspace, and resolves to what the export returned. `serve` answers for the
 * caller's clock and model. If it throws, the call is abandoned for that reason.
 */
export type Runtime = (
  call: Call,
  serve: (question: CallerQuestion) => Awaitable<Answer>,
  signal?: AbortSignal,
) => Promise<unknown>;

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
}
