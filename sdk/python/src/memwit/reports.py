# Generated from wit/ by `cargo run -p memwit-schema`.
# ruff: noqa: E501
# fmt: off
"""The JSON form of the WIT's types. A report is the object that `memwit --json` prints."""

from datetime import date
from typing import Any, Literal, NotRequired, TypedDict

#: What the sessions are about, and so what is worth keeping of them.
Profile = Literal["coding", "conversation"]


class GlobalFact(TypedDict):
    """A fact that holds in all of a person's projects, as `list` gives it where it is kept."""

    id: str
    text: str
    at: str


class Options(TypedDict):
    """Who is calling. The component cannot ask git or the environment, and stores none of this."""

    #: Write only in this user's folder; read it and shared memory.
    user: NotRequired[str]
    #: Refuse a call with no `user`. `init`, `status`, `doctor`, `statistics`, `list-users`, `erase-user` and `maintain-all` still need none.
    require_user: NotRequired[bool]
    #: The agent of events that name none, and the one whose memory `context` carries.
    agent: NotRequired[str]
    #: For titles.
    project_name: NotRequired[str]
    #: Recorded paths are made relative to it.
    project_root: NotRequired[str]
    #: Where the caller is, from `project-root`: the scope of a fact about "this package".
    folder: NotRequired[str]
    #: Put on a person's messages that name none. This branch's cards come first.
    branch: NotRequired[str]
    #: Put on a person's messages that name nobody.
    person: NotRequired[str]
    #: An agent is calling, so its facts have the origin `agent` and are not taken for a person's word.
    caller_is_agent: NotRequired[bool]
    #: What the caller remembers stays out of git until `share`.
    keep_private: NotRequired[bool]
    #: Any text, given inside a git repository. With it, private files stay ignored on every branch, and what an agent learns stays out of the files that git has.
    clone_id: NotRequired[str]
    #: The clone may hold other people's commits. Shared memory that it did not write is then labelled as the repository's.
    has_remote: NotRequired[bool]
    #: With no model, `hook` may give the agent itself the silent turn.
    agent_turn: NotRequired[bool]
    #: A cap on model calls, 200 if none. A workspace's config can lower it but not raise it.
    max_calls_per_day: NotRequired[int]
    #: The same for tokens, 2,000,000 if none.
    max_tokens_per_day: NotRequired[int]
    #: A cap on the calls of all users together.
    max_total_calls_per_day: NotRequired[int]
    #: The same for tokens.
    max_total_tokens_per_day: NotRequired[int]
    #: Regular expressions without groups or alternatives, such as `acme_[a-z0-9]{32}`. What matches one is masked as a secret.
    secret_patterns: NotRequired[list[str]]
    #: If none, that of `config.toml`, or else `coding`.
    profile: NotRequired[Profile]
    #: Up to 4,000 bytes more for the model that curates.
    curate_instructions: NotRequired[str]
    #: They can be read here, and not changed.
    global_facts: NotRequired[list[GlobalFact]]
    #: The instruction files that the agent is given anyway. What they say is not told again.
    instructions: NotRequired[str]
    #: Messages name the commands and flags of the `memwit` command.
    command_line: NotRequired[bool]
    #: The names of those of `list-tools` that the agent has. A briefing mentions no other.
    tools: NotRequired[list[str]]
    #: Fill in `notices.rendered`.
    rendered: NotRequired[bool]

ErrorKind = Literal["invalid-input", "invalid-config", "no-workspace", "newer-format", "not-found", "busy", "limit", "storage", "model", "other"]


class Failure(TypedDict):
    """Why a call failed. A job that fails after part of its work has this as a field of its answer."""

    kind: ErrorKind
    #: Names the cause and the fix.
    message: str

ChangeKind = Literal["created", "updated", "removed", "loaded", "evicted"]


class Change(TypedDict):
    """One thing that a call did."""

    kind: ChangeKind
    #: From the workspace's root.
    path: str
    #: The item, if the change is about one.
    id: NotRequired[str]


