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


class Maintained(Report):
    turns: list[_Details]
    compress: _Details | None
    compact: _Details | None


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


class Hooked(Report):
    #: The exact text to print for the client.
    output: str
    #: Whether to run `maintain` now, in the background.
    maintain: bool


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


class Briefing(Report):
    #: Markdown; empty if there is nothing to tell.
    content: str
    bytes: int
    budget: int
    #: How many items did not fit.
    omitted: int


class _Located(TypedDict):
    id: str
    text: str
    path: str
    line: int
    #: RFC 3339.
    at: str
    ref: str | None
    kind: str
    session: str | None
    agent: str | None


class Hit(_Located):
    #: Higher is better; comparable within one answer only.
    score: float


class Found(Report):
    hits: list[Hit]


class Item(Report, _Located):
    #: The texts around it.
    before: list[str]
    after: list[str]
    #: Other paths that hold it.
    also_in: list[str]


class Forgotten(Report):
    id: str
    purged: bool
    #: The paths changed.
    files: list[str]
