// What the host refuses a component that breaks the rules of wit/imports.wit. The real one never does.
import assert from "node:assert/strict";
import { test } from "node:test";

import { MemoryStore } from "memwit";

import { importsFor } from "../dist/core/imports.js";
import { homeOf } from "../dist/store/access.js";
import { StoreCall } from "../dist/store/call.js";

const [ANN, BOB] = ["memory/users/ann/a.md", "memory/users/bob/a.md"];
const [DATA, ALWAYS] = [Buffer.from("x"), { tag: "always" }];
const denied = (error) => error.payload.kind === "denied";

/** Returns the `files` import, with every area in one store. */
function filesFor(access, offered = { split: {}, meaning: true, global: true }) {
  const store = new MemoryStore(["config.toml", ANN, BOB].map((path) => [path, DATA]));
  const call = new StoreCall(store);
  const running = { call: { access }, offered, answer: (question) => call.answer(question) };
  return { store, files: importsFor(() => running)["memwit:memory/files"] };
}

test("a confined call changes only its user's folder, and reads no other user's", () => {
  const { store, files } = filesFor({ home: homeOf("ann") });
  const before = store.snapshot();
  for (const area of ["own", "shared"]) {
    for (const path of [
      BOB,
      "Memory/U\u017fers/bob/a.md",
      "memory/us\u200cers/bob/a.md",
      "memory/users/anna/a",
    ]) {
      assert.throws(() => files.stat(area, path), denied, path);
      assert.throws(() => files.read(area, path, 0n, 9n), denied, path);
      assert.throws(() => files.folderVersion(area, path), denied, path);
    }
    for (const path of [BOB, "config.toml", "memory/users/ann", "memory/users/Ann/a.md"]) {
      assert.throws(() => files.put(area, path, DATA, ALWAYS), denied, path);
      assert.throws(() => files.append(area, path, DATA, ALWAYS), denied, path);
      assert.throws(() => files.remove(area, path, ALWAYS), denied, path);
      assert.throws(() => files.rename(area, path, area, `${ANN}.new`, ALWAYS), denied, path);
      assert.throws(() => files.rename(area, ANN, area, path, ALWAYS), denied, path);
    }
    assert.deepEqual(
      files.list(area, "", true).map(({ path }) => path),
      ["config.toml", ANN],
    );
  }
  assert.throws(() => files.read("own", "memory/users/ann/../bob/a.md", 0n, 9n), /not a valid path/);
  assert.throws(() => files.stat("global", "config.toml"), denied);
  assert.throws(() => files.lock("shared", "write", 0), denied);
  assert.throws(() => files.put("shared", "state/spend-total.json", DATA, ALWAYS), denied);
  assert.deepEqual(store.snapshot(), before);

  store.prefetch = (ranges) => (store.expected = ranges.map(({ path }) => path));
  files.prefetch([ANN, BOB].map((path) => ({ tag: "tail", val: { path, length: 9n } })));
  assert.deepEqual(store.expected, [ANN]);
  assert.equal(files.lock("own", "write", 0), true);
  for (const path of [ANN, "state/spend-total.json"])
    assert.equal(files.put("own", path, DATA, ALWAYS).after.path, path);
});

test("an area that is not offered is refused, and two can only be read", () => {
  for (const area of ["shared", "meaning", "global"]) {
    assert.throws(() => filesFor({}, {}).files.stat(area, ANN), denied);
    assert.throws(() => filesFor({}).files.rename("own", ANN, area, "moved", ALWAYS), denied);
  }
  for (const area of ["meaning", "global"]) {
    const { files } = filesFor({});
    assert.equal(files.stat(area, ANN).size, 1n);
    assert.throws(() => files.remove(area, ANN, ALWAYS), denied);
    assert.throws(() => files.rename(area, ANN, "own", "moved", ALWAYS), denied);
  }
});
