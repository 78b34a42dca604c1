import threading
import time
import uuid
from bisect import bisect_left, insort
from collections.abc import Iterator
from contextlib import contextmanager

from ._interface import Condition, Entry, Excerpt, Files, Written, not_found


class _Shared:
    """What all calls see. Everything in it is used under `turn`."""

    def __init__(self) -> None:
        self.turn = threading.Condition()
        self.locks: set[str] = set()
        self.files: dict[str, tuple[bytearray, Entry]] = {}
        #: Sorted, so that listing one user's folder does not pass over all the others.
        self.paths: list[str] = []

    def find(self, path: str) -> tuple[bytearray, Entry]:
        if path not in self.files:
            raise not_found(path)
        return self.files[path]

    def version(self, path: str) -> str | None:
        return self.files[path][1].version if path in self.files else None

    def keep(self, path: str, content: bytearray, modified: int) -> Entry:
        if path not in self.files:
            insort(self.paths, path)
        entry = Entry(path, len(content), modified, uuid.uuid4().hex)
        self.files[path] = content, entry
        return entry

    def drop(self, path: str) -> None:
        del self.files[path], self.paths[bisect_left(self.paths, path)]


def _now() -> int:
    return time.time_ns() // 1_000_000


class _MemoryFiles:
    def __init__(self, shared: _Shared) -> None:
        self._shared = shared
        self.held: set[str] = set()

    def stat(self, path: str) -> Entry | None:
        with self._shared.turn:
            return self._shared.files[path][1] if path in self._shared.files else None

    def list(self, folder: str, recursive: bool) -> list[Entry]:
        prefix = f"{folder}/" if folder else ""
        with self._shared.turn:
            paths = self._shared.paths
            # `0` is the character after `/`.
            end = bisect_left(paths, f"{folder}0") if folder else len(paths)
            below = paths[bisect_left(paths, prefix) : end]
            return [self._shared.files[it][1] for it in below if recursive or "/" not in it[len(prefix) :]]

    def read(self, path: str, offset: int, length: int) -> Excerpt:
        with self._shared.turn:
            content, entry = self._shared.find(path)
            return Excerpt(bytes(content[offset : offset + length]), entry)

    def put(self, path: str, data: bytes, only_if: Condition) -> Written:
        with self._shared.turn:
            only_if.check(path, before := self._shared.version(path))
            return Written(before, self._shared.keep(path, bytearray(data), _now()))

    def append(self, path: str, data: bytes, only_if: Condition) -> Written:
        with self._shared.turn:
            only_if.check(path, before := self._shared.version(path))
            content = bytearray() if before is None else self._shared.files[path][0]
            content += data
            return Written(before, self._shared.keep(path, content, _now()))

    def rename(self, path: str, target: str, only_if: Condition) -> None:
        with self._shared.turn:
            content, entry = self._shared.find(path)
            only_if.check(path, entry.version)
            Condition("absent").check(target, self._shared.version(target))
            self._shared.drop(path)
            self._shared.keep(target, content, entry.modified)

    def remove(self, path: str, only_if: Condition) -> None:
        with self._shared.turn:
            only_if.check(path, self._shared.find(path)[1].version)
            self._shared.drop(path)

    def lock(self, name: str, wait_ms: int) -> bool:
        with self._shared.turn:
            if not self._shared.turn.wait_for(lambda: name not in self._shared.locks, wait_ms / 1000):
                return False
            self._shared.locks.add(name)
            self.held.add(name)
            return True

    def unlock(self, name: str) -> None:
        if name in self.held:
            with self._shared.turn:
                self.held.remove(name)
                self._shared.locks.remove(name)
                self._shared.turn.notify_all()


class MemoryStore:
    """A workspace in the process's memory, for as long as the object lives."""

    def __init__(self) -> None:
        self._shared = _Shared()

    @contextmanager
    def begin(self) -> Iterator[Files]:
        files = _MemoryFiles(self._shared)
        try:
            yield files
        finally:
            for name in tuple(files.held):
                files.unlock(name)