class Notices(TypedDict):
    """What every call tells beside its answer."""

    #: The first 200.
    changes: list[Change]
    #: Sentences for a person.
    warnings: list[str]
    #: The answer as plain text, if the option `rendered` asks for it. `remember`, `learn`, `recall`, `show`, `list` and `forget` have one.
    rendered: NotRequired[str]


class Report(Notices):
    """What every report has."""

    #: Only if a job ended in failure but has results to tell of.
    error: NotRequired[Failure]


class DocumentFields(TypedDict):
    """A file's text."""

    path: str
    content: str


class Document(Report):
    """A file's text."""

    path: str
    content: str

#: Where a fact came from, the most trusted first.
Origin = Literal["stated", "agent", "curated", "inferred", "counted", "imported"]

#: What a job that may use the model did.
Action = Literal["pending", "compressed", "compacted", "curated", "skipped", "error"]

#: Why such a job did nothing, or how it failed.
Reason = Literal["no-context-dir", "cooldown", "busy", "empty", "backoff", "daily-cap", "no-model", "timeout", "compress_failed", "compact_failed", "curate_failed"]

#: A part of a briefing.
BriefingSource = Literal["notes", "agent", "facts", "habits", "cards", "summaries", "session", "query"]


class Left(TypedDict):
    """An offered file that was not taken in."""

    path: str
    reason: str


class TokenUsage(TypedDict):
    #: How full the agent's context is.
    tokens: int
    #: How much it holds; none for the workspace's `flush.window_tokens`.
    window: NotRequired[int]

#: What a snapshot is written for.
FlushTrigger = Literal["tokens", "events", "minutes", "compaction"]


class Figure(TypedDict):
    value: int
    #: The least value that fires.
    threshold: int


class Figures(TypedDict):
    #: None if no usage was given.
    tokens: Figure | None
    events: Figure
    minutes: Figure


class Verdict(Report):
    needed: bool
    reasons: list[FlushTrigger]
    figures: Figures
    #: An earlier flush still owes its silent turn. Until that has run, `tokens` keeps firing.
    turn_due: bool

TurnOutcome = Literal["due", "saved", "nothing", "no-model", "failed"]


class TurnFields(TypedDict):
    """What came of a silent turn, in which a model saves lasting notes unseen."""

    turn: TurnOutcome
    #: How many were saved.
    notes: int
    notes_path: str | None
    error: NotRequired[Failure]


class Turn(Report):
    """What came of a silent turn, in which a model saves lasting notes unseen."""

    turn: TurnOutcome
    #: How many were saved.
    notes: int
    notes_path: str | None


class Flushed(Report):
    """A snapshot's path, and what came of its silent turn."""

    path: str
    turn: TurnOutcome
    notes: int
    notes_path: str | None


class Prompts(Report):
    system: str
    user: str
    #: The notes file that the prompts name.
    path: str


class Snapshot(TypedDict):
    name: str
    path: str
    #: The local time in its name, as `YYYY-MM-DDTHH:MM:SS`.
    timestamp: str
    size: int
    modified: str


class Snapshots(Report):
    #: The newest comes first.
    flushes: list[Snapshot]

LearnAction = Literal["skipped", "added", "moved"]


class Learned(Report):
    action: LearnAction
    section: str | None
    id: str | None
    path: str | None
    #: The IDs of items that moved to the log to make room.
    evicted: list[str]


class MessagesContext(TypedDict):
    """What to attach to a conversation, as `context` takes it."""

    #: In bytes.
    budget: NotRequired[int]
    sources: NotRequired[list[BriefingSource]]


class MessagesCompacted(Report):
    #: The array to send. Empty before the last step.
    messages: Any
    #: For each message, its place in the given list, or none for a new one.
    origins: list[int | None]
    #: For the system text, the same throughout a session. Empty without `context`.
    briefing: str
    #: Whether this call made a new cut.
    compacted: bool
    #: An estimate, like `tokens`.
    tokens_before: int
    tokens: int
    #: The events that the session gained.
    recorded: int
    #: The new ledger, if turns had to go.
    summary: str | None


