"""The files outside the workspace that a job is offered."""

import json
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ._errors import MemwitError
from ._values import well_formed

_IMPORT_FOLDERS = (".claude/memory", ".claude-mpm/memories", ".tycode/memory", "context", "memory")
_TRANSCRIPT_KEY = "transcript_path"


def _unreadable(path: Path, error: Exception) -> MemwitError:
    return MemwitError("invalid-input", f"cannot read {path}: {getattr(error, 'strerror', None) or error}")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path, name: str) -> "Source":
        try:
            stats = path.stat()
            if not stat.S_ISREG(stats.st_mode):
                raise ValueError("it is not a regular file")
            path.open("rb").close()
        except (OSError, ValueError) as error:
            raise _unreadable(path, error) from error
        return cls(path.absolute(), well_formed(name), stats.st_size, stats.st_mtime_ns // 1_000_000)

    def read(self, offset: int, length: int) -> bytes:
        if offset >= self.size:
            return b""
        try:
            with self.path.open("rb") as file:
                file.seek(offset)
                return file.read(min(length, self.size - offset))
        except OSError as error:
            raise _unreadable(self.path, error) from error


def transcripts(payload: str) -> list[Source]:
    """The transcript that a hook's payload names. The component judges a payload that is not JSON."""
    with suppress(ValueError, LookupError, TypeError, RecursionError, MemwitError):
        path = json.loads(payload.removeprefix("\ufeff"))[_TRANSCRIPT_KEY]
        return [Source.of(Path(path), _TRANSCRIPT_KEY)]
    return []


class Importable:
    """The files of a project that may hold another tool's memory, and why any was passed over."""

    def __init__(self, project: Path) -> None:
        try:
            self._root = Path(os.path.realpath(project, strict=True))
            os.listdir(self._root)
        except (OSError, ValueError) as error:
            raise _unreadable(project, error) from error
        self.sources: list[Source] = []
        self.warnings: list[str] = []
        self._walk("", (".md",))
        for folder in _IMPORT_FOLDERS:
            if os.path.isdir(self._root / folder) and self._stays_inside(folder):
                self._walk(f"{folder}/", (".md", ".json", ".log"))
        self.sources.sort(key=lambda source: source.name)
        self.warnings.sort()

    def _walk(self, prefix: str, wanted: tuple[str, ...]) -> None:
        try:
            items = list(os.scandir(self._root / prefix))
        except OSError as error:
            self.warnings.append(_unreadable(self._root / prefix, error).message)
            return
        for item in items:
            name, path = prefix + item.name, Path(item.path)
            if item.is_dir(follow_symlinks=False):
                if prefix:
                    self._walk(f"{name}/", wanted)
            elif path.suffix.lower() in wanted and (not item.is_symlink() or self._stays_inside(name)):
                try:
                    self.sources.append(Source.of(path, name))
                except MemwitError as error:
                    self.warnings.append(error.message)

    def _stays_inside(self, name: str) -> bool:
        """A cloned repository could otherwise link to a private file and have it imported."""
        with suppress(OSError):
            if Path(os.path.realpath(self._root / name, strict=True)).is_relative_to(self._root):
                return True
        self.warnings.append(f"{name} was left out: it is a link that leads out of the folder")
        return False
