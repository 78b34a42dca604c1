"""The stores of the Rust host."""

import os
import re
from contextlib import AbstractContextManager, closing
from pathlib import Path

from .. import _native
from .._errors import MemwitError
from ._interface import Files, Store

#: `pathlib` turns `://` into `:/`.
_URL = re.compile(r"://|^\s*[a-z][a-z0-9+.-]+:/", re.IGNORECASE)


class _Builtin:
    _inner: _native.Store

    def begin(self) -> AbstractContextManager[Files]:
        return closing(self._inner.begin())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._inner})"


class DirectoryStore(_Builtin):
    """A workspace in a folder, which is created by the first write."""

    def __init__(self, dir: str | os.PathLike[str]) -> None:
        if not os.fspath(dir):
            raise MemwitError("invalid-input", "`dir` must name the workspace's folder")
        # The message does not quote it, since it may hold a password.
        if _URL.search(os.fsdecode(dir)):
            fix = "a workspace is a folder's path, a postgres:// URL as a string, or a store"
            raise MemwitError("invalid-input", f"a URL was given in place of a folder; {fix}")
        self.dir = Path(os.path.abspath(dir))
        self._inner = _native.Store.directory(self.dir)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Lets `multiprocessing` send it, and a `Memwit` on it, to another process."""
        return type(self), (self.dir,)


class PostgresStore(_Builtin):
    """One workspace in a database. It connects on first use, and the first write makes its tables."""

    def __init__(self, url: str) -> None:
        """`url` is `postgres://USER:PASSWORD@HOST:PORT/DATABASE?workspace=NAME`."""
        self._inner = _native.Store.postgres(url)

    def close(self) -> None:
        """Closes the idle connections, which otherwise last as long as the store. It stays usable."""
        self._inner.close()


def native_store(store: Store) -> _native.Store | None:
    """What the host can use in place of `store`, unless that has a `begin` of its own."""
    if isinstance(store, _Builtin) and getattr(store.begin, "__func__", None) is _Builtin.begin:
        return store._inner
    return None
