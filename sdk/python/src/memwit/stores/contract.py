"""The tests that a store must pass. They need no test framework, and pytest collects a subclass:

class TestMyStore(StoreContract):
    def new_store(self):
        return MyStore(bucket=fresh_bucket())
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Timer
from typing import TypeVar

from .._memwit import Memwit
from ._interface import Condition, FailureKind, Files, Store, StoreError

__all__ = ["StoreContract"]

T = TypeVar("T")

_ALWAYS, _ABSENT = Condition("always"), Condition("absent")
_EVERYTHING = 2**64 - 1
_WRITERS = 4
_ROUNDS = 10


def _same(found: object, wanted: object) -> None:
    """Stands in for `assert`, which `python -O` would skip."""
    if found != wanted:
        raise AssertionError(f"the store gave {found!r:.300}, and should give {wanted!r:.300}")


@contextmanager
def _fails(kind: FailureKind) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        _same(error.kind, kind)
    else:
        raise AssertionError(f"the store should raise a StoreError of the kind {kind!r}")


def _content(files: Files, path: str) -> bytes:
    return files.read(path, 0, _EVERYTHING).content


def _at_once(store: Store, work: Callable[[Files, int], T]) -> list[T]:
    def call(writer: int) -> T:
        with store.begin() as files:
            return work(files, writer)

    with ThreadPoolExecutor(_WRITERS) as pool:
        return list(pool.map(call, range(_WRITERS)))


class StoreContract(ABC):
    """These tests cannot show that a change is durable, or that a lock holds between processes."""

    @abstractmethod
    def new_store(self) -> Store:
        """Returns an empty store. Each test asks for one."""

    def test_a_missing_file(self) -> None:
        with self.new_store().begin() as files:
            _same(files.stat("a"), None)
            _same(list(files.list("", True)), [])
            with _fails("not-found"):
                files.read("a", 0, 1)
            for only_if in (_ALWAYS, Condition("version", "0")):
                with _fails("not-found"):
                    files.remove("a", only_if)
                with _fails("not-found"):
                    files.rename("a", "b", only_if)
            for write in (files.put, files.append):
                with _fails("conflict"):
                    write("a", b"x", Condition("version", "0"))
            _same(files.stat("a"), None)

    def test_every_byte_comes_back_from_any_range(self) -> None:
        data = bytes(range(251)) * 1000
        with self.new_store().begin() as files:
            files.put("a", b"This is replaced.", _ALWAYS)
            files.put("a", data[:100_000], _ALWAYS)
            for part in (data[100_000:100_001], b"", data[100_001:]):
                files.append("a", part, _ALWAYS)
            for offset in (0, 1, 32_767, 65_536, 99_999, len(data) - 1, len(data), _EVERYTHING):
                for length in (0, 1, 3, 70_000, _EVERYTHING):
                    content, entry = files.read("a", offset, length)
                    _same((content, entry.size), (data[offset : offset + length], len(data)))
            _same(files.put("a", b"", _ALWAYS).after.size, 0)
            _same(_content(files, "a"), b"")

    def test_a_write_is_seen_by_every_call_and_has_a_new_version(self) -> None:
        store, versions = self.new_store(), set()
        with store.begin() as files, store.begin() as other:
            for _ in range(3):
                latest = None
                for write in (files.append, files.put, files.put, files.append):
                    before, after = write("d/é 📦.md", b"same", _ALWAYS)
                    _same((before, after.path), (latest, "d/é 📦.md"))
                    _same(other.stat(after.path), after)
                    _same(other.read(after.path, 0, 1).entry, after)
                    _same(list(other.list("d", False)), [after])
                    versions.add(latest := after.version)
                files.remove(after.path, _ALWAYS)
        _same(len(versions), 12)
        if abs(after.modified / 1000 - time.time()) > 3600:
            raise AssertionError("`modified` should be the time of the change, in milliseconds")

    def test_a_change_whose_condition_fails_changes_nothing(self) -> None:
        with self.new_store().begin() as files:
            stale = Condition("version", files.put("a", b"old", _ABSENT).after.version)
            current = files.put("a", b"new", stale).after
            for only_if in (stale, _ABSENT):
                for write in (files.put, files.append):
                    with _fails("conflict"):
                        write("a", b"x", only_if)
                with _fails("conflict"):
                    files.rename("a", "b", only_if)
                with _fails("conflict"):
                    files.remove("a", only_if)
            _same((list(files.list("", True)), _content(files, "a")), ([current], b"new"))
            files.remove("a", Condition("version", current.version))
            _same(files.stat("a"), None)

    def test_a_rename_moves_a_file_and_replaces_none(self) -> None:
        with self.new_store().begin() as files:
            version = files.put("a", b"first", _ALWAYS).after.version
            files.put("b", b"second", _ALWAYS)
            for target in ("a", "b"):
                with _fails("conflict"):
                    files.rename("a", target, _ALWAYS)
            files.rename("a", "new/c", Condition("version", version))
            _same((files.stat("a"), _content(files, "new/c")), (None, b"first"))
            _same(_content(files, "b"), b"second")

    def test_a_list_holds_the_files_of_one_folder(self) -> None:
        paths = ["a", "d.md", "d/e/f", "d/g", "d0/h", "d_/i", "dd/j", "é/k"]
        with self.new_store().begin() as files:
            for path in paths:
                files.put(path, b"x", _ALWAYS)
            for folder, recursive, wanted in [
                ("", True, paths),
                ("", False, ["a", "d.md"]),
                ("d", True, ["d/e/f", "d/g"]),
                ("d", False, ["d/g"]),
                ("d_", True, ["d_/i"]),
                ("é", False, ["é/k"]),
                ("%", True, []),
                ("a", True, []),
            ]:
                _same(sorted(entry.path for entry in files.list(folder, recursive)), wanted)

    def test_a_lock_excludes_other_calls_until_it_is_given_up(self) -> None:
        store = self.new_store()
        with store.begin() as one, store.begin() as other:
            _same(one.lock("write", 0), True)
            other.unlock("write")
            _same([other.lock("write", 0), other.lock("write", 50)], [False, False])
            _same(other.lock("another", 0), True)
            release = Timer(0.1, one.unlock, ["write"])
            release.start()
            taken = other.lock("write", 20_000)
            release.join()
            _same((taken, one.lock("write", 0)), (True, False))

    def test_a_call_that_ends_or_fails_loses_its_locks(self) -> None:
        store = self.new_store()
        with store.begin() as other:
            with store.begin() as files:
                _same(files.lock("ended", 0), True)
            with suppress(ZeroDivisionError), store.begin() as files:
                _same(files.lock("failed", 0), True)
                raise ZeroDivisionError
            _same([other.lock("ended", 1000), other.lock("failed", 1000)], [True, True])

    def test_appends_at_once_are_all_kept_whole(self) -> None:
        def append(files: Files, writer: int) -> list[bytes]:
            lines = [f"line {n} of {writer}\n".encode() for n in range(_ROUNDS)]
            for line in lines:
                files.append("log", line, _ALWAYS)
            return lines

        store = self.new_store()
        written = [line for lines in _at_once(store, append) for line in lines]
        with store.begin() as files:
            _same(sorted(_content(files, "log").splitlines(keepends=True)), sorted(written))

    def test_changes_under_a_lock_take_turns(self) -> None:
        def count(files: Files, _writer: int) -> None:
            for _ in range(_ROUNDS):
                _same(files.lock("write", 60_000), True)
                before = _content(files, "count") if files.stat("count") else b""
                files.put("count", before + b"|", _ALWAYS)
                files.unlock("write")

        store = self.new_store()
        _at_once(store, count)
        with store.begin() as files:
            _same(len(_content(files, "count")), _WRITERS * _ROUNDS)

    def test_memwit_remembers_in_it(self) -> None:
        memory = Memwit(self.new_store())
        memory.init()
        memory.record("s", {"kind": "decision", "text": "Parcels ship from Lyon"})
        memory.flush("s")
        memory.maintain()
        _same(memory.recall("parcels")["hits"][0]["text"], "Parcels ship from Lyon")
        _same(memory.doctor()["problems"], [])
