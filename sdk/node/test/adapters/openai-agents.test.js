import assert from "node:assert/strict";
import { test } from "node:test";

import { Agent, MemorySession, run, setTracingDisabled, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { memoryFilter } from "memwit/openai-agents";
import { z } from "zod";

import { annsMemory, assertExampleRemembers, assertRecordedOnce, FACT, QUESTION } from "./support.js";

// The SDK would otherwise send traces to its makers.
setTracingDisabled(true);

for (const stream of [false, true]) {
  test(`a run (stream: ${stream}) is told of memory, and its history is recorded once`, async () => {
    const memory = await annsMemory();
    const model = new ScriptedModel([
      [functionCall("track", { id: 7 }, { callId: "1" })],
      [assistantMessage("It is in Porto.")],
      [assistantMessage("You are welcome.")],
    ]);
    const track = tool({
      name: "track",
      description: "",
      parameters: z.object({ id: z.number() }),
      execute: () => "seen in Porto",
    });
    const agent = new Agent({ name: "support", instructions: "Be brief.", model, tools: [track] });
    const options = {
      stream,
      session: new MemorySession(),
      callModelInputFilter: memoryFilter(memory, { session: "chat" }),
    };
    for (const input of [QUESTION, "Thanks"]) {
      const result = await run(agent, input, options);
      await result.completed;
      await memory.record("chat", result.history);
    }

    assert.match(model.calls[0].request.systemInstructions, new RegExp(`^Be brief.\n\n.*${FACT}`, "s"));
    assert.ok(!JSON.stringify(await options.session.getItems()).includes(FACT));
    await assertRecordedOnce(memory);
  });
}

test("the example knows in its second run what the first was told", (t) => {
  const model = `import { setTracingDisabled } from "@openai/agents";
    import { assistantMessage, modelResponder, ScriptedModel } from "@openai/agents/testing";
    setTracingDisabled(true);
    export const model = new ScriptedModel([modelResponder(({ request }) => [assistantMessage(request.systemInstructions || "Noted.")])]);`;
  assertExampleRemembers(t, "openai-agents", model);
});
