/** Converts between callers' values and jco's, by the types of `wit/`. "The JSON form" in `world.wit` has the rules. */

import schema from "../../generated/wit.js";
import { json, jsonLines } from "./arguments.js";
import { MemwitError } from "./errors.js";

type Type =
  | ("bool" | "u8" | "u32" | "u64" | "s64" | "f64" | "string" | "time" | "json" | "bytes")
  | { option: Type }
  | { list: Type }
  | { map: Type }
  | { named: string };

/** A field, a case or a parameter. `json` is its name in a report. */
export interface Member {
  name: string;
  json: string;
  type: Type;
  omit?: true;
}

interface Definition {
  name: string;
  kind: "record" | "enum" | "variant";
  members: Member[];
  open?: true;
}

interface Export {
  name: string;
  parameters: Member[];
  answer: string;
  job: boolean;
}

type Fields = Record<string, unknown>;

const { types, exports } = schema as { types: Definition[]; exports: Export[] };
const DEFINITIONS = new Map(types.map((definition) => [definition.name, definition]));
const EXPORTS = new Map(exports.map((each) => [each.name, each]));
const RANGES = {
  u8: [0, 0xff],
  u32: [0, 0xffff_ffff],
  u64: [0, Number.MAX_SAFE_INTEGER],
  s64: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
} as const;
const camelNames = new Map<string, string>();

export function camelCase(name: string): string {
  let camel = camelNames.get(name);
  if (camel === undefined) {
    camel = name.replace(/[-_](.)/g, (_, letter: string) => letter.toUpperCase());
    camelNames.set(name, camel);
  }
  return camel;
}

export function exportOf(name: string): Export {
  return EXPORTS.get(name) as Export;
}

/** The names under which a caller gives these members. */
export function namesOf(members: readonly Member[]): string[] {
  return members.map((member) => camelCase(member.json));
}

export function fieldsOf(type: Type): Member[] {
  return definitionOf(type as { named: string }).members;
}

function definitionOf({ named }: { named: string }): Definition {
  return DEFINITIONS.get(named) as Definition;
}

/** Checks what a caller gave as `name`, and gives it as jco takes it. */
export function toJco(type: Type, value: unknown, name: string): unknown {
  const isMissing = value === undefined || value === null;
  if (typeof type === "string") return type === "bool" && isMissing ? false : toScalar(type, value, name);
  if ("option" in type) return isMissing ? undefined : toJco(type.option, value, name);
  if ("list" in type) {
    if (!isMissing && !Array.isArray(value)) throw wrong(name, "an array");
    const items = (value ?? []) as unknown[];
    return Array.from(items, (item, place) => toJco(type.list, item, `${name}[${String(place)}]`));
  }
  if ("map" in type) {
    const pairs = Object.entries(object(value ?? {}, name));
    return pairs.map(([key, item]) => [key, toJco(type.map, item, `${name}.${key}`)]);
  }

  const { kind, members, open } = definitionOf(type);
  if (kind === "enum") {
    const chosen = members.find((member) => member.json === value);
    if (!chosen) throw wrong(name, `one of ${members.map((member) => member.json).join(", ")}`);
    return chosen.name;
  }
  if (kind === "variant" && members.some((member) => member.name === "json")) {
    return { tag: "json", val: jsonLines(value) };
  }
  const given = object(value, name);
  const names = namesOf(members);
  const unknown = open ? undefined : Object.keys(given).find((key) => !names.includes(key));
  if (unknown !== undefined) {
    throw new MemwitError(
      "invalid-input",
      `\`${name}\` has no field \`${unknown}\`; it takes ${names.join(", ")}`,
    );
  }
  if (kind === "record") return toRecord(members, given, `${name}.`);
  const chosen = members.find((member) => camelCase(member.json) in given) as Member;
  return { tag: chosen.name, val: toJco(chosen.type, given[camelCase(chosen.json)], name) };
}

/** Takes these members from `given`, and ignores whatever else it has. */
export function toRecord(members: readonly Member[], given: object, prefix = ""): Fields {
  const record: Fields = {};
  for (const { name, json, type } of members) {
    const key = camelCase(json);
    record[camelCase(name)] = toJco(type, (given as Fields)[key], prefix + key);
  }
  return record;
}

function toScalar(type: Extract<Type, string>, value: unknown, name: string): unknown {
  switch (type) {
    case "bool":
      if (typeof value === "boolean") return value;
      throw wrong(name, "true or false");
    case "string":
      if (typeof value === "string") return value;
      throw wrong(name, "a string");
    case "time":
      if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
      if (typeof value === "string") return value;
      throw wrong(name, "a string or a valid Date");
    case "json":
      return typeof value === "string" ? value : json(value);
    case "bytes":
      if (value instanceof Uint8Array) return value;
      throw wrong(name, "a Uint8Array");
    case "f64":
      if (Number.isFinite(value)) return value;
      throw wrong(name, "a number");
    default: {
      const [least, most] = RANGES[type];
      const number = value as number;
      if (!Number.isInteger(number)) throw wrong(name, "a whole number");
      if (number < least) throw wrong(name, `${String(least)} or more`);
      if (number > most) throw wrong(name, `${String(most)} at most`);
      return type === "u64" || type === "s64" ? BigInt(number) : number;
    }
  }
}

/** Returns a value of jco's as a report has it. */
export function fromJco(type: Type, value: unknown): unknown {
  if (type === "json") return JSON.parse(value as string);
  if (typeof type === "string") return typeof value === "bigint" ? Number(value) : value;
  if ("option" in type) return value === undefined ? null : fromJco(type.option, value);
  if ("list" in type) return Array.from(value as unknown[], (item) => fromJco(type.list, item));
  if ("map" in type) {
    const pairs = value as [string, unknown][];
    return Object.fromEntries(pairs.map(([key, item]) => [key, fromJco(type.map, item)]));
  }

  const { kind, members } = definitionOf(type);
  if (kind === "enum") return members.find((member) => member.name === value)?.json;
  if (kind === "variant") {
    const { tag, val } = value as { tag: string; val: unknown };
    const chosen = members.find((member) => member.name === tag) as Member;
    return { [chosen.json]: fromJco(chosen.type, val) };
  }
  const record: Fields = {};
  for (const member of members) {
    const item = (value as Fields)[camelCase(member.name)];
    if (!member.omit || !isBlank(member.type, item)) record[member.json] = fromJco(member.type, item);
  }
  return record;
}

function isBlank(type: Type, value: unknown): boolean {
  if (typeof type === "object" && "option" in type) return value === undefined;
  return value === false || (value as unknown[]).length === 0;
}

function object(value: unknown, name: string): Fields {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw wrong(name, "an object");
  return value as Fields;
}

function wrong(name: string, wanted: string): MemwitError {
  return new MemwitError("invalid-input", `\`${name}\` must be ${wanted}`);
}
