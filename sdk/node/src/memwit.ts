import { content, integer, json, type Lines, optionalText, text } from "./arguments.js";
import { Caller } from "./caller.js";
import { MemwitError } from "./errors.js";
import { modelSources, withDownload } from "./meaning.js";
import type { JobOptions, Options } from "./options.js";
import type * as R from "./reports.js";
import { fileSource, importable, transcripts, type Source } from "./sources.js";

/** Something that happened in a session. An unknown `kind` is kept as a plain action. */
export interface SessionEvent {
  /** The kind `title` gives the session's card its title. */
  kind: string;
  text: string;
  at?: string | Date;
  detail?: string;
  importance?: number;
  status?: string;
  agent?: string;
  /** An event whose `id` the session already holds is skipped, so a retry is safe. */
  id?: string;
  /** Your own label, which comes back in hits. */
  ref?: string;
  branch?: string;
  /** Who wrote the message. */
  person?: string;
  /** The working folder, from the project's root. */
  folder?: string;
  /** The session whose subagent this session is. */
  parent?: string;
  /** True if a program or a subagent wrote the message, so that it is not taken for the person's word. */
  relayed?: boolean;
}

export interface Memory {
  text: string;
  at?: string | Date;
  source?: string;
  ref?: string;
}

export interface ContextRequest {
  /** Add this session's goal, open questions and decisions. */
  session?: string;
  /** Add the best hits for this text. */
  query?: string;
  /** The most bytes to return. */
  budget?: number;
  /**
   * Gives only what `session` is to be told at this moment, and notes it so that nothing comes twice.
   * For the last three, `query` is the prompt, the error or the path.
   */
  moment?: "start" | "resume" | "prompt" | "failure" | "file";
}

export interface RecallRequest {
  limit?: number;
  agent?: string;
  session?: string;
  /** A date or an instant, included. */
  since?: string | Date;
  until?: string | Date;
  /** `fact`, `session`, `commit`, `note`, `summary`, or an event's kind such as `user`. */
  kind?: string;
  origin?: "stated" | "agent" | "curated" | "inferred" | "imported";
  branch?: string;
  /** Keeps the work that changed this file, and the facts that name it. */
  file?: string;
}

/** One commit of the project's history. */
export interface Commit {
  hash: string;
  /** The author's date. */
  at: string | Date;
  message: string;
  author?: string;
  files?: readonly string[];
  merge?: boolean;
}

/** What `forgetMany` is to take. It names at least one thing. */
export interface ForgetRequest {
  /** These items go, with what was made from them. */
  ids?: readonly string[];
  /** All of these sessions goes, and of their subagents'. */
  sessions?: readonly string[];
  /** Erase these characters wherever they stand, such as a leaked key. It implies `purge`. */
  value?: string;
  /** Also erase the text from every file. */
  purge?: boolean;
  /** Report what would change, and change nothing. */
  dryRun?: boolean;
  /** Allow a sweeping purge. */
  force?: boolean;
}

export interface ListRequest {
  /** Facts are listed by default, and cards for `session` and `commit`. */
  kind?: "fact" | "session" | "commit";
  /** The most items on a page. Default: 50. */
  limit?: number;
  /** Go on from the page that gave this cursor. */
  cursor?: string | null;
  /** Keep only `stated`, `agent`, `curated`, `inferred` or `imported` facts. */
  origin?: string;
  session?: string;
  branch?: string;
}

/**
 * One workspace, with a method for each export in `wit/exports.wit`. Each resolves to the export's
 * report or rejects with a {@link MemwitError}. There is nothing to close.
 */
export class Memwit {
  readonly #caller: Caller;

  /** `dir` is the workspace folder itself. Nothing is created until {@link init}. */
  constructor(dir: string, options: Options = {}) {
    this.#caller = new Caller(dir, options);
  }

  /** The same workspace with some options changed, such as for another user. */
  withOptions(options: Options): Memwit {
    return new Memwit(this.#caller.dir, { ...this.#caller.options, ...options });
  }

  /** Creates whatever is missing of a new workspace. Safe to repeat. */
  async init(): Promise<R.Initialised> {
    return this.#caller.call("init");
  }

  async status(): Promise<R.Status> {
    return this.#caller.call("status");
  }

  /** Finds damage, and with `fix` repairs it. */
  async doctor({ fix = false }: { fix?: boolean } = {}): Promise<R.Diagnosis> {
    return this.#caller.call("doctor", fix);
  }

  /** Does all that is due and may need the model: silent turns, compression, curation, compaction. */
  async maintain(options: JobOptions = {}): Promise<R.Maintained> {
    return this.#caller.job("maintain", options, (cursor) => [cursor]);
  }

  /** Takes in other tools' memory from a project's folder. Safe to repeat. */
  async importMemory(project: string, options: { dryRun?: boolean } & JobOptions = {}): Promise<R.Imported> {
    const { sources, warnings } = await importable(text("project", project));
    const dryRun = options.dryRun ?? false;
    const report: R.Imported = await this.#caller.job(
      "importMemory",
      options,
      (cursor, feed) => [dryRun, feed, cursor],
      sources,
    );
    report.warnings.push(...warnings);
    return report;
  }