class CompressedFields(TypedDict):
    action: Action
    reason: Reason | None
    #: The file that has the summary.
    path: str | None
    chunks: int
    #: `extractive` if no model wrote it.
    model_id: str | None
    error: NotRequired[Failure]


class Compressed(Report):
    action: Action
    reason: Reason | None
    #: The file that has the summary.
    path: str | None
    chunks: int
    #: `extractive` if no model wrote it.
    model_id: str | None


class CompactedFields(TypedDict):
    action: Action
    #: The last memory that the summary covers.
    through_seq: int | None
    reason: Reason | None
    path: str | None
    chunks: int
    model_id: str | None
    error: NotRequired[Failure]


class Compacted(Report):
    action: Action
    #: The last memory that the summary covers.
    through_seq: int | None
    reason: Reason | None
    path: str | None
    chunks: int
    model_id: str | None


class SessionEvent(TypedDict):
    """Something that happened in a session."""

    #: `user`, `assistant`, `tool`, `file`, `decision`, `fact`, `error`, `goal`, `title`, `question`, `answer`, `entity` or `compaction`. Any other is kept as a plain action.
    kind: str
    text: str
    #: Now, if none.
    at: NotRequired[str | date]
    detail: NotRequired[str]
    importance: NotRequired[int]
    status: NotRequired[str]
    agent: NotRequired[str]
    #: An event whose `id` the session already holds is skipped, so a retry is safe.
    id: NotRequired[str]
    #: The caller's own label, which comes back in hits.
    ref: NotRequired[str]
    branch: NotRequired[str]
    #: Who wrote the message.
    person: NotRequired[str]
    #: The working folder, from the project's root.
    folder: NotRequired[str]
    #: The session whose subagent this session is.
    parent: NotRequired[str]
    #: No person typed this `user` message.
    relayed: NotRequired[bool]


class Receipt(Report):
    recorded: int
    #: Events whose `id` the session already held, or with nothing left to store.
    skipped: int


class ReplayedSnapshot(TypedDict):
    path: str
    at: str
    reasons: list[FlushTrigger]
    #: Since the snapshot before, like `minutes`.
    events: int
    minutes: int
    tokens: int | None


class Replayed(Report):
    #: `events`, or the client whose transcript it is.
    format: str
    session: str
    recorded: int
    #: What is new in the log.
    remembered: int
    #: What is new in agents' files.
    learned: int
    #: How many events of each kind were recorded.
    kinds: dict[str, int]
    skipped_lines: int
    #: The time of the file's first event.
    began: str | None
    ended: str | None
    flushes: int
    #: The last of them.
    snapshots: list[ReplayedSnapshot]
    #: What their silent turns saved.
    notes: int
    compress: CompressedFields
    compact: CompactedFields
    #: The agent whose memory `context` carries.
    agent: str | None
    #: What the next prompt would carry.
    context: str


class Backfilled(Report):
    dry_run: bool
    #: Those that gained events, without subagents'.
    sessions: int
    #: The files with nothing new.
    known: int
    recorded: int
    remembered: int
    left: list[Left]


class Commit(TypedDict):
    hash: str
    #: The author's date.
    at: str
    message: str
    author: NotRequired[str]
    files: NotRequired[list[str]]
    merge: NotRequired[bool]


class Tree(TypedDict):
    """What git knows of the project's paths."""

    tracked: NotRequired[list[str]]
    #: Each path that a commit took away, with its next name if it was renamed.
    removed: NotRequired[dict[str, str | None]]


class CommitsRecorded(Report):
    dry_run: bool
    #: The new cards.
    commits: int
    known: int
    #: Merges, fixups and bots' bumps.
    noise: int
    #: Those that `follow` left out.
    earlier: int


