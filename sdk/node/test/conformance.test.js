// tests/conformance/ in Node. test/portable/ runs the cases elsewhere, and test/postgres/ on a database.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { MemoryStore } from "memwit";

import { runInNode } from "./conformance/node.js";
import { runPortable } from "./conformance/portable.js";
import { CASES, folder, slowStore } from "./support.js";

const HOSTS = {
  "a folder": (t, script) => runInNode(t, script, join(folder(t), ".memwit")),
  "an asynchronous store": (t, script) => runInNode(t, script, slowStore(new MemoryStore())),
  "the portable entry point": (t, script) => runPortable(script),
};

for (const [host, run] of Object.entries(HOSTS)) {
  for (const { name, script, expected } of CASES) {
    test(`${name} with ${host}`, async (t) => assert.deepEqual(await run(t, script), expected));
  }
}

// There every answer of such a store makes the call start over, which takes too long for all the cases.
for (const name of ["silent-turn.json", "forget.json", "users.json"]) {
  test(`${name} with the portable entry point and an asynchronous store`, async () => {
    const { script, expected } = CASES.find((each) => each.name === name);
    assert.deepEqual(await runPortable(script, slowStore(new MemoryStore())), expected);
  });
}
