/** What the methods take. */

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

/** A message as OpenAI, Anthropic, Gemini or the Vercel AI SDK has it, or an item of the Responses API. */
export type Message =
  { role: string; content?: unknown } | { role?: string; parts?: unknown } | { type: string };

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
  moment?: "start" | "resume" | "prompt" | "call" | "failure" | "file";
  /** Keep only these parts of the briefing. */
  sources?: readonly ("notes" | "agent" | "facts" | "habits" | "cards" | "summaries" | "session" | "query")[];
  /** Give exactly what a coding agent's start hook would, and note nothing. */
  forClient?: boolean;
  /** Also report what did not fit, as `left_out`. */
  explain?: boolean;
  /** Add the ledger of `session`, or of the branch's newest session. */
  handover?: boolean;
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
  origin?: "stated" | "agent" | "curated" | "inferred" | "counted" | "imported";
  branch?: string;
  /** Keeps the work that changed this file, and the facts that name it. */
  file?: string;
  tag?: string;
  /** Gives each hit an `explanation` of its score by words. */
  explain?: boolean;
}

/** What `remember` takes beside the text. */
export interface FactOptions {
  source?: string;
  /** The ID of an item that it supersedes. */
  replaces?: string;
  tags?: readonly string[];
  /** From this date or instant on, the fact is left out. */
  expires?: string | Date;
  /** The parts of commands, and the paths, at which the agent is reminded of it. */
  triggers?: readonly string[];
  /** Keep it out of git until it is shared. */
  private?: boolean;
}

export interface CompactRequest {
  /** The most tokens that the request may have. Optional with `context`. */
  budget?: number;
  /** What the provider counted for the request that gave the newest reply. */
  inputTokens?: number;
  /** With this, even if empty, recall is attached to the user's messages and the report has a `briefing`. */
  context?: Pick<ContextRequest, "budget" | "sources">;
  /** How many of the newest turns are to stay as they are, if they fit. Default: 2. */
  keepTurns?: number;
}

export interface SessionRequest {
  /** The number of lines to skip, such as the last page's `next`. */
  from?: number | null;
  /** The most events on a page. Default: 200. */
  limit?: number;
  /** Begin near the words that the fact or event with this ID is from. */
  around?: string;
  /** Also give the page as chat messages. */
  as?: "messages";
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
  /** Keep only `stated`, `agent`, `curated`, `inferred`, `counted` or `imported` facts. */
  origin?: string;
  session?: string;
  branch?: string;
  /** Keep what has these words. */
  text?: string;
  file?: string;
  tag?: string;
  ids?: readonly string[];
  pinned?: boolean;
  shared?: boolean;
  /** A date or an instant, included. */
  since?: string | Date;
  until?: string | Date;
}