class Hooked(Report):
    #: The exact text to print for the client.
    output: str
    #: Whether the host should now run `maintain` in the background.
    maintain: bool
    #: A line for the person. The output holds it too, if the client has a place for one.
    notice: NotRequired[str]
    #: A line to print ahead of `output` if the variable `COPILOT_CLI` is set. That program shows the notice in it; others that run its hooks would take it for the output.
    progress: NotRequired[str]
    #: The client that sent the payload, if it is not the one that was named.
    sender: NotRequired[str]

#: An occasion on which memory arrives unasked.
Moment = Literal["start", "resume", "prompt", "call", "failure", "file"]

#: Whose word a line of a briefing is.
Author = Literal["memwit", "user", "agent", "operator", "recorded", "curated", "counted", "imported", "notes", "repository"]


class BriefingItem(TypedDict):
    """One line of a briefing, or one that might have been."""

    #: An item's ID or a session's name.
    id: str
    text: str
    section: str
    source: BriefingSource
    speaker: Author
    #: Why it is there, or why it was left out.
    why: str
    #: None for what is counted over many files.
    path: str | None


class Briefing(Report):
    #: Markdown; empty if there is nothing to tell.
    content: str
    bytes: int
    budget: int
    #: How many items did not fit.
    omitted: int
    #: A moment builds little of what is cached. If this is true it passed over some memory, and the host should run `maintain`.
    maintain: NotRequired[bool]
    #: The IDs and the sessions' names that it tells of.
    ids: list[str]
    #: The lines of a whole briefing, in their order. Empty at the other moments.
    items: list[BriefingItem]
    #: With `explain`, the first 200 items that did not fit.
    left_out: NotRequired[list[BriefingItem]]

Speaker = Literal["user", "assistant", "program", "tool"]


class Explanation(TypedDict):
    """What a score by words is made of: the sum of the first three, times the weight."""

    #: BM25, with what its neighbours lend it.
    words: float
    session: float
    date: float
    weight: float
    #: If so, it gains the best score of those that have not.
    has_every_word: bool


class Hit(TypedDict):
    #: A session's card has its name here.
    id: str
    #: Of a long one, the passage that matches best.
    text: str
    #: Higher is better; comparable within one answer only.
    score: float
    path: str
    #: Counts from 1.
    line: int | None
    at: str
    #: The caller's own label, or a commit's hash.
    ref: str | None
    #: An event's kind, or `memory`, `note`, `learning`, `snapshot`, `summary`, `commit`, `session` or `habit`.
    kind: str
    session: str | None
    agent: str | None
    speaker: Speaker | None
    explanation: NotRequired[Explanation]


class Found(Report):
    #: The best comes first.
    hits: list[Hit]

VersionState = Literal["current", "replaced", "withdrawn"]


class Version(TypedDict):
    """One wording of a fact."""

    id: str
    text: str
    at: str
    origin: Origin | None
    quote: str | None
    session: str | None
    state: VersionState


class Card(TypedDict):
    """What one session was about, and how it ended."""

    began: str
    ended: str
    branch: str | None
    person: str | None
    title: str | None
    asked: str | None
    outcome: str | None
    decisions: list[str]
    commits: list[str]
    files: list[str]
    #: What it left unfinished.
    open: list[str]


class CommitCard(TypedDict):
    hash: str
    author: str | None
    subject: str
    body: str | None
    files: list[str]
    #: How many more it changed.
    more_files: int


class Item(Report):
    """An item in full. Its first fields are as in a `hit`."""

    id: str
    text: str
    path: str
    #: None for a session, and for a fact that is no longer in force.
    line: int | None
    at: str
    ref: str | None
    kind: str
    session: str | None
    agent: str | None
    speaker: Speaker | None
    #: The texts around it.
    before: list[str]
    after: list[str]
    #: Other paths that hold it.
    also_in: list[str]
    #: A fact's versions, oldest first. Empty for any other item.
    history: list[Version]
    #: Only a session has one.
    card: NotRequired[Card]
    #: Only a commit has one.
    commit: NotRequired[CommitCard]


