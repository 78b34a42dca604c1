"""Calls the exports on one workspace for one caller, and answers with their reports."""

import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ._errors import MemwitError
from ._imports import Clock, Imports
from ._meaning import meaning_folder
from ._model import Model
from ._runtime import Limits, run
from ._sources import Source
from ._store import Directory
from ._threads import Waiter, spawn, this_thread
from ._values import chunks, integer, json_fields, optional_text, record

StrPath = str | os.PathLike[str]

#: Called between the steps of a job with `done` and `total`, which is 0 if unknown. Every step is
#: committed, so raising here cancels the job and loses nothing.
OnProgress = Callable[[int, int], object]


class Options(TypedDict, total=False):
    #: Write only in this user's folder; read it and shared memory.
    user: str | None
    #: The agent of events that name none, and the one whose memory `context` carries.
    agent: str | None
    #: For titles. Default: the name of `project_root`.
    project_name: str | None
    #: Recorded paths are made relative to it. Default: the workspace's parent.
    project_root: StrPath | None
    #: This is put on a person's messages that name no branch, and its cards come first.
    branch: str | None
    #: This is put on a person's messages that name nobody.
    person: str | None
    #: Set this if an agent is calling, so that its facts are not taken for a person's word.
    caller_is_agent: bool | None
    #: Where the caller is, from `project_root`.
    folder: str | None
    #: Set this if what the caller remembers is to stay out of git until it is shared.
    keep_private: bool | None
    #: Inside a git repository, any text that tells this clone from all others.
    clone_id: str | None
    #: Set this if the clone may hold other people's commits.
    has_remote: bool | None
    #: With no model, this lets `hook` give the agent itself the silent turn.
    agent_turn: bool | None
    #: Caps on model use (200 and 2,000,000) that a workspace's config can lower but not raise.
    max_calls_per_day: int | None
    max_tokens_per_day: int | None
    #: What matches one is masked as a secret. Each is a regular expression without groups or `|`.
    secret_patterns: list[str] | tuple[str, ...] | None
    #: Without one, summaries are made by extraction.
    model: Model | None
    #: The model's label in logs. Default: `custom`.
    model_id: str | None
    #: The most tokens that the model's input and output may hold together. Default: 16,000.
    context_tokens: int | None
    #: Where the model of search by meaning is kept. Default: `MEMWIT_MEANING_DIR`, or the user's data folder.
    meaning_dir: StrPath | None
    #: Instead of the system's.
    clock: Clock | None
    #: The running time of one step, without waits for the model or a lock. Default: 30.
    max_seconds: float
    #: The component's memory. Default: 512.
    max_memory_mib: int


class _SystemClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def utc_offset(self, at: int) -> int:
        try:
            return time.localtime(at // 1000).tm_gmtoff
        except (OverflowError, OSError, ValueError):
            return 0


class Caller:
    def __init__(self, folder: StrPath, options: Options) -> None:
        # A misspelt `user` would otherwise write to shared memory.
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"there is no option {min(unknown)!r}")
        if not os.fspath(folder):
            raise MemwitError("invalid-input", "`dir` must name the workspace's folder")
        self.dir = Path(os.path.abspath(folder))
        self.options = options
        self.meaning_dir = meaning_folder(options.get("meaning_dir"))
        self._limits = Limits(options.get("max_seconds", 30), options.get("max_memory_mib", 512))
        if not (self._limits.seconds > 0 and self._limits.memory_mib > 0):
            raise MemwitError("invalid-input", "`max_seconds` and `max_memory_mib` must be above 0")
        root = options.get("project_root") or self.dir.parent
        self._identity = json_fields(
            user=options.get("user"),
            agent=options.get("agent"),
            project_name=options.get("project_name") or Path(root).name or None,
            project_root=root,
            branch=options.get("branch"),
            person=options.get("person"),
            caller_is_agent=options.get("caller_is_agent"),
            folder=options.get("folder"),
            keep_private=options.get("keep_private"),
            clone_id=options.get("clone_id"),
            has_remote=options.get("has_remote"),
            agent_turn=options.get("agent_turn"),
            max_calls_per_day=options.get("max_calls_per_day"),
            max_tokens_per_day=options.get("max_tokens_per_day"),
            secret_patterns=options.get("secret_patterns"),
        )
        self._model_id = optional_text("model_id", options.get("model_id")) or "custom"
        self._context_tokens = min(
            integer("context_tokens", options.get("context_tokens"), 1) or 16_000, 2**32 - 1
        )

    def call(self, export: str, *args: object) -> Any:
        answer = self._run(export, args)
        return json.loads(getattr(answer, "report", answer))

    def job(
        self,
        export: str,
        *args: object,
        on_progress: OnProgress | None,
        sources: Sequence[Source] | None = None,
    ) -> Any:
        """Repeats a call as `types.step` describes, until the job is over. `sources` adds a feed."""
        offered = [record(name=it.name, size=it.size, modified=it.modified) for it in sources or []]
        cursor, wants = None, list[Any]()
        while True:
            feed = []
            if sources is not None:
                pieces = [chunks(sources[span.source].read(span.offset, span.length)) for span in wants]
                feed.append(record(sources=offered, pieces=pieces))
            answer = self._run(export, [*args, *feed, cursor])
            step = getattr(answer, "step", answer)
            cursor, wants = step.cursor, step.wants
            if cursor is None:
                return json.loads(step.report)
            if on_progress:
                on_progress(step.done, step.total)

    def _run(self, export: str, args: Sequence[object]) -> Any:
        on_main = threading.current_thread() is threading.main_thread()
        waiting = this_thread.waiter or Waiter()
        waiting.check()
        clock, model = self.options.get("clock") or _SystemClock(), self.options.get("model")
        folders = Directory(self.dir), Directory(self.meaning_dir)
        imports = Imports(*folders, clock, model, self._model_id, self._context_tokens, waiting)

        def work() -> Any:
            return run(export, [self._identity, *args], imports, self._limits)

        if not on_main:
            return work()
        try:
            return spawn(work).result()
        finally:
            # After Ctrl-C the step ends by itself, and no longer waits for the model.
            waiting.gone.set_result(None)
