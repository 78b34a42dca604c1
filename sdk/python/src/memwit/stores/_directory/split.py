"""The two folders of a split workspace as one store. The component decides what lies where."""

from dataclasses import replace

from .._interface import Condition, Entry, Excerpt, StoreError, Written
from .._paths import is_path
from .files import DirectoryFiles

_SHARED = "@shared"
_SHARED_LOCK = "shared-"


class SplitFiles:
    def __init__(self, private: DirectoryFiles, shared: DirectoryFiles) -> None:
        self._private = private
        self._shared = shared

    def _side(self, path: str) -> tuple[DirectoryFiles, str]:
        first, _, inner = path.partition("/")
        if first != _SHARED:
            return self._private, path
        if inner and not is_path(inner):
            raise StoreError("invalid-path", f"the path {inner!r} is not allowed")
        return self._shared, inner

    def _side_of_lock(self, name: str) -> tuple[DirectoryFiles, str]:
        inner = name.removeprefix(_SHARED_LOCK)
        return (self._private, name) if inner in (name, "") else (self._shared, inner)

    def stat(self, path: str) -> Entry | None:
        side, path = self._side(path)
        return side.stat(path)

    def list(self, folder: str, recursive: bool) -> list[Entry]:
        side, folder = self._side(folder)
        entries = side.list(folder, recursive)
        if side is self._private:
            return entries
        return [replace(entry, path=f"{_SHARED}/{entry.path}") for entry in entries]

    def read(self, path: str, offset: int, length: int) -> Excerpt:
        side, path = self._side(path)
        return side.read(path, offset, length)

    def put(self, path: str, data: bytes, only_if: Condition) -> Written:
        side, path = self._side(path)
        return side.put(path, data, only_if)

    def append(self, path: str, data: bytes, only_if: Condition) -> Written:
        side, path = self._side(path)
        return side.append(path, data, only_if)

    def rename(self, path: str, target: str, only_if: Condition) -> None:
        (side, path), (other, target) = self._side(path), self._side(target)
        if side is self._private and other is self._shared:
            raise StoreError("denied", f"{path} is private, and cannot be moved into the project")
        side.rename(path, target, only_if, other)

    def remove(self, path: str, only_if: Condition) -> None:
        side, path = self._side(path)
        side.remove(path, only_if)

    def lock(self, name: str, wait_ms: int) -> bool:
        side, name = self._side_of_lock(name)
        return side.lock(name, wait_ms)

    def unlock(self, name: str) -> None:
        side, name = self._side_of_lock(name)
        side.unlock(name)
