import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._interface import Condition, Entry, Excerpt, StoreError, Written, not_found
from .._paths import is_durable, is_path
from .folder import Root, closing, created, existing, find, open_file
from .locks import Locks
from .system import guarded, sync, sync_folder

_USERS = "memory/users/"
_CREATION = {"always": os.O_CREAT, "absent": os.O_CREAT | os.O_EXCL, "version": 0}


class DirectoryFiles:
    """This is one call's access to a workspace in a folder."""

    def __init__(self, root: Root) -> None:
        self._root = root
        self.locks = Locks(root)

    def stat(self, path: str) -> Entry | None:
        with guarded(path):
            stats = self._find(path)
        return _entry(path, stats) if stats else None

    def list(self, folder: str, recursive: bool) -> list[Entry]:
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
                            entries.append(_entry(path, stats))
                        elif stat.S_ISDIR(stats.st_mode) and recursive:
                            folders.append(path)
        return entries

    def read(self, path: str, offset: int, length: int) -> Excerpt:
        with self._file(path) as (folder, name), open(open_file(folder, name, os.O_RDONLY), "rb") as file:
            entry = _entry(path, os.fstat(file.fileno()))
            if offset >= entry.size:
                return Excerpt(b"", entry)
            file.seek(offset)
            return Excerpt(file.read(min(length, entry.size - offset)), entry)

    def put(self, path: str, data: bytes, only_if: Condition) -> Written:
        (parent, name), durable = _split(path), is_durable(path)
        with guarded(path):
            _check(only_if, path, old := self._find(path))
            if old and not old.st_mode & 0o222:
                raise StoreError("denied", f"{path} is read-only")
            with created(self._root, parent, durable) as folder, self.locks.temporary() as (locks, new, fd):
                if old:
                    with _if_supported():
                        os.fchmod(fd, stat.S_IMODE(old.st_mode))
                _write(fd, data)
                # Inodes are reused and the system's own stamps are coarse, so a version could repeat.
                with _if_supported():
                    os.utime(fd, ns=(time.time_ns(), time.time_ns()))
                if durable:
                    sync(fd)

                before = _check(only_if, path, find(folder, name))
                _move(locks, new, folder, name, replace=only_if.tag != "absent")
                after = _entry(path, os.fstat(fd))
                if durable:
                    sync_folder(folder)
                return Written(before, after)

    def append(self, path: str, data: bytes, only_if: Condition) -> Written:
        (parent, name), durable = _split(path), is_durable(path)
        flags = os.O_WRONLY | os.O_APPEND | _CREATION[only_if.tag]
        with guarded(path):
            existed = _check(only_if, path, self._find(path)) is not None
            with (
                created(self._root, parent, durable) as folder,
                closing(open_file(folder, name, flags, self._root.mode)) as fd,
            ):
                old = os.fstat(fd)
                extended = only_if.tag != "absent" and (existed or old.st_size > 0)
                before = _check(only_if, path, old if extended else None)
                _write(fd, data)
                after = _entry(path, os.fstat(fd))
                if durable:
                    sync(fd, data_only=True)
                    # An empty file is new, or was left by a writer that died before it synced the folder.
                    if old.st_size == 0:
                        sync_folder(folder)
                return Written(before, after)

    def rename(
        self, path: str, target: str, only_if: Condition, into: "DirectoryFiles | None" = None
    ) -> None:
        parent, new_name = _split(target)
        root = (into or self)._root
        with self._file(path) as (source, name), created(root, parent, is_durable(target)) as folder:
            _check(Condition("absent"), target, find(folder, new_name))
            _check(only_if, path, find(source, name))
            os.rename(name, new_name, src_dir_fd=source, dst_dir_fd=folder)
            if is_durable(path) or is_durable(target):
                sync_folder(folder)
                sync_folder(source)
        self._prune(_split(path)[0])

    def remove(self, path: str, only_if: Condition) -> None:
        with self._file(path) as (folder, name):
            _check(only_if, path, find(folder, name))
            os.unlink(name, dir_fd=folder)
            if is_durable(path):
                sync_folder(folder)
        self._prune(_split(path)[0])

    def lock(self, name: str, wait_ms: int) -> bool:
        return self.locks.lock(name, wait_ms)

    def unlock(self, name: str) -> None:
        self.locks.unlock(name)

    def _prune(self, folder: str) -> None:
        """Removes the folders of a user that have become empty, whose names would outlast an erasure."""
        with suppress(OSError, StoreError):
            while folder.startswith(_USERS):
                folder, name = _split(folder)
                with existing(self._root, folder) as parent:
                    if parent is None:
                        return
                    os.rmdir(name, dir_fd=parent)

    def _find(self, path: str) -> os.stat_result | None:
        parent, name = _split(path)
        with existing(self._root, parent) as folder:
            return find(folder, name)

    @contextmanager
    def _file(self, path: str) -> Iterator[tuple[int, str]]:
        """The folder and name of a file that must exist."""
        parent, name = _split(path)
        with guarded(path), existing(self._root, parent) as folder:
            if folder is None or find(folder, name) is None:
                raise not_found(path)
            yield folder, name


def _split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder, name


def _entry(path: str, stats: os.stat_result) -> Entry:
    version = f"{stats.st_ino}-{stats.st_size}-{stats.st_mtime_ns}-{stats.st_ctime_ns}"
    return Entry(path, stats.st_size, stats.st_mtime_ns // 1_000_000, version)


def _check(only_if: Condition, path: str, stats: os.stat_result | None) -> str | None:
    """Gives the file's version, if the condition holds."""
    version = _entry(path, stats).version if stats else None
    only_if.check(path, version)
    return version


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
