import assert from "node:assert/strict";
import { test } from "node:test";

import { Agent, MemorySession, OpenAIResponsesModel, run, setTracingDisabled, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { memoryFilter } from "memwit/openai-agents";
import { z } from "zod";

import { assertExampleRemembers, RULES, testAdapter, TOOL } from "./support.js";

// The SDK would otherwise send traces to its makers.
setTracingDisabled(true);

const parameters = z.object({ id: z.number() });
const tools = [tool({ name: "track", description: "", parameters, execute: () => "seen in Porto" })];

/** The SDK's own model class, which works only inside a run, on a client that sends nothing. */
function modelOf(answer) {
  const create = async ({ input }) => {
    const content = [{ type: "output_text", text: answer(input[0].content), annotations: [] }];
    return { id: "1", output: [{ type: "message", role: "assistant", status: "completed", content }] };
  };
  return new OpenAIResponsesModel({ responses: { create } }, "any");
}

for (const [stream, hasSession] of [
  [false, false],
  [false, true],
  [true, true],
]) {
  testAdapter(`stream: ${stream}, session: ${hasSession}`, {
    attachments: [
      { type: "input_image", image: { id: "file-1" }, providerData: { detail: "low" } },
      { type: "input_file", file: { url: "https://shop.example/invoice.pdf" } },
    ],
    textType: "input_text",
    modelOf,
    start(memory, options) {
      const [requests, session] = [[], hasSession ? new MemorySession() : undefined];
      let history = [];
      async function say(content, script) {
        const output = (step) =>
          step === TOOL
            ? functionCall("track", { id: 7 }, { callId: `call-${requests.length}` })
            : assistantMessage(step);
        const model = new ScriptedModel(script.map((step) => [output(step)]));
        const agent = new Agent({ name: "support", instructions: RULES, model, tools });
        const input = [...(session ? [] : history), { type: "message", role: "user", content }];
        const result = await run(agent, input, {
          stream,
          session,
          callModelInputFilter: memoryFilter(memory, options),
        });
        await result.completed;
        assert.equal(result.finalOutput, script.at(-1));
        ({ history } = result);
        await memory.record(options.session, history).catch(() => {});
        // The SDK's session drops the IDs of calls.
        requests.push(
          ...model.calls.map(({ request }) => ({
            system: request.systemInstructions,
            messages: request.input.map((item) => ({ ...item, id: undefined })),
          })),
        );
      }
      return { requests, say, history: () => session?.getItems() ?? history };
    },
  });
}

test("the example knows in its second run what the first was told", (t) => {
  const model = `import { setTracingDisabled } from "@openai/agents";
    import { assistantMessage, modelResponder, ScriptedModel } from "@openai/agents/testing";
    setTracingDisabled(true);
    const reply = modelResponder(({ request }) => [assistantMessage(answer(request.systemInstructions))]);
    export const model = new ScriptedModel([reply, reply]);`;
  assertExampleRemembers(t, "openai-agents", model);
});
