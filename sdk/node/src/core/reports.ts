// Generated from wit/ by `cargo run -p memwit-schema`.
// The JSON form of its types. A report is the object that `memwit --json` prints.

/** What every report has. */
export interface Report extends Notices {
  /** Only if a job ended in failure but has results to tell of. */
  error?: Failure;
}

/** What the sessions are about, and so what is worth keeping of them. */
export type Profile = "coding" | "conversation";

/** A fact that holds in all of a person's projects, as `list` gives it where it is kept. */
export interface GlobalFact {
  id: string;
  text: string;
  at: string;
}

/** Who is calling. The component cannot ask git or the environment, and stores none of this. */
export interface Options {
  /** Write only in this user's folder; read it and shared memory. */
  user?: string;
  /** Refuse a call with no `user`. `init`, `status`, `doctor`, `statistics`, `list-users`, `erase-user` and `maintain-all` still need none. */
  require_user?: boolean;
  /** The agent of events that name none, and the one whose memory `context` carries. */
  agent?: string;
  /** For titles. */
  project_name?: string;
  /** Recorded paths are made relative to it. */
  project_root?: string;
  /** Where the caller is, from `project-root`: the scope of a fact about "this package". */
  folder?: string;
  /** Put on a person's messages that name none. This branch's cards come first. */
  branch?: string;
  /** Put on a person's messages that name nobody. */
  person?: string;
  /** An agent is calling, so its facts have the origin `agent` and are not taken for a person's word. */
  caller_is_agent?: boolean;
  /** What the caller remembers stays out of git until `share`. */
  keep_private?: boolean;
  /** Any text, given inside a git repository. With it, private files stay ignored on every branch, and what an agent learns stays out of the files that git has. */
  clone_id?: string;
  /** The clone may hold other people's commits. Shared memory that it did not write is then labelled as the repository's. */
  has_remote?: boolean;
  /** With no model, `hook` may give the agent itself the silent turn. */
  agent_turn?: boolean;
  /** A cap on model calls, 200 if none. A workspace's config can lower it but not raise it. */
  max_calls_per_day?: number;
  /** The same for tokens, 2,000,000 if none. */
  max_tokens_per_day?: number;
  /** A cap on the calls of all users together. */
  max_total_calls_per_day?: number;
  /** The same for tokens. */
  max_total_tokens_per_day?: number;
  /** Regular expressions without groups or alternatives, such as `acme_[a-z0-9]{32}`. What matches one is masked as a secret. */
  secret_patterns?: readonly string[];
  /** If none, that of `config.toml`, or else `coding`. */
  profile?: Profile;
  /** Up to 4,000 bytes more for the model that curates. */
  curate_instructions?: string;
  /** They can be read here, and not changed. */
  global_facts?: readonly GlobalFact[];
  /** The instruction files that the agent is given anyway. What they say is not told again. */
  instructions?: string;
  /** Messages name the commands and flags of the `memwit` command. */
  command_line?: boolean;
  /** The names of those of `list-tools` that the agent has. A briefing mentions no other. */
  tools?: readonly string[];
  /** Fill in `notices.rendered`. */
  rendered?: boolean;
}

export type ErrorKind = "invalid-input" | "invalid-config" | "no-workspace" | "newer-format" | "not-found" | "busy" | "limit" | "storage" | "model" | "other";

/** Why a call failed. A job that fails after part of its work has this as a field of its answer. */
export interface Failure {
  kind: ErrorKind;
  /** Names the cause and the fix. */
  message: string;
}

export type ChangeKind = "created" | "updated" | "removed" | "loaded" | "evicted";

/** One thing that a call did. */
export interface Change {
  kind: ChangeKind;
  /** From the workspace's root. */
  path: string;
  /** The item, if the change is about one. */
  id?: string;
}

/** What every call tells beside its answer. */
export interface Notices {
  /** The first 200. */
  changes: Change[];
  /** Sentences for a person. */
  warnings: string[];
  /** The answer as plain text, if the option `rendered` asks for it. `remember`, `learn`, `recall`, `show`, `list` and `forget` have one. */
  rendered?: string;
}

/** A file's text. */
export interface DocumentFields {
  path: string;
  content: string;
}

