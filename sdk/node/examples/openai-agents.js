import { Agent, run } from "@openai/agents";
import { Memwit } from "memwit";
import { memoryFilter } from "memwit/openai-agents";
import { model } from "./model.js"; // Your provider's model.

const memory = new Memwit(".memwit", { profile: "conversation", user: "ann" });
const session = crypto.randomUUID();
await memory.init();
const callModelInputFilter = memoryFilter(memory, { session, budget: 8000, model });
const result = await run(new Agent({ name: "support", model }), process.argv[2], { callModelInputFilter });
await memory.record(session, result.history);
console.log(result.finalOutput);
