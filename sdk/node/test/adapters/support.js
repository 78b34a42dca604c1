import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { inspect, isDeepStrictEqual } from "node:util";

import { MemoryStore, Memwit } from "memwit";

import { folder, repository, write } from "../support.js";

export const RULES = "You help a shop's customers.";
export const QUESTION = "Where is my walnut desk?";
/** In a script, this has the model call its tool `track`, which answers "seen in Porto". */
export const TOOL = Symbol();

export async function annsMemory() {
  const memory = new Memwit(new MemoryStore(), { profile: "conversation", user: "ann" });
  await memory.init();
  return memory;
}

export const textOf = (value) => inspect(value, { depth: null, maxStringLength: null });

export async function said(memory, session = "chat") {
  const { events } = await memory.readSession(session);
  return events.filter(({ kind }) => ["user", "assistant"].includes(kind)).map(({ text }) => text);
}

export const facts = async (memory) => (await memory.list()).items.map(({ text }) => text);

/** Answers as a model would, by the newest line of the user. */
export function curator(user) {
  const [, quote] = [...user.matchAll(/^ *user: (.*)/gm)].at(-1);
  const [id, kept] = [/(#[\w-]+): Keeps/.exec(user)?.[1], /I keep (\w+)/.exec(quote)?.[1]];
  const change = { id, quote, op: id ? "replace" : "add", text: `Keeps ${kept} in the garden` };
  if (kept) return JSON.stringify(change);
  return quote.startsWith("Forget") ? JSON.stringify({ id, quote, op: "retire" }) : "NO_CHANGE";
}

export async function assertFactsBecome(memory, expected) {
  for (let tries = 0; tries < 150 && !isDeepStrictEqual(await facts(memory), expected); tries++)
    await setTimeout(100);
  assert.deepEqual(await facts(memory), expected);
}

/** Counts the requests that do not begin with the one before. */
function countBreaks(requests) {
  assert.equal(new Set(requests.map(({ system }) => system)).size, 1);
  const begins = (before, after) => isDeepStrictEqual(after.slice(0, before.length), before);
  return requests.slice(1).filter(({ messages }, n) => !begins(requests[n].messages, messages)).length;
}

/**
 * The tests that every adapter passes. `start(memory, options)` gives a chat, whose `say(content, script,
 * inputTokens)` is one run with a new adapter. Its `requests` has each model call's system text and messages.
 * `modelOf` makes a model of the framework from a function of the user's text.
 */
export function testAdapter(name, { start, modelOf, textType, attachments, hasCount }) {
  const chatOn = (memory, options) => start(memory, { session: "chat", ...options });
  const warnings = (t) => {
    const { mock } = t.mock.method(console, "warn", () => {});
    return () => mock.calls.map((call) => call.arguments.join(" "));
  };

  test(`${name}: each request begins with the last, and attachments stay beside recall`, async (t) => {
    const [memory, logged] = [await annsMemory(), warnings(t)];
    await memory.remember("Wants to be called Annie");
    await memory.record("earlier", { role: "user", content: "The walnut desk is for the attic in Braga." });
    const chat = chatOn(memory, { context: { sources: ["facts", "query"] } });
    await chat.say([{ type: textType, text: QUESTION }, ...attachments], [TOOL, "It is in Porto."]);
    await memory.remember("Has a walnut shelf too");
    await chat.say("I live in Faro. And the shelf?", ["There too."]);
    for (let n = 0; n < 2; n++) await chat.say("Thanks", ["You are welcome."]);

    assert.equal(countBreaks(chat.requests), 0);
    const { system, messages } = chat.requests.at(-1);
    assert.match(system, new RegExp(`^${RULES}\n\n.*Annie`, "s"));
    assert.equal(textOf(messages).match(/Braga/g)?.length, 1);
    assert.deepEqual(
      messages[0].content.filter(({ type }) => type !== textType),
      attachments,
    );
    const thanks = ["Thanks", "You are welcome."];
    const [first, ...rest] = await said(memory);
    assert.ok(first.startsWith(QUESTION) && !first.includes("Braga"), first);
    assert.deepEqual(rest, [
      "It is in Porto.",
      "I live in Faro. And the shelf?",
      "There too.",
      ...thanks,
      ...thanks,
    ]);
    const recorded = JSON.stringify((await memory.readSession("chat")).events);
    assert.deepEqual([recorded.match(/track/g).length, recorded.match(/seen in Porto/g).length], [1, 1]);
    assert.deepEqual(logged(), []);
  });

  test(`${name}: a budget bounds the request, and leaves the history whole`, async () => {
    const memory = await annsMemory();
    const [chat, expected] = [chatOn(memory, { budget: 1500 }), []];
    for (let n = 0; n < 16; n++) {
      const text = n
        ? `Tell me about shelf number ${n}.`
        : "I am Ann Okoro, and my customer number is 88231.";
      const reply = `Answer ${n}. ${"The shelves come in oak, ash and pine, and they ship flat. ".repeat(8)}Done.`;
      await chat.say(text, [TOOL, reply]);
      expected.push(text, reply);
    }
    const { messages } = chat.requests.at(-1);
    assert.ok(messages.length < 40 && textOf(messages).includes("88231"), textOf(messages));
    const breaks = countBreaks(chat.requests);
    assert.ok(breaks > 0 && breaks < 8, String(breaks));
    const history = await chat.history();
    assert.deepEqual([history.length, textOf(history).match(/88231/g).length], [64, 1]);
    assert.deepEqual(await said(memory), expected);
  });

  test(`${name}: the message that a ledger joins keeps its attachments, in the next run too`, async () => {
    const chat = chatOn(await annsMemory(), { budget: 16_000 });
    await chat.say("Tell me all about shelves.", ["They ship flat. ".repeat(2800)]);
    await chat.say([{ type: textType, text: QUESTION }, ...attachments], ["In Porto."]);
    await chat.say("Thanks", ["You are welcome."]);
    const [{ content }] = chat.requests.at(-1).messages;
    assert.match(content[0].text, /all about shelves/);
    assert.deepEqual(content.slice(2), attachments);
    assert.equal(countBreaks(chat.requests), 1);
  });

  if (hasCount) {
    test(`${name}: the provider's count brings a compaction on`, async () => {
      const chat = chatOn(await annsMemory(), { budget: 4000 });
      for (let n = 0; n < 8; n++)
        await chat.say(`Tell me about shelf ${n}.`, [`Shelf ${n} ships flat. `.repeat(40)]);
      assert.equal(countBreaks(chat.requests), 0);
      await chat.say(QUESTION, [TOOL, "In Porto."], 4500);
      assert.equal(countBreaks(chat.requests), 1);
    });
  }

  test(`${name}: failures and warnings are told, and the run goes on`, async (t) => {
    const [broken, logged, errors] = [new Memwit(new MemoryStore()), warnings(t), []];
    await chatOn(broken, { onError: (error) => errors.push(error.kind) }).say("Hi", ["Hello"]);
    assert.deepEqual([errors[0], logged()], ["no-workspace", []]);
    await chatOn(broken).say("Hi", [TOOL, "Hello"]);
    assert.match(logged()[0], /memory failed/);
    await chatOn(await annsMemory()).say(`My key is ghp_${"a1B2".repeat(9)}`, ["Keep it safe."]);
    assert.match(logged().at(-1), /REDACTED/);
    await assert.rejects(chatOn(broken, { user: "ann" }).say("Hi", ["Hello"]), /withOptions/);
  });

  test(`${name}: the framework's model curates, corrects and forgets`, async (t) => {
    const [memory, logged, model] = [await annsMemory(), warnings(t), modelOf(curator)];
    await chatOn(memory, { session: "monday", model }).say("I keep bees in the garden.", [TOOL, "Lovely."]);
    await assertFactsBecome(memory, ["Keeps bees in the garden"]);
    const chat = chatOn(memory, { model });
    await chat.say("These days I keep hens in the garden.", ["Noted."]);
    await assertFactsBecome(memory, ["Keeps hens in the garden"]);
    await chat.say("Forget that.", ["I will."]);
    await assertFactsBecome(memory, []);
    assert.deepEqual([chat.requests.length, (await said(memory)).length, logged()], [2, 4, []]);
  });
}

/** Runs an example twice, with a `model` that gives what `answer` makes of its system text. */
export function assertExampleRemembers(t, name, model) {
  const cwd = folder(t);
  const answer = (system) => (system?.includes("NO_CHANGE") ? "NO_CHANGE" : system || "Noted.");
  fs.symlinkSync(join(import.meta.dirname, "node_modules"), join(cwd, "node_modules"));
  fs.copyFileSync(repository(`sdk/node/examples/${name}.js`), join(cwd, "example.js"));
  write(join(cwd, "model.js"), `${model}\nconst answer = ${answer};`);
  write(join(cwd, "package.json"), '{"type": "module"}');
  const ask = (question) =>
    execFileSync(process.execPath, ["example.js", question], { cwd, encoding: "utf8" });
  assert.doesNotMatch(ask("I live in Lisbon."), /Lisbon/);
  assert.match(ask("Where do I live?"), /Lisbon/);
}
