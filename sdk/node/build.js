// Makes generated/ from the component: node build.js PATH/memwit.wasm
import fs from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";

import { transpileBytes } from "@bytecodealliance/jco-transpile";

import { withImportedMemory } from "./host-memory.js";

const [source] = process.argv.slice(2);
if (!source) throw new Error("give the component's path; `memwit component FILE` writes it");
const options = {
  name: "memwit",
  instantiation: "sync",
  wasiShim: false,
  perfSyncFastPath: true,
  minify: true,
};
const { files } = await transpileBytes(fs.readFileSync(source), options);
const { wasm, pages } = withImportedMemory(files["memwit.core.wasm"]);
files["memwit.core.wasm"] = wasm;

const out = join(import.meta.dirname, "generated");
const save = (name, data) => {
  fs.mkdirSync(dirname(join(out, name)), { recursive: true });
  fs.writeFileSync(join(out, name), data);
};
const saveModule = (name, type, value, imports = []) => {
  save(`${name}.js`, [...imports, `export default ${value};\n`].join("\n"));
  save(`${name}.d.ts`, `declare const value: ${type};\nexport default value;\n`);
};
const inRepository = (path) => fs.readFileSync(join(import.meta.dirname, "../..", path), "utf8");

for (const folder of [out, join(import.meta.dirname, "dist")])
  fs.rmSync(folder, { recursive: true, force: true });
for (const [name, data] of Object.entries(files)) save(name, data);

// The core modules inside a script, which every bundler carries along without being told.
const cores = Object.keys(files).filter((name) => name.endsWith(".wasm"));
const packed = Object.fromEntries(cores.map((name) => [name, gzipSync(files[name]).toString("base64")]));
saveModule("packed", "Record<string, string>", JSON.stringify(packed));

// The same as imports, for workerd, which compiles nothing while it runs.
saveModule(
  "compiled",
  "Record<string, WebAssembly.Module>",
  `{ ${cores.map((name, n) => `"${name}": core${n}`).join(", ")} }`,
  cores.map((name, n) => `import core${n} from "./${name}";`),
);

saveModule("initial-pages", "number", pages);
// Node 20 warns of an import of JSON, and parsing a string is quicker than parsing a script.
const wit = JSON.stringify(JSON.parse(inRepository("sdk/node/src/core/schema.json")));
saveModule("wit", "unknown", `JSON.parse(${JSON.stringify(wit)})`);
saveModule("schema", "string", JSON.stringify(inRepository("host/src/store/postgres/schema.sql")));
saveModule("store-steps", "unknown[]", inRepository("tests/conformance/files.json").trim());
