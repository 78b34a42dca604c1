/** The files outside the workspace that a job is offered. */

import type * as types from "../../generated/interfaces/memwit-memory-types.js";
import { MemwitError, messageOf } from "./errors.js";

/** The name under which `hook` is offered a transcript, which is also its key in the payload. */
export const TRANSCRIPT_KEY = "transcript_path";
/** `import-memory` is offered files from these folders, and from the project's root. */
export const IMPORT_FOLDERS = [
  ".claude/memory",
  ".claude-mpm/memories",
  ".tycode/memory",
  "context",
  "memory",
];

export interface Source extends types.Source {
  /** Returns the bytes from `start` up to `end`, which lie within `size`. */
  read(start: number, end: number): Promise<Uint8Array>;
}

export function unreadable(name: string, cause: unknown): MemwitError {
  return new MemwitError("invalid-input", `cannot read ${name}: ${messageOf(cause)}`, { cause });
}

export async function readSpan(sources: readonly Source[], span: types.Span): Promise<Uint8Array> {
  const source = sources[span.source];
  if (!source) throw new MemwitError("component", "the component asked for a file that it was not offered");
  const start = Number(span.offset);
  const end = Math.min(start + Number(span.length), Number(source.size));
  if (end <= start) return new Uint8Array();
  return source.read(start, end).catch((error: unknown) => Promise.reject(unreadable(source.name, error)));
}

/** Says whether `import-memory` is offered the file of this name, from the project's root. */
export function isImportable(name: string): boolean {
  if (!name.includes("/")) return /.\.md$/i.test(name);
  return IMPORT_FOLDERS.some((folder) => name.startsWith(`${folder}/`)) && /[^/]\.(md|json|log)$/i.test(name);
}

/** Sorts by the names' UTF-8, as every host does. */
export function sortedByName(sources: readonly Source[]): Source[] {
  const key = (source: Source) => String.fromCharCode(...new TextEncoder().encode(source.name));
  return sources.toSorted((a, b) => Number(key(a) > key(b)) - Number(key(a) < key(b)));
}
