// OpenClaw asks for its tools synchronously, so the component's definitions are written out beforehand.

import { readFileSync, writeFileSync } from "node:fs";
import { MemoryStore, Memwit } from "#memwit";

const { contracts } = JSON.parse(readFileSync("openclaw.plugin.json", "utf8"));
const { instructions, tools } = await new Memwit(new MemoryStore(), { tools: contracts.tools }).listTools();
writeFileSync("dist/tools.json", JSON.stringify({ instructions, tools }));
