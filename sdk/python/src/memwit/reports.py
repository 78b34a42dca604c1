"""What the methods return: the objects that `memwit --json` prints, as typed dictionaries.

Later versions may add fields, and values to strings that list theirs.
"""

from typing import Any, NotRequired, TypedDict

from ._errors import ErrorKind

_Details = dict[str, Any]


class Change(TypedDict):
    #: `created`, `updated`, `removed`, `loaded` or `evicted`.
    kind: str
    path: str
    id: NotRequired[str]


class Failure(TypedDict):
    kind: ErrorKind
    message: str


class Report(TypedDict):
    changes: list[Change]
    #: Sentences for a person.
    warnings: list[str]
    #: Only if a job ended in failure but has results to tell of.
    error: NotRequired[Failure]


class Initialised(Report):
    created: bool


class Status(Report):
    format: int
    model: str | None
    flush: _Details
    sessions: _Details
    agents: list[_Details]
    log: _Details
    spend: _Details
    hooks: _Details
    #: This says since when the workspace has been paused.
    paused: str | None
    #: None unless the workspace is split.
    private_folder: str | None


class Problem(TypedDict):
    kind: str
    path: str | None
    line: int | None
    message: str
    fix: str
    fixed: bool


class Diagnosis(Report):
    healthy: bool
    hooks: _Details
    problems: list[Problem]
    #: The ways in which a workspace of memwit 1.0 gives prompts to git.
    privacy: _Details


class Maintained(Report):
    turns: list[_Details]
    compress: _Details | None
    #: None if no session was due.
    curate: _Details | None
    compact: _Details | None
    #: Only if the model of search by meaning is installed.
    meaning: NotRequired[_Details]


class ModelFile(TypedDict):
    name: str
    size: int


class MeaningInstalled(Report):
    #: The model's repository on Hugging Face, and the files of it that are needed.
    model: str
    files: list[ModelFile]
    installed: bool
    #: True if this call did it.
    packed: bool
    bytes: int


class Taken(TypedDict):
    path: str
    tool: str
    items: int
    into: str


class Left(TypedDict):
    path: str
    reason: str


class Imported(Report):
    dry_run: bool
    items: int
    taken: list[Taken]
    left: list[Left]


class Receipt(Report):
    recorded: int
    #: Events whose `id` the session already held, or with nothing left to store.
    skipped: int


class Replayed(Report):
    format: str
    session: str
    recorded: int
    skipped_lines: int
    #: How many of each kind were recorded.
    kinds: dict[str, int]
    #: The times of the first and last event.
    began: str | None
    ended: str | None
    flushes: int
    snapshots: list[_Details]
    notes: int
    remembered: int
    learned: int
    compress: _Details
    compact: _Details
    #: What the next prompt would carry, and for which agent.
    context: str
    agent: str | None


class Backfilled(Report):
    dry_run: bool
    #: This counts the sessions that gained events, without subagents'.
    sessions: int
    #: This counts the files with nothing new.
    known: int
    recorded: int
    remembered: int
    left: list[Left]


class CommitsRecorded(Report):
    dry_run: bool
    #: This counts the new cards.
    commits: int
    known: int
    #: This counts merges, fixups and bots' bumps.
    noise: int
    #: This counts the commits that `follow` left out.
    earlier: int


class Hooked(Report):
    #: The exact text to print for the client.
    output: str
    #: Whether to run `maintain` now, in the background.
    maintain: bool
    #: A line for the person. The output holds it too, if the client has a place for one.
    notice: NotRequired[str]
    #: The client that sent the payload, if it is not the one that was named.
    sender: NotRequired[str]


class Figure(TypedDict):
    value: int
    threshold: int


class Verdict(Report):
    needed: bool
    #: Of `tokens`, `events` and `minutes`.
    reasons: list[str]
    figures: dict[str, Figure | None]
    #: Whether an earlier flush still owes its silent turn.
    turn_due: bool


class Turn(Report):
    #: `saved`, `nothing`, `no-model`, `due` or `failed`.
    turn: str
    notes: int
    notes_path: str | None


class Flushed(Turn):
    #: The snapshot.
    path: str


class Prompts(Report):
    system: str
    user: str
    #: The notes file that the prompts name.
    path: str


class Snapshot(TypedDict):
    name: str
    path: str
    timestamp: str
    size: int
    modified: str


class Snapshots(Report):
    flushes: list[Snapshot]


class Document(Report):
    path: str
    content: str