class NewFact(TypedDict):
    text: str
    #: Where it came from, in a word or two.
    source: NotRequired[str]
    #: The ID of an item that it supersedes. It takes that one's pin, and its scope, tags, triggers and expiry where it has none of its own.
    replaces: NotRequired[str]
    tags: NotRequired[list[str]]
    #: The parts of commands, and the paths, at which the agent is reminded of it.
    triggers: NotRequired[list[str]]
    #: From then on it is left out.
    expires: NotRequired[str | date]
    #: Keeps it out of git until it is shared.
    private: NotRequired[bool]
    #: Refuses it, and does not keep it private, if it may not go to git.
    shared: NotRequired[bool]
    #: Refuses it if a fact in force has this text, which would otherwise be changed.
    only_new: NotRequired[bool]


class Remembered(Report):
    #: `#P-` and eight of `A-Z0-9`, made from the text.
    id: str
    seq: int
    #: False if the log held it already.
    added: bool


class Memory(TypedDict):
    text: str
    at: NotRequired[str | date]
    source: NotRequired[str]
    #: The caller's own label, which comes back in hits.
    ref: NotRequired[str]


class RememberedMany(Report):
    remembered: int
    duplicates: int
    #: The last one's, like `seq`.
    id: str | None
    seq: int | None

ListKind = Literal["fact", "session", "commit", "suggestion", "forgotten"]


class Evidence(TypedDict):
    """Where a counted fact was seen."""

    #: In how many sessions.
    count: int
    #: The latest of them.
    sessions: list[str]
    #: When it is left out unless it is seen again. None while it is pinned or shared.
    fades: str | None


class ListedCard(TypedDict):
    began: str
    subject: str | None
    person: str | None
    commits: int
    #: The first 12.
    files: list[str]
    #: How many things it left unfinished.
    open: int

_Listed = TypedDict("_Listed", {"global": bool})


class Listed(_Listed, TypedDict):
    """A fact, or a card in one line."""

    #: A card has its session's name here, or its commit's hash.
    id: str
    text: str
    at: str
    #: None for a card.
    origin: Origin | None
    #: The words that the fact rests on.
    quote: str | None
    session: str | None
    #: A fact holds only in this folder, and on this `branch`. None if it holds everywhere.
    folder: str | None
    branch: str | None
    pinned: bool
    #: Whether it is in a file that the workspace shares through git.
    shared: bool
    #: Whether it is an item of a markdown file, which cannot be pinned or made private.
    note: NotRequired[bool]
    tags: list[str]
    triggers: list[str]
    expires: str | None
    evidence: NotRequired[Evidence]
    #: Of a suggestion, the lines of `instructions` that it contradicts, counting from 1.
    contradicts: NotRequired[list[int]]
    #: Only a session has one.
    card: NotRequired[ListedCard]


class Listing(Report):
    items: list[Listed]
    #: Gives the next page. None on the last.
    cursor: str | None
    #: The items of all pages.
    total: int


class Pinned(Report):
    #: The last of `ids`.
    id: str
    ids: list[str]
    pinned: bool


class SharedFact(TypedDict):
    """All that a teammate learns of one fact."""

    id: str
    text: str
    at: str
    origin: Origin | None
    folder: str | None
    branch: str | None
    tags: list[str]
    triggers: list[str]
    expires: str | None
    #: The shared fact that it takes the place of.
    replaces: str | None
    #: False if it was shared already.
    added: bool


class Shared(Report):
    dry_run: bool
    path: str
    items: list[SharedFact]

Touch = Literal["hidden", "removed", "edited", "left"]


class Touched(TypedDict):
    """One item that a forget touches."""

    action: Touch
    id: str | None
    path: str
    #: 0 for a whole file.
    line: int
    #: Its beginning, in a dry run.
    text: NotRequired[str]


class Forgotten(Report):
    #: The first item that was named.
    id: str | None
    #: The named items, followed by the facts that go with them.
    ids: list[str]
    sessions: list[str]
    purged: bool
    dry_run: bool
    #: Whether the purge needs `force`.
    sweeping: bool
    #: The paths edited or removed.
    files: list[str]
    #: How many items change.
    count: int
    #: The first 200 of them.
    items: list[Touched]
    #: Up to 200 that have the same words within other text, and stay.
    left: list[Touched]


