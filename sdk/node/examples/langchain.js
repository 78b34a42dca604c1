import { createAgent } from "langchain";
import { Memwit } from "memwit";
import { memoryMiddleware } from "memwit/langchain";
import { model } from "./model.js"; // Your provider's model.

const memory = new Memwit(".memwit", { profile: "conversation", user: "ann" });
await memory.init();
const agent = createAgent({ model, middleware: [memoryMiddleware(memory, { budget: 8000, model })] });
const config = { configurable: { thread_id: crypto.randomUUID() } };
console.log((await agent.invoke({ messages: [process.argv[2]] }, config)).messages.at(-1).text);
