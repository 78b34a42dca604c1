/**
 * What the methods resolve to: the objects that `memwit --json` prints, with the same field names.
 * Later versions may add fields, and values to strings that list theirs.
 */

import type { ErrorKind } from "./errors.js";

export interface Change {
  /** `created`, `updated`, `removed`, `loaded` or `evicted`. */
  kind: string;
  path: string;
  id?: string;
}

export interface Report {
  changes: Change[];
  /** Sentences for a person. */
  warnings: string[];
  /** Only if a job ended in failure but has results to tell of. */
  error?: { kind: ErrorKind; message: string };
}

type Details = Record<string, unknown>;

export interface Initialised extends Report {
  created: boolean;
}

export interface Status extends Report {
  format: number;
  model: string | null;
  flush: Details;
  sessions: Details;
  agents: Details[];
  log: Details;
  spend: Details;
  hooks: Details;
  /** Since when recording has been paused. */
  paused: string | null;
  /** Null unless the workspace is split. */
  private_folder: string | null;
}

export interface Problem {
  kind: string;
  path: string | null;
  line: number | null;
  message: string;
  fix: string;
  fixed: boolean;
}

export interface Diagnosis extends Report {
  healthy: boolean;
  hooks: Details;
  problems: Problem[];
  /** The ways in which a workspace of memwit 1.0 gives prompts to git. */
  privacy: Details;
}

export interface Maintained extends Report {
  turns: Details[];
  compress: Details | null;
  /** Null if no session was due. */
  curate: Details | null;
  compact: Details | null;
  /** Only if the model of search by meaning is installed. */
  meaning?: { embedded: number; waiting: number };
}

export interface MeaningInstalled extends Report {
  /** The model's repository on Hugging Face, and the files of it that are needed. */
  model: string;
  files: { name: string; size: number }[];
  installed: boolean;
  /** True if this call did it. */
  packed: boolean;
  bytes: number;
}

export interface Imported extends Report {
  dry_run: boolean;
  items: number;
  taken: { path: string; tool: string; items: number; into: string }[];
  left: { path: string; reason: string }[];
}

export interface Receipt extends Report {
  recorded: number;
  /** Events whose `id` the session already held, or with nothing left to store. */
  skipped: number;
}

export interface Replayed extends Report {
  format: string;
  session: string;
  recorded: number;
  skipped_lines: number;
  /** How many of each kind were recorded. */
  kinds: Record<string, number>;
  /** The times of the first and last event. */
  began: string | null;
  ended: string | null;
  flushes: number;
  snapshots: Details[];
  notes: number;
  remembered: number;
  learned: number;
  compress: Details;
  compact: Details;
  /** What the next prompt would carry, and for which agent. */
  context: string;
  agent: string | null;
}

export interface Backfilled extends Report {
  dry_run: boolean;
  /** The sessions that gained events, without subagents'. */
  sessions: number;
  /** The files with nothing new. */
  known: number;
  recorded: number;
  remembered: number;
  left: { path: string; reason: string }[];
}

export interface CommitsRecorded extends Report {
  dry_run: boolean;
  /** The new cards. */
  commits: number;
  known: number;
  /** Merges, fixups and bots' bumps. */
  noise: number;
  /** Those that `follow` left out. */
  earlier: number;
}

export interface Hooked extends Report {
  /** The exact text to print for the client. */
  output: string;
  /** Whether to run `maintain` now, in the background. */
  maintain: boolean;
  /** A line for the person. The output holds it too, if the client has a place for one. */
  notice?: string;
  /** The client that sent the payload, if it is not the one that was named. */
  sender?: string;
}

export interface Verdict extends Report {
  needed: boolean;
  /** Of `tokens`, `events` and `minutes`. */
  reasons: string[];
  figures: Record<string, { value: number; threshold: number } | null>;
  /** Whether an earlier flush still owes its silent turn. */
  turn_due: boolean;
}

export interface Turn extends Report {
  /** `saved`, `nothing`, `no-model`, `due` or `failed`. */
  turn: string;
  notes: number;
  notes_path: string | null;
}

export interface Flushed extends Turn {
  /** The snapshot. */
  path: string;
}

export interface Prompts extends Report {
  system: string;
  user: string;
  /** The notes file that the prompts name. */
  path: string;
}

export interface Snapshots extends Report {
  flushes: { name: string; path: string; timestamp: string; size: number; modified: string }[];
}

export interface Document extends Report {
  path: string;
  content: string;
}

