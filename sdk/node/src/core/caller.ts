import type { Step } from "../../generated/interfaces/memwit-memory-types.js";
import type { Feed } from "../../generated/interfaces/memwit-memory-workspace.js";
import { content, integer, optionalText } from "./arguments.js";
import { systemClock, tellTime } from "./clock.js";
import { complete } from "./model.js";
import { type CommonOptions, identity, type JobOptions } from "./options.js";
import type { Exports, Runtime } from "./questions.js";
import { readSpan, type Source } from "./sources.js";

/** An export's arguments after `options`. */
type Arguments<N extends keyof Exports> =
  Parameters<Exports[N]> extends [string, ...infer Rest] ? Rest : never;

/** Calls the exports on one workspace for one caller, and answers with their reports. */
export class Caller {
  readonly #runtime: Runtime;
  readonly #options: CommonOptions;
  readonly #found: () => object;
  readonly #maxMemoryMib: number;
  readonly #model: { id: string; contextTokens: number };

  constructor(runtime: Runtime, options: CommonOptions, found = () => ({})) {
    this.#runtime = runtime;
    this.#options = { ...options };
    this.#found = found;
    this.#maxMemoryMib = Math.min(Number(integer("maxMemoryMib", options.maxMemoryMib, 16) ?? 512), 4096);
    this.#model = {
      id: optionalText("modelId", options.modelId) ?? "custom",
      contextTokens: Math.min(
        Number(integer("contextTokens", options.contextTokens, 1) ?? 16_000),
        0xffff_ffff,
      ),
    };
  }

  async call<R, N extends keyof Exports>(name: N, ...args: Arguments<N>): Promise<R> {
    const answer = (await this.#run(name, args, false)) as string | { report: string };
    return JSON.parse(typeof answer === "string" ? answer : answer.report) as R;
  }

  /** Repeats a call as `types.step` describes, until the job is over. */
  async job<R, N extends keyof Exports>(
    name: N,
    { signal, onProgress }: JobOptions,
    args: (cursor: string | undefined, feed: Feed) => [...Arguments<N>],
    sources: readonly Source[] = [],
  ): Promise<R> {
    const offered = sources.map(({ name, size, modified }) => ({ name, size, modified }));
    let step: Step | undefined;
    for (;;) {
      signal?.throwIfAborted();
      const pieces = [];
      for (const span of step?.wants ?? []) pieces.push(content(await readSpan(sources, span)));
      const answer = (await this.#run(
        name,
        args(step?.cursor, { sources: offered, pieces }),
        true,
        signal,
      )) as Step | { step: Step };
      step = "step" in answer ? answer.step : answer;
      if (step.cursor === undefined) return JSON.parse(step.report) as R;
      onProgress?.({ done: Number(step.done), total: Number(step.total) });
    }
  }

  #run(name: keyof Exports, args: unknown[], isStep: boolean, signal?: AbortSignal): Promise<unknown> {
    const { model } = this.#options;
    const clock = this.#options.clock ?? systemClock;
    return this.#runtime(
      {
        name,
        args: [identity(this.#options, this.#found()), ...args],
        model: model ? this.#model : undefined,
        isStep,
        maxMemoryMib: this.#maxMemoryMib,
        access: { readOnly: Boolean(this.#options.readOnly) },
      },
      (question) => {
        if (question.ask !== "complete") return tellTime(clock, question);
        if (!model) return { failure: { kind: "rejected", message: "no model is set" } };
        return complete(model, this.#model.id, question.request, () => clock.now(), signal);
      },
      signal,
    );
  }
}
