"""Sessions with the server."""

import os
import threading
import weakref
from collections.abc import Mapping, Sequence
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

#: The keep-alives free the locks of a machine that has vanished. Plans keep to the indexes, since one that
#: was made for small tables is still in use when they have grown. The rest undoes server defaults that
#: would break the promises of `files`.
_SETTINGS = f"""
    set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3;
    set enable_seqscan = off; set enable_bitmapscan = off; set jit = off;
    set statement_timeout = {_ANSWER_MS}; set default_transaction_isolation = 'read committed';
    select set_config('synchronous_commit', 'on', false)
    where current_setting('synchronous_commit') = 'off'"""


class Connection:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._session = psycopg.connect(make_conninfo("", **address.settings), autocommit=True)
        self._has_tables = False
        try:
            self.execute(_SETTINGS)
        except BaseException:
            self.close()
            raise

    @property
    def closed(self) -> bool:
        return self._session.closed

    def close(self) -> None:
        self._session.close()

    def execute(self, script: str) -> None:
        self._session.execute(script, prepare=False)

    def query(self, statement: str, values: Mapping[str, object] | None = None) -> list[Row]:
        return self._session.execute(statement, values, binary=True).fetchall()

    def transaction(
        self, durable: bool, statements: Sequence[str], values: Mapping[str, object]
    ) -> list[Row]:
        """Gives the first statement's rows. The server runs a pipeline as one transaction."""
        with self._session.pipeline():
            if not durable:
                self._session.execute("select set_config('synchronous_commit', 'off', true)")
            answers = [self._session.execute(statement, values) for statement in statements]
        return answers[0].fetchall()

    def lock(self, key: int, wait_ms: int) -> bool:
        """Waits in the server's queue, so that writers take their turns in order."""
        # A limit of 0 would mean none.
        limit = min(max(wait_ms, 1), 2**31 - 1)
        try:
            self.execute(
                f"set local statement_timeout = 0; set local lock_timeout = {limit};"
                f"select pg_advisory_lock({key})"
            )
        except (LockNotAvailable, DeadlockDetected):
            # The lock can be granted just as the time runs out.
            self.unlock(key)
            return False
        except BaseException:
            # A cancelled wait may have been granted too, and ending the session is sure to let go.
            self.close()
            raise
        return True

    def unlock(self, key: int) -> None:
        self.execute(f"select pg_advisory_unlock({key})")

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
