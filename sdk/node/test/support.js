import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { Memwit } from "memwit";

import { Directory } from "../dist/node/folder/directory.js";

export const repository = (path) => join(import.meta.dirname, "../../..", path);

const conformance = (path) => JSON.parse(fs.readFileSync(repository(`tests/conformance/${path}`), "utf8"));

/** Every conformance case, with what it must give. */
export const CASES = fs
  .readdirSync(repository("tests/conformance/cases"))
  .map((name) => ({ name, script: conformance(`cases/${name}`), expected: conformance(`expected/${name}`) }));

export const BINARY = process.env.MEMWIT_BINARY ?? repository("target/debug/memwit");

/** A folder that is removed after the test `t`. */
export function folder(t) {
  const path = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "memwit-")));
  t.after(() => fs.rmSync(path, { recursive: true, force: true }));
  return path;
}

export function write(path, content) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
}

/** A new workspace, with one event in the session `s`. */
export async function workspace(t, options) {
  const dir = join(folder(t), ".memwit");
  const memory = new Memwit(dir, options);
  await memory.init();
  await memory.record("s", { kind: "decision", text: "Use pnpm, not npm" });
  return { dir, memory };
}

/** The store that a worker uses for a folder. It blocks this thread while it waits for a lock. */
export const folderStore = (dir) => ({ begin: () => new Directory(dir) });

/** The same store, answering with promises. `around(method, run, args)` can interfere with each answer. */
export function slowStore(store, around = (method, run) => run()) {
  const wrap = (files) => (method) => [
    method,
    async (...args) => around(method, () => files[method](...args), args),
  ];
  const methods = ["stat", "list", "read", "put", "append", "rename", "remove", "lock", "unlock"];
  return { begin: () => Object.fromEntries(methods.map(wrap(store.begin()))) };
}
