// Makes generated/ from the component: node build.js PATH/memwit.wasm
import fs from "node:fs";
import { dirname, join } from "node:path";

import { transpileBytes } from "@bytecodealliance/jco-transpile";

const [source] = process.argv.slice(2);
if (!source) throw new Error("give the component's path; `memwit component FILE` writes it");
const component = fs.readFileSync(source);
const options = { name: "memwit", instantiation: "sync", wasiShim: false, perfSyncFastPath: true };
const { files } = await transpileBytes(component, options);

const out = join(import.meta.dirname, "generated");
const save = (name, data) => {
  fs.mkdirSync(dirname(join(out, name)), { recursive: true });
  fs.writeFileSync(join(out, name), data);
};
for (const folder of [out, join(import.meta.dirname, "dist")])
  fs.rmSync(folder, { recursive: true, force: true });

// The package carries the component itself, and where in it each core module lies.
const modules = {};
for (const [name, data] of Object.entries(files)) {
  if (!name.endsWith(".wasm")) {
    save(name, data);
    continue;
  }
  const start = component.indexOf(data);
  if (start < 0) throw new Error(`jco rewrote ${name}, so it cannot be cut from the component`);
  modules[name] = [start, start + data.length];
}
save("modules.json", JSON.stringify(modules));
save("memwit.wasm", component);
