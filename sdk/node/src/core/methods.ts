import type { Awaitable } from "../store/store.js";
import {
  content,
  integer,
  isSame,
  json,
  type Lines,
  list,
  optionalText,
  revived,
  snakeCase,
  type StandIns,
  text,
} from "./arguments.js";
import type { Caller } from "./caller.js";
import { MemwitError } from "./errors.js";
import { JOB, type JobOptions, known, type NoOptions } from "./options.js";
import type * as R from "./reports.js";
import type * as Q from "./requests.js";
import type { Source } from "./sources.js";

/** Gives a method's options as an export's JSON request, if it knows them all. */
function request<T extends object>(method: string, options: T, names: readonly (keyof T & string)[]): string {
  return json(snakeCase(known(method, options, names)));
}

/**
 * A method for each export in `wit/exports.wit`, but for those that each entry point offers files to in its
 * own way. Each resolves to the export's report or rejects with a {@link MemwitError}. `F` stands for a
 * file outside the workspace: a path in Node, and a `File` elsewhere.
 */
export abstract class Methods<F> {
  readonly #offer: (file: F) => Awaitable<Source>;
  readonly #caller: Caller;

  constructor(caller: Caller, offer: (file: F) => Awaitable<Source>) {
    this.#caller = caller;
    this.#offer = offer;
  }

  protected get caller(): Caller {
    return this.#caller;
  }

  /** Creates whatever is missing of a new workspace. Safe to repeat. */
  async init(options: NoOptions = {}): Promise<R.Initialised> {
    known("init", options, []);
    return this.#caller.call("init");
  }

  async status(options: NoOptions = {}): Promise<R.Status> {
    known("status", options, []);
    return this.#caller.call("status");
  }

  /** Finds damage, and with `fix` repairs it. */
  async doctor(options: { fix?: boolean } = {}): Promise<R.Diagnosis> {
    const { fix = false } = known("doctor", options, ["fix"]);
    return this.#caller.call("doctor", fix);
  }

  /** Does all that is due and may need the model: silent turns, compression, curation, compaction. */
  async maintain(options: JobOptions = {}): Promise<R.Maintained> {
    return this.#caller.job("maintain", known("maintain", options, JOB), (cursor) => [cursor]);
  }

  /**
   * Appends events or chat messages to a session. If any is malformed, none is stored. Messages that the
   * session has already are skipped, so you can pass the whole history each time.
   */
  async record(
    session: string,
    events: Lines<Q.SessionEvent | Q.Message>,
    options: NoOptions = {},
  ): Promise<R.Receipt> {
    known("record", options, []);
    return this.#caller.call("record", text("session", session), content(events));
  }

