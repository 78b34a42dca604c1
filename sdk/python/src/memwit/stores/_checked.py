from dataclasses import dataclass

from ._interface import Condition, Entry, Excerpt, Files, StoreError, Written
from ._paths import is_lock_name, is_path


def _valid(path: str) -> str:
    if not is_path(path):
        raise StoreError("invalid-path", f"{path[:100]!r} is not a valid path")
    return path


@dataclass(frozen=True)
class Checked:
    """This stands between the component and every store, so that no store has to know the rules for paths."""

    _files: Files

    def stat(self, path: str) -> Entry | None:
        return self._files.stat(_valid(path))

    def list(self, folder: str, recursive: bool) -> list[Entry]:
        entries = self._files.list(folder and _valid(folder), recursive)
        return [entry for entry in entries if is_path(entry.path)]

    def read(self, path: str, offset: int, length: int) -> Excerpt:
        return self._files.read(_valid(path), offset, length)

    def put(self, path: str, data: bytes, only_if: Condition) -> Written:
        return self._files.put(_valid(path), data, only_if)

    def append(self, path: str, data: bytes, only_if: Condition) -> Written:
        return self._files.append(_valid(path), data, only_if)

    def rename(self, path: str, target: str, only_if: Condition) -> None:
        self._files.rename(_valid(path), _valid(target), only_if)

    def remove(self, path: str, only_if: Condition) -> None:
        self._files.remove(_valid(path), only_if)

    def lock(self, name: str, wait_ms: int) -> bool:
        if not is_lock_name(name):
            raise StoreError("invalid-path", "that is not a valid name for a lock")
        return self._files.lock(name, wait_ms)

    def unlock(self, name: str) -> None:
        self._files.unlock(name)
