import { Failure } from "./failure.js";

const FORBIDDEN = /[\p{Cc}\\:*?"<>|]|[. ]$/u;
const RESERVED = /^(\.git|(con|prn|aux|nul|com\d|lpt\d)(\..*)?)$/is;
const LOCKS = /^state\/locks(\/|$)/i;

function isSegment(segment: string): boolean {
  return (
    segment !== "" && Buffer.byteLength(segment) <= 255 && !FORBIDDEN.test(segment) && !RESERVED.test(segment)
  );
}

/** Whether `path` keeps the rules at the top of `wit/imports.wit`. */
export function isPath(path: string): boolean {
  return Buffer.byteLength(path) <= 1024 && !LOCKS.test(path) && path.split("/").every(isSegment);
}

export function checkPath(path: string): void {
  if (!isPath(path))
    throw new Failure("invalid-path", `${JSON.stringify(path.slice(0, 100))} is not a valid path`);
}

/** Caches can be rebuilt, so they are not synced. */
export function isDurable(path: string): boolean {
  return !/^(memory\/users\/[^/]+\/)?cache\//.test(path);
}

export function isLockName(name: string): boolean {
  return /^[a-z0-9-]{1,64}$/.test(name) && isSegment(name);
}
