"""The host's own folder in a workspace: the locks that one call holds, and temporary files."""

import fcntl
import os
import random
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from .._interface import StoreError
from .folder import Root, closing, created, open_file
from .system import guarded

_FOLDER = "state/locks"
_GUARD = "put.guard"
_GUARD_WAIT_MS = 10_000
_TEMPORARY = "put.tmp-"
_LONGEST_PAUSE = 0.004
# Its own, so that waiting does not disturb a program that seeded the shared one.
_pauses = random.SystemRandom()


class Locks:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._held: dict[str, int] = {}

    def lock(self, name: str, wait_ms: int) -> bool:
        with guarded(f"{_FOLDER}/{name}"), created(self._root, _FOLDER, durable=True) as folder:
            if not self._take(folder, name, fcntl.LOCK_EX, wait_ms):
                return False
            # The folder grows with the users, so their own locks do not pay for listing it.
            if name == "write":
                # Tidying up is never worth failing a write for.
                with suppress(OSError, StoreError):
                    self._sweep(folder)
            return True

    def unlock(self, name: str) -> None:
        if name in self._held:
            with closing(self._held.pop(name)) as fd:
                # Closing is not enough while a child that another thread has just forked has a copy.
                fcntl.flock(fd, fcntl.LOCK_UN)

    def unlock_all(self) -> None:
        for name in list(self._held):
            self.unlock(name)

    @contextmanager
    def temporary(self) -> Iterator[tuple[int, str, int]]:
        """Lends a new file, as folder, name and descriptor. It is removed unless it has been moved."""
        with created(self._root, _FOLDER, durable=True) as folder:
            if not self._take(folder, _GUARD, fcntl.LOCK_SH, _GUARD_WAIT_MS):
                raise StoreError("other", f"{_FOLDER}/{_GUARD} stays locked")
            name = _TEMPORARY + secrets.token_hex(8)
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with closing(open_file(folder, name, flags, self._root.mode)) as fd:
                    yield folder, name, fd
            finally:
                with suppress(OSError):
                    os.unlink(name, dir_fd=folder)
                self.unlock(_GUARD)

    def _take(self, folder: int, name: str, how: int, wait_ms: int) -> bool:
        deadline = time.monotonic() + wait_ms / 1000
        with ExitStack() as unless_taken:
            fd = open_file(folder, name, os.O_RDWR | os.O_CREAT)
            unless_taken.callback(os.close, fd)
            # The system has no lock with a timeout.
            while True:
                try:
                    fcntl.flock(fd, how | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() >= deadline:
                        return False
                    time.sleep(_pauses.random() * _LONGEST_PAUSE)
            unless_taken.pop_all()
        self._held[name] = fd
        return True

    def _sweep(self, folder: int) -> None:
        """Removes the temporary files of writers that were killed."""
        left = [name for name in os.listdir(folder) if name.startswith(_TEMPORARY)]
        if left and self._take(folder, _GUARD, fcntl.LOCK_EX, 0):
            try:
                for name in left:
                    with suppress(FileNotFoundError):
                        os.unlink(name, dir_fd=folder)
            finally:
                self.unlock(_GUARD)
