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
      const address = `${hub}/${wanted.model}/resolve/main/${name}`;
      await withNewFile(join(folder, name), async (file) => {
        const end = done + size;
        for await (const chunk of body(name, address, signal)) {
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

async function* body(name: string, address: string, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  try {
    const answer = await fetch(address, { signal: signal ?? null });
    if (!answer.ok || !answer.body) throw new Error(`http status: ${String(answer.status)}`);
    yield* answer.body as AsyncIterable<Uint8Array>;
  } catch (error) {
    signal?.throwIfAborted();
    const cause = messageOf((error as Error).cause ?? error);
    const fix = "try again, or fetch the files yourself and give their folder as `from`";
    throw new MemwitError("other", `cannot download ${name}: ${cause}; ${fix}`, { cause: error });
  }
}