  /** Runs an events file or an agent's transcript through the whole loop, at its own times. */
  async replay(file: F, options: { session?: string } & JobOptions = {}): Promise<R.Replayed> {
    const session = optionalText("session", known("replay", options, ["session", ...JOB]).session);
    const sources = [await this.#offer(file)];
    return this.#caller.job("replay", options, (cursor, feed) => [session, feed, cursor], sources);
  }

  /** Replays past transcripts, which should come oldest first. An unchanged one is not read again. */
  async backfill(
    files: readonly F[],
    options: { dryRun?: boolean } & JobOptions = {},
  ): Promise<R.Backfilled> {
    const { dryRun = false } = known("backfill", options, ["dryRun", ...JOB]);
    const sources = await Promise.all(list("files", files).map(async (file) => this.#offer(file)));
    return this.#caller.job("backfill", options, (cursor, feed) => [dryRun, feed, cursor], sources);
  }

  /** Makes cards of commits, given newest first. `follow` leaves out those older than the workspace. */
  async recordCommits(
    commits: Lines<Q.Commit>,
    options: { dryRun?: boolean; follow?: boolean } = {},
  ): Promise<R.CommitsRecorded> {
    return this.#caller.call(
      "recordCommits",
      content(commits),
      request("recordCommits", options, ["dryRun", "follow"]),
    );
  }

  /** Asks the policy. `tokens` is how full the agent's context is, and `window` how much it holds. */
  async shouldFlush(session: string, usage: { tokens?: number; window?: number } = {}): Promise<R.Verdict> {
    known("shouldFlush", usage, ["tokens", "window"]);
    const [tokens, window] = [integer("tokens", usage.tokens), integer("window", usage.window, 0)];
    return this.#caller.call(
      "shouldFlush",
      text("session", session),
      tokens === undefined ? tokens : { tokens, window },
    );
  }

  /** Writes the session's snapshot and, if there is a model, runs the silent turn. */
  async flush(session: string, options: { tokens?: number } & JobOptions = {}): Promise<R.Flushed> {
    const tokens = integer("tokens", known("flush", options, ["tokens", ...JOB]).tokens);
    return this.#caller.job("flush", options, (cursor) => [text("session", session), tokens, cursor]);
  }

  /** The silent turn's prompts, to run in your own agent loop. */
  async turnPrompts(session: string, options: NoOptions = {}): Promise<R.Prompts> {
    known("turnPrompts", options, []);
    return this.#caller.call("turnPrompts", text("session", session));
  }

  /** Ends such a turn. Give no `reply` if the agent wrote the notes file itself. */
  async turnDone(session: string, options: { tokens?: number; reply?: string } = {}): Promise<R.Turn> {
    const { tokens, reply } = known("turnDone", options, ["tokens", "reply"]);
    return this.#caller.call(
      "turnDone",
      text("session", session),
      integer("tokens", tokens),
      optionalText("reply", reply),
    );
  }

  /** The newest snapshots, newest first. */
  async listFlushes(options: NoOptions = {}): Promise<R.Snapshots> {
    known("listFlushes", options, []);
    return this.#caller.call("listFlushes");
  }

  /** One snapshot by name, or the newest. */
  async readFlush(name?: string, options: NoOptions = {}): Promise<R.Document> {
    known("readFlush", options, []);
    return this.#caller.call("readFlush", optionalText("name", name));
  }

  /** Adds an item to an agent's memory, in the section for its `type` or in one by name. */
  async learn(
    agent: string,
    lesson: string,
    where: { type?: string; section?: string } = {},
  ): Promise<R.Learned> {
    known("learn", where, ["type", "section"]);
    const [type, section] = [optionalText("type", where.type), optionalText("section", where.section)];
    if (type !== undefined && section !== undefined) {
      throw new MemwitError("invalid-input", "give `type` or `section`, not both");
    }
    const byType = type === undefined ? undefined : ({ tag: "learning-type", val: type } as const);
    const placement = section === undefined ? byType : ({ tag: "section", val: section } as const);
    return this.#caller.call("learn", text("agent", agent), text("lesson", lesson), placement);
  }

  /** An agent's memory, created on first use. */
  async readAgent(agent: string, options: NoOptions = {}): Promise<R.Document> {
    known("readAgent", options, []);
    return this.#caller.call("readAgent", text("agent", agent));
  }

  /** Summarises what no summary covers yet. `force` overrides the cooldown and the back-off. */
  async compress(options: { force?: boolean } & JobOptions = {}): Promise<R.Compressed> {
    const { force = false } = known("compress", options, ["force", ...JOB]);
    return this.#caller.job("compress", options, (cursor) => [force, cursor]);
  }

  /** Appends a fact to the log. */
  async remember(fact: string, options: Q.FactOptions = {}): Promise<R.Remembered> {
    known("remember", options, ["source", "replaces", "tags", "triggers", "expires", "private"]);
    return this.#caller.call("addFact", json({ ...options, text: text("fact", fact) }));
  }

  /** Appends many. If any is malformed, none is stored. */
  async rememberMany(memories: Lines<Q.Memory>, options: NoOptions = {}): Promise<R.RememberedMany> {
    known("rememberMany", options, []);
    return this.#caller.call("rememberMany", content(memories));
  }

