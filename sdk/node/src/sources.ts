/** The files outside the workspace that a job is offered. */

import { constants } from "node:fs";
import fs from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";

import type * as types from "../generated/interfaces/memwit-memory-types.js";
import { MemwitError, messageOf } from "./errors.js";

const IMPORT_FOLDERS = [".claude/memory", ".claude-mpm/memories", ".tycode/memory", "context", "memory"];
const TRANSCRIPT_KEY = "transcript_path";

export interface Source extends types.Source {
  path: string;
}

function unreadable(path: string, cause: unknown): MemwitError {
  return new MemwitError("invalid-input", `cannot read ${path}: ${messageOf(cause)}`, { cause });
}

export async function fileSource(path: string, name = basename(path)): Promise<Source> {
  try {
    const stats = await fs.stat(path, { bigint: true });
    if (!stats.isFile()) throw new Error("it is not a regular file");
    await fs.access(path, constants.R_OK);
    return { path: resolve(path), name, size: stats.size, modified: stats.mtimeNs / 1_000_000n };
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function readSpan(sources: Source[], span: types.Span): Promise<Uint8Array> {
  const source = sources[span.source];
  if (!source) throw new MemwitError("component", "the component asked for a file that it was not offered");
  const left = source.size - span.offset;
  const length = Number(span.length < left ? span.length : left);
  if (length <= 0) return new Uint8Array();
  try {
    const start = Number(span.offset);
    const file = await fs.open(source.path);
    const parts = await file
      .createReadStream({ start, end: start + length - 1, highWaterMark: 1 << 20 })
      .toArray();
    return Buffer.concat(parts as Buffer[]);
  } catch (error) {
    throw unreadable(source.path, error);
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
  const walk = async (prefix: string, wanted: RegExp) => {
    for (const item of await fs.readdir(join(root, prefix), { withFileTypes: true }).catch(passOver)) {
      const name = prefix + item.name;
      if (item.isDirectory()) {
        if (prefix !== "") await walk(`${name}/`, wanted);
      } else if (wanted.test(item.name) && (!item.isSymbolicLink() || (await staysInside(name)))) {
        await fileSource(join(root, name), name).then((source) => sources.push(source), passOver);
      }
    }
  };

  await walk("", /.\.md$/i);
  for (const folder of IMPORT_FOLDERS) {
    const stats = await fs.stat(join(root, folder)).catch(() => undefined);
    if (stats?.isDirectory() && (await staysInside(folder))) await walk(`${folder}/`, /.\.(md|json|log)$/i);
  }
  sources.sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
  return { sources, warnings: warnings.sort() };
}
