/** Where each agent's memory is, and its upkeep. */

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Memwit, type Model } from "#memwit";
import type { Api } from "./host.js";

/** memwit takes a session for finished when it has been idle this long. */
const UPKEEP_MS = 30 * 60_000;

function folderOf(api: Api, agentId = ""): string {
  const folder = api.pluginConfig?.folder;
  return folder ? api.resolvePath(folder) : join(api.runtime.state.resolveStateDir(), "memwit", agentId);
}

export function open(api: Api, agentId = "main"): Memwit {
  const model: Model = async ({ system: systemPrompt, user, maxOutputTokens: maxTokens, signal }) => {
    const messages = [{ role: "user" as const, content: user }];
    const reply = await api.runtime.llm.complete({
      systemPrompt,
      messages,
      maxTokens,
      signal,
      purpose: "memwit",
    });
    return { text: reply.text, modelId: reply.model };
  };
  return new Memwit(folderOf(api, agentId), {
    profile: "conversation",
    requireUser: true,
    model: api.pluginConfig?.useModel ? model : undefined,
  });
}

function agents(api: Api): string[] {
  if (!existsSync(folderOf(api))) return [];
  if (api.pluginConfig?.folder) return ["main"];
  const entries = readdirSync(folderOf(api), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Maintains every workspace now, and then from time to time until `signal` ends it. */
export async function keepUp(api: Api, signal: AbortSignal): Promise<void> {
  const warn = (error: unknown) =>
    signal.aborted || api.logger.warn(`memwit: upkeep failed: ${String(error)}`);
  while (!signal.aborted) {
    for (const agentId of agents(api)) {
      const maintained = open(api, agentId).maintainAll({ signal });
      await maintained.then(({ error }) => error && warn(error.message), warn);
    }
    await sleep(UPKEEP_MS, undefined, { signal, ref: false }).catch(warn);
  }
}
