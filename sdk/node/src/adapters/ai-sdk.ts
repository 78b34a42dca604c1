/** `memwit/ai-sdk`: memory as middleware and tools of the Vercel AI SDK. It imports only types from `ai`. */

import type { LanguageModelMiddleware, Tool } from "ai";

import type { Model } from "../core/model.js";
import { type AdapterOptions, checkOptions, Conversation, joined, type Remembering } from "./conversation.js";
import { answer, definitions, thrownIfError, type WithTools } from "./tools.js";

export type { AdapterOptions };

type LanguageModel = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0]["model"];
type Params = Parameters<LanguageModel["doGenerate"]>[0];
type Prompt = Params["prompt"];
type Result = Awaited<ReturnType<LanguageModel["doGenerate"]>>;
type Content = Result["content"];
type StreamPart =
  Awaited<ReturnType<LanguageModel["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;

/** Records the conversation, and gives each model call a memory. */
export function memoryMiddleware(
  memory: Remembering,
  options: AdapterOptions<Pick<LanguageModel, "doGenerate">>,
): LanguageModelMiddleware {
  const conversation = new Conversation(memory, checkOptions("memoryMiddleware", options), asMemwits);
  /** The provider's count for the last request, and the place of its reply in the next prompt. */
  let counted: { place: number; tokens?: number } | undefined;

  async function prepare(params: Params) {
    const { prompt } = params;
    const newest = prompt.findLastIndex(({ role }) => role === "assistant");
    const tokens = counted?.place === newest ? counted.tokens : undefined;
    const { messages, briefing, settle } = await conversation.prepare(prompt, params.tools, tokens);
    const finish = async (reply: Content, usage?: Result["usage"]) => {
      counted = { place: prompt.length, tokens: usage?.inputTokens.total };
      // A reply that calls tools is recorded with the next prompt, which has their results too.
      if (reply.length > 0 && !reply.some((part) => part.type === "tool-call" && !part.providerExecuted))
        await conversation.record([...prompt, { role: "assistant", content: reply.flatMap(asInPrompt) }]);
      await settle();
    };
    return { sent: { ...params, prompt: briefed(messages.map(withParts), briefing) }, finish };
  }

  return {
    specificationVersion: "v3",

    async wrapGenerate({ model, params }) {
      const { sent, finish } = await prepare(params);
      const result = await model.doGenerate(sent);
      await finish(result.content, result.usage);
      return result;
    },

    async wrapStream({ model, params }) {
      const { sent, finish } = await prepare(params);
      const result = await model.doStream(sent);
      const reply: Content = [];
      let [text, failed] = [{ type: "text" as const, text: "" }, false];
      let usage: Result["usage"] | undefined;
      const stream = result.stream.pipeThrough(
        new TransformStream<StreamPart, StreamPart>({
          transform(part, controller) {
            if (part.type === "text-start") reply.push((text = { type: "text", text: "" }));
            if (part.type === "text-delta") text.text += part.delta;
            if (part.type === "tool-call" || part.type === "tool-result") reply.push(part);
            if (part.type === "finish") usage = part.usage;
            failed ||= part.type === "error";
            controller.enqueue(part);
          },
          flush: () => finish(failed ? [] : reply, usage),
        }),
      );
      return { ...result, stream };
    },
  };
}

/** Returns the tools of `listTools`, by their names. */
export async function memoryTools(memory: WithTools): Promise<Record<string, Tool<unknown, string>>> {
  const tools = (await definitions(memory)).map(({ name, title, description, input_schema }) => {
    const schema = () => structuredClone(input_schema);
    // A Standard Schema that lets all through, since the component checks the arguments.
    const standard = {
      version: 1,
      vendor: "memwit",
      validate: (value: unknown) => ({ value }),
      jsonSchema: { input: schema, output: schema },
    } as const;
    const execute = async (input: unknown) => thrownIfError(await answer(memory, name, input));
    return [name, { title, description, inputSchema: { "~standard": standard }, execute }] as const;
  });
  return Object.fromEntries(tools);
}

function asMemwits(model: Pick<LanguageModel, "doGenerate">): Model {
  return async ({ system, user, signal }) => {
    const { content, usage } = await model.doGenerate({
      prompt: [{ role: "system", content: system }, withParts({ role: "user", content: user })],
      abortSignal: signal,
    });
    return {
      text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
      inputTokens: usage.inputTokens.total,
      outputTokens: usage.outputTokens.total,
    };
  };
}

/** A provider takes a bare text only as the system message. */
function withParts(message: Prompt[number] | { role: "user"; content: string }): Prompt[number] {
  const isBare = message.role !== "system" && typeof message.content === "string";
  return (
    isBare ? { ...message, content: [{ type: "text", text: message.content }] } : message
  ) as Prompt[number];
}

/** Some chat templates allow only one system message. */
function briefed(prompt: Prompt, briefing: string): Prompt {
  if (briefing === "") return prompt;
  const [first, ...rest] = prompt;
  return first?.role === "system"
    ? [{ ...first, content: joined(first.content, briefing) }, ...rest]
    : [{ role: "system", content: briefing }, ...prompt];
}

/** Returns a part of a reply as the next prompt will have it, so that it is known there. */
function asInPrompt(part: Content[number]): object[] {
  if (part.type === "tool-call") return [{ ...part, input: parsed(part.input) }];
  if (part.type !== "tool-result") return part.type === "text" ? [part] : [];
  const { result: value, ...rest } = part;
  return [{ ...rest, output: { type: part.isError ? "error-json" : "json", value } }];
}

function parsed(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return {};
  }
}
