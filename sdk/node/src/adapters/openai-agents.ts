/** `memwit/openai-agents`: memory for a run of the OpenAI Agents SDK. It imports nothing from the SDK. */

import type { Model } from "../core/model.js";
import { known } from "../core/options.js";
import type { Message } from "../core/requests.js";
import { type AdapterOptions, checkOptions, Conversation, joined, type Remembering } from "./conversation.js";
import { answer, definitions, type ToolOptions, type WithTools } from "./tools.js";

export type { AdapterOptions };

interface ModelData {
  input: readonly object[];
  instructions?: string;
}

/** What is used of the SDK's `Model`. */
export interface AgentModel {
  getResponse(request: object): Promise<{
    output: readonly { type?: string; content?: unknown }[];
    usage: { inputTokens: number; outputTokens: number };
  }>;
}

/** The SDK's `FunctionTool`. */
export interface AgentTool<Context> {
  type: "function";
  name: string;
  description: string;
  parameters: {
    type: "object";
    properties: Record<string, object>;
    required: string[];
    additionalProperties: true;
  };
  strict: false;
  invoke: (run: { context: Context }, input: string) => Promise<string>;
  needsApproval: () => Promise<boolean>;
  isEnabled: () => Promise<boolean>;
}

/** Returns the tools of `listTools`. */
export async function memoryTools<Context = unknown>(
  memory: WithTools,
  options: ToolOptions<{ context: Context }> = {},
): Promise<AgentTool<Context>[]> {
  const { perRun = () => memory } = known("memoryTools", options, ["perRun"]);
  return (await definitions(memory)).map(({ name, description, input_schema }) => ({
    type: "function",
    name,
    description,
    parameters: { required: [], ...input_schema, additionalProperties: true },
    strict: false,
    invoke: async (run, input) => (await answer(perRun(run), name, input)).text,
    needsApproval: () => Promise.resolve(false),
    isEnabled: () => Promise.resolve(true),
  }));
}

/**
 * Returns a `callModelInputFilter` that records the conversation and gives each model call a memory. It never
 * sees the last reply, so give the run's `history` to `record`.
 */
export function memoryFilter(
  memory: Remembering,
  options: AdapterOptions<AgentModel>,
): <Data extends ModelData>(call: {
  modelData: Data;
  agent?: { tools: readonly object[] };
}) => Promise<Data> {
  const conversation = new Conversation(memory, checkOptions("memoryFilter", options), asMemwits);
  return async ({ modelData, agent }) => {
    // The SDK gives the filter copies, and tells by their identity which ones its session has already.
    modelData.input.forEach(restore);
    const given = [
      { role: "system", content: modelData.instructions ?? "" },
      ...modelData.input,
    ] as Message[];
    const { messages, origins, briefing } = await conversation.prepare(given, agent?.tools);
    const input = messages.flatMap((message, place) => {
      const origin = origins[place] ?? -1;
      return origin === 0 ? [] : [Object.assign(given[origin] ?? {}, message)];
    });
    return { ...modelData, input, instructions: joined(modelData.instructions, briefing) || undefined };
  };
}

/**
 * The SDK's session stores a user's message as it was sent, so this takes memwit's notes out again. A ledger
 * in the first item stays, since it may be all that is left of earlier ones.
 */
function restore(item: { role?: string; content?: string | { text?: string }[] }, place: number): void {
  if (item.role !== "user") return;
  const opening = place === 0 ? "earlier work" : "";
  const frame = new RegExp(
    String.raw`(\n\n)?\[memwit notes from ${opening}[^]*?\[end of memwit notes\]\n*`,
    "g",
  );
  item.content =
    typeof item.content === "string"
      ? item.content.replace(frame, "")
      : item.content?.filter(({ text }) => !text || text.replace(frame, "") !== "");
}

function asMemwits(model: AgentModel): Model {
  return async ({ system, user, signal }) => {
    const { output, usage } = await model.getResponse({
      systemInstructions: system,
      input: user,
      modelSettings: {},
      tools: [],
      handoffs: [],
      outputType: "text",
      tracing: false,
      signal,
    });
    const parts = output.flatMap((item) =>
      item.type === "message" ? (item.content as { text?: string }[]) : [],
    );
    return {
      text: parts.map((part) => part.text ?? "").join(""),
      inputTokens: usage.inputTokens || undefined,
      outputTokens: usage.outputTokens || undefined,
    };
  };
}
