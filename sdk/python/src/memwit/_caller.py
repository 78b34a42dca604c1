"""Calls the exports on one workspace for one caller, and answers with their reports."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from ._errors import MemwitError
from ._imports import Imports
from ._meaning import meaning_store
from ._options import Options, identity
from ._runtime import Limits, run
from ._sources import Source
from ._threads import Waiter, spawn, this_thread
from ._values import chunks, integer, optional_text, record
from .stores import Store, StoreError
from .stores._checked import Checked

#: Called between the steps of a job with `done` and `total`, which is 0 if unknown. Every step is
#: committed, so raising here cancels the job and loses nothing.
OnProgress = Callable[[int, int], object]


class _SystemClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def utc_offset(self, at: int) -> int:
        try:
            return time.localtime(at // 1000).tm_gmtoff
        except (OverflowError, OSError, ValueError):
            return 0


class Caller:
    def __init__(self, store: Store, options: Options) -> None:
        self.store = store
        self.options = options
        self.meaning = meaning_store(options.get("meaning_dir"))
        self._limits = Limits(options.get("max_seconds", 30), options.get("max_memory_mib", 512))
        if not (self._limits.seconds > 0 and self._limits.memory_mib > 0):
            raise MemwitError("invalid-input", "`max_seconds` and `max_memory_mib` must be above 0")
        self._identity = identity(options, store)
        self.max_workers = integer("max_workers", options.get("max_workers"), 1) or 32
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

        def work() -> Any:
            try:
                with self.store.begin() as files, self.meaning.begin() as meaning:
                    both = Checked(files), Checked(meaning)
                    imports = Imports(*both, clock, model, self._model_id, self._context_tokens, waiting)
                    return run(export, [self._identity, *args], imports, self._limits)
            except StoreError as error:
                raise MemwitError("storage", error.message) from error

        if not on_main:
            return work()
        try:
            return spawn(work).result()
        finally:
            # After Ctrl-C the step ends by itself, and no longer waits for the model.
            waiting.gone.set_result(None)
