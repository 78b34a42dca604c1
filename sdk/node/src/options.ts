import type { Clock, Model } from "./model.js";

export interface Options {
  /** Write only in this user's folder; read it and shared memory. */
  user?: string;
  /** The agent of events that name none, and the one whose memory `context` carries. */
  agent?: string;
  /** For titles. Default: the name of `projectRoot`. */
  projectName?: string;
  /** Recorded paths are made relative to it. Default: the workspace's parent. */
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
  /** What matches one is masked as a secret. Each is a regular expression without groups or `|`. */
  secretPatterns?: readonly (string | RegExp)[];
  /** Without one, summaries are made by extraction. */
  model?: Model;
  /** The model's label in logs. Default: `custom`. */
  modelId?: string;
  /** The most tokens that the model's input and output may hold together. Default: 16,000. */
  contextTokens?: number;
  /** Where the model of search by meaning is kept. Default: `MEMWIT_MEANING_DIR`, or the user's data folder. */
  meaningDir?: string;
  /** Instead of the system's. */
  clock?: Clock;
  /** The running time of one step, without waits for the model or a lock. Default: 30. */
  maxSeconds?: number;
}

const NAMES: Record<keyof Options, true> = {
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
  secretPatterns: true,
  model: true,
  modelId: true,
  contextTokens: true,
  meaningDir: true,
  clock: true,
  maxSeconds: true,
};

/** A misspelt `user` would otherwise write to shared memory. */
export function checkNames(options: Options): void {
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(NAMES, name));
  if (unknown !== undefined) throw new TypeError(`there is no option \`${unknown}\``);
}

/** For a job of many steps. Every step is committed, so cancelling loses nothing. */
export interface JobOptions {
  /** Cancels the job, whose promise then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called between steps. The unit is the job's own, and `total` is 0 if unknown. */
  onProgress?: (progress: { done: number; total: number }) => void;
}
