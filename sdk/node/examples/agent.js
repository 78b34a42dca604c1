// An agent loop with memory. Tell it something, end it, start it again and ask.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

import { Memwit } from "memwit";

/** Stands in for your model. Pass the real one to Memwit too, as `{ model }`, for better summaries. */
async function model({ system }) {
  return system ? `From memory:\n${system}` : "I know nothing yet.";
}

const memory = new Memwit(".memwit");
const session = randomUUID();
await memory.init();

for await (const user of createInterface({ input: process.stdin })) {
  if (!user.trim()) continue;
  const briefing = await memory.context({ session, query: user });
  const reply = await model({ system: briefing.content, user });
  console.log(reply);

  await memory.record(session, [
    { kind: "user", text: user },
    { kind: "assistant", text: reply },
  ]);
  if ((await memory.shouldFlush(session)).needed) await memory.flush(session);
}

// Summarises the session for the next one.
await memory.maintain();
