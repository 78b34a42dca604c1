import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .folder import closing, created, existing, find, open_file, sync_folder
from .locks import Locks
from .rules import Condition, Entry, Failure, guarded, is_durable, is_path, split

_CREATION = {"always": os.O_CREAT, "absent": os.O_CREAT | os.O_EXCL, "version": 0}


class Directory:
    """One call's access to a workspace. Writes answer with the version before and the entry after."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.locks = Locks(root)

    def stat(self, path: str) -> Entry | None:
        with guarded(path):
            stats = self._find(path)
        return Entry.of(path, stats) if stats else None

    def list(self, folder: str, recursive: bool) -> list[Entry]:
        if folder:
            split(folder)
        entries = []
        folders = [folder]
        for parent in folders:
            with guarded(parent or "the workspace"), existing(self._root, parent) as fd:
                for name in [] if fd is None else os.listdir(fd):
                    if not is_path(path := f"{parent}/{name}" if parent else name):
                        continue
                    with suppress(FileNotFoundError):
                        stats = os.lstat(name, dir_fd=fd)
                        if stat.S_ISREG(stats.st_mode):
                            entries.append(Entry.of(path, stats))
                        elif stat.S_ISDIR(stats.st_mode) and recursive:
                            folders.append(path)
        return entries

    def read(self, path: str, offset: int, length: int) -> tuple[bytes, Entry]:
        with self._file(path) as (folder, name), open(open_file(folder, name, os.O_RDONLY), "rb") as file:
            entry = Entry.of(path, os.fstat(file.fileno()))
            if offset >= entry.size:
                return b"", entry
            file.seek(offset)
            return file.read(min(length, entry.size - offset)), entry

    def put(self, path: str, data: bytes, only_if: Condition) -> tuple[str | None, Entry]:
        (parent, name), durable = split(path), is_durable(path)
        with guarded(path):
            only_if.check(path, old := self._find(path))
            if old and not old.st_mode & 0o222:
                raise Failure("denied", f"{path} is read-only")
            with created(self._root, parent, durable) as folder, self.locks.temporary() as (locks, new, fd):
                if old:
                    with _if_supported():
                        os.fchmod(fd, stat.S_IMODE(old.st_mode))
                _write(fd, data)
                # Inodes are reused and the system's own stamps are coarse, so a version could repeat.
                with _if_supported():
                    os.utime(fd, ns=(time.time_ns(), time.time_ns()))
                if durable:
                    os.fsync(fd)

                before = only_if.check(path, find(folder, name))
                _move(locks, new, folder, name, replace=only_if.tag != "absent")
                after = Entry.of(path, os.fstat(fd))
                if durable:
                    sync_folder(folder)
                return before, after

    def append(self, path: str, data: bytes, only_if: Condition) -> tuple[str | None, Entry]:
        (parent, name), durable = split(path), is_durable(path)
        flags = os.O_WRONLY | os.O_APPEND | _CREATION[only_if.tag]
        with guarded(path):
            existed = only_if.check(path, self._find(path)) is not None
            with (
                created(self._root, parent, durable) as folder,
                closing(open_file(folder, name, flags)) as fd,
            ):
                old = os.fstat(fd)
                extended = only_if.tag != "absent" and (existed or old.st_size > 0)
                before = only_if.check(path, old if extended else None)
                _write(fd, data)
                after = Entry.of(path, os.fstat(fd))
                if durable:
                    getattr(os, "fdatasync", os.fsync)(fd)
                    # An empty file is new, or was left by a writer that died before it synced the folder.
                    if old.st_size == 0:
                        sync_folder(folder)
                return before, after

    def rename(self, path: str, target: str, only_if: Condition) -> None:
        parent, new_name = split(target)
        with self._file(path) as (source, name), created(self._root, parent, is_durable(target)) as folder:
            Condition("absent").check(target, find(folder, new_name))
            only_if.check(path, find(source, name))
            os.rename(name, new_name, src_dir_fd=source, dst_dir_fd=folder)
            if is_durable(path) or is_durable(target):
                sync_folder(folder)
                sync_folder(source)

    def remove(self, path: str, only_if: Condition) -> None:
        with self._file(path) as (folder, name):
            only_if.check(path, find(folder, name))
            os.unlink(name, dir_fd=folder)
            if is_durable(path):
                sync_folder(folder)

    def _find(self, path: str) -> os.stat_result | None:
        parent, name = split(path)
        with existing(self._root, parent) as folder:
            return find(folder, name)

    @contextmanager
    def _file(self, path: str) -> Iterator[tuple[int, str]]:
        """The folder and name of a file that must exist."""
        parent, name = split(path)
        with guarded(path), existing(self._root, parent) as folder:
            if folder is None or find(folder, name) is None:
                raise Failure("not-found", f"{path} does not exist")
            yield folder, name


def _write(fd: int, data: bytes) -> None:
    left = memoryview(data)
    while left:
        left = left[os.write(fd, left) :]


def _move(source: int, name: str, folder: int, target: str, replace: bool) -> None:
    if not replace:
        # Unlike a rename, a link fails if another program has just created the file.
        with _if_supported():
            os.link(name, target, src_dir_fd=source, dst_dir_fd=folder)
            os.unlink(name, dir_fd=source)
            return
    os.rename(name, target, src_dir_fd=source, dst_dir_fd=folder)


@contextmanager
def _if_supported() -> Iterator[None]:
    """For file systems without modes, time stamps or hard links."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
