import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, simulateReadableStream, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { memoryMiddleware } from "memwit/ai-sdk";
import { z } from "zod";

import { annsMemory, assertExampleRemembers, QUESTION, RULES, said, testAdapter, TOOL } from "./support.js";

const ending = (unified, total) => ({
  finishReason: { unified },
  usage: { inputTokens: { total }, outputTokens: {} },
  warnings: [],
});
const text = (words) => ({ type: "text", text: words });
const call = (id) => ({ type: "tool-call", toolCallId: `call-${id}`, toolName: "track", input: '{"id":7}' });
const tools = { track: tool({ inputSchema: z.object({ id: z.number() }), execute: () => "seen in Porto" }) };

function chunksOf(part) {
  if (part.type !== "text") return [part];
  const deltas = part.text.split(/(?= )/).map((delta) => ({ type: "text-delta", id: "t", delta }));
  return [{ type: "text-start", id: "t" }, ...deltas, { type: "text-end", id: "t" }];
}

/** A model that answers each prompt with the parts that `reply` gives. */
function scripted(reply, inputTokens) {
  const doGenerate = async ({ prompt }) => {
    const content = reply(prompt);
    return { content, ...ending(content[0].type === "tool-call" ? "tool-calls" : "stop", inputTokens) };
  };
  const doStream = async (options) => {
    const { content, ...end } = await doGenerate(options);
    return {
      stream: simulateReadableStream({ chunks: [...content.flatMap(chunksOf), { type: "finish", ...end }] }),
    };
  };
  return new MockLanguageModelV3({ doGenerate, doStream, supportedUrls: { "*/*": [/^https:/] } });
}

const file = (mediaType, data) => ({
  type: "file",
  mediaType,
  data,
  filename: "a",
  providerOptions: { any: { detail: "low" } },
});
const attachments = [
  file("audio/wav", new Uint8Array([0, 1])),
  file("audio/wav", new Uint8Array([1, 0])),
  file("application/pdf", new URL("https://shop.example/invoice.pdf")),
  file("video/mp4", "AAAA"),
];

for (const run of [generateText, streamText]) {
  testAdapter(run.name, {
    attachments,
    textType: "text",
    hasCount: true,
    modelOf: (answer) => scripted(([, user]) => [text(answer(user.content[0].text))]),
    start(memory, options) {
      const [requests, messages] = [[], []];
      async function say(content, script, inputTokens) {
        const steps = script.values();
        const reply = ([system, ...prompt]) => {
          assert.ok(prompt.every(({ content }) => Array.isArray(content)));
          requests.push({ system: system.content, messages: prompt });
          const step = steps.next().value;
          return [step === TOOL ? call(requests.length) : text(step)];
        };
        const middleware = memoryMiddleware(memory, options);
        const model = wrapLanguageModel({ model: scripted(reply, inputTokens), middleware });
        messages.push({ role: "user", content });
        const result = await run({ model, tools, system: RULES, messages, stopWhen: stepCountIs(3) });
        assert.equal(await result.text, script.at(-1));
        messages.push(...(await (result.responseMessages ?? (await result.response).messages)));
      }
      return { requests, say, history: () => messages };
    },
  });

  test(`${run.name}: a reply in several parts, with the provider's own tool, is recorded once`, async () => {
    const memory = await annsMemory();
    const search = { ...call(1), toolName: "search", providerExecuted: true, dynamic: true };
    const reply = [
      text("Let me look."),
      search,
      { ...search, type: "tool-result", result: { town: "Porto" } },
      text("Porto."),
    ];
    const middleware = memoryMiddleware(memory, { session: "chat" });
    const model = wrapLanguageModel({ model: scripted(() => reply), middleware });
    const messages = [{ role: "user", content: QUESTION }];
    const result = await run({ model, messages });
    messages.push(...(await (result.responseMessages ?? (await result.response).messages)));
    await (
      await run({ model, messages: [...messages, { role: "user", content: "Again" }] })
    ).text;
    assert.deepEqual(await said(memory), [QUESTION, "Let me look.\nPorto.", "Again", "Let me look.\nPorto."]);
  });
}

test("a reply that breaks off is not recorded, and its question is", async () => {
  const memory = await annsMemory();
  const model = wrapLanguageModel({
    model: scripted(() => [text("It is in"), { type: "error", error: new Error("overloaded") }]),
    middleware: memoryMiddleware(memory, { session: "chat" }),
  });
  await streamText({ model, prompt: QUESTION, onError() {} }).consumeStream();
  assert.deepEqual(await said(memory), [QUESTION]);
});

test("the example knows in its second run what the first was told", (t) => {
  const model = `import { MockLanguageModelV3 } from "ai/test";
    const doGenerate = ({ prompt: [{ role, content }] }) =>
      ({ content: [{ type: "text", text: answer(role === "system" ? content : "") }], ...${JSON.stringify(ending("stop"))} });
    export const model = new MockLanguageModelV3({ doGenerate });`;
  assertExampleRemembers(t, "ai-sdk", model);
});