export interface Document extends Report, DocumentFields {}

/** Where a fact came from, the most trusted first. */
export type Origin = "stated" | "agent" | "curated" | "inferred" | "counted" | "imported";

/** What a job that may use the model did. */
export type Action = "pending" | "compressed" | "compacted" | "curated" | "skipped" | "error";

/** Why such a job did nothing, or how it failed. */
export type Reason = "no-context-dir" | "cooldown" | "busy" | "empty" | "backoff" | "daily-cap" | "no-model" | "timeout" | "compress_failed" | "compact_failed" | "curate_failed";

/** A part of a briefing. */
export type BriefingSource = "notes" | "agent" | "facts" | "habits" | "cards" | "summaries" | "session" | "query";

/** An offered file that was not taken in. */
export interface Left {
  path: string;
  reason: string;
}

export interface TokenUsage {
  /** How full the agent's context is. */
  tokens: number;
  /** How much it holds; none for the workspace's `flush.window_tokens`. */
  window?: number;
}

/** What a snapshot is written for. */
export type FlushTrigger = "tokens" | "events" | "minutes" | "compaction";

export interface Figure {
  value: number;
  /** The least value that fires. */
  threshold: number;
}

export interface Figures {
  /** None if no usage was given. */
  tokens: Figure | null;
  events: Figure;
  minutes: Figure;
}

export interface Verdict extends Report {
  needed: boolean;
  reasons: FlushTrigger[];
  figures: Figures;
  /** An earlier flush still owes its silent turn. Until that has run, `tokens` keeps firing. */
  turn_due: boolean;
}

export type TurnOutcome = "due" | "saved" | "nothing" | "no-model" | "failed";

/** What came of a silent turn, in which a model saves lasting notes unseen. */
export interface TurnFields {
  turn: TurnOutcome;
  /** How many were saved. */
  notes: number;
  notes_path: string | null;
  error?: Failure;
}

export interface Turn extends Report, TurnFields {}

/** A snapshot's path, and what came of its silent turn. */
export interface Flushed extends Report {
  path: string;
  turn: TurnOutcome;
  notes: number;
  notes_path: string | null;
  error?: Failure;
}

export interface Prompts extends Report {
  system: string;
  user: string;
  /** The notes file that the prompts name. */
  path: string;
}

export interface Snapshot {
  name: string;
  path: string;
  /** The local time in its name, as `YYYY-MM-DDTHH:MM:SS`. */
  timestamp: string;
  size: number;
  modified: string;
}

export interface Snapshots extends Report {
  /** The newest comes first. */
  flushes: Snapshot[];
}

export type LearnAction = "skipped" | "added" | "moved";

export interface Learned extends Report {
  action: LearnAction;
  section: string | null;
  id: string | null;
  path: string | null;
  /** The IDs of items that moved to the log to make room. */
  evicted: string[];
}

/** What to attach to a conversation, as `context` takes it. */
export interface MessagesContext {
  /** In bytes. */
  budget?: number;
  sources?: readonly BriefingSource[];
}

/** It needs a `budget` or a `context`. */
export interface MessagesRequest {
  /** The most tokens that the list may have. */
  budget?: number;
  /** This many of the newest turns stay as they are, if they fit. */
  keep_turns?: number;
  /** The provider's count of the request that gave the newest reply. */
  input_tokens?: number;
  /** Attaches recall to the user's messages, and has the answer give a `briefing`. */
  context?: MessagesContext;
}

export interface MessagesCompacted extends Report {
  /** The array to send. Empty before the last step. */
  messages: unknown;
  /** For each message, its place in the given list, or none for a new one. */
  origins: (number | null)[];
  /** For the system text, the same throughout a session. Empty without `context`. */
  briefing: string;
  /** Whether this call made a new cut. */
  compacted: boolean;
  /** An estimate, like `tokens`. */
  tokens_before: number;
  tokens: number;
  /** The events that the session gained. */
  recorded: number;
  /** The new ledger, if turns had to go. */
  summary: string | null;
}

export interface CompressedFields {
  action: Action;
  reason: Reason | null;
  /** The file that has the summary. */
  path: string | null;
  chunks: number;
  /** `extractive` if no model wrote it. */
  model_id: string | null;
  error?: Failure;
}

