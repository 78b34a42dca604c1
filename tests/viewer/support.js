// A throw-away project, the real command inside it, and a browser on its viewer.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

import { chromium } from "playwright-core";

export const REPOSITORY = path.resolve(import.meta.dirname, "../..");
const BINARY = path.resolve(process.env.MEMWIT_BINARY ?? path.join(REPOSITORY, "target/debug/memwit"));
const CACHE = process.env.MEMWIT_CACHE_DIR ?? path.join(REPOSITORY, "target/tmp/memwit-cache");
/** An hour after the example's last event. */
export const NOW = "2026-03-14T11:00:00Z";

export class Project {
  #base = fs.mkdtempSync(path.join(os.tmpdir(), "memwit-viewer-"));
  #viewers = [];
  root = path.join(this.#base, "library");
  env = { PATH: process.env.PATH, HOME: this.#base, TZ: "UTC", MEMWIT_NOW: NOW, MEMWIT_CACHE_DIR: CACHE };

  /** Starts with a copy of another project's files, or else with a new workspace. */
  constructor(original) {
    fs.mkdirSync(this.root);
    if (original) fs.cpSync(original.root, this.root, { recursive: true, preserveTimestamps: true });
    else this.run(["init"]);
  }

  /** Returns a project that has lived through the sessions in `examples/`. */
  static example() {
    const project = new Project();
    const earlier = ["hold-queue", "isbn-search", "fine-rounding"].map((name) => [name, `earlier/${name}`]);
    for (const [name, file] of [...earlier, ["overdue-notices", "session"]]) {
      project.run(["replay", "--session", name, path.join(REPOSITORY, `examples/${file}.jsonl`)]);
    }
    return project;
  }

  text(args, input = "") {
    const options = { cwd: this.root, env: this.env, input, encoding: "utf8", maxBuffer: 1 << 28 };
    return execFileSync(BINARY, args, options);
  }

  run(args, input) {
    return JSON.parse(this.text(["--json", ...args], input));
  }

  record(session, events) {
    this.run(["record", "--session", session], JSON.stringify(events));
  }

  /** Calls a hook of Claude Code, and gives what it prints. */
  hook(event, session, more = {}) {
    const payload = { hook_event_name: event, session_id: session, cwd: this.root, ...more };
    return this.text(["hook", "claude-code"], JSON.stringify(payload));
  }

  facts(...flags) {
    return this.run([...flags, "list", "--limit", "1000"]).items;
  }

  fact(words) {
    return this.facts().find((fact) => fact.text.includes(words));
  }

  /** Returns the path of a file of the workspace. */
  file(name) {
    return path.join(this.root, ".memwit", name);
  }

  /** Starts the viewer, and gives its address. */
  async view(flags = []) {
    const options = { cwd: this.root, env: this.env, stdio: ["ignore", "pipe", "inherit"] };
    const viewer = spawn(BINARY, ["--json", ...flags, "view", "--no-open"], options);
    this.#viewers.push(viewer);
    const [line] = await once(readline.createInterface(viewer.stdout), "line");
    const { url, error } = JSON.parse(line);
    if (error) throw new Error(error.message);
    return url;
  }

  async stopViewers() {
    for (const viewer of this.#viewers.splice(0)) if (viewer.kill()) await once(viewer, "exit");
  }

  async remove() {
    await this.stopViewers();
    fs.rmSync(this.#base, { recursive: true, maxRetries: 10 });
  }
}

export function launch() {
  const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = process.env.MEMWIT_CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error("install chromium, or name it in MEMWIT_CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
