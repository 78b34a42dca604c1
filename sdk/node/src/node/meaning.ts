/** Where the model of search by meaning is kept, and how its published files are fetched. */

import fs from "node:fs/promises";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { MemwitError, messageOf } from "../core/errors.js";
import type { JobOptions } from "../core/options.js";
import type { MeaningInstalled } from "../core/reports.js";
import type { Source } from "../core/sources.js";
import { dataFolder, variable } from "./environment.js";
import { fileSource } from "./sources.js";

const HUB = "https://huggingface.co";
/** The commit whose files the component's hashes are of. */
const REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
const PROXIES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];

/** The folder that every host uses for this user, unless one was `chosen`. */
export function meaningFolder(chosen: string | undefined): string {
  return resolve(chosen ?? variable("MEMWIT_MEANING_DIR") ?? join(dataFolder(), "memwit/meaning"));
}

/** The wanted files that `folder` holds. The component says what is missing. */
export async function modelSources(wanted: MeaningInstalled, folder: string): Promise<Source[]> {
  const paths = wanted.files.map((file) => join(folder, file.name)).filter((path) => existsSync(path));
  return Promise.all(paths.map((path) => fileSource(path)));
}

/** Downloads the wanted files into a temporary folder, which lasts until `use` is done with it. */
export async function withDownload<T>(
  wanted: MeaningInstalled,
  { signal, onProgress }: JobOptions,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const hub = (variable("HF_ENDPOINT") ?? HUB).replace(/\/+$/, "");
  const total = wanted.files.reduce((sum, file) => sum + file.size, 0);
  const folder = await fs.mkdtemp(join(tmpdir(), "memwit-"));
  try {
    let done = 0;
    for (const { name, size } of wanted.files) {
      await withNewFile(join(folder, name), async (file) => {
        const end = done + size;
        for await (const chunk of body(`${hub}/${wanted.model}`, name, signal)) {
          await file.writeFile(chunk);
          done += chunk.length;
          // One byte more is enough for the component to refuse the file.
          if (done > end) break;
          onProgress?.({ done, total });
        }
      });
    }
    return await use(folder);
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

async function withNewFile(path: string, write: (file: fs.FileHandle) => Promise<void>): Promise<void> {
  const file = await fs.open(path, "a");
  await write(file).finally(() => file.close());
}

async function* body(repository: string, name: string, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  // Node's own `fetch` ignores the proxy variables.
  const { Agent, EnvHttpProxyAgent, fetch } = await import("undici");
  let dispatcher;
  try {
    dispatcher = PROXIES.some(variable) ? new EnvHttpProxyAgent() : new Agent();
    // `fetch` drops the token at a redirect to another origin, such as the hub's content network.
    const token = variable("HF_TOKEN")?.trim();
    if (token && !/^[!-~]+$/.test(token)) throw new Error("HF_TOKEN has a character that no token has");
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const request = { dispatcher, headers, signal: signal ?? null };
    let answer = await fetch(`${repository}/resolve/${REVISION}/${name}`, request);
    // A mirror may have only the branch.
    if ([403, 404].includes(answer.status))
      answer = await fetch(`${repository}/resolve/main/${name}`, request);
    if (answer.status === 401) throw new Error("http status: 401; check HF_TOKEN, or unset it");
    if (!answer.ok || !answer.body) throw new Error(`http status: ${String(answer.status)}`);
    yield* answer.body as AsyncIterable<Uint8Array>;
  } catch (error) {
    signal?.throwIfAborted();
    const cause = firstCause(error);
    const fix = "try again, or fetch the files yourself and give their folder as `from`";
    throw new MemwitError("other", `cannot download ${name}: ${cause}; ${fix}`, { cause: error });
  } finally {
    await dispatcher?.destroy();
  }
}

/** `fetch` wraps a proxy's refusal twice. */
function firstCause(error: unknown): string {
  const { cause } = error as Error;
  return cause ? firstCause(cause) : messageOf(error);
}
