/** The files on disk that a job is offered. */

import { constants, createReadStream } from "node:fs";
import fs from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";

import { messageOf } from "../core/errors.js";
import {
  IMPORT_FOLDERS,
  isImportable,
  sortedByName,
  type Source,
  TRANSCRIPT_KEY,
  unreadable,
} from "../core/sources.js";

export async function fileSource(path: string, name = basename(path)): Promise<Source> {
  const absolute = resolve(path);
  const read = async (start: number, end: number) => {
    const stream = createReadStream(absolute, { start, end: end - 1, highWaterMark: 1 << 20 });
    return Buffer.concat((await stream.toArray()) as Buffer[]);
  };
  try {
    const stats = await fs.stat(path, { bigint: true });
    if (!stats.isFile()) throw new Error("it is not a regular file");
    await fs.access(path, constants.R_OK);
    return { name, size: stats.size, modified: stats.mtimeNs / 1_000_000n, read };
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The transcripts that a hook's payload names. The component judges a payload that is not JSON. */
export async function transcripts(payload: string): Promise<Source[]> {
  try {
    const fields = JSON.parse(payload.trim()) as Record<string, string>;
    return [await fileSource(fields[TRANSCRIPT_KEY] ?? "", TRANSCRIPT_KEY)];
  } catch {
    return [];
  }
}

/** The files of a project that may hold another tool's memory, and why any was passed over. */
export async function importable(project: string): Promise<{ sources: Source[]; warnings: string[] }> {
  const sources: Source[] = [];
  const warnings: string[] = [];
  let root: string;
  try {
    root = await fs.realpath(project);
    await fs.readdir(root);
  } catch (error) {
    throw unreadable(project, error);
  }

  // A cloned repository could otherwise link to a private file and have it imported.
  const staysInside = async (name: string) => {
    const real = await fs.realpath(join(root, name)).catch(() => undefined);
    const inside = real !== undefined && join(real, sep).startsWith(join(root, sep));
    if (!inside) warnings.push(`${name} was left out: it is a link that leads out of the folder`);
    return inside;
  };
  const passOver = (error: unknown) => {
    warnings.push(messageOf(error));
    return [];
  };
  const walk = async (prefix: string) => {
    for (const item of await fs.readdir(join(root, prefix), { withFileTypes: true }).catch(passOver)) {
      const name = prefix + item.name;
      if (item.isDirectory()) {
        if (prefix !== "") await walk(`${name}/`);
      } else if (isImportable(name) && (!item.isSymbolicLink() || (await staysInside(name)))) {
        await fileSource(join(root, name), name).then((source) => sources.push(source), passOver);
      }
    }
  };

  await walk("");
  for (const folder of IMPORT_FOLDERS) {
    const stats = await fs.stat(join(root, folder)).catch(() => undefined);
    if (stats?.isDirectory() && (await staysInside(folder))) await walk(`${folder}/`);
  }
  return { sources: sortedByName(sources), warnings: warnings.sort() };
}