export interface Learned extends Report {
  /** `added`, `moved` or `skipped`. */
  action: string;
  section: string | null;
  id: string | null;
  path: string | null;
  /** The IDs of items that moved to the log to make room. */
  evicted: string[];
}

export interface Compressed extends Report {
  /** `compressed` (or `compacted`), `skipped` or `error`. */
  action: string;
  reason: string | null;
  path: string | null;
  chunks: number;
  model_id: string | null;
}

export interface Compacted extends Compressed {
  /** The last memory that the summary covers. */
  through_seq: number | null;
}

export interface Remembered extends Report {
  id: string;
  seq: number;
  /** False if the log held it already. */
  added: boolean;
}

export interface RememberedMany extends Report {
  remembered: number;
  duplicates: number;
  /** The last one's. */
  id: string | null;
  seq: number | null;
}

export interface MessagesCompacted<M> extends Report {
  /** The list to send. A message that is unchanged is the caller's own object. */
  messages: (M | { role: "user"; content: string })[];
  /** For each, the index of the given message that it was made from, or null for a new one. */
  origins: (number | null)[];
  /** What to append to the system text, the same for the whole session. Empty without `context`. */
  briefing: string;
  /** Whether this call made a new cut. */
  compacted: boolean;
  /** These two are estimates. */
  tokens_before: number;
  tokens: number;
  recorded: number;
  summary: string | null;
}

/** One line of a briefing. */
export interface BriefingItem {
  /** An item's ID or a session's name. */
  id: string;
  text: string;
  section: string;
  /** One of the request's `sources`. */
  source: string;
  speaker: string | null;
  /** Why it is there, or why it was left out. */
  why: string;
  path: string | null;
}

export interface Briefing extends Report {
  /** Markdown; empty if there is nothing to tell. */
  content: string;
  bytes: number;
  budget: number;
  /** How many items did not fit. */
  omitted: number;
  /** It is empty for a `moment`. */
  items: BriefingItem[];
  /** Only with `explain`. */
  left_out?: BriefingItem[];
}

export interface Hit {
  id: string;
  text: string;
  path: string;
  line: number;
  /** RFC 3339. */
  at: string;
  /** Higher is better; comparable within one answer only. */
  score: number;
  ref: string | null;
  kind: string;
  session: string | null;
  agent: string | null;
  speaker: "user" | "assistant" | "program" | "tool" | null;
  explanation?: { words: number; session: number; date: number; weight: number; has_every_word: boolean };
}

export interface Found extends Report {
  hits: Hit[];
}

export interface Version {
  id: string;
  text: string;
  at: string;
  origin: string | null;
  quote: string | null;
  session: string | null;
  /** `current`, `replaced` or `withdrawn`. */
  state: string;
}

/** What one session was about, and how it ended. */
export interface Card {
  began: string;
  ended: string;
  branch: string | null;
  person: string | null;
  title: string | null;
  asked: string | null;
  outcome: string | null;
  decisions: string[];
  commits: string[];
  files: string[];
  /** What the session left unfinished. */
  open: string[];
}

export interface Item extends Report, Omit<Hit, "score" | "line"> {
  /** Null for a session, and for a fact that is no longer in force. */
  line: number | null;
  /** The texts around it. */
  before: string[];
  after: string[];
  /** Other paths that hold it. */
  also_in: string[];
  /** A fact's versions, oldest first. It is empty for any other item. */
  history: Version[];
  /** Only a session has one. */
  card?: Card;
  /** Only a commit has one. */
  commit?: {
    hash: string;
    author: string | null;
    subject: string;
    body: string | null;
    files: string[];
    more_files: number;
  };
}

/** One item that a forget touches. */
export interface Touched {
  /** `hidden`, `removed`, `edited` or `left`. */
  action: string;
  id: string | null;
  path: string;
  /** 0 for a whole file. */
  line: number;
  /** Only a dry run gives its beginning. */
  text?: string;
}

export interface ForgottenMany extends Report {
  /** The first item that was named. */
  id: string | null;
  /** The named items, and the facts that go with them. */
  ids: string[];
  sessions: string[];
  purged: boolean;
  dry_run: boolean;
  /** Whether the purge needs `force`. */
  sweeping: boolean;
  /** The paths edited or removed. */
  files: string[];
  /** How many items change; `items` has the first 200. */
  count: number;
  items: Touched[];
  /** These have the same words within other text, and stay. */
  left: Touched[];
}

export interface Forgotten extends ForgottenMany {
  id: string;
}

