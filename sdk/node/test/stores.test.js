// Stores, and what both entry points do with one.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { MemoryStore, Memwit, StoreError } from "memwit";
import { Memwit as PortableMemwit } from "memwit/portable";
import { storeTests } from "memwit/store-tests";

import { folder, folderStore, slowStore } from "./support.js";

const SUMMARY = "## Decisions\n- Use pnpm, not npm\n";

for (const { name, run } of storeTests) {
  test(`MemoryStore: ${name}`, () => run(new MemoryStore()));
  // A folder waits by blocking its thread, so memwit.test.js tries that from a worker.
  if (!name.includes("waits for a lock"))
    test(`a folder: ${name}`, (t) => run(folderStore(join(folder(t), "w"))));
}

const FAULTS = {
  "ignores conditions": class extends MemoryStore {
    put = (path, data) => super.put(path, data, "always");
  },
  "has no locks": class extends MemoryStore {
    lock = () => true;
  },
  "never waits for a lock": class extends MemoryStore {
    lock = (name) => super.lock(name, 0);
  },
  "keeps text instead of bytes": class extends MemoryStore {
    put = (path, data, onlyIf) => super.put(path, Buffer.from(Buffer.from(data).toString()), onlyIf);
  },
  "throws plain errors": class extends MemoryStore {
    read = (path, ...range) => (this.stat(path) ? super.read(path, ...range) : assert.fail("no such file"));
  },
};

for (const [fault, Faulty] of Object.entries(FAULTS)) {
  test(`the contract fails a store that ${fault}`, async () => {
    await assert.rejects(Promise.all(storeTests.map(({ run }) => run(new Faulty()))), /expected .* but got/);
  });
}

test("a URL is never taken for a folder, and its password is never quoted", (t) => {
  t.after(() => process.chdir(import.meta.dirname));
  process.chdir(folder(t));
  const urls = [
    ...[
      "s3://",
      " redis://",
      "POSTGRES://",
      "postgresql+psycopg://",
      "jdbc:postgresql://",
      "postgres:/",
      "file:/",
    ].map((start) => `${start}ann:hunter2@localhost/db`),
    new URL("https://ann:hunter2@localhost/"),
    "postgres://ann:hunter2@localhost/db?worksapce=shop",
    "postgres://ann:hunter2?@localhost/db",
    "postgres://ann:hunter2@/db",
    "postgres://ann:hunter2/db",
    "postgres://ann:hunter2@localhost/db?sslmode=maybe",
    "postgres://ann:hunter2@localhost/db?workspace=",
  ];
  const refused = (error) => error.kind === "invalid-input" && !error.message.includes("hunter2");
  for (const url of urls) assert.throws(() => new Memwit(url), refused, String(url));
  assert.throws(() => new PortableMemwit(".memwit"), refused);
  assert.deepEqual(fs.readdirSync("."), []);
});