class Restored(Report):
    ids: list[str]


class CuratedFields(TypedDict):
    action: Action
    reason: Reason | None
    #: Counts facts, like `replaced` and `retired`.
    added: int
    replaced: int
    retired: int
    chunks: int
    model_id: str | None
    error: NotRequired[Failure]


class Curated(Report):
    action: Action
    reason: Reason | None
    #: Counts facts, like `replaced` and `retired`.
    added: int
    replaced: int
    retired: int
    chunks: int
    model_id: str | None

SessionForm = Literal["events", "messages"]


class RecordedEvent(TypedDict):
    #: Counts from 1.
    line: int
    id: str
    kind: str
    text: str
    detail: str | None
    at: str
    status: str | None
    agent: str | None

Role = Literal["user", "assistant"]


class ChatMessage(TypedDict):
    role: Role
    content: str


class Told(TypedDict):
    id: str
    #: None unless it is a fact in force or a session.
    text: str | None


class Injection(TypedDict):
    """What memwit told a session at one moment."""

    at: str
    moment: Moment
    bytes: int
    items: list[Told]


class SessionPage(Report):
    session: str
    #: The session's lines.
    total: int
    #: The next page's `from`.
    next: int | None
    events: list[RecordedEvent]
    #: Only in the form `messages`.
    messages: NotRequired[list[ChatMessage]]
    #: The line that `around` found.
    quoted: int | None
    #: Names, looked for only with no `from`, like `subagents`.
    snapshots: list[str]
    subagents: list[str]
    injections: list[Injection]

DocumentKind = Literal["notes", "agent", "summary"]


class DocumentEntry(TypedDict):
    path: str
    kind: DocumentKind
    #: The agent's name, the day or the file's name.
    name: str
    size: int
    modified: str
    #: Whether git takes it.
    shared: bool


class Documents(Report):
    documents: list[DocumentEntry]


class DocumentItem(TypedDict):
    id: str
    text: str
    heading: str | None


class DocumentWithItems(Report):
    path: str
    content: str
    items: list[DocumentItem]


class FolderSize(TypedDict):
    #: A folder at the top of the caller's scope, or `.` for the files there.
    folder: str
    files: int
    bytes: int


class Day(TypedDict):
    date: str
    sessions: int
    facts: int
    calls: int
    tokens: int
    cost_usd: float | None


class Statistics(Report):
    facts: int
    pinned: int
    shared: int
    sessions: int
    disk: list[FolderSize]
    #: The oldest comes first, and today last.
    days: list[Day]


class Paused(Report):
    #: Since when.
    paused: str | None


class Collected(Report):
    dry_run: bool
    #: None if everything is kept.
    days: int | None
    sessions: int
    files: int
    bytes: int


class Initialised(Report):
    #: False if it was all there.
    created: bool


class LastFlush(TypedDict):
    session: str
    at: str
    tokens: int | None


class FlushStatus(TypedDict):
    last: LastFlush | None
    turns_due: int
    #: A path, like `main-notes`.
    daily_notes: str
    main_notes: str


class SessionsStatus(TypedDict):
    count: int
    #: The time of the last event in the session that was last written to.
    latest: str | None
    #: The sessions with events that no summary covers.
    waiting: int
    waiting_events: int


class AgentStatus(TypedDict):
    name: str
    path: str
    bytes: int


class LogStatus(TypedDict):
    lines: int
    #: Those in force. In a long log it is an estimate; `statistics` counts them.
    facts: int
    #: The last memory that the log's summary covers.
    through_seq: int | None
    since_compaction: int
    compaction_due: bool


class HookFailure(TypedDict):
    at: str
    client: str
    event: str
    message: str


class HookActivity(TypedDict):
    #: By client, then by event.
    last_ran: dict[str, dict[str, str]]
    #: The last 10, newest first.
    failures: list[HookFailure]


