/** JavaScript values as the component's arguments. */

import type { Content } from "../../generated/interfaces/memwit-memory-files.js";
import { MemwitError, messageOf } from "./errors.js";

/** One object, several, or JSON lines as text or bytes. */
export type Lines<T> = T | readonly T[] | string | Uint8Array;

function mended(this: Record<string, unknown>, key: string, item: unknown): unknown {
  // Half an emoji, as `slice` leaves behind, would become an escape that is not valid text.
  if (typeof item === "string") return item.toWellFormed();
  // Memory keeps no image of a message, and its bytes would be spelt out one by one.
  return ArrayBuffer.isView(this[key]) ? "" : item;
}

export function json(value: unknown): string {
  try {
    return JSON.stringify(value ?? null, mended);
  } catch (cause) {
    throw new MemwitError("invalid-input", `the argument is not JSON: ${messageOf(cause)}`, { cause });
  }
}

export function content(lines: Lines<object>): Content {
  if (lines instanceof Uint8Array) return [{ tag: "bytes", val: lines }];
  return [{ tag: "text", val: typeof lines === "string" ? lines : [lines].flat().map(json).join("\n") }];
}

export function text(name: string, value: unknown): string {
  if (typeof value !== "string") throw new MemwitError("invalid-input", `\`${name}\` must be a string`);
  return value;
}

export function optionalText(name: string, value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : text(name, value);
}

export function integer(name: string, value: unknown, least = Number.MIN_SAFE_INTEGER): bigint | undefined {
  if (value === undefined || value === null) return undefined;
  if (Number.isSafeInteger(value) && (value as number) >= least) return BigInt(value as number);
  const bound = least === Number.MIN_SAFE_INTEGER ? "" : `, ${String(least)} or more`;
  throw new MemwitError("invalid-input", `\`${name}\` must be a whole number${bound}`);
}

export function list<T>(name: string, value: readonly T[]): readonly T[] {
  if (!Array.isArray(value)) throw new MemwitError("invalid-input", `\`${name}\` must be an array`);
  return value as readonly T[];
}

/** Renames an object's own fields as the component's JSON has them. */
export function snakeCase(fields: object): object {
  const rename = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [rename(name), value]));
}
