"""The component's three imports, in wasmtime-py's terms.

It tells the cases of a variant or a result apart by their Python types where it can, and wants a
`Variant` only where it cannot.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, Protocol

from wasmtime.component import Record, Variant

from ._model import Model, ModelError, ModelRequest, complete
from ._threads import Waiter
from ._values import chunks, record, well_formed
from .stores import Condition, Entry, Files, StoreError

P = ParamSpec("P")

#: A path that starts so is read from the user's meaning folder.
_MEANING = "@meaning/"

FUNCTIONS = {
    "files": ["stat", "list", "read", "put", "append", "rename", "remove", "lock", "unlock"],
    "clock": ["now", "utc-offset"],
    "llm": ["model", "complete"],
}


class Clock(Protocol):
    """Instants are milliseconds since 1970-01-01T00:00:00Z."""

    def now(self) -> int: ...

    def utc_offset(self, at: int, /) -> int:
        """Seconds that local time is ahead of UTC at that instant."""


def _result(tagged: bool) -> Callable[[Callable[P, object]], Callable[P, object]]:
    """Makes a WIT result of what a function returns or raises."""

    def decorate(function: Callable[P, object]) -> Callable[P, object]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> object:
            try:
                tag, value = "ok", function(*args, **kwargs)
            except (StoreError, ModelError) as failure:
                tag, value = "err", record(kind=failure.kind, message=well_formed(failure.message))
            return Variant(tag, value) if tagged else value

        return call

    return decorate


def _entry(entry: Entry) -> Record:
    return record(path=entry.path, size=entry.size, modified=entry.modified, version=entry.version)


def _written(before: str | None, after: Entry) -> Record:
    return record(before=before, after=_entry(after))


def _bytes(chunk: str | bytes) -> bytes:
    return chunk.encode() if isinstance(chunk, str) else chunk


def _condition(only_if: Variant) -> Condition:
    if only_if.tag == "version":
        return Condition("version", only_if.payload)
    return Condition("absent" if only_if.tag == "absent" else "always")


@dataclass
class Imports:
    """What one call of an export may reach."""

    store: Files
    meaning: Files
    clock: Clock
    llm: Model | None
    model_id: str
    context_tokens: int
    waiter: Waiter

    def _holder(self, path: str) -> Files:
        return self.meaning if path.startswith(_MEANING) else self.store

    @_result(tagged=True)
    def stat(self, path: str) -> Record | None:
        entry = self._holder(path).stat(path.removeprefix(_MEANING))
        return _entry(entry) if entry else None

    @_result(tagged=False)
    def list(self, folder: str, recursive: bool) -> list[Record]:
        return [_entry(entry) for entry in self.store.list(folder, recursive)]

    @_result(tagged=True)
    def read(self, path: str, offset: int, length: int) -> Record:
        data, entry = self._holder(path).read(path.removeprefix(_MEANING), offset, length)
        return record(content=chunks(data), entry=_entry(entry))

    @_result(tagged=True)
    def put(self, path: str, data: str | bytes, only_if: Variant) -> Record:
        return _written(*self.store.put(path, _bytes(data), _condition(only_if)))

    @_result(tagged=True)
    def append(self, path: str, data: str | bytes, only_if: Variant) -> Record:
        return _written(*self.store.append(path, _bytes(data), _condition(only_if)))

    @_result(tagged=False)
    def rename(self, path: str, target: str, only_if: Variant) -> None:
        self.store.rename(path, target, _condition(only_if))

    @_result(tagged=False)
    def remove(self, path: str, only_if: Variant) -> None:
        self.store.remove(path, _condition(only_if))

    @_result(tagged=False)
    def lock(self, name: str, wait_ms: int) -> bool:
        return bool(self.store.lock(name, wait_ms))

    def unlock(self, name: str) -> None:
        self.store.unlock(name)

    def now(self) -> int:
        return int(self.clock.now())

    def utc_offset(self, at: int) -> int:
        return int(self.clock.utc_offset(at))

    def model(self) -> Record | None:
        return None if self.llm is None else record(id=self.model_id, context_tokens=self.context_tokens)

    @_result(tagged=True)
    def complete(self, request: Any) -> Record:
        if self.llm is None:
            raise ModelError("rejected", "no model is set")
        asked = ModelRequest(
            system=request.system,
            user=request.user,
            max_output_tokens=getattr(request, "max-output-tokens"),
            timeout=getattr(request, "timeout-ms") / 1000,
            hints=json.loads(request.hints),
        )
        return complete(self.llm, self.model_id, asked, self.now, self.waiter)