class DaySpend(TypedDict):
    """One day's use of the model."""

    date: str
    calls: int
    #: As the model reported them, or else estimated.
    tokens: int
    #: Of the calls whose cost is known; none if there are none.
    cost_usd: float | None
    priced_calls: int


class SpendStatus(TypedDict):
    #: The newest comes first.
    days: list[DaySpend]
    max_calls_per_day: int
    max_tokens_per_day: int
    #: The model has failed, and is left alone until then.
    backoff_until: str | None


class Status(Report):
    #: The version of the stored format.
    format: int
    #: None unless the workspace is split.
    private_folder: str | None
    #: Since when recording has been paused.
    paused: str | None
    model: str | None
    flush: FlushStatus
    sessions: SessionsStatus
    agents: list[AgentStatus]
    log: LogStatus
    hooks: HookActivity
    spend: SpendStatus

ProblemKind = Literal["unknown-key", "newer-format", "bad-config", "unfinished-operation", "bad-journal", "stale-index", "unreadable", "bad-json", "bad-line", "bad-encoding", "merge-markers", "purged-text", "unclosed-private"]


class Problem(TypedDict):
    kind: ProblemKind
    path: str
    line: int | None
    message: str
    #: What to do about it.
    fix: str
    fixed: bool


class Privacy(TypedDict):
    """The ways in which a workspace of memwit 1.0 gives prompts to git. They are no damage, so they stand beside the problems; `fix` closes them too."""

    #: Git still takes words from prompts, although no setting asks for it.
    shares_prompts: bool
    #: The `.gitignore` let git take summaries and daily notes.
    summaries: bool
    #: The lines of the shared log that were taken from prompts.
    log_lines: int
    fixed: bool


class Diagnosis(Report):
    #: No problem is left.
    healthy: bool
    problems: list[Problem]
    hooks: HookActivity
    privacy: Privacy


class Embedded(TypedDict):
    """The items that search by meaning took in, and those still to go."""

    embedded: int
    waiting: int


class Maintained(Report):
    turns: list[TurnFields]
    compress: CompressedFields
    #: None if no session was due.
    curate: CuratedFields | None
    #: None if it was not due.
    compact: CompactedFields | None
    #: None if the model of search by meaning is not installed, or is at work elsewhere.
    meaning: NotRequired[Embedded]


class Taken(TypedDict):
    path: str
    #: The tool whose file it is.
    tool: str
    items: int
    #: Where in the workspace they went.
    into: str


class Imported(Report):
    dry_run: bool
    items: int
    taken: list[Taken]
    left: list[Left]


class ModelFile(TypedDict):
    name: str
    size: int


class MeaningInstalled(Report):
    #: Its repository on Hugging Face.
    model: str
    #: Those of the repository that are needed.
    files: list[ModelFile]
    installed: bool
    #: Whether this job did it.
    packed: bool
    #: The size of the pack.
    bytes: int


class User(TypedDict):
    id: str
    bytes: int
    modified: str


class Users(Report):
    #: In the order of their IDs.
    users: list[User]
    #: Gives the next page. None on the last.
    cursor: str | None


class Erased(Report):
    user: str
    files: int


class MaintainedAll(Report):
    users: int
    #: Those who had work due.
    maintained: int


class ExportedSession(TypedDict):
    session: str
    events: list[RecordedEvent]


class Exported(Report):
    user: str | None
    #: On the first page alone, like `documents`.
    facts: list[Listed]
    documents: list[DocumentFields]
    sessions: list[ExportedSession]
    #: Gives the next page. None on the last.
    cursor: str | None


class Tool(TypedDict):
    name: str
    title: str
    description: str
    #: A JSON Schema.
    input_schema: Any
    read_only: bool
    destructive: bool
    #: Whether to keep it out of a search for tools.
    always_load: bool


class Tools(Report):
    #: When to use them, for the system text.
    instructions: str
    tools: list[Tool]


class ToolResult(Report):
    #: For the model.
    text: str
    #: The model made a mistake that it can mend, such as a wrong argument or an unknown ID. Any other failure fails the call.
    is_error: bool
