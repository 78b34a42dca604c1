"""The operating system's errors and syncs."""

import errno
import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .._interface import FailureKind, StoreError

_DENIED = errno.EACCES, errno.EPERM, errno.EROFS, errno.ELOOP, errno.EISDIR, errno.ENOTDIR, errno.ENXIO
_KINDS: dict[int | None, FailureKind] = {
    errno.ENOENT: "not-found",
    errno.EEXIST: "conflict",
    **dict.fromkeys(_DENIED, "denied"),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], "no-space"),
}
_UNSUPPORTED = errno.EINVAL, errno.ENOTSUP, errno.ENOTTY


@contextmanager
def guarded(path: str) -> Iterator[None]:
    """Turns the system's errors into a store's."""
    try:
        yield
    except OSError as error:
        raise StoreError(_KINDS.get(error.errno, "other"), f"{path}: {error.strerror}") from error


def sync(fd: int, data_only: bool = False) -> None:
    """Returns once the file is on stable storage."""
    if sys.platform == "darwin":
        # There `fsync` leaves the data in the drive's cache. It is all that a network volume offers.
        try:
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            os.fsync(fd)
    elif data_only:
        os.fdatasync(fd)
    else:
        os.fsync(fd)


def sync_folder(fd: int) -> None:
    try:
        sync(fd)
    except OSError as error:
        # Some shared file systems cannot sync a folder.
        if error.errno not in _UNSUPPORTED:
            raise
