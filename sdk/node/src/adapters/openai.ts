/** `memwit/openai`: tools for OpenAI's SDK. It imports nothing from the SDK. */

import type { Tool } from "../core/requests.js";
import { answer, definitions, type WithTools } from "./tools.js";

type Definition = Pick<Tool, "name" | "description"> & { parameters: Tool["input_schema"] };

/** Returns the tools of `listTools` for Chat Completions. `runTools` also runs them. */
export async function memoryTools(
  memory: WithTools,
): Promise<{ type: "function"; function: Definition & { function: (input: string) => Promise<string> } }[]> {
  return (await definitions(memory)).map(({ name, description, input_schema: parameters }) => {
    const run = async (input: string) => (await answer(memory, name, input)).text;
    return { type: "function", function: { name, description, parameters, function: run } };
  });
}

/** Returns the same for the Responses API. Run each call with `callTool`. */
export async function responsesTools(
  memory: WithTools,
): Promise<(Definition & { type: "function"; strict: false })[]> {
  return (await definitions(memory)).map(({ name, description, input_schema: parameters }) => ({
    type: "function",
    name,
    description,
    parameters,
    // Strict mode would have the model fill in every optional argument.
    strict: false,
  }));
}
