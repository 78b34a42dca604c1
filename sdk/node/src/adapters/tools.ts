/** What every adapter does to hand memwit's tools to a model. */

import type { Methods } from "../core/methods.js";
import type { ToolResult } from "../core/reports.js";
import type { Tool } from "../core/requests.js";

/** A `Memwit` of either entry point. */
export type WithTools = Pick<Methods<never>, "listTools" | "callTool">;

export interface ToolOptions<Run> {
  /** Returns the memory of each run, so that one agent can serve many users. */
  perRun?: (run: Run) => WithTools;
}

type Answer = Pick<ToolResult, "text" | "is_error">;

/** The description of each tool that has been handed out, which tells it from another of its name. */
const handedOut = new Map<string, string>();

export async function definitions(memory: WithTools): Promise<Tool[]> {
  const { tools } = await memory.listTools();
  for (const { name, description } of tools) handedOut.set(name, description);
  return tools;
}

/** Returns the names of memwit's own among the tools of a request. */
export function ownAmong(tools: readonly object[] = []): string[] {
  return tools.flatMap(({ name = "", description = "" }: Partial<Tool>) =>
    handedOut.get(name) === description ? [name] : [],
  );
}

/** The model hears of a failure of memory without its cause, which may name a server or a path. */
export async function answer(memory: WithTools, name: string, input: unknown): Promise<Answer> {
  try {
    return await memory.callTool(name, input);
  } catch (error) {
    logFailure(error);
    return { text: "Memory is not available now. Go on without it.", is_error: true };
  }
}

/** For a framework that marks a result as an error only if the tool throws. */
export function thrownIfError({ text, is_error }: Answer): string {
  if (is_error) throw new Error(text);
  return text;
}

export function logFailure(error: unknown): void {
  console.warn("memwit: memory failed, and the run goes on without it:", error);
}
