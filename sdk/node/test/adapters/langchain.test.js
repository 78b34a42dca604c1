import assert from "node:assert/strict";
import { test } from "node:test";

import { AIMessage, createAgent, fakeModel, tool } from "langchain";
import { memoryMiddleware } from "memwit/langchain";
import { z } from "zod";

import { annsMemory, assertExampleRemembers, assertRecordedOnce, FACT, QUESTION } from "./support.js";

test("one agent gives each user their own memory, and a thread with a tool is recorded once", async () => {
  const memory = await annsMemory();
  const model = fakeModel().respond(
    new AIMessage({ content: "", tool_calls: [{ id: "1", name: "track", args: { id: 7 } }] }),
  );
  for (const reply of ["It is in Porto.", "You are welcome.", "I cannot say."])
    model.respond(new AIMessage(reply));
  const agent = createAgent({
    model,
    systemPrompt: "Be brief.",
    tools: [tool(() => "seen in Porto", { name: "track", schema: z.object({ id: z.number() }) })],
    contextSchema: z.object({ user: z.string() }),
    middleware: [memoryMiddleware(({ context }) => memory.withOptions({ user: context.user }))],
  });
  const as = (user) => ({ configurable: { thread_id: "chat" }, context: { user } });
  const { messages } = await agent.invoke({ messages: [QUESTION] }, as("ann"));
  for await (const update of await agent.stream({ messages: [...messages, "Thanks"] }, as("ann")))
    assert.ok(update);
  await agent.invoke({ messages: [QUESTION] }, as("bob"));

  const told = model.calls.map((call) => call.messages[0].text);
  assert.match(told[0], new RegExp(`^Be brief.\n\n.*${FACT}`, "s"));
  assert.equal(told.at(-1), "Be brief.");
  await assertRecordedOnce(memory);
});

test("a run with no thread is refused", async () => {
  const agent = createAgent({ model: fakeModel(), middleware: [memoryMiddleware(await annsMemory())] });
  await assert.rejects(agent.invoke({ messages: [QUESTION] }), /thread_id/);
});

test("the example knows in its second run what the first was told", (t) => {
  const model = `import { AIMessage, fakeModel } from "langchain";
    export const model = fakeModel().respond(([first]) => new AIMessage(first.type === "system" ? first.text : "Noted."));`;
  assertExampleRemembers(t, "langchain", model);
});
