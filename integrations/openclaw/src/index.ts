/** memwit in OpenClaw's memory slot. OpenClaw logs a hook that fails or is late, and goes on without it. */

import { readFileSync } from "node:fs";
import type { Memwit, Tools } from "#memwit";
import type { Api, HookContext, Origin, Tool } from "./host.js";
import { replyIn } from "./messages.js";
import { digest, userOf } from "./users.js";
import { keepUp, open } from "./workspaces.js";

/** OpenClaw waits 30 s for a hook. A silent turn that is cut short is left to upkeep. */
const FLUSH_MS = 25_000;

const definitions = JSON.parse(readFileSync(new URL("tools.json", import.meta.url), "utf8")) as Tools;
const names = definitions.tools.map(({ name }) => name);

interface Spoken {
  session: string;
  users: Set<string>;
}

/**
 * Who has spoken in each chat's newest session, since a compaction's hook names no sender. It is global
 * because OpenClaw loads several copies of a plugin into one process.
 */
const shared = globalThis as Record<symbol, Map<string, Spoken> | undefined>;
const chats = (shared[Symbol.for("memwit.chats")] ??= new Map<string, Spoken>());

function speakersIn({ agentId, sessionKey }: Origin, session: string): Set<string> {
  const chat = `${agentId}/${sessionKey}`;
  const known = chats.get(chat);
  const spoken = known?.session === session ? known : { session, users: new Set<string>() };
  chats.set(chat, spoken);
  return spoken.users;
}

function isTyped({ trigger, inputProvenance }: HookContext): boolean {
  return trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
}

function register(api: Api): void {
  const entryOf = ({ agentId, sessionKey }: Origin) =>
    sessionKey ? api.runtime.agent.session.getSessionEntry({ agentId, sessionKey }) : undefined;
  const whose = (origin: Origin) => userOf(origin, entryOf(origin), api.pluginConfig ?? {});
  const memoryOf = ({ agentId }: Origin, user: string) =>
    open(api, agentId).withOptions({ user, tools: names });

  /** A chat keeps its ID through `/new` and compactions. Each of them begins a session, with a new briefing. */
  function sessionOf(context: HookContext): string {
    const { sessionStartedAt = 0, compactionCount = 0 } = entryOf(context) ?? {};
    // A briefing cites a session by its first eight characters.
    const mark = digest(`${context.sessionId} ${sessionStartedAt} ${compactionCount}`, 8);
    return `${mark}-${context.sessionId}`;
  }

  api.on("before_prompt_build", async ({ prompt, currentUserMessage = prompt }, context) => {
    const user = whose(context);
    if (!user) return undefined;
    const [memory, session] = [memoryOf(context, user), sessionOf(context)];
    const content = [{ type: "text", text: currentUserMessage }];
    const name = context.channel === "webchat" ? undefined : context.senderId;
    const asked = isTyped(context) ? [{ role: "user", name, content }] : [];
    if (asked.length > 0) speakersIn(context, session).add(user);
    await memory.init();
    // The prompt goes alone, because OpenClaw's history does not keep what was attached to earlier ones.
    const { briefing, messages } = await memory.compactMessages(session, asked, { context: {} });
    const recalled = (messages[0]?.content as typeof content | undefined)?.[1];
    return { appendSystemContext: briefing, appendContext: recalled?.text ?? "" };
  });

  api.on("agent_end", async ({ messages }, context) => {
    const user = whose(context);
    if (!user || !isTyped(context)) return;
    await memoryOf(context, user).record(sessionOf(context), replyIn(messages));
  });

  api.on("before_compaction", async ({ tokenCount: tokens }, context) => {
    const [session, signal] = [sessionOf(context), AbortSignal.timeout(FLUSH_MS)];
    const users = speakersIn(context, session);
    // A new process has seen nobody speak yet.
    const user = users.size === 0 && whose({ ...context, channel: context.messageProvider });
    if (user) users.add(user);
    await Promise.all([...users].map((user) => memoryOf(context, user).flush(session, { tokens, signal })));
  });

  api.registerTool(
    ({ agentId, sessionKey, messageChannel: channel, requesterSenderId: senderId }) => {
      const user = whose({ agentId, sessionKey, channel, senderId });
      return user ? toolsOn(memoryOf({ agentId }, user)) : [];
    },
    { names },
  );

  api.registerMemoryCapability({
    promptBuilder: ({ availableTools }) =>
      availableTools.has("recall") && availableTools.has("remember") ? [definitions.instructions, ""] : [],
  });

  let stopping: AbortController | undefined;
  let upkeep: Promise<void> | undefined;
  api.registerService({
    id: "memwit",
    start() {
      if (!api.config.plugins?.entries?.memwit?.hooks?.allowConversationAccess) {
        api.logger.warn(
          "memwit can neither record nor brief until you run " +
            "`openclaw config set plugins.entries.memwit.hooks.allowConversationAccess true`",
        );
      }
      stopping = new AbortController();
      upkeep = keepUp(api, stopping.signal).catch((error) => api.logger.warn(`memwit: no upkeep: ${error}`));
    },
    async stop() {
      stopping?.abort();
      await upkeep;
    },
  });
}

function toolsOn(memory: Memwit): Tool[] {
  return definitions.tools.map(({ name, title, description, input_schema }) => ({
    name,
    label: title,
    description,
    parameters: input_schema,
    // Behind OpenClaw's search for tools, a call would be recorded under another tool's name.
    catalogMode: "direct-only",
    async execute(_id, input) {
      await memory.init();
      const { text, is_error } = await memory.callTool(name, input);
      if (is_error) throw new Error(text);
      return { content: [{ type: "text", text }], details: {} };
    },
  }));
}

export default { id: "memwit", kind: "memory", register };
