import assert from "node:assert/strict";
import { test } from "node:test";

import { AIMessage, createAgent, fakeModel, HumanMessage, tool } from "langchain";
import { memoryMiddleware } from "memwit/langchain";
import { z } from "zod";

import {
  annsMemory,
  assertExampleRemembers,
  curator,
  facts,
  QUESTION,
  RULES,
  said,
  testAdapter,
  TOOL,
} from "./support.js";

const tools = [tool(() => "seen in Porto", { name: "track", schema: z.object({ id: z.number() }) })];

function modelOf(answer) {
  const model = fakeModel();
  for (let n = 0; n < 9; n++) model.respond(([, user]) => new AIMessage(answer(user.text)));
  return model;
}

testAdapter("LangChain", {
  attachments: [
    { type: "file", url: "https://shop.example/invoice.pdf", mimeType: "application/pdf" },
    { type: "image", fileId: "file-1" },
    { type: "video", data: new Uint8Array([0, 1]), mimeType: "video/mp4" },
    { type: "video", data: new Uint8Array([1, 0]), mimeType: "video/mp4" },
  ],
  textType: "text",
  hasCount: true,
  modelOf,
  start(memory, { session, ...options }) {
    const requests = [];
    let messages = [];
    async function say(content, script, input_tokens) {
      const [model, id] = [fakeModel(), `call-${requests.length}`];
      const usage_metadata = input_tokens && {
        input_tokens,
        output_tokens: 1,
        total_tokens: input_tokens + 1,
      };
      // Anthropic's models have each call in `content` too.
      const call = {
        content: [{ type: "tool_use", id, name: "track", input: { id: 7 } }],
        tool_calls: [{ id, name: "track", args: { id: 7 } }],
      };
      for (const step of script)
        model.respond(new AIMessage({ ...(step === TOOL ? call : { content: step }), usage_metadata }));
      const middleware = [memoryMiddleware(memory, options)];
      const agent = createAgent({ model, systemPrompt: RULES, tools, middleware });
      const input = { messages: [...messages, new HumanMessage({ content })] };
      ({ messages } = await agent.invoke(input, { configurable: { thread_id: session } }));
      assert.equal(messages.at(-1).text, script.at(-1));
      for (const [system, ...sent] of model.calls.map((call) => call.messages)) {
        const fields = ({ type, id, content, tool_calls }) => ({ type, id, content, tool_calls });
        requests.push({ system: system.text, messages: sent.map(fields) });
      }
    }
    return { requests, say, history: () => messages.map(({ content }) => content) };
  },
});

test("one agent gives each user their own memory", async () => {
  const memory = await annsMemory();
  await memory.remember("Wants to be called Annie");
  const model = modelOf(() => "I cannot say.");
  const agent = createAgent({
    model,
    systemPrompt: RULES,
    contextSchema: z.object({ user: z.string() }),
    middleware: [memoryMiddleware(({ context }) => memory.withOptions({ user: context.user }))],
  });
  for (const user of ["ann", "bob"])
    await agent.invoke({ messages: [QUESTION] }, { configurable: { thread_id: "chat" }, context: { user } });
  assert.deepEqual(
    model.calls.map(({ messages }) => messages[0].text.includes("Annie")),
    [true, false],
  );
  assert.deepEqual(await said(memory), [QUESTION, "I cannot say."]);
});

test("the curating model is not streamed to the user", async () => {
  const [memory, streamed] = [await annsMemory(), []];
  const middleware = [memoryMiddleware(memory, { model: modelOf(curator) })];
  const agent = createAgent({ model: fakeModel().respond(new AIMessage("Lovely.")), middleware });
  const config = { configurable: { thread_id: "chat" }, streamMode: "messages" };
  for await (const [chunk] of await agent.stream({ messages: ["I keep bees in the garden."] }, config))
    streamed.push(chunk.text);
  assert.deepEqual([streamed, await facts(memory)], [["Lovely."], ["Keeps bees in the garden"]]);
});

test("a run with no thread is refused", async () => {
  const agent = createAgent({ model: fakeModel(), middleware: [memoryMiddleware(await annsMemory())] });
  await assert.rejects(agent.invoke({ messages: [QUESTION] }), /thread_id/);
});

test("the example knows in its second run what the first was told", (t) => {
  const model = `import { AIMessage, fakeModel } from "langchain";
    const reply = ([first]) => new AIMessage(answer(first.type === "system" ? first.text : ""));
    export const model = fakeModel().respond(reply).respond(reply);`;
  assertExampleRemembers(t, "langchain", model);
});
