// memwit's plugin for OpenCode 1 and 2.
// `memwit install opencode` writes it, and replaces any edits. It passes a session's events to
// `memwit hook opencode`, and does nothing if memwit is not installed.

import { execFile } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

const HOOK = [];
const SERVER = [];

// The desktop app runs plugins under Node, so nothing here may need Bun.
const isInstalled = () => new Promise((resolve) => execFile(HOOK[0], ["--version"], (failure) => resolve(!failure)));
const textOf = (blocks) => blocks?.map((block) => block.text ?? "").join("\n");

// What both versions share: the state of each session, and the calls of memwit.
function connect(directory, toast) {
  const sessions = new Map();
  const stateOf = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  let queue = Promise.resolve();

  const run = (payload) =>
    new Promise((resolve) => {
      const child = execFile(HOOK[0], HOOK.slice(1), { cwd: directory, timeout: 30_000 }, (_, output) => resolve(output));
      child.stdin.on("error", () => {}).end(JSON.stringify(payload));
    });

  // Sends one event, after all earlier ones, and returns what the model should be told.
  const send = (id, event, fields = {}) => {
    const { parent, agent, tokens, window } = stateOf(id);
    const payload = {
      hook_event_name: event,
      session_id: parent ?? id,
      cwd: directory,
      context_tokens: tokens,
      context_window: { context_window_size: window },
      ...(parent && { agent_id: id, agent_type: agent ?? "subagent" }),
      ...fields,
    };
    queue = queue
      .then(async () => {
        const answer = JSON.parse((await run(payload)) || "{}");
        if (answer.systemMessage) toast?.(answer.systemMessage);
        return answer.hookSpecificOutput?.additionalContext ?? answer.hookSpecificOutput?.permissionDecisionReason;
      })
      .catch(() => {});
    return queue;
  };

  return {
    sessions,
    stateOf,
    send,
    settled: () => queue,

    // The briefing stays the same until a compaction, for the prompt cache's sake.
    briefing(id) {
      const state = stateOf(id);
      state.briefing ??= send(id, state.parent ? "SubagentStart" : "SessionStart", { source: state.source ?? "startup" });
      return state.briefing;
    },

    async beforeTool(id, tool, input) {
      const reason = await send(id, "PreToolUse", { tool_name: tool, tool_input: input });
      if (reason) throw new Error(reason);
    },

    replied: (id, text, turn) =>
      send(id, stateOf(id).parent ? "SubagentStop" : "Stop", { last_assistant_message: text, turn_id: turn }),

    counted(id, { input, output, cache }) {
      stateOf(id).tokens = input + output + cache.read + cache.write;
    },

    compacted(id, summary) {
      Object.assign(stateOf(id), { briefing: undefined, source: "compact", tokens: undefined });
      return send(id, "PostCompact", { compact_summary: summary });
    },

    async close() {
      for (const [id, state] of sessions) {
        if (!state.parent) send(id, "SessionEnd");
      }
      await queue;
    },
  };
}

// Version 1 calls this.
async function server({ client, directory }) {
  if (!(await isInstalled())) return {};
  const memwit = connect(directory, (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {}));
  const { stateOf, send } = memwit;

  return {
    config: async (config) => {
      config.mcp ??= {};
      config.mcp.memwit ??= { type: "local", command: SERVER };
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const state = stateOf(sessionID);
      if (!state.briefing) {
        const session = await client.session.get({ path: { id: sessionID } }).catch(() => ({}));
        Object.assign(state, { parent: session.data?.parentID, agent: message.agent });
      }
      state.isCompacting = false;
      await memwit.briefing(sessionID);
      const prompt = textOf(parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored));
      const text = await send(sessionID, "UserPromptSubmit", { prompt, prompt_id: message.id });
      if (text && parts.length > 0) {
        // Parts are kept in the order of their IDs.
        const id = `${parts.at(-1).id}m`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      if (!sessionID) return;
      stateOf(sessionID).window = model.limit?.context || undefined;
      const text = await memwit.briefing(sessionID);
      // Some chat templates allow only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },

    "tool.execute.before": ({ tool, sessionID }, { args }) => memwit.beforeTool(sessionID, tool, args),

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      // An MCP server's result has `content` in the place of `output`.
      const { exit, answers, exists } = result.metadata ?? {};
      const response = { output: result.output ?? textOf(result.content), exit, answers, exists };
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: response };
      const text = await send(sessionID, "PostToolUse", call);
      if (text && typeof result.output === "string") result.output += `\n\n${text}`;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      stateOf(sessionID).isCompacting = true;
      await send(sessionID, "PreCompact");
    },

    "experimental.text.complete": async ({ sessionID, partID }, { text }) => {
      const { isCompacting } = stateOf(sessionID);
      stateOf(sessionID).isCompacting = false;
      await (isCompacting ? memwit.compacted(sessionID, text) : memwit.replied(sessionID, text, partID));
    },

    event: async ({ event: { type, properties } }) => {
      const { part, info } = properties ?? {};
      // No hook is called for a tool that throws.
      if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
        const call = { tool_name: part.tool, tool_input: part.state.input, tool_use_id: part.callID };
        await send(part.sessionID, "PostToolUseFailure", { ...call, error: part.state.error });
      } else if (type === "message.updated" && info.tokens?.output && !info.summary) {
        memwit.counted(info.sessionID, info.tokens);
      }
    },

    dispose: memwit.close,
  };
}

