// `memwit mcp`, as the official MCP SDK's client sees it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { BINARY, workspace } from "./support.js";

test("the official client lists and calls every tool", async (t) => {
  const { dir, memory } = await workspace(t);
  const client = new Client({ name: "test", version: "1" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(
    new StdioClientTransport({ command: BINARY, args: ["--dir", dir, "mcp"], env: process.env }),
  );
  t.after(() => client.close());

  const called = new Set();
  const call = async (name, args, fails = false) => {
    const { content, isError = false } = await client.callTool({ name, arguments: args });
    const text = content.map((part) => part.text).join("");
    assert.equal(isError, fails, text);
    called.add(name);
    return text;
  };

  const [id] = (await call("remember", { text: "Orders ship from Lyon", source: "chat" })).match(/#P-\w{8}/);
  assert.equal((await memory.show(id)).text, "Orders ship from Lyon");
  assert.match(await call("recall", { query: "where do orders ship from?", limit: 3 }), new RegExp(id));
  assert.match(await call("show", { id }), /Orders ship from Lyon/);
  assert.match(await call("list", {}), /Orders ship from Lyon/);
  await call("learn", { agent: "qa", text: "Totals are in cents", type: "mistake" });
  const briefing = await call("context", { agent: "qa" });
  assert.match(briefing, /Totals are in cents/);
  assert.match(briefing, /Lyon/);
  await call("forget", { id, purge: true });
  assert.doesNotMatch(await call("recall", { query: "Orders ship from" }), /Lyon/);
  assert.match(await call("show", { id: "#P-AAAAAAAA" }, true), /#P-AAAAAAAA/);
  assert.match(await call("remember", {}, true), /`text` is missing/);

  const { tools } = await client.listTools();
  assert.deepEqual(new Set(tools.map((tool) => tool.name)), called);
  for (const { name, description, annotations } of tools) {
    assert.ok(description, name);
    assert.equal(annotations.readOnlyHint, ["recall", "show", "context", "list"].includes(name), name);
    assert.equal(annotations.destructiveHint, name === "forget", name);
  }
  assert.deepEqual(errors, []);
});
