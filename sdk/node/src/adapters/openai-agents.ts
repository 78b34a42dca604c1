/** `memwit/openai-agents`: memory for a run of the OpenAI Agents SDK. It imports nothing from the SDK. */

import { type AdapterOptions, checkOptions, Conversation, type Remembering, textOf } from "./conversation.js";

export type { AdapterOptions };

interface ModelData {
  input: readonly object[];
  instructions?: string;
}

/**
 * Gives a `callModelInputFilter` that adds to the instructions what memory holds on the newest question.
 * The run's `history` is for `record` as it is.
 */
export function memoryFilter(
  memory: Remembering,
  options: AdapterOptions,
): <Data extends ModelData>(call: { modelData: Data }) => Promise<Data> {
  const conversation = new Conversation(memory, checkOptions("memoryFilter", options));
  return async ({ modelData }) => {
    const items = modelData.input as readonly { role?: string; content?: unknown }[];
    const briefing = await conversation.briefing(
      textOf(items.findLast((item) => item.role === "user")?.content),
    );
    if (briefing === "") return modelData;
    return { ...modelData, instructions: [modelData.instructions, briefing].filter(Boolean).join("\n\n") };
  };
}