  /**
   * Sets up search by meaning for all of this user's workspaces: downloads the model unless it is
   * installed, or takes it `from` a folder, and checks and packs it. `dryRun` only says whether it is.
   */
  async installMeaning(
    options: { from?: string; dryRun?: boolean } & JobOptions = {},
  ): Promise<R.MeaningInstalled> {
    const installer = new Caller(this.#caller.meaningDir, this.#caller.options);
    const run = (dryRun: boolean, sources?: Source[]): Promise<R.MeaningInstalled> =>
      installer.job("installMeaning", options, (cursor, feed) => [dryRun, feed, cursor], sources);
    const from = optionalText("from", options.from);
    const wanted = await run(true);
    if (options.dryRun || (wanted.installed && from === undefined)) return wanted;
    const pack = async (folder: string) => run(false, await modelSources(wanted, folder));
    return from === undefined ? withDownload(wanted, options, pack) : pack(from);
  }

  /** Appends events to a session. If any is malformed, none is stored. */
  async record(session: string, events: Lines<SessionEvent>): Promise<R.Receipt> {
    return this.#caller.call("record", text("session", session), content(events));
  }

  /** Runs an events file or an agent's transcript through the whole loop, at its own times. */
  async replay(file: string, options: { session?: string } & JobOptions = {}): Promise<R.Replayed> {
    const session = optionalText("session", options.session);
    const sources = [await fileSource(text("file", file))];
    return this.#caller.job("replay", options, (cursor, feed) => [session, feed, cursor], sources);
  }

  /** Replays past transcripts, which should come oldest first. An unchanged one is not read again. */
  async backfill(
    files: readonly string[],
    options: { dryRun?: boolean } & JobOptions = {},
  ): Promise<R.Backfilled> {
    const sources = await Promise.all(files.map((file) => fileSource(text("file", file))));
    const dryRun = options.dryRun ?? false;
    return this.#caller.job("backfill", options, (cursor, feed) => [dryRun, feed, cursor], sources);
  }

  /** Makes cards of commits, given newest first. `follow` leaves out those older than the workspace. */
  async recordCommits(
    commits: Lines<Commit>,
    { dryRun, follow }: { dryRun?: boolean; follow?: boolean } = {},
  ): Promise<R.CommitsRecorded> {
    return this.#caller.call("recordCommits", content(commits), json({ dry_run: dryRun, follow }));
  }

  /** Handles one hook call of `claude-code`, `codex` or `gemini`, and reads the transcripts it names. */
  async hook(client: string, payload: string | object, options: JobOptions = {}): Promise<R.Hooked> {
    const sent = typeof payload === "string" ? payload : json(payload);
    const sources = await transcripts(sent);
    return this.#caller.job(
      "hook",
      options,
      (cursor, feed) => [text("client", client), sent, feed, cursor],
      sources,
    );
  }

