import type { Options as Identity } from "../../generated/interfaces/memwit-memory-types.js";
import type { Clock } from "./clock.js";
import { MemwitError } from "./errors.js";
import type { Model } from "./model.js";
import type * as R from "./reports.js";
import type { Given } from "./requests.js";
import { fieldsOf, namesOf, toRecord } from "./values.js";

/** The options that both entry points take: those of the component, and the host's own. */
export interface CommonOptions extends Given<Omit<R.Options, "secret_patterns">> {
  /** What matches one is masked as a secret. */
  secretPatterns?: readonly (string | RegExp)[];
  /** Without one, summaries are made by extraction. */
  model?: Model;
  /** The model's label in logs. Default: `custom`. */
  modelId?: string;
  /** The most tokens that the model's input and output may hold together. Default: 16,000. */
  contextTokens?: number;
  /** Instead of the system's. */
  clock?: Clock;
  /** Refuses every change to the store, its caches and locks included. */
  readOnly?: boolean;
  /** The host itself holds a call that has a `user` to that user's folder, whatever the component asks for. */
  confineToUser?: boolean;
  /** The most memory that the component may have in one call. Default: 512. */
  maxMemoryMib?: number;
}

const IDENTITY = fieldsOf({ named: "options" });
const NAMES = [
  ...namesOf(IDENTITY),
  "model",
  "modelId",
  "contextTokens",
  "clock",
  "readOnly",
  "confineToUser",
  "maxMemoryMib",
];

/** A misspelt `user` would otherwise write to shared memory. `own` are the entry point's own options. */
export function checkNames<T extends CommonOptions>(options: T, own: (keyof T)[]): void {
  const unknown = Object.keys(options).find(
    (name) => !NAMES.includes(name) && !own.includes(name as keyof T),
  );
  if (unknown !== undefined) throw new MemwitError("invalid-input", `there is no option \`${unknown}\``);
}

/** Returns the `options` argument of every export. `found` fills in what the caller has left out. */
export function identity(options: CommonOptions, found: CommonOptions): Identity {
  const stated = Object.entries(options).filter(([, value]) => value !== undefined);
  const all: Record<string, unknown> = { ...found, ...Object.fromEntries(stated) };
  if (typeof all.projectRoot === "string") all.projectName ??= all.projectRoot.split("/").findLast(Boolean);
  if (Array.isArray(all.secretPatterns)) all.secretPatterns = all.secretPatterns.map(patternSource);
  return toRecord(IDENTITY, all) as unknown as Identity;
}

function patternSource(pattern: unknown): unknown {
  return pattern instanceof RegExp ? (pattern.ignoreCase ? "(?i)" : "") + pattern.source : pattern;
}

/**
 * Gives a method's options back if it knows them all. One that was ignored could do harm:
 * `remember(text, { user })` would write to everybody's memory.
 */
export function known<T extends object>(method: string, options: T, names: readonly string[]): T {
  if (typeof options !== "object" || (options as T | null) === null || Array.isArray(options)) {
    throw new MemwitError("invalid-input", `the options of \`${method}\` must be an object`);
  }
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown === undefined) return options;
  const fix = NAMES.includes(unknown)
    ? `use \`withOptions({ ${unknown} }).${method}(…)\``
    : `it takes ${names.join(", ") || "none"}`;
  throw new MemwitError("invalid-input", `\`${method}\` has no option \`${unknown}\`; ${fix}`);
}

/** The options of a method that has none. */
export type NoOptions = Record<string, never>;

export const JOB = ["signal", "onProgress"] as const;

/** For a job of many steps. Every step is committed, so cancelling loses nothing. */
export interface JobOptions {
  /** Cancels the job, whose promise then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called between steps. The unit is the job's own, and `total` is 0 if unknown. */
  onProgress?: (progress: { done: number; total: number }) => void;
}
