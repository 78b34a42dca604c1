import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { userOf } from "../dist/users.js";
import { fakeHost } from "./fake-host.js";

const ann = { channel: "telegram", senderId: "11" };
const bob = { channel: "telegram", senderId: "22" };

test("a session's briefing stays until /new or a compaction, and is the sender's alone", async (t) => {
  const host = fakeHost(t);
  const first = await host.turn(ann, "I live in Oslo.");
  assert.equal((await host.turn(ann, "Hello again.")).system, first.system);
  await host.turn({}, "The owner was here before /new.");

  host.entry = { sessionStartedAt: 2 };
  assert.match((await host.turn(ann, "From now on, always answer in Norwegian.")).system, /Oslo/);
  assert.doesNotMatch(JSON.stringify(await host.turn(bob, "Do I live in Oslo?")), /live in Oslo\./);
  assert.doesNotMatch((await host.turn({ ...ann, agentId: "other" }, "Hello.")).system, /Oslo/);

  await host.hooks.before_compaction({}, host.context({ messageProvider: "telegram" }));
  assert.match((await host.memoryOf("telegram:11").readFlush()).content, /Norwegian/);
  assert.doesNotMatch((await host.memoryOf("telegram:22").readFlush()).content, /Norwegian/);
  assert.deepEqual((await host.memoryOf("owner").listFlushes()).flushes, []);
  host.entry.compactionCount = 1;
  assert.match((await host.turn(ann, "Go on.")).system, /Norwegian/);
});

test("a process that has seen no turn of a session still flushes it", async (t) => {
  const host = fakeHost(t);
  await host.turn({}, "Plan the trip to Bergen.");
  globalThis[Symbol.for("memwit.chats")].clear();
  await host.hooks.before_compaction({}, host.context({}));
  assert.match((await host.memoryOf("owner").readFlush()).content, /Bergen/);
});

test("a prompt gets what bears on it each time, since the history does not keep that", async (t) => {
  const host = fakeHost(t);
  await host.turn(ann, "Hello.");
  await host.call(ann, "remember", { text: "The boiler has the serial number ZB-4410." });
  for (const prompt of ["What is the boiler's serial number?", "Tell me the boiler's serial number again."]) {
    assert.match((await host.turn(ann, prompt)).recalled, /^\[memwit notes.*ZB-4410/s);
  }
});

test("a turn is recorded without its thinking and its use of memory", async (t) => {
  const host = fakeHost(t);
  const use = (name, text) => [
    { role: "assistant", content: [{ type: "toolCall", id: name, name, arguments: { value: "x" } }] },
    {
      role: "toolResult",
      toolCallId: name,
      toolName: name,
      content: [{ type: "text", text }],
      isError: false,
    },
  ];
  const content = [
    { type: "thinking", thinking: "Hm." },
    { type: "text", text: "It is done." },
  ];
  await host.turn(ann, "Tidy up.", [
    ...use("forget", "Forgot."),
    ...use("exec", "ok"),
    { role: "assistant", content },
  ]);
  const own = ["Called forget", "Result: (not kept)"];
  const events = ["Tidy up.", ...own, 'Called exec {"value":"x"}', "Result: ok", "It is done."];
  assert.deepEqual(await host.recorded("telegram:11"), events);
});

test("a heartbeat and another agent's message get the briefing, and are not recorded", async (t) => {
  const host = fakeHost(t);
  await host.turn({}, "I live in Oslo.");
  host.entry = { sessionStartedAt: 2 };
  const reply = [{ role: "assistant", content: [{ type: "text", text: "Fine." }] }];
  for (const origin of [{ trigger: "heartbeat" }, { inputProvenance: { kind: "inter_session" } }]) {
    assert.match((await host.turn(origin, "From now on, always water the ferns.", reply)).system, /Oslo/);
  }
  assert.deepEqual(await host.recorded("owner"), ["I live in Oslo."]);
});

test("each origin has the right user, or none", () => {
  const profile = (id) => ({ createdActor: { source: "profile", id } });
  const config = { users: { "telegram:33": "owner" } };
  for (const [key, origin, entry, user] of [
    ["main", {}, {}, "owner"],
    ["main", { channel: "webchat", senderId: "cli" }, {}, "owner"],
    ["dashboard:1", { channel: "webchat" }, profile("gateway-owner"), "owner"],
    ["dashboard:1", { channel: "webchat" }, profile("p7"), "profile:p7"],
    ["main", ann, {}, "telegram:11"],
    ["main", { ...ann, senderId: "33" }, {}, "owner"],
    ["main", { channel: "chat", senderId: "users/1" }, {}, "dff8f121fd8098e6300d5866656f1190"],
    ["telegram:group:-44:topic:2", ann, {}, "telegram:group:-44"],
    ["matrix:channel:!a:one.example:thread:7", ann, {}, "matrix:channel:!a:one.example"],
    ["openai-user:cy", { channel: "webchat" }, {}, "openai-user:cy"],
    ["main", { channel: "telegram" }, {}, undefined],
    ["telegram:direct:11", { channel: "webchat" }, {}, undefined],
    ["cron:1:run:2", {}, {}, undefined],
    ["subagent:1", ann, {}, undefined],
    ["openai:1", { channel: "webchat" }, {}, undefined],
    ["dashboard:incognito-1", { channel: "webchat" }, {}, undefined],
  ]) {
    assert.equal(userOf({ sessionKey: `agent:main:${key}`, ...origin }, entry, config), user, key);
  }
});

test("the tools work in the sender's memory, and a run of nobody's has none", async (t) => {
  const host = fakeHost(t);
  await host.call(ann, "remember", { text: "The gate's code word is juniper." });
  assert.match(await host.call(ann, "recall", { query: "gate" }), /juniper/);
  assert.doesNotMatch(await host.call(bob, "recall", { query: "gate" }), /juniper/);
  await assert.rejects(host.call(ann, "recall", {}), /`query` is missing/);
  assert.deepEqual(host.tools(host.context({ sessionKey: "agent:main:cron:1" })), []);

  const promptFor = (...tools) => host.capability.promptBuilder({ availableTools: new Set(tools) });
  assert.match(promptFor("recall", "remember")[0], /Use recall/);
  assert.deepEqual(promptFor("exec"), []);
});

test("upkeep uses the host's model only if it is asked to", async (t) => {
  for (const useModel of [false, true]) {
    const host = fakeHost(t, { useModel });
    await host.turn(ann, "Plan the trip to Bergen.");
    host.service.start();
    const summary = async () =>
      (await host.memoryOf("telegram:11").documents()).documents.find(({ kind }) => kind === "summary");
    while (!(await summary())) await sleep(50, undefined, { signal: t.signal });
    await host.service.stop();
    assert.equal(
      host.completions.some(({ messages }) => messages[0].content.includes("Bergen")),
      useModel,
    );
  }
});

test("the gateway's log tells of a missing permission and of a failed upkeep", async (t) => {
  const host = fakeHost(t, { folder: "memwit/main" });
  await host.turn({ ...ann, agentId: "other" }, "Hello.");
  writeFileSync(join(host.folder, "config.toml"), "not = [toml");
  host.service.start();
  while (host.warnings.length < 2) await sleep(50, undefined, { signal: t.signal });
  await host.service.stop();
  assert.match(host.warnings.join("\n"), /allowConversationAccess true`\n.*upkeep failed.*config\.toml/);
});