  /** Asks the policy. `tokens` is how full the agent's context is, and `window` how much it holds. */
  async shouldFlush(session: string, usage: { tokens?: number; window?: number } = {}): Promise<R.Verdict> {
    const [tokens, window] = [integer("tokens", usage.tokens), integer("window", usage.window, 0)];
    return this.#caller.call(
      "shouldFlush",
      text("session", session),
      tokens === undefined ? tokens : { tokens, window },
    );
  }

  /** Writes the session's snapshot and, if there is a model, runs the silent turn. */
  async flush(session: string, options: { tokens?: number } & JobOptions = {}): Promise<R.Flushed> {
    const tokens = integer("tokens", options.tokens);
    return this.#caller.job("flush", options, (cursor) => [text("session", session), tokens, cursor]);
  }

  /** The silent turn's prompts, to run in your own agent loop. */
  async turnPrompts(session: string): Promise<R.Prompts> {
    return this.#caller.call("turnPrompts", text("session", session));
  }

  /** Ends such a turn. Give no `reply` if the agent wrote the notes file itself. */
  async turnDone(
    session: string,
    { tokens, reply }: { tokens?: number; reply?: string } = {},
  ): Promise<R.Turn> {
    return this.#caller.call(
      "turnDone",
      text("session", session),
      integer("tokens", tokens),
      optionalText("reply", reply),
    );
  }

  /** The newest snapshots, newest first. */
  async listFlushes(): Promise<R.Snapshots> {
    return this.#caller.call("listFlushes");
  }

  /** One snapshot by name, or the newest. */
  async readFlush(name?: string): Promise<R.Document> {
    return this.#caller.call("readFlush", optionalText("name", name));
  }

  /** Adds an item to an agent's memory, in the section for its `type` or in one by name. */
  async learn(
    agent: string,
    lesson: string,
    where: { type?: string; section?: string } = {},
  ): Promise<R.Learned> {
    const [type, section] = [optionalText("type", where.type), optionalText("section", where.section)];
    if (type !== undefined && section !== undefined) {
      throw new MemwitError("invalid-input", "give `type` or `section`, not both");
    }
    const byType = type === undefined ? undefined : ({ tag: "learning-type", val: type } as const);
    const placement = section === undefined ? byType : ({ tag: "section", val: section } as const);
    return this.#caller.call("learn", text("agent", agent), text("lesson", lesson), placement);
  }

  /** An agent's memory, created on first use. */
  async readAgent(agent: string): Promise<R.Document> {
    return this.#caller.call("readAgent", text("agent", agent));
  }

  /** Summarises what no summary covers yet. `force` overrides the cooldown and the back-off. */
  async compress(options: { force?: boolean } & JobOptions = {}): Promise<R.Compressed> {
    return this.#caller.job("compress", options, (cursor) => [options.force ?? false, cursor]);
  }

  /** Appends a fact to the log. `replaces` is the ID of an item that it supersedes. */
  async remember(fact: string, options: { source?: string; replaces?: string } = {}): Promise<R.Remembered> {
    const [source, replaces] = [
      optionalText("source", options.source),
      optionalText("replaces", options.replaces),
    ];
    return this.#caller.call("remember", text("fact", fact), source, replaces);
  }

  /** Appends many. If any is malformed, none is stored. */
  async rememberMany(memories: Lines<Memory>): Promise<R.RememberedMany> {
    return this.#caller.call("rememberMany", content(memories));
  }

  /** Rolls the log's summary forward. `force` overrides the back-off. */
  async compact(options: { force?: boolean } & JobOptions = {}): Promise<R.Compacted> {
    return this.#caller.job("compact", options, (cursor) => [options.force ?? false, cursor]);
  }

  /** What the next prompt should carry. */
  async context(request: ContextRequest = {}): Promise<R.Briefing> {
    return this.#caller.call("context", json(request));
  }

  /** Ranked search of everything. The query is plain text. */
  async recall(query: string, request: RecallRequest = {}): Promise<R.Found> {
    return this.#caller.call("recall", text("query", query), json(request));
  }

  /** One item in full with its history, or the card of the session with this name. */
  async show(id: string): Promise<R.Item> {
    return this.#caller.call("show", text("id", id));
  }

  /** Takes an item out of memory. `purge` also erases its text from every file. */
  async forget(id: string, { purge = false }: { purge?: boolean } = {}): Promise<R.Forgotten> {
    return this.#caller.call("forget", text("id", id), purge);
  }

  /** Takes many items, whole sessions or a literal value out of memory, or tells what that would change. */
  async forgetMany({ dryRun, ...request }: ForgetRequest = {}): Promise<R.ForgottenMany> {
    return this.#caller.call("forgetMany", json({ dry_run: dryRun, ...request }));
  }

  /** One page of the facts in force, or of the sessions' cards, newest first. */
  async list(request: ListRequest = {}): Promise<R.Listing> {
    return this.#caller.call("list", json(request));
  }

  /** Pins a fact, so that it never drops out of context. `pinned: false` unpins it. */
  async pin(id: string, { pinned = true }: { pinned?: boolean } = {}): Promise<R.Pinned> {
    return this.#caller.call("pin", text("id", id), pinned);
  }

  /** Writes private items to the log that git takes, without their quotes and sessions. */
  async share(ids: readonly string[], { dryRun = false }: { dryRun?: boolean } = {}): Promise<R.Shared> {
    return this.#caller.call("share", json({ ids, dry_run: dryRun }));
  }

  /** Has the model turn every waiting session into facts. `force` overrides the back-off. */
  async curate(options: { force?: boolean } & JobOptions = {}): Promise<R.Curated> {
    return this.#caller.job("curate", options, (cursor) => [options.force ?? false, cursor]);
  }
}
