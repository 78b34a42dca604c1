// The agent's tools in the real SDKs and frameworks, with scripted models.
import assert from "node:assert/strict";
import { test } from "node:test";

import Anthropic from "@anthropic-ai/sdk";
import { Agent, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { generateText, stepCountIs, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { AIMessage, createAgent, fakeModel, tool } from "langchain";
import { MemoryStore, Memwit } from "memwit";
import * as aiSdk from "memwit/ai-sdk";
import * as anthropic from "memwit/anthropic";
import * as langchain from "memwit/langchain";
import * as openai from "memwit/openai";
import * as agents from "memwit/openai-agents";
import OpenAI from "openai";
import { z } from "zod";

import { annsMemory } from "./support.js";

// The SDK would otherwise send traces to its makers.
setTracingDisabled(true);

const REMEMBER = ["remember", { text: "Keeps bees in the garden" }];
const RECALL = ["recall", { query: "bees" }];

/** Returns an SDK's client that is answered with `replies`, and the list of its requests. */
function clientOf(Client, replies) {
  const requests = [];
  const fetch = async (_, { body }) => Response.json(replies[requests.push(JSON.parse(body)) - 1]);
  return [new Client({ apiKey: "none", baseURL: "http://127.0.0.1", maxRetries: 0, fetch }), requests];
}

async function runClaude(tools, calls) {
  const reply = (block, stop_reason) => ({ role: "assistant", content: [block], stop_reason, usage: {} });
  const [client, requests] = clientOf(Anthropic, [
    ...calls.map(([name, input], n) => reply({ type: "tool_use", id: `c${n}`, name, input }, "tool_use")),
    reply({ type: "text", text: "Done." }, "end_turn"),
  ]);
  const messages = [{ role: "user", content: "Hello" }];
  await client.beta.messages.toolRunner({ model: "any", max_tokens: 9, messages, tools });
  return { sent: requests[0].tools, results: requests.slice(1).map((it) => it.messages.at(-1).content[0]) };
}

/** Each has a model make `calls` as `user`, and gives what it was sent. `change` may alter each tool. */
const RUNS = {
  async Anthropic(memory, user, calls) {
    const { sent, results } = await runClaude(
      await anthropic.memoryTools(memory.withOptions({ user })),
      calls,
    );
    return { schemas: sent.map((it) => it.input_schema), results: results.map((it) => it.content) };
  },

  async OpenAI(memory, user, calls) {
    const said = calls.map(([name, input], n) => ({
      tool_calls: [{ id: `c${n}`, type: "function", function: { name, arguments: JSON.stringify(input) } }],
    }));
    const reply = (message) => ({ choices: [{ message: { role: "assistant", ...message } }] });
    const [client, requests] = clientOf(OpenAI, [...said, { content: "Done." }].map(reply));
    const tools = await openai.memoryTools(memory.withOptions({ user }));
    await client.chat.completions.runTools({ model: "any", messages: [], tools }).done();
    const { messages, tools: sent } = requests.at(-1);
    const flat = sent.map((it) => ({ ...it.function, type: "function", strict: false }));
    assert.deepEqual(await openai.responsesTools(memory), flat);
    return {
      schemas: flat.map((it) => it.parameters),
      results: messages.filter(({ role }) => role === "tool").map((it) => it.content),
    };
  },

  async "AI SDK"(memory, user, calls, change) {
    const reply = (part, unified) => ({
      content: [part],
      finishReason: { unified },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    });
    const uses = calls.map(([toolName, input], n) =>
      reply({ type: "tool-call", toolCallId: `c${n}`, toolName, input: JSON.stringify(input) }, "tool-calls"),
    );
    const replies = [...uses, reply({ type: "text", text: "Done." }, "stop")];
    const scripted = new MockLanguageModelV3({ doGenerate: async () => replies.shift() });
    const own = memory.withOptions({ user });
    const middleware = aiSdk.memoryMiddleware(own, { session: crypto.randomUUID() });
    const tools = await aiSdk.memoryTools(own);
    Object.values(tools).forEach(change);
    const model = wrapLanguageModel({ model: scripted, middleware });
    await generateText({ model, tools, system: "Help.", prompt: "Hello", stopWhen: stepCountIs(9) });
    const { prompt, tools: sent } = scripted.doGenerateCalls.at(-1);
    return {
      system: prompt[0].content,
      schemas: sent.map((it) => it.inputSchema),
      results: prompt.filter(({ role }) => role === "tool").map((it) => it.content[0].output.value),
    };
  },

  async "OpenAI Agents"(memory, user, calls, change) {
    const uses = calls.map((call, n) => [functionCall(...call, { callId: `c${n}` })]);
    const model = new ScriptedModel([...uses, [assistantMessage("Done.")]]);
    const tools = await agents.memoryTools(memory, { perRun: ({ context }) => memory.withOptions(context) });
    tools.forEach(change);
    const filter = agents.memoryFilter(memory.withOptions({ user }), { session: crypto.randomUUID() });
    const agent = new Agent({ name: "support", model, tools });
    await run(agent, "Hello", { context: { user }, callModelInputFilter: filter });
    const { systemInstructions, input, tools: sent } = model.calls.at(-1).request;
    return {
      system: systemInstructions,
      schemas: sent.map((it) => it.parameters),
      results: input.filter(({ output }) => output).map(({ output }) => output.text),
    };
  },

  async LangChain(memory, user, calls, change) {
    const model = fakeModel();
    for (const [n, [name, args]] of calls.entries())
      model.respond(new AIMessage({ content: "", tool_calls: [{ id: `c${n}`, name, args }] }));
    model.respond(new AIMessage("Done."));
    const perRun = ({ context }) => memory.withOptions({ user: context.user });
    const tools = await langchain.memoryTools(memory, tool, { perRun });
    tools.forEach(change);
    const middleware = [langchain.memoryMiddleware(perRun)];
    const agent = createAgent({ model, tools, middleware, contextSchema: z.object({ user: z.string() }) });
    const configurable = { thread_id: crypto.randomUUID() };
    await agent.invoke({ messages: ["Hello"] }, { configurable, context: { user } });
    const { messages } = model.calls.at(-1);
    return {
      system: messages[0].text,
      schemas: tools.map((it) => it.schema),
      results: messages.filter(({ type }) => type === "tool").map((it) => it.text),
    };
  },
};

for (const [name, runAs] of Object.entries(RUNS)) {
  test(`${name}: the model remembers and recalls for its own user alone`, async () => {
    const memory = await annsMemory();
    const service = memory.withOptions({ user: undefined, requireUser: true });
    const ann = await runAs(service, "ann", [REMEMBER, RECALL], () => {});
    assert.deepEqual(
      ann.schemas.map((it) => it.properties),
      (await memory.listTools()).tools.map((it) => it.input_schema.properties),
    );
    const [fact] = (await memory.list()).items;
    assert.deepEqual([ann.results[0], fact.origin], [`Remembered as ${fact.id}.`, "agent"]);
    assert.match(ann.results[1], /in the garden/);
    const bob = await runAs(service, "bob", [RECALL, ["recall", { query: "bees", user: "ann" }]], () => {});
    assert.doesNotMatch(bob.results[0], /garden/);
    assert.match(bob.results[1], /no argument `user`/);
  });
}

for (const name of ["AI SDK", "OpenAI Agents", "LangChain"]) {
  test(`${name}: a briefing mentions memwit's tools, and not others of their names`, async () => {
    const memory = await annsMemory();
    await memory.rememberMany(Array.from({ length: 200 }, (_, n) => ({ text: `Has shelf ${n} in oak` })));
    assert.match((await RUNS[name](memory, "ann", [], () => {})).system, /`recall` finds/);
    const { system } = await RUNS[name](memory, "ann", [], (it) => (it.description = "The program's own."));
    assert.ok(system.includes("Not shown") && !system.includes("recall"), system);
  });
}

test("Anthropic's memory tool keeps notes that memwit searches", async () => {
  const [memory, path, moved] = [await annsMemory(), "/memories/ann.md", "/memories/people/ann.md"];
  const commands = [
    { command: "create", path, file_text: `- Keeps bees\n- Key: ghp_${"a1B2".repeat(9)}\n` },
    { command: "str_replace", path, old_str: "bees", new_str: "hens" },
    { command: "insert", path, insert_line: 0, insert_text: "# Ann" },
    { command: "rename", old_path: path, new_path: moved },
    { command: "view", path: moved },
    { command: "delete", path },
  ];
  const { sent, results } = await runClaude(
    [anthropic.notesTool(memory.withOptions({ tools: ["recall"] }))],
    commands.map((command) => ["memory", command]),
  );
  assert.deepEqual(sent, [{ type: "memory_20250818", name: "memory" }]);
  assert.equal(
    results.findIndex((it) => it.is_error),
    5,
  );
  assert.match(results[4].content, /1\t# Ann\n +2\t- Keeps hens\n +3\t- Key: \[REDACTED\]$/);
  assert.equal((await memory.recall("hens")).hits[0].text, "Keeps hens");
  assert.deepEqual((await memory.withOptions({ user: "bob" }).recall("hens")).hits, []);
});

test("a failure of memory is logged, and the model is not told its cause", async (t) => {
  const { mock } = t.mock.method(console, "warn", () => {});
  const { results } = await runClaude(await anthropic.memoryTools(new Memwit(new MemoryStore())), [RECALL]);
  assert.ok(results[0].is_error && !results[0].content.includes("workspace"));
  assert.equal(mock.calls[0].arguments[1].kind, "no-workspace");
});