export interface Compressed extends Report, CompressedFields {}

export interface CompactedFields {
  action: Action;
  /** The last memory that the summary covers. */
  through_seq: number | null;
  reason: Reason | null;
  path: string | null;
  chunks: number;
  model_id: string | null;
  error?: Failure;
}

export interface Compacted extends Report, CompactedFields {}

/** Something that happened in a session. */
export interface SessionEvent {
  /** `user`, `assistant`, `tool`, `file`, `decision`, `fact`, `error`, `goal`, `title`, `question`, `answer`, `entity` or `compaction`. Any other is kept as a plain action. */
  kind: string;
  text: string;
  /** Now, if none. */
  at?: string | Date;
  detail?: string;
  importance?: number;
  status?: string;
  agent?: string;
  /** An event whose `id` the session already holds is skipped, so a retry is safe. */
  id?: string;
  /** The caller's own label, which comes back in hits. */
  ref?: string;
  branch?: string;
  /** Who wrote the message. */
  person?: string;
  /** The working folder, from the project's root. */
  folder?: string;
  /** The session whose subagent this session is. */
  parent?: string;
  /** No person typed this `user` message. */
  relayed?: boolean;
}

export interface Receipt extends Report {
  recorded: number;
  /** Events whose `id` the session already held, or with nothing left to store. */
  skipped: number;
}

export interface ReplayedSnapshot {
  path: string;
  at: string;
  reasons: FlushTrigger[];
  /** Since the snapshot before, like `minutes`. */
  events: number;
  minutes: number;
  tokens: number | null;
}

export interface Replayed extends Report {
  /** `events`, or the client whose transcript it is. */
  format: string;
  session: string;
  recorded: number;
  /** What is new in the log. */
  remembered: number;
  /** What is new in agents' files. */
  learned: number;
  /** How many events of each kind were recorded. */
  kinds: Record<string, number>;
  skipped_lines: number;
  /** The time of the file's first event. */
  began: string | null;
  ended: string | null;
  flushes: number;
  /** The last of them. */
  snapshots: ReplayedSnapshot[];
  /** What their silent turns saved. */
  notes: number;
  compress: CompressedFields;
  compact: CompactedFields;
  /** The agent whose memory `context` carries. */
  agent: string | null;
  /** What the next prompt would carry. */
  context: string;
  /** The first failure of the model. */
  error?: Failure;
}

export interface Backfilled extends Report {
  dry_run: boolean;
  /** Those that gained events, without subagents'. */
  sessions: number;
  /** The files with nothing new. */
  known: number;
  recorded: number;
  remembered: number;
  left: Left[];
  error?: Failure;
}

export interface Commit {
  hash: string;
  /** The author's date. */
  at: string;
  message: string;
  author?: string;
  files?: readonly string[];
  merge?: boolean;
}

/** What git knows of the project's paths. */
export interface Tree {
  tracked?: readonly string[];
  /** Each path that a commit took away, with its next name if it was renamed. */
  removed?: Record<string, string | null>;
}

export interface CommitsRequest {
  /** Counts the commits, and changes nothing. */
  dry_run?: boolean;
  /** Leaves out commits older than both the config file and the oldest card. */
  follow?: boolean;
  /** With it, a fact whose path git has renamed or removed says so. */
  tree?: Tree;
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
  /** Whether the host should now run `maintain` in the background. */
  maintain: boolean;
  /** A line for the person. The output holds it too, if the client has a place for one. */
  notice?: string;
  /** A line to print ahead of `output` if the variable `COPILOT_CLI` is set. That program shows the notice in it; others that run its hooks would take it for the output. */
  progress?: string;
  /** The client that sent the payload, if it is not the one that was named. */
  sender?: string;
}

/** An occasion on which memory arrives unasked. */
export type Moment = "start" | "resume" | "prompt" | "call" | "failure" | "file";

