"""Connections. They leave nothing in the server's session, so that they work through a transaction pooler.

`docs/postgres.md` has the method.
"""

import os
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.errors import DeadlockDetected, LockNotAvailable

from .._interface import StoreError
from ._address import Address

Row = tuple[Any, ...]

_FORMAT = 1
#: This is the advisory lock under which the tables are made: "memwit" in ASCII.
_SCHEMA_LOCK = 0x6D656D776974
_ANSWER_MS = 15_000
_MAX_IDLE = 16

#: This undoes server defaults that would break the promises of `files`.
_BEGIN = f"""
    begin isolation level read committed; set local statement_timeout = {_ANSWER_MS};
    select set_config('synchronous_commit', 'on', true)
    where current_setting('synchronous_commit') = 'off'"""

#: The keep-alives free the locks of a machine that has vanished. A job keeps its lock while a model thinks.
#: An error goes back to the savepoint, and so keeps the locks.
_HOLD = """
    set local tcp_keepalives_idle = 30; set local tcp_keepalives_interval = 10;
    set local tcp_keepalives_count = 3; set local idle_in_transaction_session_timeout = 0;
    select set_config('transaction_timeout', '0', true)
    where current_setting('transaction_timeout', true) <> '0';
    savepoint held"""


class Connection:
    def __init__(self, address: Address) -> None:
        self._address = address
        target = make_conninfo("", **address.settings)
        self._session = psycopg.connect(target, autocommit=True, prepare_threshold=None)
        self._has_tables = False
        self._locks: set[int] = set()

    @property
    def closed(self) -> bool:
        return self._session.closed

    def close(self) -> None:
        self._session.close()

    @contextmanager
    def _recovering(self) -> Iterator[None]:
        """After an error it holds the locks that it had, and nothing else is left of the transaction."""
        try:
            yield
        except psycopg.Error:
            try:
                self._session.execute("rollback to savepoint held" if self._locks else "rollback")
            except psycopg.Error:
                self.close()
            raise
        except BaseException:
            # An interrupted request may have got anywhere, and ending the session is sure to let go.
            self.close()
            raise

    def execute(self, script: str) -> None:
        with self._recovering():
            self._session.execute(script)

    def query(self, statement: str, values: Mapping[str, object] | None = None) -> list[Row]:
        with self._recovering(), self._session.pipeline():
            self._session.execute(f"select set_config('statement_timeout', '{_ANSWER_MS}', true)")
            answer = self._session.execute(statement, values, binary=True)
        return answer.fetchall()

    def _begin(self) -> str:
        """Gives the start of a script that needs a transaction."""
        return "" if self._locks else f"{_BEGIN};"

    def _commit(self) -> None:
        """Commits, and carries the locks into a new transaction by lending them to the session meanwhile."""
        lend, take, release = (
            "select " + ", ".join(f"pg_advisory_{call}({key})" for key in self._locks)
            for call in ("lock", "xact_lock", "unlock")
        )
        self.execute(f"{lend}; commit; {_BEGIN}; {take}; {release}; {_HOLD}" if self._locks else "commit")

    def transaction(
        self, durable: bool, statements: Sequence[str], values: Mapping[str, object]
    ) -> list[Row]:
        """Gives the first statement's rows."""
        if begin := self._begin() + ("" if durable else "set local synchronous_commit = off"):
            self.execute(begin)
        with self._recovering(), self._session.pipeline():
            answers = [self._session.execute(statement, values) for statement in statements]
        self._commit()
        return answers[0].fetchall()

    def lock(self, key: int, wait_ms: int) -> bool:
        """Waits in the server's queue, so that writers take their turns in order."""
        # A limit of 0 would mean none.
        limit = min(max(wait_ms, 1), 2**31 - 1)
        try:
            self.execute(
                f"{self._begin()} set local statement_timeout = 0; set local lock_timeout = {limit};"
                f"select pg_advisory_xact_lock({key});"
                f"set local statement_timeout = {_ANSWER_MS}; set local lock_timeout to default; {_HOLD}"
            )
        except (LockNotAvailable, DeadlockDetected):
            return False
        self._locks.add(key)
        return True

    def unlock(self, key: int) -> None:
        self._locks.remove(key)
        self._commit()

    def has_tables(self) -> bool:
        """Says whether the tables are there. It is an error if they have another format."""
        if not self._has_tables and self.query("select 1 where to_regclass('memwit.format') is not null"):
            [(found,)] = self.query("select max(version) from memwit.format")
            if found is None or found < _FORMAT:
                raise self._unusable("memwit.format holds no known version; restore it")
            if found > _FORMAT:
                why = f"its tables have format {found}, and this memwit knows {_FORMAT}; upgrade memwit"
                raise self._unusable(why)
            self._has_tables = True
        return self._has_tables

    def make_tables(self) -> None:
        if self.has_tables():
            return
        if not self.lock(_SCHEMA_LOCK, _ANSWER_MS):
            raise self._unusable("another process is still making the tables; try again")
        try:
            # Only a new transaction sees the tables that were made during the wait.
            self._commit()
            if not self.has_tables():
                self.execute(files(__package__).joinpath("schema.sql").read_text())
        finally:
            self.unlock(_SCHEMA_LOCK)

    def _unusable(self, why: str) -> StoreError:
        return StoreError("other", f"cannot use {self._address}: {why}")


class Pool:
    """This keeps connections between calls. They hold no lock."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._turn = threading.Lock()
        #: These are kept by process, because a forked child must neither use nor close its parent's.
        self._idle: dict[int, list[Connection]] = {}
        weakref.finalize(self, _close_own, self._idle)

    def take(self) -> Connection | None:
        with self._turn:
            idle = self._idle.get(os.getpid())
            return idle.pop() if idle else None

    def keep(self, connection: Connection) -> None:
        with self._turn:
            idle = self._idle.setdefault(os.getpid(), [])
            if len(idle) < _MAX_IDLE:
                idle.append(connection)
                return
        connection.close()

    def close(self) -> None:
        with self._turn:
            _close_own(self._idle)


def _close_own(idle: dict[int, list[Connection]]) -> None:
    for connection in idle.pop(os.getpid(), []):
        connection.close()
