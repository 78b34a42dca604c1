"""The contract of a store, and how `Memwit` chooses one."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from memwit import Memwit, MemwitError
from memwit.stores import Condition, DirectoryStore, MemoryStore, StoreError
from memwit.stores.contract import StoreContract


class TestContract(StoreContract):
    @pytest.fixture(autouse=True)
    def _keep(self, store):
        self.store = store

    def new_store(self):
        return self.store


class Altered:
    """A store in memory with some methods replaced. Each gets the sound `Files` first."""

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
    ("failure", "raised"), [(StoreError("other", "no commit"), MemwitError), (OSError("no commit"), OSError)]
)
def test_a_failure_on_leaving_a_store_reaches_the_caller(failure, raised):
    class Uncommitted(MemoryStore):
        @contextmanager
        def begin(self):
            with super().begin() as files:
                yield files
            raise failure

    with pytest.raises(raised, match="no commit"):
        Memwit(Uncommitted()).init()


def test_a_subclass_of_a_builtin_store_is_asked_and_other_programs_files_are_passed_over(tmp_path):
    class Counted(DirectoryStore):
        visits = 0

        def begin(self):
            self.visits += 1
            return super().begin()

    counted = Counted(tmp_path)
    assert (Memwit(counted).init()["created"], counted.visits) == (True, 1)

    Memwit(store := MemoryStore()).init()
    with store.begin() as files:
        files.put("sessions/what?.jsonl", b"not an event", Condition("always"))
    assert Memwit(store).doctor()["problems"] == []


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
        "postgres://me:hunter2%ff@example.invalid/db",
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


def test_the_package_needs_no_other():
    script = """if True:
        import sys
        before = set(sys.modules)
        import memwit
        memwit.Memwit(memwit.stores.MemoryStore()).init()
        print(*{name.split(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "memwit\n"