export interface ContextRequest {
  /** Adds this session's goal, open questions and decisions. */
  session?: string;
  /** Adds the best hits for this text. At a `moment`, it is the prompt, the call, the error or the path. */
  query?: string;
  /** The most bytes to return. */
  budget?: number;
  /** Gives only what `session` is to be told now, which is mostly nothing, and notes it so that nothing comes twice in one context. */
  moment?: Moment;
  /** Draws only on these. */
  sources?: readonly BriefingSource[];
  /** Gives what a client's start hook would. */
  for_client?: boolean;
  /** Adds the ledger of `session`, or of the branch's newest, in place of other sessions' work. */
  handover?: boolean;
  /** Fills in `left-out`. */
  explain?: boolean;
}

/** Whose word a line of a briefing is. */
export type Author = "memwit" | "user" | "agent" | "operator" | "recorded" | "curated" | "counted" | "imported" | "notes" | "repository";

/** One line of a briefing, or one that might have been. */
export interface BriefingItem {
  /** An item's ID or a session's name. */
  id: string;
  text: string;
  section: string;
  source: BriefingSource;
  speaker: Author;
  /** Why it is there, or why it was left out. */
  why: string;
  /** None for what is counted over many files. */
  path: string | null;
}

export interface Briefing extends Report {
  /** Markdown; empty if there is nothing to tell. */
  content: string;
  bytes: number;
  budget: number;
  /** How many items did not fit. */
  omitted: number;
  /** A moment builds little of what is cached. If this is true it passed over some memory, and the host should run `maintain`. */
  maintain?: boolean;
  /** The IDs and the sessions' names that it tells of. */
  ids: string[];
  /** The lines of a whole briefing, in their order. Empty at the other moments. */
  items: BriefingItem[];
  /** With `explain`, the first 200 items that did not fit. */
  left_out?: BriefingItem[];
}

/** An agent, session, branch or tag that nothing has is `not-found`. */
export interface RecallRequest {
  /** The most hits to return, 10 if none. */
  limit?: number;
  /** Keeps what this agent recorded or learnt. */
  agent?: string;
  /** Keeps what this session recorded. */
  session?: string;
  /** Included. */
  since?: string | Date;
  /** Included. */
  until?: string | Date;
  /** Keeps one `kind` of hit, or with `fact` all lasting statements. */
  kind?: string;
  /** Keeps the facts of this origin. */
  origin?: Origin;
  /** Keeps what was said or done on this branch. */
  branch?: string;
  /** Keeps the work that changed this file, and the facts that name it. */
  file?: string;
  /** Keeps the facts with this tag. */
  tag?: string;
  /** Gives each hit that its words found an `explanation`. */
  explain?: boolean;
}

export type Speaker = "user" | "assistant" | "program" | "tool";

/** What a score by words is made of: the sum of the first three, times the weight. */
export interface Explanation {
  /** BM25, with what its neighbours lend it. */
  words: number;
  session: number;
  date: number;
  weight: number;
  /** If so, it gains the best score of those that have not. */
  has_every_word: boolean;
}

export interface Hit {
  /** A session's card has its name here. */
  id: string;
  /** Of a long one, the passage that matches best. */
  text: string;
  /** Higher is better; comparable within one answer only. */
  score: number;
  path: string;
  /** Counts from 1. */
  line: number | null;
  at: string;
  /** The caller's own label, or a commit's hash. */
  ref: string | null;
  /** An event's kind, or `memory`, `note`, `learning`, `snapshot`, `summary`, `commit`, `session` or `habit`. */
  kind: string;
  session: string | null;
  agent: string | null;
  speaker: Speaker | null;
  explanation?: Explanation;
}

export interface Found extends Report {
  /** The best comes first. */
  hits: Hit[];
}

export type VersionState = "current" | "replaced" | "withdrawn";

/** One wording of a fact. */
export interface Version {
  id: string;
  text: string;
  at: string;
  origin: Origin | null;
  quote: string | null;
  session: string | null;
  state: VersionState;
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
  /** What it left unfinished. */
  open: string[];
}

export interface CommitCard {
  hash: string;
  author: string | null;
  subject: string;
  body: string | null;
  files: string[];
  /** How many more it changed. */
  more_files: number;
}

