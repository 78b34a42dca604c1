"""One call's hold on a connection: its locks, and what may be tried again when it breaks.

A call's locks and its writes share one session, so a call that has lost a lock cannot write.
"""

from collections.abc import Callable
from typing import TypeVar

import psycopg
from xxhash import xxh3_64_digest

from .._interface import FailureKind, StoreError
from ._connection import Connection, Pool

T = TypeVar("T")

_RECONNECT = "; check the server and the URL, then try again"
_KNOWN: dict[str | None, tuple[FailureKind, str]] = {
    "42501": ("denied", "; grant the role access to the schema `memwit`"),
    "25006": ("denied", "; connect to a server that takes writes"),
    "53100": ("no-space", "; free some space on the server"),
}


def _cause(error: psycopg.Error) -> str:
    # The error's detail is left out, since it may quote stored text.
    return error.diag.message_primary or str(error).partition("\n")[0]


class Call:
    def __init__(self, pool: Pool) -> None:
        self.workspace = pool.address.workspace
        self._pool = pool
        self._connection: Connection | None = None
        self._locks: set[str] = set()
        #: This is set once a lock is lost. Every later request of the call then fails.
        self._lost: StoreError | None = None

    def repeatable(self, request: Callable[[Connection], T]) -> T:
        """Runs a request that is safe to repeat. A connection that has waited may have been closed
        meanwhile, so the request gets one more try on a new one, unless a lock went with the old."""
        if self._connection is None and self._lost is None:
            self._connection = self._pool.take()
        waited = self._connection is not None
        try:
            return self._once(request)
        except StoreError:
            if not waited or self._connection is not None or self._lost is not None:
                raise
        return self._once(request)

    def change(self, request: Callable[[Connection], T]) -> T:
        """Runs a change. It is never repeated, since it may have taken effect."""
        if self._connection is None:
            self.repeatable(lambda connection: connection.execute("select"))
        try:
            return self._once(request)
        except StoreError as error:
            if self._connection is not None:
                raise
            raise StoreError(error.kind, f"{error} (the last change may have been saved)") from None

    def lock(self, name: str, wait_ms: int) -> bool:
        taken = self.repeatable(lambda connection: connection.lock(self._key(name), wait_ms))
        if taken:
            self._locks.add(name)
        return taken

    def unlock(self, name: str) -> None:
        if name not in self._locks:
            return
        try:
            self._once(lambda connection: connection.unlock(self._key(name)))
        except StoreError as error:
            # Ending the session is the other way to let go.
            if self._connection is not None:
                self._connection.close()
            self._connection, self._lost = None, error
        self._locks.remove(name)

    def end(self) -> None:
        for name in tuple(self._locks):
            self.unlock(name)
        if self._connection is not None:
            self._pool.keep(self._connection)

    def _key(self, name: str) -> int:
        """This is part of the stored format: every memwit that shares a database must agree on it."""
        return int.from_bytes(xxh3_64_digest(f"memwit/{name}/{self.workspace}".encode()), signed=True)

    def _once(self, request: Callable[[Connection], T]) -> T:
        if self._lost is not None:
            raise self._lost
        address = self._pool.address
        try:
            connection = self._connection = self._connection or Connection(address)
        except psycopg.Error as error:
            raise StoreError("other", f"cannot connect to {address}: {_cause(error)}{_RECONNECT}") from None
        try:
            return request(connection)
        except psycopg.Error as error:
            if not connection.closed:
                kind, fix = _KNOWN.get(error.sqlstate, ("other", ""))
                raise StoreError(kind, f"cannot use {address}: {_cause(error)}{fix}") from None
            failure = StoreError("other", f"lost the connection to {address}: {_cause(error)}{_RECONNECT}")
            self._connection, self._lost = None, failure if self._locks else None
            raise failure from None
