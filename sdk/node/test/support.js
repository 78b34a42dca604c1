import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { Memwit } from "memwit";

export const repository = (path) => join(import.meta.dirname, "../../..", path);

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
