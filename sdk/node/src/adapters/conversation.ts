/** What every adapter does with memory. */

import { text } from "../core/arguments.js";
import type { Methods } from "../core/methods.js";
import { known } from "../core/options.js";
import type { ContextRequest, Message } from "../core/requests.js";

/** A `Memwit` of either entry point. */
export type Remembering = Pick<Methods<never>, "context" | "record">;

export interface AdapterOptions {
  /** The conversation's name in memory. */
  session: string;
  /** What to ask of `context`, beside the session and the question. */
  context?: Pick<ContextRequest, "budget" | "sources">;
  /** With this, a failure of memory is passed here and the conversation goes on. Otherwise it is thrown. */
  onError?: (error: unknown) => void;
}

export function checkOptions(adapter: string, options: AdapterOptions): AdapterOptions {
  text("session", known(adapter, options, ["session", "context", "onError"]).session);
  return options;
}

/** Gives the words of a message's content, which is a string or a list of parts. */
export function textOf(content: unknown, between = "\n"): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  const parts = content as { type: string; text?: string }[];
  return parts
    .flatMap((part) => (part.type === "text" || part.type === "input_text" ? [part.text] : []))
    .join(between);
}

export class Conversation {
  readonly #memory: Remembering;
  readonly #options: AdapterOptions;

  constructor(memory: Remembering, options: AdapterOptions) {
    this.#memory = memory;
    this.#options = options;
  }

  /** Gives what the model should know in order to answer `question`, which may be nothing. */
  async briefing(question: string): Promise<string> {
    const { session, context, onError } = this.#options;
    const request = { ...context, session, query: question.trim() || undefined };
    return (await this.#memory.context(request).catch(onError))?.content ?? "";
  }

  /** Takes the whole history. The component skips what the session has already. */
  async record(messages: readonly Message[]): Promise<void> {
    await this.#memory.record(this.#options.session, messages).catch(this.#options.onError);
  }
}