class Learned(Report):
    #: `added`, `moved` or `skipped`.
    action: str
    section: str | None
    id: str | None
    path: str | None
    #: The IDs of items that moved to the log to make room.
    evicted: list[str]


class Compressed(Report):
    #: `compressed` (or `compacted`), `skipped` or `error`.
    action: str
    reason: str | None
    path: str | None
    chunks: int
    model_id: str | None


class Compacted(Compressed):
    #: The last memory that the summary covers.
    through_seq: int | None


class Remembered(Report):
    id: str
    seq: int
    #: False if the log held it already.
    added: bool


class RememberedMany(Report):
    remembered: int
    duplicates: int
    #: The last one's.
    id: str | None
    seq: int | None


class ContextItem(TypedDict):
    #: An item's ID or a session's name.
    id: str
    text: str
    section: str
    #: This is one of the `sources` that `context` takes.
    source: str
    #: This says whose words they are, if that is known.
    speaker: str | None
    #: This says why it is there, or why it was left out.
    why: str
    path: str | None


class Briefing(Report):
    #: Markdown; empty if there is nothing to tell.
    content: str
    bytes: int
    budget: int
    #: How many items did not fit.
    omitted: int
    #: These are in the order of `content`.
    items: list[ContextItem]
    #: Only `explain` gives these.
    left_out: NotRequired[list[ContextItem]]


class _Located(TypedDict):
    id: str
    text: str
    path: str
    #: RFC 3339.
    at: str
    ref: str | None
    kind: str
    session: str | None
    agent: str | None
    #: `user`, `assistant`, `program` or `tool`.
    speaker: str | None


class Explanation(TypedDict):
    """A score by words is the sum of the first three, times the weight."""

    words: float
    session: float
    date: float
    weight: float
    has_every_word: bool


class Hit(_Located):
    line: int
    explanation: NotRequired[Explanation]
    #: Higher is better; comparable within one answer only.
    score: float


class Found(Report):
    hits: list[Hit]


class Version(TypedDict):
    id: str
    text: str
    at: str
    origin: str | None
    quote: str | None
    session: str | None
    #: `current`, `replaced` or `withdrawn`.
    state: str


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
    #: What the session left unfinished.
    open: list[str]


class CommitCard(TypedDict):
    hash: str
    author: str | None
    subject: str
    body: str | None
    files: list[str]
    #: This counts the files that `files` leaves out.
    more_files: int


class Item(Report, _Located):
    #: None for a session, and for a fact that is no longer in force.
    line: int | None
    #: The texts around it.
    before: list[str]
    after: list[str]
    #: Other paths that hold it.
    also_in: list[str]
    #: A fact's versions, oldest first. It is empty for any other item.
    history: list[Version]
    #: Only a session has one.
    card: NotRequired[Card]
    #: Only a commit has one.
    commit: NotRequired[CommitCard]


class Touched(TypedDict):
    """One item that a forget touches."""

    #: `hidden`, `removed`, `edited` or `left`.
    action: str
    id: str | None
    path: str
    #: 0 for a whole file.
    line: int
    #: Only a dry run gives its beginning.
    text: NotRequired[str]


class _Forgetting(Report):
    #: The named items, and the facts that go with them.
    ids: list[str]
    sessions: list[str]
    purged: bool
    dry_run: bool
    #: Whether the purge needs `force`.
    sweeping: bool
    #: The paths edited or removed.
    files: list[str]
    #: How many items change; `items` has the first 200.
    count: int
    items: list[Touched]
    #: These have the same words within other text, and stay.
    left: list[Touched]


class Forgotten(_Forgetting):
    id: str


class ForgottenMany(_Forgetting):
    #: The first item that was named.
    id: str | None


class ListedCard(TypedDict):
    began: str
    subject: str
    person: str | None
    #: This and `open` are counts.
    commits: int
    #: These are the first twelve.
    files: list[str]
    open: int


#: `global` is true for one of the option `global_facts`. It is a keyword, so no class can declare it.
_Global = TypedDict("_Global", {"global": bool})


class Listed(_Global):
    """A fact, or a session's card in one line."""

    #: A card has its session's name here.
    id: str
    text: str
    #: RFC 3339.
    at: str
    #: `stated`, `agent`, `curated`, `inferred`, `counted` or `imported`, and None for a card.
    origin: str | None
    #: The words that the fact rests on.
    quote: str | None
    session: str | None
    folder: str | None
    branch: str | None
    pinned: bool
    #: Whether it is in a file that the workspace shares through git.
    shared: bool
    tags: list[str]
    triggers: list[str]
    expires: str | None
    #: Only a session has one.
    card: NotRequired[ListedCard]


