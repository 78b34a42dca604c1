import { json, snakeCase } from "./arguments.js";
import type { Clock } from "./clock.js";
import { MemwitError } from "./errors.js";
import type { Model } from "./model.js";

/** The options that both entry points take. */
export interface CommonOptions {
  /** Write only in this user's folder; read it and shared memory. */
  user?: string;
  /** The agent of events that name none, and the one whose memory `context` carries. */
  agent?: string;
  /** For titles. Default: the name of `projectRoot`. */
  projectName?: string;
  /** Recorded paths are made relative to it. Default: the parent of the workspace's folder. */
  projectRoot?: string;
  /** This is put on a person's messages that name no branch, and its cards come first. */
  branch?: string;
  /** This is put on a person's messages that name nobody. */
  person?: string;
  /** Set this if an agent is calling, so that its facts are not taken for a person's word. */
  callerIsAgent?: boolean;
  /** Where the caller is, from `projectRoot`. */
  folder?: string;
  /** Set this if what the caller remembers is to stay out of git until it is shared. */
  keepPrivate?: boolean;
  /** Inside a git repository, any text that tells this clone from all others. */
  cloneId?: string;
  /** Set this if the clone may hold other people's commits. */
  hasRemote?: boolean;
  /** With no model, this lets `hook` give the agent itself the silent turn. */
  agentTurn?: boolean;
  /** Caps on model use (200 and 2,000,000) that a workspace's config can lower but not raise. */
  maxCallsPerDay?: number;
  maxTokensPerDay?: number;
  /** Caps on model use for all users together. */
  maxTotalCallsPerDay?: number;
  maxTotalTokensPerDay?: number;
  /** With this, a call that names no `user` is an error, unless it is about the whole workspace. */
  requireUser?: boolean;
  /** `conversation` keeps what people say of themselves. Default: `coding`. */
  profile?: "coding" | "conversation";
  /** Up to 4,000 bytes more for the model that curates. */
  curateInstructions?: string;
  /** A person's facts that hold everywhere, as `list` gives them in the workspace that keeps them. */
  globalFacts?: readonly { id: string; text: string; at: string }[];
  /** Set this if messages should name the commands and flags of the `memwit` command. */
  commandLine?: boolean;
  /** The names of the tools that the agent has. A briefing mentions no other, and no other can be called. */
  tools?: readonly string[];
  /** What matches one is masked as a secret. Each is a regular expression without groups or `|`. */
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
  /** The most memory that the component may have in one call. Default: 512. */
  maxMemoryMib?: number;
}

/** Says for each option whether it is the component's, or stays with the host. */
const IS_SENT: Record<keyof CommonOptions, boolean> = {
  user: true,
  agent: true,
  projectName: true,
  projectRoot: true,
  branch: true,
  person: true,
  callerIsAgent: true,
  folder: true,
  keepPrivate: true,
  cloneId: true,
  hasRemote: true,
  agentTurn: true,
  maxCallsPerDay: true,
  maxTokensPerDay: true,
  maxTotalCallsPerDay: true,
  maxTotalTokensPerDay: true,
  requireUser: true,
  profile: true,
  curateInstructions: true,
  globalFacts: true,
  commandLine: true,
  tools: true,
  secretPatterns: true,
  model: false,
  modelId: false,
  contextTokens: false,
  clock: false,
  readOnly: false,
  maxMemoryMib: false,
};

function isOption(name: string): name is keyof CommonOptions {
  return Object.hasOwn(IS_SENT, name);
}

/** A misspelt `user` would otherwise write to shared memory. `own` are the entry point's own options. */
export function checkNames<T extends CommonOptions>(options: T, own: (keyof T)[]): void {
  const unknown = Object.keys(options).find((name) => !isOption(name) && !own.includes(name as keyof T));
  if (unknown !== undefined) throw new TypeError(`there is no option \`${unknown}\``);
}

/** Gives the `options` argument of every export. `found` is what the host has found out by itself. */
export function identity(options: CommonOptions, found: object): string {
  const projectName = options.projectName ?? options.projectRoot?.split("/").findLast(Boolean);
  const all = { ...options, projectName, secretPatterns: options.secretPatterns?.map(patternSource) };
  const sent = Object.entries(all).filter(([name]) => isOption(name) && IS_SENT[name]);
  return json(
    snakeCase({ ...found, ...Object.fromEntries(sent.filter(([, value]) => value !== undefined)) }),
  );
}

/** JSON would make an empty object of a `RegExp`. */
function patternSource(pattern: string | RegExp): string {
  return pattern instanceof RegExp ? (pattern.ignoreCase ? "(?i)" : "") + pattern.source : pattern;
}

/**
 * Gives a method's options back if it knows them all. One that was ignored could do harm:
 * `remember(text, { user })` would write to everybody's memory.
 */
export function known<T extends object>(method: string, options: T, names: readonly (keyof T & string)[]): T {
  if (typeof options !== "object" || (options as T | null) === null || Array.isArray(options)) {
    throw new MemwitError("invalid-input", `the options of \`${method}\` must be an object`);
  }
  const unknown = Object.keys(options).find((name) => !names.includes(name as keyof T & string));
  if (unknown === undefined) return options;
  const fix = isOption(unknown)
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
