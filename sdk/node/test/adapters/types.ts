// The adapters describe the frameworks' types without importing them. `npm test` checks that these fit.
import Anthropic from "@anthropic-ai/sdk";
import { Agent, OpenAIProvider, run } from "@openai/agents";
import { generateText, type ModelMessage, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgent, initChatModel, tool } from "langchain";
import { MemoryStore, Memwit } from "memwit";
import * as aiSdk from "memwit/ai-sdk";
import * as anthropic from "memwit/anthropic";
import * as langchain from "memwit/langchain";
import * as openai from "memwit/openai";
import { memoryFilter, memoryTools } from "memwit/openai-agents";
import { Memwit as PortableMemwit } from "memwit/portable";
import OpenAI from "openai";

const [memory, session] = [new Memwit(".memwit"), "chat"];

const middleware = aiSdk.memoryMiddleware(new PortableMemwit(new MemoryStore()), {
  session,
  model: new MockLanguageModelV3(),
});
wrapLanguageModel({ model: new MockLanguageModelV3(), middleware });
declare const history: ModelMessage[];
(await memory.compactMessages(session, history, { budget: 8000 })).messages satisfies ModelMessage[];

const callModelInputFilter = memoryFilter(memory, { session, model: await new OpenAIProvider().getModel() });
await memory.record(
  session,
  (await run(new Agent({ name: "support" }), "Hi", { callModelInputFilter })).history,
);

const model = await initChatModel("any");
await createAgent({ model, middleware: [langchain.memoryMiddleware(memory, { model })] }).invoke({
  messages: ["Hi"],
});

await generateText({
  model: new MockLanguageModelV3(),
  prompt: "Hi",
  tools: await aiSdk.memoryTools(memory),
});
createAgent({ model, tools: await langchain.memoryTools(memory, tool) });
new Agent({ name: "support", tools: await memoryTools(memory) });
new Agent<{ user: string }>({
  name: "support",
  tools: await memoryTools<{ user: string }>(memory, {
    perRun: ({ context }) => memory.withOptions(context),
  }),
});
const request = { model: "any", max_tokens: 9, messages: [] };
const tools = [anthropic.notesTool(memory), ...(await anthropic.memoryTools(memory))];
new Anthropic().beta.messages.toolRunner({ ...request, tools });
await new Anthropic().messages.create({ ...request, tools });
new OpenAI().chat.completions.runTools({ ...request, tools: await openai.memoryTools(memory) });
await new OpenAI().chat.completions.create({ ...request, tools: await openai.memoryTools(memory) });
await new OpenAI().responses.create({ tools: await openai.responsesTools(memory) });
