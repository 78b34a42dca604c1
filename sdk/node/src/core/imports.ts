/** The component's imports. Each call of one becomes a question, which must be answered at once. */

import type * as clock from "../../generated/interfaces/memwit-memory-clock.js";
import type * as files from "../../generated/interfaces/memwit-memory-files.js";
import type * as llm from "../../generated/interfaces/memwit-memory-llm.js";
import { mayRead, objection } from "../store/access.js";
import type { Condition, Entry, Excerpt, Range, Written } from "../store/store.js";
import type { Answer, Call, Question } from "./questions.js";

/** The call that is running, and what the host has for it. */
export interface Running {
  call: Call;
  offered: files.StoreInfo;
  answer: (question: Question) => Answer;
}

interface Imports {
  "memwit:memory/files": typeof files;
  "memwit:memory/clock": typeof clock;
  "memwit:memory/llm": typeof llm;
}

export function importsFor(running: () => Running): Imports {
  const offered = (): files.StoreInfo => {
    const { call, offered } = running();
    return call.access.home === undefined ? offered : { ...offered, global: false };
  };
  const answerTo = (question: Question): Answer => {
    const { call, answer } = running();
    const message = "area" in question && objection(call.access, offered(), question);
    return message ? { failure: { kind: "denied", message } } : answer(question);
  };
  const ask = <T>(question: Question): T => {
    const answer = answerTo(question);
    if ("value" in answer) return answer.value as T;
    // jco hands `payload` to the component as the import's error.
    throw Object.assign(new Error(answer.failure.message), { payload: answer.failure });
  };
  const write =
    (how: "put" | "append"): typeof files.put =>
    (area, path, data, onlyIf) => {
      const { before, after } = ask<Written>({ ask: how, area, args: [path, data, condition(onlyIf)] });
      return { before, after: entry(after) };
    };
  return {
    "memwit:memory/files": {
      describe: offered,
      stat: (area, path) => {
        const found = ask<Entry | undefined>({ ask: "stat", area, args: [path] });
        return found ? entry(found) : undefined;
      },
      list: (area, ...args) =>
        ask<Entry[]>({ ask: "list", area, args })
          .filter(({ path }) => mayRead(running().call.access, area, path))
          .map(entry),
      read: (area, path, offset, length) => {
        const read = ask<Excerpt>({ ask: "read", area, args: [path, safe(offset), safe(length)] });
        return { content: read.content, entry: entry(read.entry) };
      },
      prefetch: (reads) => {
        const ranges = reads.flatMap(range).filter(({ path }) => mayRead(running().call.access, "own", path));
        if (ranges.length > 0) answerTo({ ask: "prefetch", area: "own", args: [ranges] });
      },
      folderVersion: (area, folder) => ask({ ask: "folderVersion", area, args: [folder] }),
      put: write("put"),
      append: write("append"),
      rename: (area, path, targetArea, target, onlyIf) =>
        ask({ ask: "rename", area, targetArea, args: [path, target, condition(onlyIf)] }),
      remove: (area, path, onlyIf) => ask({ ask: "remove", area, args: [path, condition(onlyIf)] }),
      lock: (area, ...args) => ask({ ask: "lock", area, args }),
      // It has no way to fail. A lock that is left is tried again when the call ends.
      unlock: (area, ...args) => void answerTo({ ask: "unlock", area, args }),
    },
    "memwit:memory/clock": {
      now: () => BigInt(ask<number>({ ask: "now" })),
      utcOffset: (at) => ask({ ask: "utcOffset", at: Number(at) }),
    },
    "memwit:memory/llm": {
      model: () => running().call.model,
      complete: (request) => ask({ ask: "complete", request }),
    },
  };
}

function range({ tag, val }: files.Expected): Range[] {
  if (tag === "listing") return [];
  return [{ path: val.path, offset: tag === "range" ? safe(val.offset) : "end", length: safe(val.length) }];
}

function entry({ path, size, modified, version }: Entry): files.Entry {
  return { path, size: BigInt(size), modified: BigInt(Math.floor(modified)), version };
}

function condition(onlyIf: files.Condition): Condition {
  return onlyIf.tag === "version" ? { version: onlyIf.val } : onlyIf.tag;
}

function safe(count: bigint): number {
  return Math.min(Number(count), Number.MAX_SAFE_INTEGER);
}
