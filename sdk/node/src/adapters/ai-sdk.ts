/** `memwit/ai-sdk`: memory as middleware of the Vercel AI SDK. It imports only types from `ai`. */

import type { LanguageModelMiddleware } from "ai";

import { type AdapterOptions, checkOptions, Conversation, type Remembering, textOf } from "./conversation.js";

export type { AdapterOptions };

type WrapStream = NonNullable<LanguageModelMiddleware["wrapStream"]>;
type Prompt = Parameters<WrapStream>[0]["params"]["prompt"];
type StreamPart = Awaited<ReturnType<WrapStream>>["stream"] extends ReadableStream<infer Part> ? Part : never;

/** Gives each model call what memory holds on the newest question, and records the exchange afterwards. */
export function memoryMiddleware(memory: Remembering, options: AdapterOptions): LanguageModelMiddleware {
  const conversation = new Conversation(memory, checkOptions("memoryMiddleware", options));

  // A reply that calls tools is recorded with the next prompt, which has their results too.
  const record = (prompt: Prompt, reply: string, callsTools: boolean) => {
    const said = prompt.flatMap(({ role, content }) =>
      typeof content === "string" ? [] : [{ role, content: content.filter((part) => part.type !== "file") }],
    );
    return conversation.record(
      callsTools || reply === "" ? said : [...said, { role: "assistant", content: reply }],
    );
  };

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const question = params.prompt.findLast((message) => message.role === "user");
      const content = await conversation.briefing(textOf(question?.content));
      if (content === "") return params;
      // Some providers take system messages only at the start.
      const at = params.prompt.findIndex((message) => message.role !== "system");
      return { ...params, prompt: params.prompt.toSpliced(Math.max(at, 0), 0, { role: "system", content }) };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await record(params.prompt, textOf(result.content, ""), result.content.some(isOwnToolCall));
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      let [reply, callsTools, failed] = ["", false, false];
      const stream = result.stream.pipeThrough(
        new TransformStream<StreamPart, StreamPart>({
          transform(part, controller) {
            if (part.type === "text-delta") reply += part.delta;
            callsTools ||= isOwnToolCall(part);
            failed ||= part.type === "error";
            controller.enqueue(part);
          },
          flush: () => record(params.prompt, failed ? "" : reply, callsTools),
        }),
      );
      return { ...result, stream };
    },
  };
}

/** A tool that the provider runs itself leads to no further model call. */
function isOwnToolCall(part: { type: string; providerExecuted?: boolean }): boolean {
  return part.type === "tool-call" && !part.providerExecuted;
}