/** An item in full. Its first fields are as in a `hit`. */
export interface Item extends Report {
  id: string;
  text: string;
  path: string;
  /** None for a session, and for a fact that is no longer in force. */
  line: number | null;
  at: string;
  ref: string | null;
  kind: string;
  session: string | null;
  agent: string | null;
  speaker: Speaker | null;
  /** The texts around it. */
  before: string[];
  after: string[];
  /** Other paths that hold it. */
  also_in: string[];
  /** A fact's versions, oldest first. Empty for any other item. */
  history: Version[];
  /** Only a session has one. */
  card?: Card;
  /** Only a commit has one. */
  commit?: CommitCard;
}

export interface NewFact {
  text: string;
  /** Where it came from, in a word or two. */
  source?: string;
  /** The ID of an item that it supersedes. It takes that one's pin, and its scope, tags, triggers and expiry where it has none of its own. */
  replaces?: string;
  tags?: readonly string[];
  /** The parts of commands, and the paths, at which the agent is reminded of it. */
  triggers?: readonly string[];
  /** From then on it is left out. */
  expires?: string | Date;
  /** Keeps it out of git until it is shared. */
  private?: boolean;
  /** Refuses it, and does not keep it private, if it may not go to git. */
  shared?: boolean;
  /** Refuses it if a fact in force has this text, which would otherwise be changed. */
  only_new?: boolean;
}

export interface Remembered extends Report {
  /** `#P-` and eight of `A-Z0-9`, made from the text. */
  id: string;
  seq: number;
  /** False if the log held it already. */
  added: boolean;
}

export interface Memory {
  text: string;
  at?: string | Date;
  source?: string;
  /** The caller's own label, which comes back in hits. */
  ref?: string;
}

export interface RememberedMany extends Report {
  remembered: number;
  duplicates: number;
  /** The last one's, like `seq`. */
  id: string | null;
  seq: number | null;
}

export type ListKind = "fact" | "session" | "commit" | "suggestion" | "forgotten";

export interface ListRequest {
  /** `fact` if none. */
  kind?: ListKind;
  /** The most items to return, 50 if none. */
  limit?: number;
  /** Goes on from the page that gave this cursor. */
  cursor?: string;
  /** Keeps the items with these IDs. */
  ids?: readonly string[];
  origin?: Origin;
  /** Keeps what came from this session. */
  session?: string;
  /** Keeps what belongs to this branch. */
  branch?: string;
  /** Keeps what has all of these words. A fact's ID, tags and triggers count too. */
  text?: string;
  /** Keeps the facts that name this file, or the sessions and commits that changed it. */
  file?: string;
  tag?: string;
  pinned?: boolean;
  shared?: boolean;
  /** Included. */
  since?: string | Date;
  /** Included. */
  until?: string | Date;
}

/** Where a counted fact was seen. */
export interface Evidence {
  /** In how many sessions. */
  count: number;
  /** The latest of them. */
  sessions: string[];
  /** When it is left out unless it is seen again. None while it is pinned or shared. */
  fades: string | null;
}

export interface ListedCard {
  began: string;
  subject: string | null;
  person: string | null;
  commits: number;
  /** The first 12. */
  files: string[];
  /** How many things it left unfinished. */
  open: number;
}

/** A fact, or a card in one line. */
export interface Listed {
  /** A card has its session's name here, or its commit's hash. */
  id: string;
  text: string;
  at: string;
  /** None for a card. */
  origin: Origin | null;
  /** The words that the fact rests on. */
  quote: string | null;
  session: string | null;
  /** A fact holds only in this folder, and on this `branch`. None if it holds everywhere. */
  folder: string | null;
  branch: string | null;
  pinned: boolean;
  /** Whether it is in a file that the workspace shares through git. */
  shared: boolean;
  /** Whether it holds in all of the person's projects. */
  global: boolean;
  /** Whether it is an item of a markdown file, which cannot be pinned or made private. */
  note?: boolean;
  tags: string[];
  triggers: string[];
  expires: string | null;
  evidence?: Evidence;
  /** Of a suggestion, the lines of `instructions` that it contradicts, counting from 1. */
  contradicts?: number[];
  /** Only a session has one. */
  card?: ListedCard;
}

export interface Listing extends Report {
  items: Listed[];
  /** Gives the next page. None on the last. */
  cursor: string | null;
  /** The items of all pages. */
  total: number;
}