class Listing(Report):
    #: This counts the items of all pages.
    total: int
    items: list[Listed]
    #: This gives the next page, and is None on the last.
    cursor: str | None


class Pinned(Report):
    id: str
    ids: list[str]
    pinned: bool


class SharedFact(TypedDict):
    """All that a teammate learns of one fact."""

    id: str
    text: str
    at: str
    origin: str | None
    folder: str | None
    branch: str | None
    tags: list[str]
    triggers: list[str]
    expires: str | None
    replaces: str | None
    #: False if it was shared already.
    added: bool


class Shared(Report):
    dry_run: bool
    path: str
    items: list[SharedFact]


class Curated(Report):
    #: `curated`, `skipped` or `error`.
    action: str
    reason: str | None
    #: These three count facts.
    added: int
    replaced: int
    retired: int
    chunks: int
    model_id: str | None


class Restored(Report):
    ids: list[str]


class MessagesCompacted(Report):
    #: The list to send. A message that is unchanged is the caller's own object.
    messages: list[_Details]
    #: For each, the index of the given message that it was made from, or None for a new one.
    origins: list[int | None]
    #: What to append to the system text, the same for the whole session. Empty without `context`.
    briefing: str
    #: Whether this call made a new cut.
    compacted: bool
    tokens_before: int
    tokens: int
    #: This counts the events that were new to the session.
    recorded: int
    summary: str | None


class SessionEvent(TypedDict):
    line: int
    id: str | None
    kind: str
    text: str
    detail: str | None
    at: str
    status: str | None
    agent: str | None


class Told(TypedDict):
    id: str
    text: str


class Injection(TypedDict):
    """This is what memory told a session at one moment."""

    at: str
    moment: str
    bytes: int
    items: list[Told]


class ChatMessage(TypedDict):
    role: str
    content: str


class Session(Report):
    session: str
    total: int
    #: This is the `from_` of the next page, and is None on the last.
    next: int | None
    events: list[SessionEvent]
    #: This is the line that `around` came from.
    quoted: int | None
    #: Only a call with no `from_` gives these two.
    snapshots: NotRequired[list[str]]
    subagents: NotRequired[list[str]]
    injections: list[Injection]
    #: Only `as_="messages"` gives these.
    messages: NotRequired[list[ChatMessage]]


class DocumentEntry(TypedDict):
    path: str
    #: This is `notes`, `agent` or `summary`.
    kind: str
    name: str
    size: int
    modified: str
    shared: bool


class Documents(Report):
    documents: list[DocumentEntry]


class DocumentItem(TypedDict):
    id: str
    text: str
    heading: str | None


class DocumentItems(Document):
    items: list[DocumentItem]


class FolderSize(TypedDict):
    folder: str
    files: int
    bytes: int


class Day(TypedDict):
    date: str
    sessions: int
    facts: int
    #: These three count the use of the model.
    calls: int
    tokens: int
    cost_usd: float | None


class Statistics(Report):
    facts: int
    pinned: int
    shared: int
    sessions: int
    disk: list[FolderSize]
    days: list[Day]


class Paused(Report):
    #: This says since when, and is None once it has been resumed.
    paused: str | None


class Collected(Report):
    dry_run: bool
    days: int | None
    sessions: int
    files: int
    bytes: int


class User(TypedDict):
    id: str
    bytes: int
    modified: str


class Users(Report):
    users: list[User]
    #: This gives the next page, and is None on the last.
    cursor: str | None


class Erased(Report):
    user: str
    #: This counts the files that were removed.
    files: int


class AllMaintained(Report):
    users: int
    maintained: int


class ExportedSession(TypedDict):
    session: str
    events: list[_Details]


class ExportedDocument(TypedDict):
    path: str
    content: str


class Exported(Report):
    user: str | None
    sessions: list[ExportedSession]
    #: Only the first page has these two.
    facts: NotRequired[list[Listed]]
    documents: NotRequired[list[ExportedDocument]]
    #: This gives the next page, and is None on the last.
    cursor: str | None


class Tool(TypedDict):
    name: str
    title: str
    description: str
    #: A JSON Schema.
    input_schema: dict[str, Any]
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
    #: Whether the model made a mistake, which `text` tells it of.
    is_error: bool
