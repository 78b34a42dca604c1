import type * as llm from "../../generated/interfaces/memwit-memory-llm.js";
import { messageOf } from "./errors.js";
import type { Answer } from "./questions.js";

export interface ModelRequest extends llm.Request {
  /** Aborts when the time is up or the job is cancelled. */
  signal: AbortSignal;
}

/** Leave out what you do not know; never guess 0. */
export interface ModelReply {
  text: string;
  stop?: llm.StopReason;
  modelId?: string;
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
}

/** One completion, with no history and no tools. */
export type Model = (request: ModelRequest) => Promise<string | ModelReply> | string | ModelReply;

const FAILURES = ["timeout", "too-long", "unavailable", "rejected", "other"] as const;
const STOPS = ["complete", "cut-off", "refused", "other"];

/** Thrown by a model to say how it failed. Any other error counts as `other`. */
export class ModelError extends Error {
  override readonly name = "ModelError";

  constructor(
    readonly kind: (typeof FAILURES)[number],
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** `llm.complete`. It settles within the request's time even if the model does not. */
export async function complete(
  model: Model,
  modelId: string,
  request: llm.Request,
  now: () => number,
  cancel?: AbortSignal,
): Promise<Answer> {
  cancel?.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  const stopped = new Promise<never>((_, reject) => {
    signal.addEventListener("abort", () => {
      reject(signal.reason as Error);
    });
  });
  const stop = () => {
    controller.abort(
      new ModelError("timeout", `the model gave no answer in ${String(request.timeoutMs / 1000)} s`),
    );
  };
  const timer = setTimeout(stop, request.timeoutMs);
  cancel?.addEventListener("abort", stop);

  const began = now();
  try {
    const answer = await Promise.race([stopped, model({ ...request, signal })]);
    return { value: reply(answer, modelId, count(now() - began) ?? 0) };
  } catch (error) {
    // Being cancelled is not the model's failure, and must not be recorded as one.
    cancel?.throwIfAborted();
    const kind = error instanceof ModelError && FAILURES.includes(error.kind) ? error.kind : "other";
    return { failure: { kind, message: messageOf(error) } };
  } finally {
    clearTimeout(timer);
    cancel?.removeEventListener("abort", stop);
  }
}

function reply(answer: unknown, modelId: string, durationMs: number): llm.Reply {
  const given = (typeof answer === "string" ? { text: answer } : (answer ?? {})) as Partial<ModelReply>;
  const stop = given.stop ?? "complete";
  if (typeof given.text !== "string")
    throw new Error("the model must return a string, or an object with `text`");
  if (!STOPS.includes(stop)) throw new Error(`the model's \`stop\` must be one of ${STOPS.join(", ")}`);
  return {
    text: given.text,
    stop,
    modelId: typeof given.modelId === "string" ? given.modelId : modelId,
    inputTokens: count(given.inputTokens),
    outputTokens: count(given.outputTokens),
    costUsd: Number.isFinite(given.costUsd) ? given.costUsd : undefined,
    durationMs,
  };
}

function count(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 ? Math.min(Math.round(value), 0xffff_ffff) : undefined;
}