  /** Rolls the log's summary forward. `force` overrides the back-off. */
  async compact(options: { force?: boolean } & JobOptions = {}): Promise<R.Compacted> {
    const { force = false } = known("compact", options, ["force", ...JOB]);
    return this.#caller.job("compact", options, (cursor) => [force, cursor]);
  }

  /**
   * Records the messages that are new, and gives the list to send, within the budget. You can pass the whole
   * history each time.
   */
  async compactMessages<M extends Q.Message>(
    session: string,
    messages: readonly M[],
    options: Q.CompactRequest & JobOptions,
  ): Promise<R.MessagesCompacted<M>> {
    const names = ["budget", "keepTurns", "inputTokens", "context", ...JOB] as const;
    const { budget, keepTurns, inputTokens, context } = known("compactMessages", options, names);
    const given = [...list("messages", messages)];
    const standIns: StandIns = new Map();
    const asked = json(snakeCase({ budget, keepTurns, inputTokens, context }));
    const args = [text("session", session), json(given, standIns), asked] as const;
    const report: R.MessagesCompacted<M> = await this.#caller.job("compactMessages", options, (cursor) => [
      ...args,
      cursor,
    ]);
    const sent = JSON.parse(args[1]) as unknown[];
    report.messages = report.messages.map((message, place) => {
      const origin = report.origins[place] ?? -1;
      return isSame(message, sent[origin]) ? (given[origin] as M) : revived(message, standIns);
    });
    return report;
  }

  /** What the next prompt should carry. */
  async context(options: Q.ContextRequest = {}): Promise<R.Briefing> {
    const names = [
      "session",
      "query",
      "budget",
      "moment",
      "sources",
      "forClient",
      "explain",
      "handover",
    ] as const;
    return this.#caller.call("context", request("context", options, names));
  }

  /** Ranked search of everything. The query is plain text. */
  async recall(query: string, options: Q.RecallRequest = {}): Promise<R.Found> {
    const names = [
      "limit",
      "agent",
      "session",
      "since",
      "until",
      "kind",
      "origin",
      "branch",
      "file",
      "tag",
      "explain",
    ] as const;
    const args = [text("query", query), request("recall", options, names)] as const;
    for (;;) {
      const found: R.Found & { indexing?: true } = await this.#caller.call("recall", ...args);
      if (!found.indexing) return found;
    }
  }

  /** One item in full with its history, or the card of the session with this name. */
  async show(id: string, options: NoOptions = {}): Promise<R.Item> {
    known("show", options, []);
    return this.#caller.call("show", text("id", id));
  }

  /** Takes an item out of memory. `purge` also erases its text from every file. */
  async forget(id: string, options: { purge?: boolean } = {}): Promise<R.Forgotten> {
    const { purge = false } = known("forget", options, ["purge"]);
    return this.#caller.call("forget", text("id", id), purge);
  }

  /** Takes many items, whole sessions or a literal value out of memory, or tells what that would change. */
  async forgetMany(options: Q.ForgetRequest = {}): Promise<R.ForgottenMany> {
    const names = ["ids", "sessions", "value", "purge", "dryRun", "force"] as const;
    return this.#caller.call("forgetMany", request("forgetMany", options, names));
  }

  /** Undoes a `forget` of facts or notes. A purge has no undo. */
  async restore(ids: readonly string[], options: NoOptions = {}): Promise<R.Restored> {
    known("restore", options, []);
    return this.#caller.call("restore", json({ ids }));
  }

  /** One page of the facts in force, or of the cards, newest first. */
  async list(options: Q.ListRequest = {}): Promise<R.Listing> {
    const names = [
      "kind",
      "limit",
      "cursor",
      "origin",
      "session",
      "branch",
      "text",
      "file",
      "tag",
      "ids",
      "pinned",
      "shared",
      "since",
      "until",
    ] as const;
    return this.#caller.call("list", request("list", options, names));
  }

  /** Pins a fact, so that it never drops out of context. `pinned: false` unpins it. */
  async pin(id: string, options: { pinned?: boolean } = {}): Promise<R.Pinned> {
    const { pinned = true } = known("pin", options, ["pinned"]);
    return this.#caller.call("pin", text("id", id), pinned);
  }

  /** Writes private items to the log that git takes, without their quotes and sessions, or `undo`es that. */
  async share(ids: readonly string[], options: { dryRun?: boolean; undo?: boolean } = {}): Promise<R.Shared> {
    return this.#caller.call(
      "share",
      json(snakeCase({ ...known("share", options, ["dryRun", "undo"]), ids })),
    );
  }

  /** Has the model turn every waiting session into facts. `force` overrides the back-off. */
  async curate(options: { force?: boolean } & JobOptions = {}): Promise<R.Curated> {
    const { force = false } = known("curate", options, ["force", ...JOB]);
    return this.#caller.job("curate", options, (cursor) => [force, cursor]);
  }

  /** One page of a session's events. */
  async readSession(session: string, options: Q.SessionRequest = {}): Promise<R.SessionPage> {
    const page = request("readSession", options, ["from", "limit", "around", "as"]);
    return this.#caller.call("readSession", text("session", session), page);
  }

  /** The notes, agents' files and summaries, or with a `path` the content of one. */
  documents(options: { path: string }): Promise<R.DocumentWithItems>;
  documents(options?: { path?: undefined }): Promise<R.Documents>;
  async documents(options: { path?: string } = {}): Promise<R.Documents | R.DocumentWithItems> {
    return this.#caller.call("documents", request("documents", options, ["path"]));
  }

  /** Figures of the caller's scope, and of its last `days` (30). */
  async statistics(options: { days?: number } = {}): Promise<R.Statistics> {
    return this.#caller.call("statistics", request("statistics", options, ["days"]));
  }

  /** Pauses recording in the caller's scope. `paused: false` resumes it. */
  async pause(options: { paused?: boolean } = {}): Promise<R.Paused> {
    const { paused = true } = known("pause", options, ["paused"]);
    return this.#caller.call("pause", paused);
  }

  /** Removes the sessions that ended more than `days` ago, by default the config's `retention.days`. */
  async gc(options: { days?: number; dryRun?: boolean } & JobOptions = {}): Promise<R.Collected> {
    const { days, dryRun } = known("gc", options, ["days", "dryRun", ...JOB]);
    return this.#caller.job("gc", options, (cursor) => [json({ days, dry_run: dryRun }), cursor]);
  }

  /** One page of the workspace's users. */
  async listUsers(options: { limit?: number; cursor?: string | null } = {}): Promise<R.Users> {
    return this.#caller.call("listUsers", request("listUsers", options, ["limit", "cursor"]));
  }

  /** Removes all of a user's files, once their model jobs have ended. Safe to repeat. */
  async eraseUser(user: string, options: NoOptions = {}): Promise<R.Erased> {
    known("eraseUser", options, []);
    return this.#caller.call("eraseUser", text("user", user));
  }

  /** Runs `maintain` for shared memory, and for each user who has work due. */
  async maintainAll(options: JobOptions = {}): Promise<R.MaintainedAll> {
    return this.#caller.job("maintainAll", known("maintainAll", options, JOB), (cursor) => [cursor]);
  }

  /** One page of all that the caller's own scope holds. */
  async exportMemory(options: { cursor?: string | null } = {}): Promise<R.Exported> {
    return this.#caller.call("exportMemory", request("exportMemory", options, ["cursor"]));
  }

  /** The tools to offer a model. It needs no workspace. */
  async listTools(options: NoOptions = {}): Promise<R.Tools> {
    known("listTools", options, []);
    return this.#caller.call("listTools");
  }

  /** Runs a model's call of a tool. `input` is its arguments, as an object or as JSON. */
  async callTool(name: string, input: unknown, options: NoOptions = {}): Promise<R.ToolResult> {
    known("callTool", options, []);
    const given = typeof input === "string" ? input : json(input ?? {});
    return this.#caller.call("callTool", text("name", name), given);
  }
}
