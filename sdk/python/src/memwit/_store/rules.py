"""What the `files` import says of paths, versions, conditions and failures."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f-\x9f\\:*?"<>|\ud800-\udfff]|[. ]\Z')
_RESERVED = re.compile(r"\.git|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE | re.ASCII)
_LOCKS = re.compile(r"state/locks(/|\Z)", re.IGNORECASE | re.ASCII)
_CACHE = re.compile(r"(memory/users/[^/]+/)?cache/")

_KINDS = {
    errno.ENOENT: "not-found",
    errno.EEXIST: "conflict",
    **dict.fromkeys(
        [errno.EACCES, errno.EPERM, errno.EROFS, errno.ELOOP, errno.EISDIR, errno.ENOTDIR, errno.ENXIO],
        "denied",
    ),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], "no-space"),
}


class Failure(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message


@contextmanager
def guarded(path: str) -> Iterator[None]:
    """Turns the system's errors into failures."""
    try:
        yield
    except OSError as error:
        raise Failure(_KINDS.get(error.errno or 0, "other"), f"{path}: {error.strerror}") from error


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    modified: int
    version: str

    @classmethod
    def of(cls, path: str, stats: os.stat_result) -> "Entry":
        version = f"{stats.st_ino}-{stats.st_size}-{stats.st_mtime_ns}-{stats.st_ctime_ns}"
        return cls(path, stats.st_size, stats.st_mtime_ns // 1_000_000, version)


class Condition(NamedTuple):
    tag: str
    version: str | None = None

    def check(self, path: str, stats: os.stat_result | None) -> str | None:
        """The file's version, if the condition holds."""
        version = Entry.of(path, stats).version if stats else None
        if self.tag == "absent" and stats:
            raise Failure("conflict", f"{path} already exists")
        if self.tag == "version" and self.version != version:
            raise Failure("conflict", f"{path} was changed meanwhile")
        return version


def _is_segment(name: str) -> bool:
    return not _FORBIDDEN.search(name) and 0 < len(name.encode()) <= 255 and not _RESERVED.fullmatch(name)


def is_path(path: str) -> bool:
    return all(map(_is_segment, path.split("/"))) and len(path.encode()) <= 1024 and not _LOCKS.match(path)


def split(path: str) -> tuple[str, str]:
    """A valid path's folder and name."""
    if not is_path(path):
        raise Failure("invalid-path", f"{path[:100]!r} is not a valid path")
    folder, _, name = path.rpartition("/")
    return folder, name


def is_lock_name(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9-]{1,64}", name)) and _is_segment(name)


def is_durable(path: str) -> bool:
    """Caches can be rebuilt, so they are not synced."""
    return not _CACHE.match(path)
