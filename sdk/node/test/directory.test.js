// What wit/imports.wit asks of a store on a file system, beyond tests/conformance/files.json.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Directory } from "../dist/node/folder/directory.js";
import { Locks } from "../dist/node/folder/locks.js";
import { Tree } from "../dist/node/folder/tree.js";
import { folder, write } from "./support.js";

const DATA = Buffer.from("new");
const denied = (error) => error.kind === "denied";

test("links and special files are refused and not listed", (t) => {
  const base = folder(t);
  const dir = join(base, "workspace");
  write(join(base, "outside/notes.md"), "private");
  write(join(dir, "real.md"), "real");
  fs.symlinkSync("../outside", join(dir, "folder"));
  fs.symlinkSync("../outside", join(dir, "state"));
  fs.symlinkSync("../outside/notes.md", join(dir, "link.md"));
  fs.symlinkSync("../outside/new.md", join(dir, "dangling.md"));
  fs.symlinkSync("workspace", join(base, "alias"));
  execFileSync("mkfifo", [join(dir, "fifo")]);
  const store = new Directory(dir);

  for (const path of ["folder/notes.md", "link.md", "dangling.md", "fifo"]) {
    assert.throws(() => store.stat(path), denied);
    assert.throws(() => store.read(path, 0, 9), denied);
    assert.throws(() => store.put(path, DATA, "always"), denied);
    assert.throws(() => store.append(path, DATA, "always"), denied);
    assert.throws(() => store.rename(path, "moved.md", "always"), denied);
    assert.throws(() => store.rename("real.md", path, "always"), denied);
    assert.throws(() => store.remove(path, "always"), denied);
  }
  assert.throws(() => store.list("folder", true), denied);
  assert.throws(() => store.lock("write", 0), denied);
  assert.throws(() => new Directory(join(base, "alias")).stat("real.md"), denied);
  assert.deepEqual(
    store.list("", true).map((entry) => entry.path),
    ["real.md"],
  );
  assert.deepEqual(fs.readdirSync(join(base, "outside")), ["notes.md"]);
  assert.equal(fs.readFileSync(join(base, "outside/notes.md"), "utf8"), "private");
});

test("a put keeps a file's mode, respects a read-only one and leaves no litter", (t) => {
  const dir = folder(t);
  const store = new Directory(dir);
  store.put("a.md", DATA, "absent");
  fs.chmodSync(join(dir, "a.md"), 0o600);
  store.put("a.md", DATA, "always");
  assert.equal(fs.statSync(join(dir, "a.md")).mode & 0o777, 0o600);
  fs.chmodSync(join(dir, "a.md"), 0o400);
  assert.throws(() => store.put("a.md", DATA, "always"), denied);
  assert.throws(() => store.put("a.md/below", DATA, "always"), denied);
  assert.deepEqual(fs.readdirSync(join(dir, "state/locks")), ["put.guard"]);
});

test("a lock excludes, and its taker removes only the temporary files of dead writers", (t) => {
  const dir = folder(t);
  const [one, other] = [new Locks(new Tree(dir)), new Locks(new Tree(dir))];
  write(join(dir, "state/locks/put.tmp-dead"), "");
  other.withTemporary((path) => {
    assert.ok(one.lock("write", 0));
    assert.ok(fs.existsSync(join(dir, path)));
  });
  assert.equal(other.lock("write", 20), false);
  one.unlock("write");
  assert.ok(other.lock("write", 0));
  other.unlock("write");
  assert.deepEqual(fs.readdirSync(join(dir, "state/locks")).sort(), ["put.guard", "write"]);
});

test("every change is synced with its folder, except in a cache", (t) => {
  const dir = folder(t);
  const store = new Directory(dir);
  const spies = [t.mock.method(fs, "fsyncSync"), t.mock.method(fs, "fdatasyncSync")];
  const syncs = (change) => {
    for (const spy of spies) spy.mock.resetCalls();
    change();
    return spies[0].mock.callCount() + spies[1].mock.callCount();
  };
  store.put("first", DATA, "always");
  const counts = (at) => [
    syncs(() => store.put(`${at}a`, DATA, "always")),
    syncs(() => store.append(`${at}a`, DATA, "always")),
    syncs(() => store.append(`${at}b`, DATA, "always")),
    syncs(() => store.rename(`${at}b`, `${at}c`, "always")),
    syncs(() => store.remove(`${at}c`, "always")),
  ];
  assert.deepEqual(counts(""), [2, 1, 2, 2, 1]);
  assert.deepEqual(counts("cache/"), [0, 0, 0, 0, 0]);
  assert.deepEqual(counts("memory/users/u/cache/"), [0, 0, 0, 0, 0]);
});

test("the last file of a user takes their folders with it, and no others", (t) => {
  const dir = folder(t);
  const store = new Directory(dir);
  const paths = ["memory/users/ann/log/a", "memory/users/ann/b", "sessions/c"];
  for (const path of paths) store.put(path, DATA, "always");
  store.remove(paths[0], "always");
  assert.deepEqual(fs.readdirSync(join(dir, "memory/users/ann")), ["b"]);
  for (const path of paths.slice(1)) store.remove(path, "always");
  assert.deepEqual(
    [fs.readdirSync(join(dir, "memory/users")), fs.readdirSync(join(dir, "sessions"))],
    [[], []],
  );
});
