from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import Literal, Required, TypedDict, Unpack

from wasmtime.component import Variant

from . import reports
from ._caller import Caller, OnProgress, Options, StrPath
from ._errors import MemwitError
from ._meaning import downloaded, model_sources
from ._sources import Importable, Source, transcripts
from ._values import integer, json_fields, lines, optional_text, record, texts, to_json
from ._values import text as checked


class Event(TypedDict, total=False):
    """Something that happened in a session. An unknown `kind` is kept as a plain action."""

    #: The kind `title` gives the session's card its title.
    kind: Required[str]
    text: Required[str]
    at: str | datetime
    detail: str
    importance: int
    status: str
    agent: str
    #: An event whose `id` the session already holds is skipped, so a retry is safe.
    id: str
    #: Your own label, which comes back in hits.
    ref: str
    branch: str
    #: Who wrote the message.
    person: str
    #: The working folder, from the project's root.
    folder: str
    #: The session whose subagent this session is.
    parent: str
    #: True if a program or a subagent wrote the message, so that it is not taken for the person's word.
    relayed: bool


class Memory(TypedDict, total=False):
    text: Required[str]
    at: str | datetime
    source: str
    ref: str


class Commit(TypedDict, total=False):
    hash: Required[str]
    #: This is the author's date.
    at: Required[str | datetime]
    message: Required[str]
    author: str
    files: list[str]
    merge: bool


