"""The methods of `files` as SQL."""

import uuid

from psycopg.errors import UniqueViolation

from .._interface import Condition, Entry, Excerpt, StoreError, Written, not_found
from .._paths import is_durable
from ._call import Call
from ._connection import Connection, Row

#: A ranged read unpacks at most this much too many at either end.
_CHUNK_BYTES = 32 << 10
#: The protocol's limit is 1 GiB for a whole message.
_MAX_WRITE_BYTES = 512 << 20
_MAX_BIGINT = 2**63 - 1

_ENTRY = "path, size, floor(extract(epoch from modified) * 1000)::bigint, version::text"
_THE_FILE = "workspace = %(workspace)s and path = %(path)s"
#: These give each condition as SQL about a file that exists.
_HOLDS = {"always": "true", "absent": "false", "version": "version::text = %(wanted)s"}

#: The range is in the chunk that holds its first byte, and in those after it.
_READ = f"""
    select {_ENTRY}, (
        select string_agg(
            substr(
                data,
                greatest(first - start, 0)::int + 1,
                (least(last, start + length(data)) - greatest(first, start))::int),
            '' order by start)
        from memwit.chunks
        where file = f.id and first < f.size and start < last and start >= (
            select start from memwit.chunks where file = f.id and start <= first order by start desc limit 1))
    from memwit.files f, (select %(first)s::bigint as first, %(last)s::bigint as last) wanted
    where {_THE_FILE}"""

_INSERT = """
    insert into memwit.files as f (workspace, path, size, modified, version)
    values (%(workspace)s, %(path)s, %(size)s, clock_timestamp(), %(version)s)
    on conflict (workspace, path)"""
_STAMPED = f"{_THE_FILE} and version = %(version)s"
_CLEAR = f"delete from memwit.chunks where file = (select id from memwit.files where {_STAMPED})"
_FILL = f"""
    insert into memwit.chunks select id, size - %(size)s + at, substr(%(data)b, at + 1, {_CHUNK_BYTES})
    from memwit.files, generate_series(0, length(%(data)b) - 1, {_CHUNK_BYTES}) at where {_STAMPED}"""


class PostgresFiles:
    def __init__(self, call: Call) -> None:
        self._call = call

    def stat(self, path: str) -> Entry | None:
        rows = self._select(f"select {_ENTRY} from memwit.files where {_THE_FILE}", path=path)
        return Entry(*rows[0]) if rows else None

    def _select(self, statement: str, **values: object) -> list[Row]:
        """A database without the tables holds no file, and reading does not make them."""
        values["workspace"] = self._call.workspace
        return self._call.repeatable(lambda it: it.query(statement, values) if it.has_tables() else [])

    def list(self, folder: str, recursive: bool) -> list[Entry]:
        statement = f"select {_ENTRY} from memwit.files where workspace = %(workspace)s"
        if folder:
            statement += " and path > %(prefix)s and path < %(beyond)s"
        if not recursive:
            statement += " and strpos(substr(path, length(%(prefix)s::text) + 1), '/') = 0"
        # `0` is the character after `/`, so a folder is a range of the index.
        rows = self._select(statement, prefix=f"{folder}/" if folder else "", beyond=f"{folder}0")
        return [Entry(*row) for row in rows]

    def read(self, path: str, offset: int, length: int) -> Excerpt:
        first, last = min(offset, _MAX_BIGINT), min(offset + length, _MAX_BIGINT)
        if not (rows := self._select(_READ, path=path, first=first, last=last)):
            raise not_found(path)
        *entry, content = rows[0]
        return Excerpt(content or b"", Entry(*entry))

    def put(self, path: str, data: bytes, only_if: Condition) -> Written:
        return self._write(path, data, only_if, replace=True)

    def append(self, path: str, data: bytes, only_if: Condition) -> Written:
        return self._write(path, data, only_if, replace=False)

    def rename(self, path: str, target: str, only_if: Condition) -> None:
        statement = f"""
            update memwit.files set path = %(target)s, version = %(version)s
            where {_THE_FILE} and path <> %(target)s and {_HOLDS[only_if.tag]} returning id"""
        values = self._values(path, only_if, target=target)
        if not self._alter(is_durable(path) or is_durable(target), statement, values):
            self._expect(path, only_if)
            raise StoreError("conflict", f"{target} already exists")

    def remove(self, path: str, only_if: Condition) -> None:
        statement = f"delete from memwit.files where {_THE_FILE} and {_HOLDS[only_if.tag]} returning id"
        if not self._alter(is_durable(path), statement, self._values(path, only_if)):
            self._expect(path, only_if)
            raise StoreError("conflict", f"{path} was changed meanwhile")

    def lock(self, name: str, wait_ms: int) -> bool:
        return self._call.lock(name, wait_ms)

    def unlock(self, name: str) -> None:
        self._call.unlock(name)

    def _values(self, path: str, only_if: Condition, **more: object) -> dict[str, object]:
        # A version is compared as text, which cannot hold a NUL. No real version has one.
        wanted = (only_if.version or "").replace("\0", "?")
        return dict(workspace=self._call.workspace, path=path, wanted=wanted, version=uuid.uuid4(), **more)

    def _alter(self, durable: bool, statement: str, values: dict[str, object]) -> bool:
        """Says whether a statement about an existing file changed it."""

        def alter(connection: Connection) -> bool:
            try:
                return connection.has_tables() and bool(connection.transaction(durable, [statement], values))
            except UniqueViolation:
                return False

        return self._call.change(alter)

    def _expect(self, path: str, only_if: Condition) -> None:
        """Fails unless the file exists and meets the condition."""
        if not (entry := self.stat(path)):
            raise not_found(path)
        only_if.check(path, entry.version)

    def _write(self, path: str, data: bytes, only_if: Condition, replace: bool) -> Written:
        """The first statement locks the file's row and stamps it with a new version, if the condition
        holds. The others touch only a file with that stamp. They are separate because a statement that
        has waited for a row does not see the chunks that were written meanwhile."""
        if len(data) > _MAX_WRITE_BYTES:
            raise StoreError("no-space", f"{path}: one write may hold 512 MiB at most")
        update = f"""
            set size = {"" if replace else "f.size + "}%(size)s, modified = clock_timestamp(),
            previous = f.version, version = %(version)s"""
        stamp = {
            "always": f"{_INSERT} do update {update}",
            "absent": f"{_INSERT} do nothing",
            "version": f"update memwit.files f {update} where {_THE_FILE} and {_HOLDS['version']}",
        }[only_if.tag]
        statements = [f"{stamp} returning previous::text, {_ENTRY}", *([_CLEAR] if replace else []), _FILL]
        values = self._values(path, only_if, size=len(data), data=data)

        def write(connection: Connection) -> Written | None:
            connection.make_tables()
            rows = connection.transaction(is_durable(path), statements, values)
            return Written(rows[0][0], Entry(*rows[0][1:])) if rows else None

        if written := self._call.change(write):
            return written
        why = "already exists" if only_if.tag == "absent" else "was changed meanwhile"
        raise StoreError("conflict", f"{path} {why}")
