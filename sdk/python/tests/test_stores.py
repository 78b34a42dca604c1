"""The contract of a store, and how `Memwit` chooses one."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from memwit import Memwit, MemwitError
from memwit.stores import Condition, MemoryStore, StoreError
from memwit.stores.contract import StoreContract

PROJECT = Path(__file__).parents[3]


class TestContract(StoreContract):
    @pytest.fixture(autouse=True)
    def _keep(self, store):
        self.store = store

    def new_store(self):
        return self.store


class Altered:
    """This is a store in memory with some methods replaced. Each gets the sound `Files` first."""

    def __init__(self, **methods):
        self.sound, self.methods = MemoryStore(), methods

    @contextmanager
    def begin(self):
        methods = self.methods
        with self.sound.begin() as files:

            class Files:
                def __getattr__(self, name):
                    if name in methods:
                        return lambda *args: methods[name](files, *args)
                    return getattr(files, name)

            yield Files()


@pytest.mark.parametrize(
    "fault",
    [
        {"put": lambda files, path, data, _only_if: files.put(path, data, Condition("always"))},
        {"append": lambda files, *args: files.put(*args)},
        {"append": lambda files, *args: files.append(*args)._replace(before=None)},
        {"list": lambda files, folder, _recursive: files.list(folder, True)},
        {"read": lambda files, path, _offset, length: files.read(path, 0, length)},
        {"rename": lambda files, path, target, _only_if: files.rename(path, target, Condition("always"))},
        {"remove": lambda files, path, only_if: files.stat(path) and files.remove(path, only_if)},
        {"lock": lambda *_: True},
    ],
)
def test_the_contract_finds_a_fault(fault):
    class Faulty(StoreContract):
        def new_store(self):
            return Altered(**fault)

    with pytest.raises(AssertionError, match="the store"):
        for name in vars(StoreContract):
            if name.startswith("test_"):
                getattr(Faulty(), name)()


def test_a_stores_own_failure_is_a_storage_error_and_its_bug_comes_through():
    store = Altered()
    memory = Memwit(store)
    memory.init()

    def full(*_):
        raise StoreError("no-space", "the bucket is full")

    store.methods = {"put": full, "append": full}
    with pytest.raises(MemwitError, match="the bucket is full") as raised:
        memory.remember("Lost")
    assert raised.value.kind == "storage"
    store.methods = dict.fromkeys(["put", "append"], lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        memory.remember("Lost")
    store.methods = {}
    assert memory.with_options(agent="qa").remember("Kept")["seq"] == 1


@pytest.mark.parametrize(
    "location",
    [
        "s3://bucket/hunter2",
        " https://me:hunter2@example.invalid/memory",
        "file:///hunter2",
        "postgresql+psycopg://me:hunter2@example.invalid/db",
        "jdbc:postgresql://example.invalid/db?password=hunter2",
        Path("postgres://me:hunter2@example.invalid/db"),
        "postgres://me:hunter2?@example.invalid/db",
        "postgres://me:hunter2%zz@example.invalid/db",
        "postgres://example.invalid/db?password=a&hunter2",
        "postgres://example.invalid/db?workspace=",
        "postgres:///db",
    ],
)
def test_a_url_is_never_taken_for_a_folder_nor_quoted(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MemwitError, match="URL") as raised:
        Memwit(location)
    assert raised.value.kind == "invalid-input"
    assert "hunter2" not in str(raised.value)
    assert os.listdir() == []


def test_the_package_needs_no_extra_until_one_is_used():
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["psycopg", "xxhash", "agents", "langchain"]))
        import memwit
        memwit.Memwit("postgres://example.invalid/db")"""
    failed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert "pip install 'memwit[postgres]'" in failed.stderr.splitlines()[-1]


def test_the_schema_is_the_rust_hosts():
    ours = PROJECT / "sdk/python/src/memwit/stores/postgres/schema.sql"
    assert ours.read_text() == (PROJECT / "host/src/store/postgres/schema.sql").read_text()
