// Runs the WASI command in Node: `node run.mjs memwit-wasi.wasm --dir FOLDER [OPTION]...`
// It can reach only the folders that `--dir` and `--meaning-dir` name.
import { mkdirSync, readFileSync } from "node:fs";
import { argv, exit } from "node:process";
import { WASI } from "node:wasi";

const [file, ...args] = argv.slice(2);
const preopens = {};
for (const flag of ["--dir", "--meaning-dir"]) {
  const place = args.indexOf(flag) + 1;
  if (place === 0 || place === args.length) continue;
  // WASI cannot set permissions, so the folder is what keeps the files private.
  mkdirSync(args[place], { recursive: true, mode: 0o700 });
  preopens[`/${flag.slice(2)}`] = args[place];
  args[place] = `/${flag.slice(2)}`;
}

const wasi = new WASI({ version: "preview1", args: ["memwit-wasi", ...args], preopens });
const { instance } = await WebAssembly.instantiate(readFileSync(file), wasi.getImportObject());
exit(wasi.start(instance));
