// memwit's plugin for OpenCode. `memwit install opencode` writes it, and replaces any edits.
// It passes a session's events to `memwit hook opencode`, and does nothing if memwit is not installed.

import { execFile } from "node:child_process";

const HOOK = [];
const SERVER = [];

export const Memwit = async ({ client, directory }) => {
  // The desktop app runs plugins under Node, so nothing here may need Bun.
  const failure = await new Promise((resolve) => execFile(HOOK[0], ["--version"], resolve));
  if (failure) return {};

  const sessions = new Map();
  const stateOf = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  let queue = Promise.resolve();

  const run = (payload) =>
    new Promise((resolve) => {
      const child = execFile(HOOK[0], HOOK.slice(1), { cwd: directory, timeout: 30_000 }, (_, output) => resolve(output));
      child.stdin.on("error", () => {}).end(JSON.stringify(payload));
    });

  // Sends one event, after all earlier ones, and gives what the model should be told.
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
        if (answer.systemMessage) {
          client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {});
        }
        return answer.hookSpecificOutput?.additionalContext ?? answer.hookSpecificOutput?.permissionDecisionReason;
      })
      .catch(() => {});
    return queue;
  };

  // The briefing stays the same until a compaction, for the prompt cache's sake.
  const briefing = (id) => {
    const state = stateOf(id);
    state.briefing ??= send(id, state.parent ? "SubagentStart" : "SessionStart", { source: state.source ?? "startup" });
    return state.briefing;
  };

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
      await briefing(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
      const prompt = typed.map((part) => part.text).join("\n");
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
      const text = await briefing(sessionID);
      // Some chat templates allow only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reason = await send(sessionID, "PreToolUse", { tool_name: tool, tool_input: args });
      if (reason) throw new Error(reason);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      // An MCP server's result has `content` in the place of `output`.
      const output = result.output ?? result.content?.map((block) => block.text).join("\n");
      const { exit, answers, exists } = result.metadata ?? {};
      const response = { output, exit, answers, exists };
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: response };
      const text = await send(sessionID, "PostToolUse", call);
      if (text && typeof result.output === "string") result.output += `\n\n${text}`;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      stateOf(sessionID).isCompacting = true;
      await send(sessionID, "PreCompact");
    },

    "experimental.text.complete": async ({ sessionID, partID }, { text }) => {
      const state = stateOf(sessionID);
      if (state.isCompacting) {
        Object.assign(state, { isCompacting: false, briefing: undefined, source: "compact", tokens: undefined });
        await send(sessionID, "PostCompact", { compact_summary: text });
      } else {
        await send(sessionID, state.parent ? "SubagentStop" : "Stop", { last_assistant_message: text, turn_id: partID });
      }
    },

    event: async ({ event: { type, properties } }) => {
      const { part, info } = properties ?? {};
      // No hook is called for a tool that throws.
      if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
        const call = { tool_name: part.tool, tool_input: part.state.input, tool_use_id: part.callID };
        await send(part.sessionID, "PostToolUseFailure", { ...call, error: part.state.error });
      } else if (type === "message.updated" && info.tokens?.output && !info.summary) {
        const { input, output, cache } = info.tokens;
        stateOf(info.sessionID).tokens = input + output + cache.read + cache.write;
      }
    },

    dispose: async () => {
      for (const [id, state] of sessions) {
        if (!state.parent) send(id, "SessionEnd");
      }
      await queue;
    },
  };
};
