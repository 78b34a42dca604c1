import fs from "node:fs";
import { join } from "node:path";

import { Memwit } from "memwit";

import { folder, folderStore, write } from "../support.js";
import { runCase } from "./run.js";

/** Runs a case through the entry point for Node, on a folder or a store. Sources lie in the current folder. */
export function runInNode(t, script, place) {
  t.after(() => process.chdir(import.meta.dirname));
  const offer = async (sources, payload) => {
    process.chdir(folder(t));
    for (const source of sources) {
      const path = payload?.[source.name] ?? source.name;
      write(path, Buffer.from(await source.arrayBuffer()));
      fs.utimesSync(path, source.lastModified / 1000, source.lastModified / 1000);
    }
    return { files: sources.map((source) => source.name), folder: "." };
  };
  const memory = new Memwit(place, { meaningDir: join(folder(t), "meaning") });
  return runCase(script, { memory, store: typeof place === "string" ? folderStore(place) : place, offer });
}
