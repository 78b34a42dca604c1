// As much of OpenClaw as the plugin calls. tests/agent-hosts runs the real one.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Memwit } from "#memwit";
import plugin from "../dist/index.js";

export function fakeHost(test, pluginConfig = {}) {
  const state = mkdtempSync(join(tmpdir(), "memwit-openclaw-"));
  test.after(() => rmSync(state, { recursive: true }));
  const host = {
    folder: join(state, "memwit", "main"),
    entry: { sessionStartedAt: 1 },
    warnings: [],
    completions: [],
    hooks: {},
    memoryOf: (user) => new Memwit(host.folder, { user }),
    context: (origin) => ({ agentId: "main", sessionKey: "agent:main:main", sessionId: "chat", ...origin }),
    /** Runs a turn, and gives all that the plugin added to its request. */
    async turn(origin, prompt, reply = []) {
      const context = host.context({ trigger: "user", ...origin });
      const added = await host.hooks.before_prompt_build({ prompt }, context);
      await host.hooks.agent_end({ messages: [{ role: "user" }, ...reply] }, context);
      return { system: added?.appendSystemContext ?? "", recalled: added?.appendContext ?? "" };
    },
    async call({ channel, senderId, ...origin }, name, input) {
      const tools = host.tools(
        host.context({ ...origin, messageChannel: channel, requesterSenderId: senderId }),
      );
      return (await tools.find((tool) => tool.name === name).execute("call", input)).content[0].text;
    },
    async recorded(user) {
      const { sessions } = await host.memoryOf(user).exportMemory();
      return sessions.flatMap(({ events }) => events.map(({ text }) => text));
    },
  };
  plugin.register({
    config: {},
    pluginConfig,
    logger: { warn: (message) => host.warnings.push(message) },
    resolvePath: (path) => join(state, path),
    runtime: {
      state: { resolveStateDir: () => state },
      agent: { session: { getSessionEntry: () => host.entry } },
      llm: {
        async complete(request) {
          host.completions.push(request);
          return { text: "## Decisions\n- The model wrote this", model: "fake" };
        },
      },
    },
    on: (name, handler) => (host.hooks[name] = handler),
    registerTool: (factory) => (host.tools = factory),
    registerService: (service) => (host.service = service),
    registerMemoryCapability: (capability) => (host.capability = capability),
  });
  return host;
}