// Version 2 calls this.
async function setup({ location, event, mcp, model, session, tool }) {
  if (!session || !(await isInstalled())) return undefined;
  const memwit = connect(location.directory);
  const { stateOf, send } = memwit;

  const briefing = async (sessionID) => {
    const state = stateOf(sessionID);
    state.info ??= session.get({ sessionID }).catch(() => ({}));
    const { parentID, agent } = await state.info;
    Object.assign(state, { parent: parentID, agent });
    return memwit.briefing(sessionID);
  };

  const addNotes = async ({ sessionID, system, messages }) => {
    const text = await briefing(sessionID);
    if (text) system.push({ type: "text", text });
    for (const [place, message] of messages.entries()) {
      const notes = message.metadata?.memwit;
      if (notes) messages[place] = { ...message, content: [...message.content, { type: "text", text: notes }] };
    }
  };

  await mcp.transform((servers) => {
    // In code mode, the model would have to search for the tools and call them from a script.
    if (!servers.get("memwit")) servers.set("memwit", { type: "local", command: SERVER, codemode: false });
  });

  await session.hook("prompt", async (input) => {
    await briefing(input.sessionID);
    const notes = await send(input.sessionID, "UserPromptSubmit", { prompt: input.prompt.text, prompt_id: input.messageID });
    // In the metadata, notes last as long as the message, and are not shown as the person's words.
    if (notes) input.metadata = { ...input.metadata, memwit: notes };
  });

  await session.hook("context", async (request) => {
    const state = stateOf(request.sessionID);
    // The event that ends a compaction comes a moment after the next request has begun.
    if (state.compaction) await Promise.race([state.compaction, delay(5_000)]);
    state.compaction = undefined;
    const { data } = await model.list().catch(() => ({}));
    const { id, providerID } = request.model;
    state.window = data?.find((it) => it.id === id && it.providerID === providerID)?.limit?.context || undefined;
    await addNotes(request);
  });

  await session.hook("compaction", async (request) => {
    const state = stateOf(request.sessionID);
    state.compaction = new Promise((resolve) => {
      state.endCompaction = resolve;
    });
    await addNotes(request);
    await send(request.sessionID, "PreCompact");
  });

  // `opencode run` may end its server as soon as the session is idle.
  await session.hook("experimental.idle", memwit.settled);

  await tool.hook("execute.before", (call) => memwit.beforeTool(call.sessionID, call.tool, call.input));

  await tool.hook("execute.after", async (call) => {
    const { sessionID, result, error } = call;
    const fields = { tool_name: call.tool, tool_input: call.input, tool_use_id: `${call.messageID} ${call.id}` };
    if (error) {
      await send(sessionID, "PostToolUseFailure", { ...fields, error: error.message });
      return;
    }
    const content = typeof result.content === "string" ? [{ type: "text", text: result.content }] : (result.content ?? []);
    const { exit, answers } = result.metadata ?? {};
    const text = await send(sessionID, "PostToolUse", { ...fields, tool_response: { output: textOf(content), exit, answers } });
    if (text) call.result = { ...result, content: [...content, { type: "text", text }] };
  });

  const follow = async () => {
    for await (const { type, data } of event.subscribe()) {
      // One server holds the sessions of many folders.
      const id = data?.sessionID;
      if (!memwit.sessions.has(id)) continue;
      if (type === "session.text.ended") memwit.replied(id, data.text, `${data.assistantMessageID} ${data.ordinal}`);
      if (type === "session.step.ended" && data.tokens) memwit.counted(id, data.tokens);
      if (type === "session.compaction.ended") memwit.compacted(id, data.text);
      if (type === "session.compaction.ended" || type === "session.compaction.failed") stateOf(id).endCompaction?.();
    }
  };
  follow().catch(() => {});
  return memwit.close;
}

// Version 2 refuses two plugins of one name, and this file may be both a project's and the user's.
export default { id: `memwit${HOOK.includes("--everywhere") ? "-everywhere" : HOOK[0] === "memwit" ? "" : "-local"}`, server, setup };
