"""What the package adds to the Rust host's store. Each test has a database of its own."""

import os
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psycopg
import pytest

from memwit import Memwit, MemwitError
from memwit.stores import Condition, StoreError
from memwit.stores.postgres import PostgresStore

pytestmark = pytest.mark.postgres

ALWAYS = Condition("always")


@pytest.fixture
def url():
    server, name = os.environ["MEMWIT_TEST_POSTGRES"], f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as session:
        session.execute(f"create database {name}")
    return f"{server.rpartition('/')[0]}/{name}"


@pytest.fixture
def sql(url):
    with psycopg.connect(url, autocommit=True) as session:
        yield session.execute


OURS = "from pg_stat_activity where application_name = 'memwit' and datname = current_database()"


def disconnect(sql):
    assert sql(f"select pg_terminate_backend(pid, 20000) {OURS}").fetchall()


def test_reading_makes_no_tables_and_first_writers_make_them_once(url, sql):
    with pytest.raises(MemwitError) as raised:
        Memwit(url).recall("anything")
    assert raised.value.kind == "no-workspace"
    assert sql("select to_regnamespace('memwit')").fetchone() == (None,)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda n: Memwit(f"{url}?workspace=w%20{n}").init()["created"], range(4)))
    assert sql("select count(distinct workspace), min(workspace) from memwit.files").fetchone() == (4, "w 0")


def test_a_call_that_lost_its_lock_cannot_write(url, sql):
    store = PostgresStore(url)
    with store.begin() as files:
        files.put("a", b"old", ALWAYS)
        assert files.lock("write", 0)
        disconnect(sql)
        for request in (lambda: files.stat("a"), lambda: files.put("a", b"new", ALWAYS)):
            with pytest.raises(StoreError, match="lost the connection"):
                request()
    with store.begin() as files:
        assert (files.lock("write", 0), files.read("a", 0, 9).content) == (True, b"old")


@pytest.mark.parametrize("path", ["a", "cache/a"])
def test_a_put_that_fails_half_way_changes_nothing_and_quotes_no_content(url, sql, path):
    with PostgresStore(url).begin() as files:
        old = files.put(path, b"old", ALWAYS).after
        sql("alter table memwit.chunks add check (length(data) < 5)")
        for is_locked in (False, True):
            assert not is_locked or files.lock("write", 0)
            with pytest.raises(StoreError, match="check constraint") as raised:
                files.put(path, b"hunter2", ALWAYS)
            assert b"hunter2".hex() not in str(raised.value)
            assert files.read(path, 0, 9) == (b"old", old)
        with PostgresStore(url).begin() as other:
            assert not other.lock("write", 0)


def test_only_a_cache_is_written_without_waiting_for_the_disk(url, sql):
    with PostgresStore(f"{url}?options=-csynchronous_commit%3Doff").begin() as files:
        files.put("first", b"", ALWAYS)
        sql("alter table memwit.files add waited text default current_setting('synchronous_commit')")
        for path in ("a", "cache/b", "c"):
            files.put(path, b"", ALWAYS)
    waited = sql("select waited from memwit.files where path <> 'first' order by id").fetchall()
    assert waited == [("on",), ("off",), ("on",)]


def test_a_server_that_takes_no_writes_says_so(url):
    Memwit(url).init()
    with pytest.raises(MemwitError, match="a server that takes writes"):
        Memwit(f"{url}?options=-cdefault_transaction_read_only%3Don").remember("Refused")


def test_any_password_works_and_no_message_shows_it(url, sql):
    role, server = f"role_{uuid.uuid4().hex}", url.rpartition("@")[2]
    sql(f"create role {role} login superuser password 'hunter2@a/b:c'")
    assert Memwit(f"postgres://{role}:hunter2@a/b:c@{server}").init()["created"]
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for place in (server, f"127.0.0.1:{unused.getsockname()[1]}/db"):
            store = PostgresStore(f"postgres://{role}:hunter2@wrong/hunter2@{place}")
            with pytest.raises(MemwitError, match="cannot connect") as raised:
                Memwit(store).status()
            assert "hunter2" not in f"{raised.value} {store}"


def test_the_servers_certificate_is_checked(url):
    home = os.environ["MEMWIT_TEST_POSTGRES_HOME"]
    checked = f"{url.replace('127.0.0.1', 'localhost')}?sslmode=verify-full&sslrootcert={home}"
    assert Memwit(f"{checked}/authority.crt").init()["created"]
    with pytest.raises(MemwitError, match="certificate"):
        Memwit(f"{checked}/stranger.crt").status()


def test_a_password_comes_from_a_password_file_that_only_its_owner_can_read(url, tmp_path, monkeypatch):
    password, file = urlsplit(url).password, tmp_path / "pgpass"
    file.write_text(f"elsewhere:*:*:*:wrong\n127.0.0.1:*:*:memwit:{password}\n")
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(file))
    url = url.replace(f":{password}@", "@")
    file.chmod(0o644)
    with pytest.raises(MemwitError, match="password"):
        Memwit(url).init()
    file.chmod(0o600)
    assert Memwit(url).init()["created"]


def test_copies_share_a_connection_until_it_is_closed(url, sql):
    memory = Memwit(store := PostgresStore(url))
    memory.init()
    for user in "abc":
        memory.with_options(user=user).remember("Likes tea")
    [(first,)] = sql(f"select pid {OURS}")
    store.close()
    memory.status()
    assert sql(f"select count(*) {OURS} and pid <> {first}").fetchone() == (1,)


def test_a_forked_child_leaves_its_parents_connection_alone(url):
    script = """if True:
        import os, sys
        from memwit.stores.postgres import PostgresStore
        store = PostgresStore(sys.argv[1])
        with store.begin() as files:
            files.stat("a")
        reading, writing = os.pipe()
        if os.fork() == 0:
            os.read(reading, 1)
            with store.begin() as files:
                sys.exit(3 if files.lock("write", 0) else 0)
        with store.begin() as files:
            assert files.lock("write", 0)
            os.write(writing, b"!")
            assert os.wait()[1] == 0
            files.stat("a")"""
    subprocess.run([sys.executable, "-c", script, url], check=True, timeout=120)
