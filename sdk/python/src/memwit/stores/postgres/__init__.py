"""Workspaces in PostgreSQL, in the tables and under the locks that the Rust and Node hosts use."""

from collections.abc import Iterator
from contextlib import contextmanager

try:
    import psycopg  # noqa: F401
    import xxhash  # noqa: F401
except ImportError as error:
    raise ImportError("PostgreSQL needs an extra: pip install 'memwit[postgres]'") from error

from .._interface import Files
from ._address import Address
from ._call import Call
from ._connection import Pool
from ._files import PostgresFiles

__all__ = ["PostgresStore"]


class PostgresStore:
    """This is one workspace in a database. It connects on first use, and the first write makes its tables."""

    def __init__(self, url: str) -> None:
        """`url` is `postgres://USER:PASSWORD@HOST:PORT/DATABASE?workspace=NAME`."""
        self._pool = Pool(Address.parse(url))

    @contextmanager
    def begin(self) -> Iterator[Files]:
        call = Call(self._pool)
        try:
            yield PostgresFiles(call)
        finally:
            call.end()

    def close(self) -> None:
        """Closes the idle connections, which otherwise last as long as the store. It stays usable."""
        self._pool.close()

    def __repr__(self) -> str:
        return f"PostgresStore({self._pool.address})"
