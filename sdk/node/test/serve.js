// Lets sdk/tests/ drive this host: a line `[method, ...arguments]` in, a report out.
// Its arguments are the workspace's folder or URL, and perhaps the options as JSON.
import { createInterface } from "node:readline";

import { Memwit } from "memwit";

const memory = new Memwit(process.argv[2], JSON.parse(process.argv[3] ?? "{}"));
for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...args] = JSON.parse(line);
  console.log(JSON.stringify(await memory[method](...args)));
}
