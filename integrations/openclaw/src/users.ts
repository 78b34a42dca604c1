/** Whose memory a turn has. */

import { createHash } from "node:crypto";
import type { Config, Origin, SessionEntry } from "./host.js";

/** Runs that no known person began, and chats that are to leave no trace. */
const NOBODYS = /^(cron|hook|subagent|acp|openai|openresponses):|:incognito-/;
const GROUP = /^([^:]+:(?:group|channel|room):.+?)(?::(?:thread|topic):.*)?$/;
const API_USER = /^(openai|openresponses)-user:/;
const DIRECT = /(^|:)direct:/;

function identify({ sessionKey, channel, senderId }: Origin, entry?: SessionEntry): string | undefined {
  const key = sessionKey?.replace(/^agent:[^:]+:/, "");
  if (!key || NOBODYS.test(key)) return undefined;
  if (API_USER.test(key)) return key;
  // All its members read the reply, so a group has a memory of its own and gets nobody's private one.
  const group = GROUP.exec(key)?.[1];
  if (group) return group;
  if (channel && channel !== "webchat") return senderId && `${channel}:${senderId}`;
  // The operator is typing into another person's chat.
  if (DIRECT.test(key)) return undefined;
  const { source, id } = entry?.createdActor ?? {};
  return source === "profile" && id !== "gateway-owner" ? `profile:${id}` : "owner";
}

export function digest(text: string, digits: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, digits);
}

export function userOf(origin: Origin, entry: SessionEntry | undefined, config: Config): string | undefined {
  const id = identify(origin, entry);
  if (!id) return undefined;
  // memwit takes no slash in a name, and only a short one.
  const name = /^[^/\\]{1,60}$/.test(id) ? id : digest(id, 32);
  return config.users?.[id] ?? name;
}