/** A fact, or a session's card in one line. */
export interface Listed {
  /** A card has its session's name here. */
  id: string;
  text: string;
  /** RFC 3339. */
  at: string;
  /** `stated`, `agent`, `curated`, `inferred`, `counted` or `imported`, and null for a card. */
  origin: string | null;
  /** The words that the fact rests on. */
  quote: string | null;
  session: string | null;
  folder: string | null;
  branch: string | null;
  pinned: boolean;
  /** Whether it is in a file that the workspace shares through git. */
  shared: boolean;
  /** Whether it is one of the option `globalFacts`. */
  global: boolean;
  tags: string[];
  triggers: string[];
  expires: string | null;
  /** Only a session has one. `commits` and `open` are counts, and `files` has the first 12. */
  card?: {
    began: string;
    subject: string | null;
    person: string | null;
    commits: number;
    files: string[];
    open: number;
  };
}

export interface Listing extends Report {
  /** The items of all pages. */
  total: number;
  items: Listed[];
  /** This gives the next page, and is null on the last. */
  cursor: string | null;
}

export interface Pinned extends Report {
  id: string;
  ids: string[];
  pinned: boolean;
}

/** All that a teammate learns of one fact. */
export interface SharedFact {
  id: string;
  text: string;
  at: string;
  origin: string | null;
  folder: string | null;
  branch: string | null;
  tags: string[];
  triggers: string[];
  expires: string | null;
  replaces: string | null;
  /** False if it was shared already. */
  added: boolean;
}

export interface Shared extends Report {
  dry_run: boolean;
  path: string;
  items: SharedFact[];
}

export interface Curated extends Report {
  /** `curated`, `skipped` or `error`. */
  action: string;
  reason: string | null;
  /** These three count facts. */
  added: number;
  replaced: number;
  retired: number;
  chunks: number;
  model_id: string | null;
}

export interface Restored extends Report {
  ids: string[];
}

export interface RecordedEvent {
  line: number;
  id: string;
  kind: string;
  text: string;
  detail: string | null;
  at: string;
  status: string | null;
  agent: string | null;
}

export interface SessionPage extends Report {
  session: string;
  /** The session's lines. */
  total: number;
  /** The next page's `from`. */
  next: number | null;
  events: RecordedEvent[];
  /** The line that `around` found. */
  quoted: number | null;
  /** What memwit told the session. */
  injections: { at: string; moment: string; bytes: number; items: { id: string; text: string | null }[] }[];
  /** These two are names, and come only with no `from`. */
  snapshots?: string[];
  subagents?: string[];
  /** Only with `as: "messages"`. */
  messages?: { role: "user" | "assistant"; content: string }[];
}

export interface Documents extends Report {
  /** `kind` is `notes`, `agent` or `summary`. */
  documents: { path: string; kind: string; name: string; size: number; modified: string; shared: boolean }[];
}

export interface DocumentWithItems extends Document {
  items: { id: string; text: string; heading: string | null }[];
}

export interface Statistics extends Report {
  facts: number;
  pinned: number;
  shared: number;
  sessions: number;
  disk: { folder: string; files: number; bytes: number }[];
  /** The oldest comes first. */
  days: {
    date: string;
    sessions: number;
    facts: number;
    calls: number;
    tokens: number;
    cost_usd: number | null;
  }[];
}

export interface Paused extends Report {
  /** Since when recording has been paused. */
  paused: string | null;
}

export interface Collected extends Report {
  dry_run: boolean;
  /** Null if nothing is to be removed. */
  days: number | null;
  sessions: number;
  files: number;
  bytes: number;
}

export interface Users extends Report {
  users: { id: string; bytes: number; modified: string }[];
  /** This gives the next page, and is null on the last. */
  cursor: string | null;
}

export interface Erased extends Report {
  user: string;
  files: number;
}

export interface MaintainedAll extends Report {
  users: number;
  maintained: number;
}

export interface Exported extends Report {
  user: string | null;
  sessions: { session: string; events: RecordedEvent[] }[];
  /** This gives the next page, and is null on the last. */
  cursor: string | null;
  /** These two come only on the first page. */
  facts?: Listed[];
  documents?: { path: string; content: string }[];
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  /** A JSON Schema. */
  input_schema: { type: "object"; properties: Record<string, object>; required?: string[] };
  read_only: boolean;
  destructive: boolean;
  /** Whether to keep it out of a search for tools. */
  always_load: boolean;
}

export interface Tools extends Report {
  /** When to use them, for the system text. */
  instructions: string;
  tools: Tool[];
}

export interface ToolResult extends Report {
  /** For the model. */
  text: string;
  /** Whether the model made a mistake, which `text` tells it of. */
  is_error: boolean;
}
