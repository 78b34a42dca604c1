"""The `files` import in Python's terms. `wit/imports.wit` specifies it."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, get_args, runtime_checkable

FailureKind = Literal["not-found", "conflict", "invalid-path", "denied", "no-space", "other"]


class StoreError(Exception):
    """A store raises this to say how it failed. The message can reach a report, so keep keys out of it."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        if kind not in get_args(FailureKind):
            raise ValueError(f"a store error's kind is one of {', '.join(get_args(FailureKind))}")
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    #: The time of the last change, in milliseconds since 1970-01-01T00:00:00Z.
    modified: int
    #: Differs after every change, by anyone, and is never used again for the path.
    version: str


class Excerpt(NamedTuple):
    content: bytes
    #: The file as it was when the read began.
    entry: Entry


class Written(NamedTuple):
    #: The version that the write replaced or extended, or None if it created the file.
    before: str | None
    after: Entry


class Condition(NamedTuple):
    """What must be true of a file for a change to happen."""

    tag: Literal["always", "absent", "version"]
    version: str | None = None

    def check(self, path: str, current: str | None) -> None:
        """Raises a `conflict` unless it holds for a file of that version. None stands for no file."""
        if self.tag == "absent" and current is not None:
            raise StoreError("conflict", f"{path} already exists")
        if self.tag == "version" and self.version != current:
            raise StoreError("conflict", f"{path} was changed meanwhile")


class Files(Protocol):
    """One call's access to a workspace. It is used by one thread, and gets only valid paths."""

    def stat(self, path: str, /) -> Entry | None: ...

    def list(self, folder: str, recursive: bool, /) -> Iterable[Entry]:
        """Returns the files in `folder` (`""` is the root), in any order. A missing folder is empty."""

    def read(self, path: str, offset: int, length: int, /) -> Excerpt:
        """Returns `length` bytes from `offset`, or as many as there are. Either may be up to 2**64 - 1."""

    def put(self, path: str, data: bytes, only_if: Condition, /) -> Written:
        """Creates or replaces a file, wholly or not at all."""

    def append(self, path: str, data: bytes, only_if: Condition, /) -> Written:
        """Adds to the end of a file, creating it if need be."""

    def rename(self, path: str, target: str, only_if: Condition, /) -> None:
        """Moves a file. `only_if` is about `path`, and a `target` that exists is a `conflict`."""

    def remove(self, path: str, only_if: Condition, /) -> None:
        """Deletes a file. Like `read` and `rename`, it raises `not-found` if there is none."""

    def lock(self, name: str, wait_ms: int, /) -> bool:
        """Takes a lock that excludes every other call, or gives False if it stays taken that long."""

    def unlock(self, name: str, /) -> None:
        """Gives a lock up. It does nothing if this call does not hold it, and never fails."""


@runtime_checkable
class Store(Protocol):
    """Where one workspace is kept. Many threads use it at once."""

    def begin(self) -> AbstractContextManager[Files]:
        """Gives one call its access. Leaving the context releases every lock that the call holds."""


def is_durable(path: str) -> bool:
    """Says whether a change must reach stable storage before it returns. A cache's need not."""
    return not re.match(r"(memory/users/[^/]+/)?cache/", path)


def not_found(path: str) -> StoreError:
    return StoreError("not-found", f"{path} does not exist")
