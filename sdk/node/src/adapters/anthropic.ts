/** `memwit/anthropic`: tools for the tool runner of Anthropic's SDK. It imports nothing from the SDK. */

import type { Tool } from "../core/requests.js";
import { answer, definitions, thrownIfError, type WithTools } from "./tools.js";

interface Runnable {
  parse: (input: unknown) => unknown;
  run: (input: unknown) => Promise<string>;
}

/** Returns the tools of `listTools`. */
export async function memoryTools(
  memory: WithTools,
): Promise<(Runnable & { type: "custom" } & Pick<Tool, "name" | "description" | "input_schema">)[]> {
  return (await definitions(memory)).map(({ name, description, input_schema }) => ({
    type: "custom",
    name,
    description,
    input_schema,
    ...runnable(memory, name),
  }));
}

/** Returns Anthropic's own memory tool, whose files under `/memories` are then notes in memwit. */
export function notesTool(memory: {
  withOptions(options: { tools: string[] }): WithTools;
}): Runnable & { type: "memory_20250818"; name: "memory" } {
  const name = "memory";
  return { type: "memory_20250818", name, ...runnable(memory.withOptions({ tools: [name] }), name) };
}

function runnable(memory: WithTools, name: string): Runnable {
  return { parse: (input) => input, run: async (input) => thrownIfError(await answer(memory, name, input)) };
}