export interface Pinned extends Report {
  /** The last of `ids`. */
  id: string;
  ids: string[];
  pinned: boolean;
}

export interface ShareRequest {
  ids?: readonly string[];
  /** Reports what teammates would get, and changes nothing. */
  dry_run?: boolean;
  /** Moves shared facts back to the private log, with their earlier wordings. */
  undo?: boolean;
}

/** All that a teammate learns of one fact. */
export interface SharedFact {
  id: string;
  text: string;
  at: string;
  origin: Origin | null;
  folder: string | null;
  branch: string | null;
  tags: string[];
  triggers: string[];
  expires: string | null;
  /** The shared fact that it takes the place of. */
  replaces: string | null;
  /** False if it was shared already. */
  added: boolean;
}

export interface Shared extends Report {
  dry_run: boolean;
  path: string;
  items: SharedFact[];
}

/** It names at least one thing. */
export interface ForgetRequest {
  /** Items, as `show` finds them, with what was made from them. */
  ids?: readonly string[];
  /** Whole sessions, with their subagents'. */
  sessions?: readonly string[];
  /** Characters to erase wherever they stand, such as a leaked key. It implies `purge`. */
  value?: string;
  /** Also erases the text from every file, with the items' earlier values. */
  purge?: boolean;
  /** Reports what would change, and changes nothing. */
  dry_run?: boolean;
  /** Allows a sweeping purge, which otherwise fails as `limit`. */
  force?: boolean;
}

export type Touch = "hidden" | "removed" | "edited" | "left";

/** One item that a forget touches. */
export interface Touched {
  action: Touch;
  id: string | null;
  path: string;
  /** 0 for a whole file. */
  line: number;
  /** Its beginning, in a dry run. */
  text?: string;
}

export interface Forgotten extends Report {
  /** The first item that was named. */
  id: string | null;
  /** The named items, followed by the facts that go with them. */
  ids: string[];
  sessions: string[];
  purged: boolean;
  dry_run: boolean;
  /** Whether the purge needs `force`. */
  sweeping: boolean;
  /** The paths edited or removed. */
  files: string[];
  /** How many items change. */
  count: number;
  /** The first 200 of them. */
  items: Touched[];
  /** Up to 200 that have the same words within other text, and stay. */
  left: Touched[];
}

export interface RestoreRequest {
  ids?: readonly string[];
}

export interface Restored extends Report {
  ids: string[];
}

export interface CuratedFields {
  action: Action;
  reason: Reason | null;
  /** Counts facts, like `replaced` and `retired`. */
  added: number;
  replaced: number;
  retired: number;
  chunks: number;
  model_id: string | null;
  error?: Failure;
}

export interface Curated extends Report, CuratedFields {}

export type SessionForm = "events" | "messages";

export interface SessionRequest {
  /** Skips this many lines. */
  from?: number;
  /** The most events to return, 200 if none. */
  limit?: number;
  /** Begins near the words that the fact or event with this ID is from. */
  around?: string;
  as?: SessionForm;
}

export interface RecordedEvent {
  /** Counts from 1. */
  line: number;
  id: string;
  kind: string;
  text: string;
  detail: string | null;
  at: string;
  status: string | null;
  agent: string | null;
}

export type Role = "user" | "assistant";

export interface ChatMessage {
  role: Role;
  content: string;
}

export interface Told {
  id: string;
  /** None unless it is a fact in force or a session. */
  text: string | null;
}

/** What memwit told a session at one moment. */
export interface Injection {
  at: string;
  moment: Moment;
  bytes: number;
  items: Told[];
}

export interface SessionPage extends Report {
  session: string;
  /** The session's lines. */
  total: number;
  /** The next page's `from`. */
  next: number | null;
  events: RecordedEvent[];
  /** Only in the form `messages`. */
  messages?: ChatMessage[];
  /** The line that `around` found. */
  quoted: number | null;
  /** Names, looked for only with no `from`, like `subagents`. */
  snapshots: string[];
  subagents: string[];
  injections: Injection[];
}

export type DocumentKind = "notes" | "agent" | "summary";

export interface DocumentEntry {
  path: string;
  kind: DocumentKind;
  /** The agent's name, the day or the file's name. */
  name: string;
  size: number;
  modified: string;
  /** Whether git takes it. */
  shared: boolean;
}