for (const [entry, Class] of Object.entries({ memwit: Memwit, "memwit/portable": PortableMemwit })) {
  const started = async (store, options) => {
    const memory = new Class(store, options);
    await memory.record("s", { kind: "decision", text: "Use pnpm, not npm" });
    return memory;
  };
  const initialised = async () => {
    const store = new MemoryStore();
    await new Class(store).init();
    return store;
  };

  test(`${entry}: every method refuses an option that it does not know, and touches nothing`, async () => {
    const memory = new Class({ begin: () => assert.fail("the store was used") });
    const methods = [Class, Object.getPrototypeOf(Class)].flatMap((each) =>
      Object.getOwnPropertyNames(each.prototype),
    );
    for (const method of methods.filter((name) => !["constructor", "caller", "withOptions"].includes(name))) {
      const before = method === "compactMessages" ? ["x", []] : Array(memory[method].length).fill("x");
      await assert.rejects(
        memory[method](...before, { user: "ann" }),
        { kind: "invalid-input", message: /withOptions\(\{ user \}\)/ },
        method,
      );
      await assert.rejects(memory[method](...before, { nope: 1 }), /has no option `nope`/, method);
      await assert.rejects(memory[method](...before, "ann"), /must be an object/, method);
    }
    assert.throws(() => memory.withOptions({ usr: "ann" }), /`usr`/);
  });

  test(`${entry}: a store's failure is a storage error, and frees the lock`, async () => {
    const store = await initialised();
    for (const error of [
      new StoreError("no-space", "the bucket is full"),
      new TypeError("the bucket is full"),
    ]) {
      const full = slowStore(store, (method, run) =>
        method === "append" || method === "put" ? Promise.reject(error) : run(),
      );
      await assert.rejects(new Class(full).remember("Lost"), { kind: "storage", message: /bucket is full/ });
      assert.equal(store.lock("write", 0), true);
      store.unlock("write");
    }
  });

  test(`${entry}: a read-only caller finds everything, and neither changes nor locks anything`, async () => {
    const store = await initialised();
    await started(store);
    const before = store.snapshot();
    store.lock = () => assert.fail("a lock was taken");
    const reader = new Class(store, { readOnly: true });
    assert.equal((await reader.recall("pnpm")).hits[0].text, "Use pnpm, not npm");
    assert.match((await reader.context({ session: "s" })).content, /Use pnpm/);
    await assert.rejects(reader.remember("Lost"), { kind: "storage", message: /opened read-only/ });
    assert.deepEqual(store.snapshot(), before);
  });

  test(`${entry}: a confined call works in the folder of its user, however the ID is spelt`, async () => {
    const memory = new Class(await initialised(), { confineToUser: true });
    await memory.remember("Orders ship from Lyon");
    for (const user of ["ana@example.com", " Ana Lopez ", "E\u0301a", "con.x", "COM²", ".ß.ς.", "李:🐝"]) {
      const own = memory.withOptions({ user });
      assert.equal((await own.remember("I keep bees in Lyon")).seq, 1, user);
      assert.equal((await own.recall("Lyon")).hits.length, 2, user);
    }
  });

  test(`${entry}: the memory limit ends a call, and no later one`, async () => {
    const memory = await started(await initialised());
    const small = memory.withOptions({ maxMemoryMib: 16 });
    const facts = Array.from({ length: 20_000 }, (_, n) => ({ text: `Parcel ${n} is heavy. `.repeat(20) }));
    await assert.rejects(small.rememberMany(facts), { kind: "limit", message: /16 MiB; raise maxMemoryMib/ });
    assert.equal((await small.remember("Still works")).added, true);
  });

  test(`${entry}: writers at once lose and double nothing`, async () => {
    const store = await initialised();
    const memory = new Class(slowStore(store));
    const texts = ["otter", "ferret", "badger", "stoat"].map((animal) => `Feed the ${animal}`);
    const reports = await Promise.all(texts.map((text) => memory.remember(text)));
    assert.deepEqual(reports.map((report) => report.seq).sort(), [1, 2, 3, 4]);
    const restored = new Class(new MemoryStore(store.snapshot()));
    assert.deepEqual((await restored.list()).items.map((item) => item.text).sort(), texts.sort());
  });

  test(`${entry}: a model is asked once, may use memory, and keeps the job's lock`, async () => {
    const seen = [];
    const model = async () => {
      seen.push((await memory.compress()).reason, (await memory.remember("Asked from within")).added);
      return SUMMARY;
    };
    const memory = await started(await initialised(), { model });
    assert.equal((await memory.compress()).action, "compressed");
    assert.deepEqual(seen, ["busy", true]);
  });

  test(`${entry}: cancelling during a model call frees the job's lock`, async () => {
    const cancel = new AbortController();
    const model = () => (cancel.abort(new Error("enough")), new Promise(() => {}));
    const memory = await started(await initialised(), { model });
    await assert.rejects(memory.compress({ signal: cancel.signal }), /enough/);
    assert.equal((await memory.withOptions({ model: () => SUMMARY }).compress()).action, "compressed");
  });
}
