/** What every adapter does with memory. A failure of memory is reported, and never thrown. */

import { text } from "../core/arguments.js";
import { MemwitError } from "../core/errors.js";
import type { Methods } from "../core/methods.js";
import type { Model } from "../core/model.js";
import { known } from "../core/options.js";
import type { Report } from "../core/reports.js";
import type { CompactRequest, Message, MessagesCompacted } from "../core/requests.js";
import { logFailure, ownAmong } from "./tools.js";

/** How long a finished reply waits for the curation that ran beside it. */
const PATIENCE_MS = 5000;

/** A `Memwit` of either entry point. */
export interface Remembering extends Pick<Methods<never>, "compactMessages" | "record" | "curate"> {
  withOptions(options: { model?: Model; tools?: string[] }): Remembering;
}

export interface AdapterOptions<FrameworkModel = unknown> {
  /** The conversation's name in memory. */
  session: string;
  /** The most tokens that a request may have. Without one, nothing is compacted. */
  budget?: number;
  /** What memory may add. This budget is in bytes. */
  context?: CompactRequest["context"];
  /** With a model of the framework, the user's facts are curated whenever they speak. */
  model?: FrameworkModel;
  /** Gets each failure of memory, in place of the console. Throw from it to end the run. */
  onError?: (error: unknown) => void;
}

export const OPTIONS = ["budget", "context", "model", "onError"] as const;

export function checkOptions<M>(adapter: string, options: AdapterOptions<M>): AdapterOptions<M> {
  text("session", known(adapter, options, ["session", ...OPTIONS]).session);
  return options;
}

export function joined(system: string | undefined, briefing: string): string {
  return [system, briefing].filter(Boolean).join("\n\n");
}

interface Prepared<M> extends Pick<MessagesCompacted<M>, "messages" | "origins"> {
  briefing: string;
  /** Waits a little for the curation that has been started, if any. */
  settle: () => Promise<void>;
}

export class Conversation<FrameworkModel> {
  readonly #memory: Remembering;
  readonly #options: AdapterOptions<FrameworkModel>;

  constructor(
    memory: Remembering,
    options: AdapterOptions<FrameworkModel>,
    asMemwits: (model: FrameworkModel) => Model,
  ) {
    this.#memory = options.model ? memory.withOptions({ model: asMemwits(options.model) }) : memory;
    this.#options = options;
  }

  /** Records the whole history, and gives what to send in its place. `tools` are all of the request's. */
  async prepare<M extends Message>(
    messages: M[],
    tools?: readonly object[],
    inputTokens?: number,
  ): Promise<Prepared<M>> {
    const { session, budget, context = {}, model } = this.#options;
    const own = ownAmong(tools);
    const memory = own.length > 0 ? this.#memory.withOptions({ tools: own }) : this.#memory;
    const report = await this.#reported(
      memory.compactMessages(session, messages, { budget, context, inputTokens }),
    );
    // Curation needs only the user's words, so it runs while the reply is written.
    const hasSpoken = (messages.at(-1) as { role?: string } | undefined)?.role === "user";
    const curation = model && hasSpoken ? this.#curate() : undefined;
    curation?.catch(() => undefined);
    return {
      messages: report?.messages ?? messages,
      origins: report?.origins ?? [...messages.keys()],
      briefing: report?.briefing ?? "",
      async settle() {
        let timer;
        const late = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS)));
        await Promise.race([curation, late]).finally(clearTimeout.bind(null, timer));
      },
    };
  }

  /** Takes the whole history. The component skips what the session has already. */
  async record(messages: readonly Message[]): Promise<void> {
    await this.#reported(this.#memory.record(this.#options.session, messages));
  }

  /** Leaves out the report's warnings, which quote what a person has asked to have forgotten. */
  async #curate(): Promise<void> {
    await this.#reported(
      this.#memory.curate().then((report) => {
        const isPutOff = report.action === "skipped" && !["empty", "busy"].includes(String(report.reason));
        return { ...report, warnings: isPutOff ? [`curation was put off: ${String(report.reason)}`] : [] };
      }),
    );
  }

  async #reported<R extends Report>(call: Promise<R>): Promise<R | undefined> {
    const { onError = logFailure } = this.#options;
    const report = await call.catch((error: unknown) => void onError(error));
    for (const warning of report?.warnings ?? []) console.warn(`memwit: ${warning}`);
    if (report?.error) onError(new MemwitError(report.error.kind, report.error.message));
    return report;
  }
}
