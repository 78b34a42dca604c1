/** What a call may do with the files, as `wit/imports.wit` has it. None of this trusts the component or a store. */

import type { Area, StoreInfo } from "../../generated/interfaces/memwit-memory-files.js";
import type { AreaQuestion } from "../core/questions.js";

const SPEND_OF_ALL = "state/spend-total.json";

export interface Access {
  readOnly: boolean;
  /** The folder of the user to whom the call is confined. */
  home: string | undefined;
}

/** Returns the reason if the question is not allowed. */
export function objection(access: Access, offered: StoreInfo, question: AreaQuestion): string | undefined {
  const { area, ask, args } = question;
  if (area !== "own" && !(area === "shared" ? offered.split : offered[area]))
    return `there is no area ${area}`;
  if (ask === "list" || ask === "unlock" || ask === "prefetch") return undefined;
  const confined = `${args[0]} is out of reach of a call that is confined to its user`;
  if (ask === "stat" || ask === "read" || ask === "folderVersion")
    return mayRead(access, area, args[0]) ? undefined : confined;

  // A lock counts too: it leaves a file behind, and would let a reader hold up the writers.
  if (access.readOnly) return "the workspace was opened read-only";
  if (area === "meaning" || area === "global") return `the area ${area} is read-only`;
  const { targetArea = area } = question;
  if (targetArea !== area && targetArea !== "own")
    return `${args[0]} cannot be moved out of the area ${area}`;
  if (access.home === undefined) return undefined;
  if (area === "own" && (ask === "lock" || (ask === "put" && args[0] === SPEND_OF_ALL))) return undefined;
  const changed = ask === "rename" ? [args[0], args[1]] : [args[0]];
  return changed.every((path) => path.startsWith(`${access.home}/`)) ? undefined : confined;
}

export function mayRead({ home }: Access, area: Area, path: string): boolean {
  if (home === undefined || area === "meaning" || `${path}/`.startsWith(`${home}/`)) return true;
  // A file system may ignore case and some characters.
  const folded = path
    .replaceAll("\u017f", "s")
    .replace(/\P{ASCII}/gu, "")
    .toLowerCase();
  return !folded.startsWith("memory/users/");
}

/** Returns the path of a user's folder. */
export function homeOf(user: string): string {
  const id = user
    .toWellFormed()
    .replace(/^\p{White_Space}+|\p{White_Space}+$/gu, "")
    .normalize("NFC");
  const isDevice = /^(con|prn|aux|nul|(com|lpt)\p{N})(\.|$)/iu.test(id);
  const characters = [...id];
  let stem = "";
  let capitals = 0n;
  for (const [place, character] of characters.entries()) {
    if (/[A-Z]/.test(character)) capitals |= 1n << BigInt(place);
    const isInnerDot = character === "." && place > 0 && place < characters.length - 1;
    const stays = (isInnerDot || isPlain(character)) && !(place === 0 && isDevice);
    stem += stays ? character : escaped(character);
  }
  return `memory/users/${stem}${capitals > 0n ? `+${capitals.toString(16)}` : ""}`;
}

function isPlain(character: string): boolean {
  if (/[\w@-]/.test(character)) return true;
  return /[\p{Alphabetic}\p{N}]/u.test(character) && character.toUpperCase().toLowerCase() === character;
}

function escaped(character: string): string {
  const bytes = new TextEncoder().encode(character);
  return Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, "0")}`).join("");
}
