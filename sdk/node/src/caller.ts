import { basename, dirname, resolve } from "node:path";

import type { Feed } from "../generated/interfaces/memwit-memory-workspace.js";
import type { Step } from "../generated/interfaces/memwit-memory-types.js";
import { content, integer, json, optionalText, text } from "./arguments.js";
import { MemwitError } from "./errors.js";
import { meaningFolder } from "./meaning.js";
import { complete } from "./model.js";
import { checkNames, type JobOptions, type Options } from "./options.js";
import { run } from "./pool.js";
import type { Exports, Question } from "./protocol.js";
import { readSpan, type Source } from "./sources.js";

/** An export's arguments after `options`. */
type Arguments<N extends keyof Exports> =
  Parameters<Exports[N]> extends [string, ...infer Rest] ? Rest : never;

/** Calls the exports on one workspace for one caller, and answers with their reports. */
export class Caller {
  readonly dir: string;
  readonly meaningDir: string;
  readonly options: Options;
  readonly #identity: string;
  readonly #model: { id: string; contextTokens: number };

  constructor(dir: string, options: Options) {
    checkNames(options);
    if (text("dir", dir) === "")
      throw new MemwitError("invalid-input", "`dir` must name the workspace's folder");
    if (!((options.maxSeconds ?? 1) > 0))
      throw new MemwitError("invalid-input", "`maxSeconds` must be above 0");
    this.dir = resolve(dir);
    this.meaningDir = meaningFolder(optionalText("meaningDir", options.meaningDir));
    this.options = { ...options };
    const root = options.projectRoot ?? dirname(this.dir);
    this.#identity = json({
      user: options.user,
      agent: options.agent,
      project_name: options.projectName ?? (basename(root) || undefined),
      project_root: root,
      branch: options.branch,
      person: options.person,
      caller_is_agent: options.callerIsAgent,
      folder: options.folder,
      keep_private: options.keepPrivate,
      clone_id: options.cloneId,
      has_remote: options.hasRemote,
      agent_turn: options.agentTurn,
      max_calls_per_day: options.maxCallsPerDay,
      max_tokens_per_day: options.maxTokensPerDay,
      secret_patterns: options.secretPatterns?.map(patternSource),
    });
    this.#model = {
      id: optionalText("modelId", options.modelId) ?? "custom",
      contextTokens: Math.min(
        Number(integer("contextTokens", options.contextTokens, 1) ?? 16_000),
        0xffff_ffff,
      ),
    };
  }

  async call<R, N extends keyof Exports>(name: N, ...args: Arguments<N>): Promise<R> {
    const answer = (await this.#run(name, args)) as string | { report: string };
    return JSON.parse(typeof answer === "string" ? answer : answer.report) as R;
  }

  /** Repeats a call as `types.step` describes, until the job is over. */
  async job<R, N extends keyof Exports>(
    name: N,
    { signal, onProgress }: JobOptions,
    args: (cursor: string | undefined, feed: Feed) => [...Arguments<N>],
    sources: Source[] = [],
  ): Promise<R> {
    let step: Step | undefined;
    for (;;) {
      signal?.throwIfAborted();
      const pieces = [];
      for (const span of step?.wants ?? []) pieces.push(content(await readSpan(sources, span)));
      const answer = (await this.#run(name, args(step?.cursor, { sources, pieces }), signal)) as
        Step | { step: Step };
      step = "step" in answer ? answer.step : answer;
      if (step.cursor === undefined) return JSON.parse(step.report) as R;
      onProgress?.({ done: Number(step.done), total: Number(step.total) });
    }
  }

  #run(name: keyof Exports, args: unknown[], signal?: AbortSignal): Promise<unknown> {
    const { model, clock, maxSeconds = 30 } = this.options;
    const call = {
      name,
      args: [this.#identity, ...args],
      dir: this.dir,
      meaningDir: this.meaningDir,
      model: model ? this.#model : undefined,
      hasClock: Boolean(clock),
    };
    const now = () => Math.floor((clock ?? Date).now());
    return run(call, maxSeconds, (question: Question) => {
      if (question.ask === "now") return now();
      if (question.ask === "utcOffset") return clock?.utcOffset(question.at);
      if (!model) return { failure: { kind: "rejected", message: "no model is set" } };
      return complete(model, this.#model.id, question.request, now, signal);
    });
  }
}

/** JSON would make an empty object of a `RegExp`. */
function patternSource(pattern: string | RegExp): string {
  return pattern instanceof RegExp ? (pattern.ignoreCase ? "(?i)" : "") + pattern.source : pattern;
}
