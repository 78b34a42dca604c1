import { MemoryStore, Memwit } from "memwit/portable";

import { runCase } from "./run.js";

/** Runs a case through the portable entry point. */
export function runPortable(script, store = new MemoryStore()) {
  const memory = new Memwit(store, { meaningStore: new MemoryStore() });
  const offer = (files) => ({ files, folder: files, forHook: { transcript: files[0] } });
  return runCase(script, { memory, store, offer });
}