export interface Documents extends Report {
  documents: DocumentEntry[];
}

export interface DocumentItem {
  id: string;
  text: string;
  heading: string | null;
}

export interface DocumentWithItems extends Report {
  path: string;
  content: string;
  items: DocumentItem[];
}

export interface StatisticsRequest {
  /** How many to report, 30 if none. */
  days?: number;
}

export interface FolderSize {
  /** A folder at the top of the caller's scope, or `.` for the files there. */
  folder: string;
  files: number;
  bytes: number;
}

export interface Day {
  date: string;
  sessions: number;
  facts: number;
  calls: number;
  tokens: number;
  cost_usd: number | null;
}

export interface Statistics extends Report {
  facts: number;
  pinned: number;
  shared: number;
  sessions: number;
  disk: FolderSize[];
  /** The oldest comes first, and today last. */
  days: Day[];
}

export interface Paused extends Report {
  /** Since when. */
  paused: string | null;
}

export interface GcRequest {
  /** How many to keep; the config's `retention.days` if none. */
  days?: number;
  /** Counts what would go, and changes nothing. */
  dry_run?: boolean;
}

export interface Collected extends Report {
  dry_run: boolean;
  /** None if everything is kept. */
  days: number | null;
  sessions: number;
  files: number;
  bytes: number;
}

export interface Initialised extends Report {
  /** False if it was all there. */
  created: boolean;
}

export interface LastFlush {
  session: string;
  at: string;
  tokens: number | null;
}

export interface FlushStatus {
  last: LastFlush | null;
  turns_due: number;
  /** A path, like `main-notes`. */
  daily_notes: string;
  main_notes: string;
}

export interface SessionsStatus {
  count: number;
  /** The time of the last event in the session that was last written to. */
  latest: string | null;
  /** The sessions with events that no summary covers. */
  waiting: number;
  waiting_events: number;
}

export interface AgentStatus {
  name: string;
  path: string;
  bytes: number;
}

export interface LogStatus {
  lines: number;
  /** Those in force. In a long log it is an estimate; `statistics` counts them. */
  facts: number;
  /** The last memory that the log's summary covers. */
  through_seq: number | null;
  since_compaction: number;
  compaction_due: boolean;
}

export interface HookFailure {
  at: string;
  client: string;
  event: string;
  message: string;
}

export interface HookActivity {
  /** By client, then by event. */
  last_ran: Record<string, Record<string, string>>;
  /** The last 10, newest first. */
  failures: HookFailure[];
}

/** One day's use of the model. */
export interface DaySpend {
  date: string;
  calls: number;
  /** As the model reported them, or else estimated. */
  tokens: number;
  /** Of the calls whose cost is known; none if there are none. */
  cost_usd: number | null;
  priced_calls: number;
}

export interface SpendStatus {
  /** The newest comes first. */
  days: DaySpend[];
  max_calls_per_day: number;
  max_tokens_per_day: number;
  /** The model has failed, and is left alone until then. */
  backoff_until: string | null;
}

export interface Status extends Report {
  /** The version of the stored format. */
  format: number;
  /** None unless the workspace is split. */
  private_folder: string | null;
  /** Since when recording has been paused. */
  paused: string | null;
  model: string | null;
  flush: FlushStatus;
  sessions: SessionsStatus;
  agents: AgentStatus[];
  log: LogStatus;
  hooks: HookActivity;
  spend: SpendStatus;
}

export type ProblemKind = "unknown-key" | "newer-format" | "bad-config" | "unfinished-operation" | "bad-journal" | "stale-index" | "unreadable" | "bad-json" | "bad-line" | "bad-encoding" | "merge-markers" | "purged-text" | "unclosed-private";

export interface Problem {
  kind: ProblemKind;
  path: string;
  line: number | null;
  message: string;
  /** What to do about it. */
  fix: string;
  fixed: boolean;
}

/** The ways in which a workspace of memwit 1.0 gives prompts to git. They are no damage, so they stand beside the problems; `fix` closes them too. */
export interface Privacy {
  /** Git still takes words from prompts, although no setting asks for it. */
  shares_prompts: boolean;
  /** The `.gitignore` let git take summaries and daily notes. */
  summaries: boolean;
  /** The lines of the shared log that were taken from prompts. */
  log_lines: number;
  fixed: boolean;
}

