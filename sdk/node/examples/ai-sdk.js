import { generateText, wrapLanguageModel } from "ai";
import { Memwit } from "memwit";
import { memoryMiddleware } from "memwit/ai-sdk";
import { model } from "./model.js"; // Your provider's model.

const memory = new Memwit(".memwit", { profile: "conversation", user: "ann" });
await memory.init();
const middleware = memoryMiddleware(memory, { session: crypto.randomUUID(), budget: 8000, model });
const remembering = wrapLanguageModel({ model, middleware });
console.log((await generateText({ model: remembering, prompt: process.argv[2] })).text);
