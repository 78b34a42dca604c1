import type { Step } from "../../generated/interfaces/memwit-memory-types.js";
import { type Access, homeOf } from "../store/access.js";
import type { Awaitable } from "../store/store.js";
import { integer, optionalText } from "./arguments.js";
import { systemClock, tellTime } from "./clock.js";
import { complete } from "./model.js";
import { type CommonOptions, identity, JOB, type JobOptions, known } from "./options.js";
import type { Runtime } from "./questions.js";
import type { Reports } from "./reports.js";
import { readSpan, type Source } from "./sources.js";
import { camelCase, exportOf, fieldsOf, fromJco, namesOf, toJco, toRecord } from "./values.js";

/** The parameters that come from the `Caller`, and not from a method's arguments. */
const OWN_PARAMETERS = ["options", "feed", "cursor"];
/** These jobs never ask the model, so they do not queue behind those that do. */
const MODEL_FREE_JOBS = ["hook", "recall"];

interface Extras {
  /** The method's name for messages, if it is not the export's. */
  method?: string;
  /** Returns the job's outside files, once its arguments have been checked. */
  offer?: () => Awaitable<readonly Source[]>;
}

/** Calls the exports on one workspace for one caller, and answers with their reports. */
export class Caller {
  readonly #runtime: Runtime;
  readonly #options: CommonOptions;
  readonly #found: () => CommonOptions;
  readonly #model: { id: string; contextTokens: number };
  readonly #maxMemoryMib: number;
  readonly #access: Access;

  /** `found` gives the options that the host finds out by itself. The caller's own come first. */
  constructor(runtime: Runtime, options: CommonOptions, found = (): CommonOptions => ({})) {
    const { user } = identity(options, {});
    const flag = (name: "readOnly" | "confineToUser") => toJco("bool", options[name], name) as boolean;
    this.#runtime = runtime;
    this.#options = { ...options };
    this.#found = found;
    this.#model = {
      id: optionalText("modelId", options.modelId) ?? "custom",
      contextTokens: Math.min(integer("contextTokens", options.contextTokens, 1) ?? 16_000, 0xffff_ffff),
    };
    this.#maxMemoryMib = Math.min(integer("maxMemoryMib", options.maxMemoryMib, 16) ?? 512, 4096);
    this.#access = {
      readOnly: flag("readOnly"),
      home: flag("confineToUser") && user !== undefined ? homeOf(user) : undefined,
    };
  }

  /**
   * Runs an export, or all steps of a job. Its parameters, and the fields of its `request`, are taken by name from
   * `fixed`, which has a method's leading arguments, or else from the method's `options`.
   */
  async call<N extends keyof Reports>(
    name: N,
    fixed: object,
    options: object,
    { method = camelCase(name), offer }: Extras = {},
  ): Promise<Reports[N]> {
    const { parameters, answer, job } = exportOf(name);
    const given = parameters.filter((parameter) => !OWN_PARAMETERS.includes(parameter.name));
    const members = given.flatMap((each) => (each.name === "request" ? fieldsOf(each.type) : each));
    const open = namesOf(members).filter((key) => !(key in fixed));
    const { signal, onProgress }: JobOptions = known(method, options, job ? [...open, ...JOB] : open);
    const values = toRecord(members, { ...options, ...fixed });
    let sources = (await offer?.()) ?? [];
    const described = () => sources.map(({ name, size, modified }) => ({ name, size, modified }));

    const own = {
      options: identity(this.#options, this.#found()),
      request: values,
      feed: { sources: described(), pieces: [] as Uint8Array[] },
      cursor: undefined as string | undefined,
    };
    for (;;) {
      signal?.throwIfAborted();
      const all: Record<string, unknown> = { ...values, ...own };
      const args = parameters.map((parameter) => all[camelCase(parameter.name)]);
      const mayAskModel = job && !MODEL_FREE_JOBS.includes(name);
      const [value, rest] = (await this.#run(camelCase(name), args, mayAskModel, signal)) as [
        unknown,
        unknown,
      ];
      const step = job ? (rest as Step) : undefined;
      if (step?.cursor === undefined) {
        const notices = fromJco({ named: "notices" }, step?.notices ?? rest);
        return Object.assign(fromJco({ named: answer }, value) as Reports[N], notices);
      }
      onProgress?.({ done: Number(step.done), total: Number(step.total) });
      own.cursor = step.cursor;
      if (step.waitMs > 0) {
        await new Promise((resolve) => setTimeout(resolve, step.waitMs));
        sources = (await offer?.()) ?? [];
        own.feed.sources = described();
      }
      own.feed.pieces = [];
      for (const span of step.wants) own.feed.pieces.push(await readSpan(sources, span));
    }
  }

  #run(name: string, args: unknown[], mayAskModel: boolean, signal?: AbortSignal): Promise<unknown> {
    const { model } = this.#options;
    const clock = this.#options.clock ?? systemClock;
    return this.#runtime(
      {
        name,
        args,
        model: model ? this.#model : undefined,
        mayAskModel: mayAskModel && Boolean(model),
        maxMemoryMib: this.#maxMemoryMib,
        access: this.#access,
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
