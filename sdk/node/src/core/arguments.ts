/** JavaScript values as the component's arguments. */

import { MemwitError, messageOf } from "./errors.js";

/** One object, several, or JSON lines as text or bytes. */
export type Lines<T> = T | readonly T[] | string | Uint8Array;

/** The objects for which JSON has only a text, such as bytes and URLs, by their field and that text. */
export type StandIns = Map<string, unknown>;

function sizeOf(value: unknown): number | undefined {
  if (value instanceof Blob) return value.size;
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer ? value.byteLength : undefined;
}

export function json(value: unknown, standIns: StandIns = new Map()): string {
  function mended(this: Record<string, unknown>, field: string, item: unknown): unknown {
    const original = this[field];
    // Half an emoji, as `slice` leaves behind, would become an escape that is not valid text.
    if (typeof original === "string") return original.toWellFormed();
    const size = sizeOf(original);
    if (size !== undefined) {
      let text = `<${String(size)} bytes>`;
      while ((standIns.get(`${field} ${text}`) ?? original) !== original) text += "+";
      item = text;
    }
    if (typeof item === "string") standIns.set(`${field} ${item}`, original);
    return item;
  }
  try {
    return JSON.stringify(value ?? null, mended);
  } catch (cause) {
    throw new MemwitError("invalid-input", `the argument is not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** Returns a copy of parsed JSON, with the objects in place of their stand-ins. */
export function revived<T>(value: T, standIns: StandIns): T {
  const revive = (field: string, item: unknown) =>
    typeof item === "string" ? (standIns.get(`${field} ${item}`) ?? item) : item;
  return JSON.parse(JSON.stringify(value), revive) as T;
}

/** Compares parsed JSON, whatever the order of its fields. */
export function isSame(one: unknown, other: unknown): boolean {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return one === other;
  const fields = Object.entries(one);
  return (
    fields.length === Object.keys(other).length &&
    fields.every(([name, item]) => isSame(item, (other as Record<string, unknown>)[name]))
  );
}

export function jsonLines(lines: unknown): Uint8Array {
  if (lines instanceof Uint8Array) return lines;
  if (typeof lines === "string") return new TextEncoder().encode(lines);
  const standIns: StandIns = new Map();
  return jsonLines(
    [lines]
      .flat()
      .map((line) => json(line, standIns))
      .join("\n"),
  );
}

export function text(name: string, value: unknown): string {
  if (typeof value !== "string") throw new MemwitError("invalid-input", `\`${name}\` must be a string`);
  return value;
}

export function optionalText(name: string, value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : text(name, value);
}

export function integer(name: string, value: unknown, least: number): number | undefined {
  if (value === undefined || value === null) return undefined;
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number;
  throw new MemwitError("invalid-input", `\`${name}\` must be a whole number, ${String(least)} or more`);
}

export function list<T>(name: string, value: readonly T[]): readonly T[] {
  if (!Array.isArray(value)) throw new MemwitError("invalid-input", `\`${name}\` must be an array`);
  return value as readonly T[];
}