class Memwit:
    """One workspace, with a method for each export in `wit/exports.wit`.

    Each blocks, and returns the export's report or raises `MemwitError`. Threads may share one
    `Memwit`, and there is nothing to close.
    """

    def __init__(self, dir: StrPath, **options: Unpack[Options]) -> None:
        """`dir` is the workspace folder itself. Nothing is created until `init`."""
        self._caller = Caller(dir, options)

    def with_options(self, **options: Unpack[Options]) -> "Memwit":
        """The same workspace with some options changed, such as for another user."""
        return Memwit(self._caller.dir, **(self._caller.options | options))

    def init(self) -> reports.Initialised:
        """Creates whatever is missing of a new workspace. Safe to repeat."""
        return self._caller.call("workspace#init")

    def status(self) -> reports.Status:
        return self._caller.call("workspace#status")

    def doctor(self, *, fix: bool = False) -> reports.Diagnosis:
        """Finds damage, and with `fix` repairs it."""
        return self._caller.call("workspace#doctor", bool(fix))

    def maintain(self, *, on_progress: OnProgress | None = None) -> reports.Maintained:
        """Does all that is due and may need the model: silent turns, compression, curation, compaction."""
        return self._caller.job("workspace#maintain", on_progress=on_progress)

    def import_memory(
        self, project: StrPath, *, dry_run: bool = False, on_progress: OnProgress | None = None
    ) -> reports.Imported:
        """Takes in other tools' memory from a project's folder. Safe to repeat."""
        found = Importable(Path(project))
        report: reports.Imported = self._caller.job(
            "workspace#import-memory", bool(dry_run), on_progress=on_progress, sources=found.sources
        )
        report["warnings"] += found.warnings
        return report

    def install_meaning(
        self, folder: StrPath | None = None, *, dry_run: bool = False, on_progress: OnProgress | None = None
    ) -> reports.MeaningInstalled:
        """Sets up search by meaning for all of this user's workspaces: downloads the model unless it is
        installed, or takes it from `folder`, and checks and packs it. `dry_run` only says whether it is."""
        installer = Caller(self._caller.meaning_dir, self._caller.options)
        export = "workspace#install-meaning"
        wanted: reports.MeaningInstalled = installer.job(export, True, on_progress=None, sources=[])
        if dry_run or (wanted["installed"] and folder is None):
            return wanted
        with downloaded(wanted, on_progress) if folder is None else nullcontext(Path(folder)) as files:
            sources = model_sources(wanted, files)
            return installer.job(export, False, on_progress=on_progress, sources=sources)

    def record(self, session: str, events: Event | Iterable[Event] | str | bytes) -> reports.Receipt:
        """Appends one event, several, or JSON lines. If any is malformed, none is stored."""
        return self._caller.call("recording#record", checked("session", session), lines(events))

    def replay(
        self, file: StrPath, *, session: str | None = None, on_progress: OnProgress | None = None
    ) -> reports.Replayed:
        """Runs an events file or an agent's transcript through the whole loop, at its own times."""
        sources = [Source.of(Path(file), Path(file).name)]
        session = optional_text("session", session)
        return self._caller.job("recording#replay", session, on_progress=on_progress, sources=sources)

    def backfill(
        self,
        files: StrPath | Iterable[StrPath],
        *,
        dry_run: bool = False,
        on_progress: OnProgress | None = None,
    ) -> reports.Backfilled:
        """Replays past transcripts, oldest first. One that is unchanged since it was taken in is not read."""
        paths = [Path(files)] if isinstance(files, str | PathLike) else map(Path, files)
        sources = [Source.of(path, path.name) for path in paths]
        return self._caller.job("recording#backfill", bool(dry_run), on_progress=on_progress, sources=sources)

    def record_commits(
        self, commits: Commit | Iterable[Commit] | str | bytes, *, dry_run: bool = False, follow: bool = False
    ) -> reports.CommitsRecorded:
        """Makes cards of commits, given newest first. `follow` leaves out those older than the memory."""
        request = json_fields(dry_run=bool(dry_run), follow=bool(follow))
        return self._caller.call("recording#record-commits", lines(commits), request)

    def hook(
        self, client: str, payload: str | Mapping[str, object], *, on_progress: OnProgress | None = None
    ) -> reports.Hooked:
        """Handles one hook call of `claude-code`, `codex` or `gemini`, and reads the transcripts it names."""
        sent = checked("payload", payload) if isinstance(payload, str) else to_json(payload)
        return self._caller.job(
            "recording#hook",
            checked("client", client),
            sent,
            on_progress=on_progress,
            sources=transcripts(sent),
        )

    def should_flush(
        self, session: str, *, tokens: int | None = None, window: int | None = None
    ) -> reports.Verdict:
        """Asks the policy. `tokens` is how full the agent's context is, and `window` how much it holds."""
        tokens, window = integer("tokens", tokens), integer("window", window, 0)
        usage = None if tokens is None else record(tokens=tokens, window=window)
        return self._caller.call("memory-flush#should-flush", checked("session", session), usage)

    def flush(
        self, session: str, *, tokens: int | None = None, on_progress: OnProgress | None = None
    ) -> reports.Flushed:
        """Writes the session's snapshot and, if there is a model, runs the silent turn."""
        args = checked("session", session), integer("tokens", tokens)
        return self._caller.job("memory-flush#flush", *args, on_progress=on_progress)

    def turn_prompts(self, session: str) -> reports.Prompts:
        """The silent turn's prompts, to run in your own agent loop."""
        return self._caller.call("memory-flush#turn-prompts", checked("session", session))

    def turn_done(self, session: str, *, tokens: int | None = None, reply: str | None = None) -> reports.Turn:
        """Ends such a turn. Give no `reply` if the agent wrote the notes file itself."""
        args = checked("session", session), integer("tokens", tokens), optional_text("reply", reply)
        return self._caller.call("memory-flush#turn-done", *args)

    def list_flushes(self) -> reports.Snapshots:
        """The newest snapshots, newest first."""
        return self._caller.call("memory-flush#list-flushes")

    def read_flush(self, name: str | None = None) -> reports.Document:
        """One snapshot by name, or the newest."""
        return self._caller.call("memory-flush#read-flush", optional_text("name", name))

    def learn(
        self, agent: str, text: str, *, type: str | None = None, section: str | None = None
    ) -> reports.Learned:
        """Adds an item to an agent's memory, in the section for its `type` or in one by name."""
        if type is not None and section is not None:
            raise MemwitError("invalid-input", "give `type` or `section`, not both")
        placement = None
        if type is not None:
            placement = Variant("learning-type", checked("type", type))
        elif section is not None:
            placement = Variant("section", checked("section", section))
        return self._caller.call(
            "agent-memory#learn", checked("agent", agent), checked("text", text), placement
        )

    def read_agent(self, agent: str) -> reports.Document:
        """An agent's memory, created on first use."""
        return self._caller.call("agent-memory#read-agent", checked("agent", agent))

    def compress(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compressed:
        """Summarises what no summary covers yet. `force` overrides the cooldown and the back-off."""
        return self._caller.job("compaction#compress", bool(force), on_progress=on_progress)

    def remember(
        self, text: str, *, source: str | None = None, replaces: str | None = None
    ) -> reports.Remembered:
        """Appends a fact to the log. `replaces` is the ID of an item that it supersedes."""
        args = checked("text", text), optional_text("source", source), optional_text("replaces", replaces)
        return self._caller.call("compaction#remember", *args)

    def remember_many(self, memories: Memory | Iterable[Memory] | str | bytes) -> reports.RememberedMany:
        """Appends many. If any is malformed, none is stored."""
        return self._caller.call("compaction#remember-many", lines(memories))

    def compact(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compacted:
        """Rolls the log's summary forward. `force` overrides the back-off."""
        return self._caller.job("compaction#compact", bool(force), on_progress=on_progress)

    def context(
        self,
        *,
        session: str | None = None,
        query: str | None = None,
        budget: int | None = None,
        moment: str | None = None,
    ) -> reports.Briefing:
        """What the next prompt should carry, with a session's state and a query's best hits if given.

        With a `moment` it gives only what `session` is to be told now, and notes it so that nothing comes
        twice: `start`, `resume`, or with the text in `query`, `prompt`, `failure` or `file`.
        """
        return self._caller.call(
            "retrieval#context", json_fields(session=session, query=query, budget=budget, moment=moment)
        )

    def recall(
        self,
        query: str,
        *,
        limit: int | None = None,
        agent: str | None = None,
        session: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        kind: str | None = None,
        origin: str | None = None,
        branch: str | None = None,
        file: str | None = None,
    ) -> reports.Found:
        """Ranked search of everything. The query is plain text; `since` and `until` are included."""
        request = json_fields(
            limit=limit,
            agent=agent,
            session=session,
            since=since,
            until=until,
            kind=kind,
            origin=origin,
            branch=branch,
            file=file,
        )
        return self._caller.call("retrieval#recall", checked("query", query), request)

    def show(self, id: str) -> reports.Item:
        """One item in full with its history, or the card of the session with this name."""
        return self._caller.call("retrieval#show", checked("id", id))

    def forget(self, id: str, *, purge: bool = False) -> reports.Forgotten:
        """Takes an item out of memory. `purge` also erases its text from every file."""
        return self._caller.call("retrieval#forget", checked("id", id), bool(purge))

    def forget_many(
        self,
        ids: str | Iterable[str] = (),
        *,
        sessions: str | Iterable[str] = (),
        value: str | None = None,
        purge: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> reports.ForgottenMany:
        """Takes many items, whole sessions or a literal `value` out of memory.

        A `value` is erased wherever it stands, and implies `purge`. `dry_run` reports what would
        change, and `force` allows a sweeping purge.
        """
        request = json_fields(
            ids=texts("ids", ids),
            sessions=texts("sessions", sessions),
            value=optional_text("value", value),
            purge=bool(purge),
            dry_run=bool(dry_run),
            force=bool(force),
        )
        return self._caller.call("retrieval#forget-many", request)

    def list(
        self,
        *,
        kind: Literal["fact", "session", "commit"] = "fact",
        limit: int | None = None,
        cursor: str | None = None,
        origin: str | None = None,
        session: str | None = None,
        branch: str | None = None,
    ) -> reports.Listing:
        """One page of the facts in force, or of the sessions' or commits' cards, newest first."""
        request = json_fields(
            kind=kind, limit=limit, cursor=cursor, origin=origin, session=session, branch=branch
        )
        return self._caller.call("facts#list", request)

    def pin(self, id: str, *, pinned: bool = True) -> reports.Pinned:
        """Pins a fact, so that it never drops out of context. `pinned=False` unpins it."""
        return self._caller.call("facts#pin", checked("id", id), bool(pinned))

    def share(self, ids: str | Iterable[str], *, dry_run: bool = False) -> reports.Shared:
        """Writes private items to the log that git takes, without their quotes and sessions."""
        return self._caller.call("facts#share", json_fields(ids=texts("ids", ids), dry_run=bool(dry_run)))

    def curate(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Curated:
        """Has the model turn every waiting session into facts. `force` overrides the back-off."""
        return self._caller.job("facts#curate", bool(force), on_progress=on_progress)
