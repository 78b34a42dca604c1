"""Calls the Rust host on one workspace for one caller, and answers with its reports."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import _native
from ._errors import MemwitError
from ._model import complete
from ._options import Options, StrPath, identity
from ._threads import Waiter, this_thread
from ._values import integer, optional_text, to_json
from .stores import Files, Store, StoreError
from .stores._builtin import native_store

#: Called between the steps of a job with `done` and `total`, which is 0 if unknown. Every step is
#: committed, so raising here cancels the job and loses nothing.
OnProgress = Callable[[int, int], object]


@dataclass(frozen=True)
class Grants:
    """What a call may reach and use. A limit of None is the Rust host's default."""

    model_id: str
    context_tokens: int
    meaning_dir: StrPath | None
    global_dir: StrPath | None
    read_only: bool
    confine_to_user: bool
    max_seconds: float | None
    max_memory_mib: int | None
    max_value_mib: int | None
    max_written_mib: int | None
    max_model_calls: int | None
    max_steps: int | None

    @classmethod
    def of(cls, options: Options) -> "Grants":
        def count(name: str, least: int = 1) -> int | None:
            number = integer(name, options.get(name), least)
            return None if number is None else min(number, 2**32 - 1)

        seconds = options.get("max_seconds")
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise MemwitError("invalid-input", "`max_seconds` must be a number above 0")
        return cls(
            model_id=optional_text("model_id", options.get("model_id")) or "custom",
            context_tokens=count("context_tokens") or 16_000,
            meaning_dir=options.get("meaning_dir") or None,
            global_dir=options.get("global_dir") or None,
            read_only=bool(options.get("read_only")),
            confine_to_user=bool(options.get("confine_to_user")),
            max_seconds=seconds,
            max_memory_mib=count("max_memory_mib"),
            max_value_mib=count("max_value_mib"),
            max_written_mib=count("max_written_mib"),
            max_model_calls=count("max_model_calls", 0),
            max_steps=count("max_steps"),
        )


class Visits:
    """Enters and leaves a program's own store, once for each step of one call."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._failure: BaseException | None = None

    def enter(self) -> tuple[Files, Callable[[], None]]:
        self.check()
        visit = ExitStack()

        def leave() -> None:
            # The host leaves in a destructor, which cannot pass an exception on.
            try:
                visit.close()
            except BaseException as failure:
                self._failure = failure

        return visit.enter_context(self._store.begin()), leave

    def check(self) -> None:
        """Raises what the store raised when it was left."""
        if isinstance(self._failure, StoreError):
            raise MemwitError("storage", self._failure.message) from self._failure
        if self._failure:
            raise self._failure


class Caller:
    def __init__(self, store: Store, options: Options) -> None:
        self.store = store
        self.options = options
        self.max_workers = integer("max_workers", options.get("max_workers"), 1) or 32
        self._identity = identity(options, store)
        self._grants = Grants.of(options)

    def call(self, export: str, /, on_progress: OnProgress | None = None, **arguments: object) -> Any:
        """Calls an export by its name in the WIT, with its arguments by theirs."""
        return self.run(lambda call: call.export(export, to_json(arguments)), on_progress)

    def run(self, work: Callable[[_native.Call], str], on_progress: OnProgress | None = None) -> Any:
        """Returns the report that `work` gets from the host."""
        waiter = this_thread.waiter or Waiter()
        waiter.check()

        # It is Python code, so a Ctrl-C that came during the step is raised here too.
        def between_steps(done: int, total: int) -> None:
            waiter.check()
            if on_progress:
                on_progress(done, total)

        visits, model = Visits(self.store), self.options.get("model")
        call = _native.Call(
            native_store(self.store) or visits,
            self._identity,
            self._grants,
            self.options.get("clock"),
            None if model is None else partial(complete, model, waiter),
            between_steps,
        )
        report = work(call)
        visits.check()
        return json.loads(report)
