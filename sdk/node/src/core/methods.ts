import type { Awaitable } from "../store/store.js";
import { isSame, json, type Lines, list, optionalText, revived, type StandIns } from "./arguments.js";
import type { Caller } from "./caller.js";
import { MemwitError } from "./errors.js";
import { type JobOptions, known, type NoOptions } from "./options.js";
import type * as R from "./reports.js";
import type * as Q from "./requests.js";
import type { Source } from "./sources.js";

/**
 * A method for each export in `wit/`, but for those that each entry point offers files to in its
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
    return this.#caller.call("init", {}, options);
  }

  async status(options: NoOptions = {}): Promise<R.Status> {
    return this.#caller.call("status", {}, options);
  }

  /** Finds damage, and with `fix` repairs it. */
  async doctor(options: { fix?: boolean } = {}): Promise<R.Diagnosis> {
    return this.#caller.call("doctor", {}, options);
  }

  /** Does all that is due and may need the model: silent turns, compression, curation, compaction. */
  async maintain(options: JobOptions = {}): Promise<R.Maintained> {
    return this.#caller.call("maintain", {}, options);
  }

  /**
   * Appends events or chat messages to a session. If any is malformed, none is stored. Messages that the
   * session has already are skipped, so you can pass the whole history each time.
   */
  async record(
    session: string,
    events: Lines<R.SessionEvent | Q.Message>,
    options: NoOptions = {},
  ): Promise<R.Receipt> {
    return this.#caller.call("record", { session, events }, options);
  }

  /** Runs an events file or an agent's transcript through the whole loop, at its own times. */
  async replay(file: F, options: { session?: string } & JobOptions = {}): Promise<R.Replayed> {
    return this.#caller.call("replay", {}, options, { offer: async () => [await this.#offer(file)] });
  }

  /** Replays past transcripts, which should come oldest first. An unchanged one is not read again. */
  async backfill(
    files: readonly F[],
    options: { dryRun?: boolean } & JobOptions = {},
  ): Promise<R.Backfilled> {
    const offer = () => Promise.all(list("files", files).map(async (file) => this.#offer(file)));
    return this.#caller.call("backfill", {}, options, { offer });
  }

  /** Makes cards of commits, given newest first. `follow` leaves out those older than the workspace. */
  async recordCommits(
    commits: Lines<Q.Commit>,
    options: Q.Given<R.CommitsRequest> = {},
  ): Promise<R.CommitsRecorded> {
    return this.#caller.call("record-commits", { commits }, options);
  }

  /** Asks the policy. `tokens` is how full the agent's context is, and `window` how much it holds. */
  async shouldFlush(session: string, usage: Q.Given<Partial<R.TokenUsage>> = {}): Promise<R.Verdict> {
    const { tokens } = known("shouldFlush", usage, ["tokens", "window"]);
    const isGiven = tokens !== undefined && tokens !== null;
    return this.#caller.call("should-flush", { session, usage: isGiven ? usage : undefined }, {});
  }

  /** Writes the session's snapshot and, if there is a model, runs the silent turn. */
  async flush(session: string, options: { tokens?: number } & JobOptions = {}): Promise<R.Flushed> {
    return this.#caller.call("flush", { session }, options);
  }

  /** The silent turn's prompts, to run in your own agent loop. */
  async turnPrompts(session: string, options: NoOptions = {}): Promise<R.Prompts> {
    return this.#caller.call("turn-prompts", { session }, options);
  }

  /** Ends such a turn. Give no `reply` if the agent wrote the notes file itself. */
  async turnDone(session: string, options: { tokens?: number; reply?: string } = {}): Promise<R.Turn> {
    return this.#caller.call("turn-done", { session }, options);
  }

  /** The newest snapshots, newest first. */
  async listFlushes(options: NoOptions = {}): Promise<R.Snapshots> {
    return this.#caller.call("list-flushes", {}, options);
  }

  /** One snapshot by name, or the newest. */
  async readFlush(name?: string, options: NoOptions = {}): Promise<R.Document> {
    return this.#caller.call("read-flush", { name }, options);
  }

  /** Adds an item to an agent's memory, in the section for its `type` or in one by name. */
  async learn(
    agent: string,
    text: string,
    where: { type?: string; section?: string } = {},
  ): Promise<R.Learned> {
    known("learn", where, ["type", "section"]);
    const [type, section] = [optionalText("type", where.type), optionalText("section", where.section)];
    if (type !== undefined && section !== undefined) {
      throw new MemwitError("invalid-input", "give `type` or `section`, not both");
    }
    const byType = type === undefined ? undefined : { learningType: type };
    const placement = section === undefined ? byType : { section };
    return this.#caller.call("learn", { agent, text, placement }, {});
  }

  /** An agent's memory, created on first use. */
  async readAgent(agent: string, options: NoOptions = {}): Promise<R.Document> {
    return this.#caller.call("read-agent", { agent }, options);
  }

  /** Summarises what no summary covers yet. `force` overrides the cooldown and the back-off. */
  async compress(options: { force?: boolean } & JobOptions = {}): Promise<R.Compressed> {
    return this.#caller.call("compress", {}, options);
  }

  /** Appends a fact to the log. */
  async remember(text: string, options: Q.FactOptions = {}): Promise<R.Remembered> {
    return this.#caller.call("remember", { text }, options);
  }

  /** Appends many. If any is malformed, none is stored. */
  async rememberMany(memories: Lines<R.Memory>, options: NoOptions = {}): Promise<R.RememberedMany> {
    return this.#caller.call("remember-many", { memories }, options);
  }

  /** Rolls the log's summary forward. `force` overrides the back-off. */
  async compact(options: { force?: boolean } & JobOptions = {}): Promise<R.Compacted> {
    return this.#caller.call("compact", {}, options);
  }

  /**
   * Records the messages that are new, and gives the list to send, within the budget. You can pass the whole
   * history each time.
   */
  async compactMessages<M extends Q.Message>(
    session: string,
    messages: readonly M[],
    options: Q.CompactRequest & JobOptions,
  ): Promise<Q.MessagesCompacted<M>> {
    const given = [...list("messages", messages)];
    const standIns: StandIns = new Map();
    const text = json(given, standIns);
    const report = await this.#caller.call("compact-messages", { session, messages: text }, options);
    const sent = JSON.parse(text) as unknown[];
    const own = (report.messages as M[]).map((message, place) => {
      const origin = report.origins[place] ?? -1;
      return isSame(message, sent[origin]) ? (given[origin] as M) : revived(message, standIns);
    });
    return { ...report, messages: own };
  }

  /** What the next prompt should carry. */
  async context(options: Q.ContextRequest = {}): Promise<R.Briefing> {
    return this.#caller.call("context", {}, options);
  }

  /** Ranked search of everything. The query is plain text. */
  async recall(query: string, options: Q.RecallRequest & JobOptions = {}): Promise<R.Found> {
    return this.#caller.call("recall", { query }, options);
  }

  /** One item in full with its history, or the card of the session with this name. */
  async show(id: string, options: NoOptions = {}): Promise<R.Item> {
    return this.#caller.call("show", { id }, options);
  }

  /** Takes an item out of memory. `purge` also erases its text from every file. */
  async forget(id: string, options: { purge?: boolean } = {}): Promise<R.Forgotten & { id: string }> {
    const report = await this.#caller.call("forget", { ids: [id] }, known("forget", options, ["purge"]));
    return report as R.Forgotten & { id: string };
  }

  /** Takes many items, whole sessions or a literal value out of memory, or tells what that would change. */
  async forgetMany(options: Q.ForgetRequest = {}): Promise<R.Forgotten> {
    return this.#caller.call("forget", {}, options, { method: "forgetMany" });
  }

  /** Undoes a `forget` of facts or notes. A purge has no undo. */
  async restore(ids: readonly string[], options: NoOptions = {}): Promise<R.Restored> {
    return this.#caller.call("restore", { ids }, options);
  }

  /** One page of the facts in force, or of the cards, newest first. */
  async list(options: Q.ListRequest = {}): Promise<R.Listing> {
    return this.#caller.call("list", {}, options);
  }

  /** Pins facts, so that they never drop out of context. `pinned: false` unpins them. */
  async pin(ids: string | readonly string[], options: { pinned?: boolean } = {}): Promise<R.Pinned> {
    const { pinned = true } = known("pin", options, ["pinned"]);
    return this.#caller.call("pin", { ids: [ids].flat(), pinned }, {});
  }

  /** Writes private items to the log that git takes, without their quotes and sessions, or `undo`es that. */
  async share(ids: readonly string[], options: Q.Given<Omit<R.ShareRequest, "ids">> = {}): Promise<R.Shared> {
    return this.#caller.call("share", { ids }, options);
  }

  /** Has the model turn every waiting session into facts. `force` overrides the back-off. */
  async curate(options: { force?: boolean } & JobOptions = {}): Promise<R.Curated> {
    return this.#caller.call("curate", {}, options);
  }

  /** One page of a session's events. */
  async readSession(session: string, options: Q.SessionRequest = {}): Promise<R.SessionPage> {
    return this.#caller.call("read-session", { session }, options);
  }

  /** The notes, agents' files and summaries, or with a `path` the content of one. */
  documents(options: { path: string }): Promise<R.DocumentWithItems>;
  documents(options?: { path?: undefined }): Promise<R.Documents>;
  async documents(options: { path?: string } = {}): Promise<R.Documents | R.DocumentWithItems> {
    const { path } = known("documents", options, ["path"]);
    return path === undefined
      ? this.#caller.call("documents", {}, {})
      : this.#caller.call("read-document", { path }, {});
  }

  /** Figures of the caller's scope, and of its last `days` (30). */
  async statistics(options: Q.Given<R.StatisticsRequest> = {}): Promise<R.Statistics> {
    return this.#caller.call("statistics", {}, options);
  }

  /** Pauses recording in the caller's scope. `paused: false` resumes it. */
  async pause(options: { paused?: boolean } = {}): Promise<R.Paused> {
    const { paused = true } = known("pause", options, ["paused"]);
    return this.#caller.call("pause", { paused }, {});
  }

  /** Removes the sessions that ended more than `days` ago, by default the config's `retention.days`. */
  async gc(options: Q.Given<R.GcRequest> & JobOptions = {}): Promise<R.Collected> {
    return this.#caller.call("gc", {}, options);
  }

  /** One page of the workspace's users. */
  async listUsers(options: Q.Given<R.PageRequest> = {}): Promise<R.Users> {
    return this.#caller.call("list-users", {}, options);
  }

  /** Removes all of a user's files, once their model jobs have ended. Safe to repeat. */
  async eraseUser(user: string, options: NoOptions = {}): Promise<R.Erased> {
    return this.#caller.call("erase-user", { user }, options);
  }

  /** Runs `maintain` for shared memory, and for each user who has work due. */
  async maintainAll(options: JobOptions = {}): Promise<R.MaintainedAll> {
    return this.#caller.call("maintain-all", {}, options);
  }

  /** One page of all that the caller's own scope holds. */
  async exportMemory(options: Q.Given<Pick<R.PageRequest, "cursor">> = {}): Promise<R.Exported> {
    return this.#caller.call("export-memory", {}, options);
  }

  /** The tools to offer a model. It needs no workspace. */
  async listTools(options: NoOptions = {}): Promise<Q.Tools> {
    return (await this.#caller.call("list-tools", {}, options)) as Q.Tools;
  }

  /** Runs a model's call of a tool. `input` is its arguments, as an object or as JSON. */
  async callTool(name: string, input: unknown, options: NoOptions = {}): Promise<R.ToolResult> {
    return this.#caller.call("call-tool", { name, arguments: input ?? {} }, options);
  }
}
