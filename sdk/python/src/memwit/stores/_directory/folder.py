"""Reaching folders and files one name at a time, so that no symbolic link is followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .._interface import StoreError
from .system import sync_folder

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Root(NamedTuple):
    path: Path
    #: Of the folders that are made in it. Files get the same, but for the right to execute.
    mode: int


@contextmanager
def closing(fd: int) -> Iterator[int]:
    try:
        yield fd
    finally:
        os.close(fd)


@contextmanager
def existing(root: Root, folder: str) -> Iterator[int | None]:
    """An open folder (`""` is the root), or None if there is none."""
    fd = _enter(None, str(root.path))
    try:
        for name in filter(None, folder.split("/")):
            if fd is None:
                break
            parent, fd = fd, None
            with closing(parent):
                fd = _enter(parent, name)
        yield fd
    finally:
        if fd is not None:
            os.close(fd)


@contextmanager
def created(root: Root, folder: str, durable: bool) -> Iterator[int]:
    """An open folder, made with its parents if need be."""
    with existing(root, folder) as fd:
        if fd is not None:
            yield fd
            return
    if folder:
        above, _, name = folder.rpartition("/")
        with created(root, above, durable) as parent:
            with suppress(FileExistsError):
                os.mkdir(name, root.mode, dir_fd=parent)
            if durable:
                sync_folder(parent)
    else:
        _make_root(root)
    with existing(root, folder) as fd:
        if fd is None:
            raise StoreError("denied", f"{folder} is not a folder; move it away")
        yield fd


def find(folder: int | None, name: str) -> os.stat_result | None:
    """A regular file, if there is one. Anything else of that name is refused."""
    if folder is None:
        return None
    try:
        stats = os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(stats.st_mode):
        raise _irregular(name, stats, "regular file")
    return stats


def open_file(folder: int, name: str, flags: int, mode: int = 0o600) -> int:
    """Does not block, in case the name has just become a FIFO."""
    fd = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode & 0o666, dir_fd=folder)
    if not stat.S_ISREG((stats := os.fstat(fd)).st_mode):
        os.close(fd)
        raise _irregular(name, stats, "regular file")
    return fd


def _enter(parent: int | None, name: str) -> int | None:
    try:
        return os.open(name, _FOLDER, dir_fd=parent)
    except FileNotFoundError:
        return None
    except OSError:
        stats = os.lstat(name, dir_fd=parent)
        if stat.S_ISDIR(stats.st_mode):
            raise
        # No file lies below a file.
        if stat.S_ISREG(stats.st_mode) and parent is not None:
            return None
        raise _irregular("the workspace" if parent is None else name, stats, "folder") from None


def _make_root(root: Root) -> None:
    new = [folder for folder in (root.path, *root.path.parents) if not folder.exists()]
    root.path.mkdir(root.mode, parents=True, exist_ok=True)
    for folder in new:
        # A parent may be entered and written, yet not be readable.
        with suppress(PermissionError), closing(os.open(folder.parent, os.O_RDONLY)) as parent:
            sync_folder(parent)


def _irregular(name: str, stats: os.stat_result, wanted: str) -> StoreError:
    if stat.S_ISLNK(stats.st_mode):
        why = "is a symbolic link, which memwit never follows; put the real thing in its place"
    else:
        why = f"is not a {wanted}; move it away"
    return StoreError("denied", f"{name} {why}")
