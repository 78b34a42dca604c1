import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, simulateReadableStream, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { MemoryStore, Memwit } from "memwit";
import { memoryMiddleware } from "memwit/ai-sdk";
import { z } from "zod";

import { annsMemory, assertExampleRemembers, assertRecordedOnce, FACT, QUESTION } from "./support.js";

const ending = (unified) => ({
  finishReason: { unified },
  usage: { inputTokens: {}, outputTokens: {} },
  warnings: [],
});
const text = (words) => ({ type: "text", text: words });
const CALL = { type: "tool-call", toolCallId: "1", toolName: "track", input: '{"id":7}' };
const tools = { track: tool({ inputSchema: z.object({ id: z.number() }), execute: () => "seen in Porto" }) };

function chunksOf(part) {
  if (part.type !== "text") return [part];
  const deltas = part.text.split(/(?= )/).map((delta) => ({ type: "text-delta", id: "t", delta }));
  return [{ type: "text-start", id: "t" }, ...deltas, { type: "text-end", id: "t" }];
}

/** A model with one of `replies` for each call, wrapped. `prompts` has what it was given. */
function scripted(memory, replies, options) {
  const prompts = [];
  const doGenerate = async ({ prompt }) => {
    const content = replies[prompts.push(prompt) - 1];
    return { content, ...ending(content.includes(CALL) ? "tool-calls" : "stop") };
  };
  const doStream = async (call) => {
    const { content, ...end } = await doGenerate(call);
    return {
      stream: simulateReadableStream({ chunks: [...content.flatMap(chunksOf), { type: "finish", ...end }] }),
    };
  };
  const middleware = memoryMiddleware(memory, { session: "chat", ...options });
  return {
    prompts,
    model: wrapLanguageModel({ model: new MockLanguageModelV3({ doGenerate, doStream }), middleware }),
  };
}

for (const call of [generateText, streamText]) {
  test(`${call.name} is told of memory, and a conversation with a tool is recorded once`, async () => {
    const memory = await annsMemory();
    const { model, prompts } = scripted(memory, [
      [CALL],
      [text("It is in Porto.")],
      [text("You are welcome.")],
    ]);
    const settings = { model, tools, system: "Be brief.", stopWhen: stepCountIs(3) };
    const messages = [
      { role: "user", content: [text(QUESTION), { type: "image", image: new Uint8Array(9) }] },
    ];
    const first = await call({ ...settings, messages });
    assert.equal(await first.text, "It is in Porto.");
    messages.push(...(await (first.responseMessages ?? (await first.response).messages)), {
      role: "user",
      content: "Thanks",
    });
    assert.equal(await (await call({ ...settings, messages })).text, "You are welcome.");

    assert.deepEqual(
      prompts[0].map((message) => message.role),
      ["system", "system", "user"],
    );
    assert.equal(prompts[0][0].content, "Be brief.");
    assert.ok(prompts[0][1].content.includes(FACT));
    await assertRecordedOnce(memory);
  });
}

test("a reply that breaks off is not recorded, and its question is", async () => {
  const memory = await annsMemory();
  const { model } = scripted(memory, [[text("It is in"), { type: "error", error: new Error("overloaded") }]]);
  await streamText({ model, prompt: QUESTION, onError() {} }).consumeStream();
  assert.deepEqual(
    (await memory.readSession("chat")).events.map((event) => event.text),
    [QUESTION],
  );
});

test("a failure of memory is thrown, or with onError the conversation goes on", async () => {
  const [broken, errors] = [new Memwit(new MemoryStore()), []];
  const ask = (options) =>
    generateText({ model: scripted(broken, [[text("Hello")]], options).model, prompt: "Hi" });
  await assert.rejects(ask(), { kind: "no-workspace" });
  assert.equal((await ask({ onError: (error) => errors.push(error.kind) })).text, "Hello");
  assert.ok(errors.includes("no-workspace"));
  assert.throws(() => ask({ user: "ann" }), /withOptions/);
});

test("the example knows in its second run what the first was told", (t) => {
  const model = `import { MockLanguageModelV3 } from "ai/test";
    const doGenerate = ({ prompt: [{ role, content }] }) =>
      ({ content: [{ type: "text", text: role === "system" ? content : "Noted." }], ...${JSON.stringify(ending("stop"))} });
    export const model = new MockLanguageModelV3({ doGenerate });`;
  assertExampleRemembers(t, "ai-sdk", model);
});
