import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

import { MemoryStore, Memwit } from "memwit";

import { folder, repository, write } from "../support.js";

export const QUESTION = "Where is my parcel?";
export const FACT = "Her parcel goes to Lisbon";

/** The memory of the user `ann`, who has one fact. */
export async function annsMemory() {
  const memory = new Memwit(new MemoryStore(), { profile: "conversation", user: "ann" });
  await memory.init();
  await memory.remember(FACT);
  return memory;
}

/** Checks the session `chat` after the question, a call of the tool `track`, a reply and one more turn. */
export async function assertRecordedOnce(memory) {
  const { events } = await memory.readSession("chat");
  const said = events.filter((event) => event.kind !== "tool").map((event) => `${event.kind}: ${event.text}`);
  assert.deepEqual(said, [
    `user: ${QUESTION}`,
    "assistant: It is in Porto.",
    "user: Thanks",
    "assistant: You are welcome.",
  ]);
  const tools = JSON.stringify(events.filter((event) => event.kind === "tool"));
  assert.deepEqual([tools.match(/track/g)?.length, tools.match(/seen in Porto/g)?.length], [1, 1], tools);
}

/** Runs an example twice, with a `model` that repeats its system prompt. */
export function assertExampleRemembers(t, name, model) {
  const cwd = folder(t);
  fs.symlinkSync(join(import.meta.dirname, "node_modules"), join(cwd, "node_modules"));
  fs.copyFileSync(repository(`sdk/node/examples/${name}.js`), join(cwd, "example.js"));
  write(join(cwd, "model.js"), model);
  write(join(cwd, "package.json"), '{"type": "module"}');
  const ask = (question) =>
    execFileSync(process.execPath, ["example.js", question], { cwd, encoding: "utf8" });
  assert.doesNotMatch(ask("I live in Lisbon."), /Lisbon/);
  assert.match(ask("Where do I live?"), /Lisbon/);
}
