// The adapters describe the frameworks' types without importing them. `npm test` checks that these fit.
import { Agent, OpenAIProvider, run } from "@openai/agents";
import { type ModelMessage, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgent, initChatModel } from "langchain";
import { MemoryStore, Memwit } from "memwit";
import * as aiSdk from "memwit/ai-sdk";
import * as langchain from "memwit/langchain";
import { memoryFilter } from "memwit/openai-agents";
import { Memwit as PortableMemwit } from "memwit/portable";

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