export interface Diagnosis extends Report {
  /** No problem is left. */
  healthy: boolean;
  problems: Problem[];
  hooks: HookActivity;
  privacy: Privacy;
}

/** The items that search by meaning took in, and those still to go. */
export interface Embedded {
  embedded: number;
  waiting: number;
}

export interface Maintained extends Report {
  turns: TurnFields[];
  compress: CompressedFields;
  /** None if no session was due. */
  curate: CuratedFields | null;
  /** None if it was not due. */
  compact: CompactedFields | null;
  /** None if the model of search by meaning is not installed, or is at work elsewhere. */
  meaning?: Embedded;
  /** The first failure of any of them. */
  error?: Failure;
}

export interface Taken {
  path: string;
  /** The tool whose file it is. */
  tool: string;
  items: number;
  /** Where in the workspace they went. */
  into: string;
}

export interface Imported extends Report {
  dry_run: boolean;
  items: number;
  taken: Taken[];
  left: Left[];
}

export interface ModelFile {
  name: string;
  size: number;
}

export interface MeaningInstalled extends Report {
  /** Its repository on Hugging Face. */
  model: string;
  /** Those of the repository that are needed. */
  files: ModelFile[];
  installed: boolean;
  /** Whether this job did it. */
  packed: boolean;
  /** The size of the pack. */
  bytes: number;
}

export interface PageRequest {
  /** Goes on from the page that gave this cursor. */
  cursor?: string;
  /** The most users to list, 1,000 if none. An export's pages go by their size instead. */
  limit?: number;
}

export interface User {
  id: string;
  bytes: number;
  modified: string;
}

export interface Users extends Report {
  /** In the order of their IDs. */
  users: User[];
  /** Gives the next page. None on the last. */
  cursor: string | null;
}

export interface Erased extends Report {
  user: string;
  files: number;
}

export interface MaintainedAll extends Report {
  users: number;
  /** Those who had work due. */
  maintained: number;
  /** The first failure. The other users are maintained all the same. */
  error?: Failure;
}

export interface ExportedSession {
  session: string;
  events: RecordedEvent[];
}

export interface Exported extends Report {
  user: string | null;
  /** On the first page alone, like `documents`. */
  facts: Listed[];
  documents: DocumentFields[];
  sessions: ExportedSession[];
  /** Gives the next page. None on the last. */
  cursor: string | null;
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  /** A JSON Schema. */
  input_schema: unknown;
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
  /** The model made a mistake that it can mend, such as a wrong argument or an unknown ID. Any other failure fails the call. */
  is_error: boolean;
}

/** Each export's report, by its name. */
export interface Reports {
  "should-flush": Verdict;
  "flush": Flushed;
  "turn-prompts": Prompts;
  "turn-done": Turn;
  "list-flushes": Snapshots;
  "read-flush": Document;
  "learn": Learned;
  "read-agent": Document;
  "compact-messages": MessagesCompacted;
  "compress": Compressed;
  "compact": Compacted;
  "record": Receipt;
  "replay": Replayed;
  "backfill": Backfilled;
  "record-commits": CommitsRecorded;
  "hook": Hooked;
  "context": Briefing;
  "recall": Found;
  "show": Item;
  "remember": Remembered;
  "remember-many": RememberedMany;
  "list": Listing;
  "pin": Pinned;
  "share": Shared;
  "forget": Forgotten;
  "restore": Restored;
  "curate": Curated;
  "read-session": SessionPage;
  "documents": Documents;
  "read-document": DocumentWithItems;
  "statistics": Statistics;
  "pause": Paused;
  "gc": Collected;
  "init": Initialised;
  "status": Status;
  "doctor": Diagnosis;
  "maintain": Maintained;
  "import-memory": Imported;
  "install-meaning": MeaningInstalled;
  "list-users": Users;
  "erase-user": Erased;
  "maintain-all": MaintainedAll;
  "export-memory": Exported;
  "list-tools": Tools;
  "call-tool": ToolResult;
}
