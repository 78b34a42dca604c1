import { StoreError } from "./store.js";

const FORBIDDEN = /[\p{Cc}\\:*?"<>|]|[. ]$/u;
const RESERVED = /^(\.git|(con|prn|aux|nul|com\d|lpt\d)(\..*)?)$/is;
const LOCKS = /^state\/locks(\/|$)/i;

/** A UTF-16 unit takes three bytes at most, so most texts need not be encoded. */
function fits(text: string, bytes: number): boolean {
  return text.length * 3 <= bytes || new TextEncoder().encode(text).length <= bytes;
}

function isSegment(segment: string): boolean {
  return segment !== "" && fits(segment, 255) && !FORBIDDEN.test(segment) && !RESERVED.test(segment);
}

/** Whether `path` keeps the rules at the top of `wit/imports.wit`. */
export function isPath(path: string): boolean {
  return fits(path, 1024) && !LOCKS.test(path) && path.split("/").every(isSegment);
}

export function checkPath(path: string): void {
  if (!isPath(path))
    throw new StoreError("invalid-path", `${JSON.stringify(path.slice(0, 100))} is not a valid path`);
}

/** Caches can be rebuilt, so they are not synced. */
export function isDurable(path: string): boolean {
  return !/^(memory\/users\/[^/]+\/)?cache\//.test(path);
}

export function checkLockName(name: string): void {
  if (!/^[a-z0-9-]{1,64}$/.test(name) || !isSegment(name))
    throw new StoreError("invalid-path", "that is not a valid name for a lock");
}
