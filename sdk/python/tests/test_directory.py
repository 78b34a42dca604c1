"""What wit/imports.wit asks of a store on a file system, beyond tests/conformance/files.json."""

import errno
import fcntl
import os
import sys

import pytest

from memwit.stores import Condition, StoreError
from memwit.stores._directory.files import DirectoryFiles
from memwit.stores._directory.folder import Root

ALWAYS = Condition("always")


def files_in(folder):
    return DirectoryFiles(Root(folder, 0o700))


def assert_denied(operation, *args):
    with pytest.raises(StoreError) as raised:
        operation(*args)
    assert raised.value.kind == "denied"


def test_links_and_special_files_are_refused_and_not_listed(tmp_path):
    root, outside = tmp_path / "workspace", tmp_path / "outside"
    for folder in (root, outside):
        folder.mkdir()
        (folder / "real.md").write_text("real")
    for name, target in {"folder": "", "state": "", "link.md": "real.md", "dangling.md": "new.md"}.items():
        (root / name).symlink_to(outside / target)
    (tmp_path / "alias").symlink_to(root)
    os.mkfifo(root / "fifo")
    store = files_in(root)

    for path in ("folder/real.md", "link.md", "dangling.md", "fifo"):
        assert_denied(store.stat, path)
        assert_denied(store.read, path, 0, 9)
        assert_denied(store.put, path, b"new", ALWAYS)
        assert_denied(store.append, path, b"new", ALWAYS)
        assert_denied(store.rename, path, "moved.md", ALWAYS)
        assert_denied(store.rename, "real.md", path, ALWAYS)
        assert_denied(store.remove, path, ALWAYS)
    assert_denied(store.list, "folder", True)
    assert_denied(store.locks.lock, "write", 0)
    assert_denied(files_in(tmp_path / "alias").stat, "real.md")
    assert [entry.path for entry in store.list("", True)] == ["real.md"]
    assert {file.name: file.read_text() for file in outside.iterdir()} == {"real.md": "real"}


def test_a_put_keeps_the_mode_respects_read_only_and_leaves_no_litter(tmp_path):
    store, file = files_in(tmp_path), tmp_path / "a.md"
    descriptors = len(os.listdir("/dev/fd"))
    store.put("a.md", b"new", Condition("absent"))
    file.chmod(0o600)
    store.put("a.md", b"new", ALWAYS)
    assert file.stat().st_mode & 0o777 == 0o600
    file.chmod(0o400)
    assert_denied(store.put, "a.md", b"new", ALWAYS)
    assert_denied(store.put, "a.md/below", b"new", ALWAYS)
    assert os.listdir(tmp_path / "state/locks") == ["put.guard"]
    assert len(os.listdir("/dev/fd")) <= descriptors


def test_a_lock_excludes_and_its_taker_removes_only_what_dead_writers_left(tmp_path):
    one, other, folder = (
        files_in(tmp_path).locks,
        files_in(tmp_path).locks,
        tmp_path / "state/locks",
    )
    with other.temporary() as (_, name, _):
        (folder / "put.tmp-dead").touch()
        assert one.lock("write", 0)
        assert (folder / name).exists()
    assert not other.lock("write", 20)
    one.unlock_all()
    assert other.lock("write", 0)
    other.unlock_all()
    assert sorted(os.listdir(folder)) == ["put.guard", "write"]


@pytest.mark.parametrize(
    ("at", "expected"), [("", [2, 1, 2, 2, 1]), ("cache/", [0] * 5), ("memory/users/u/cache/", [0] * 5)]
)
def test_every_change_is_synced_with_its_folder_except_in_a_cache(at, expected, tmp_path, monkeypatch):
    store, synced = files_in(tmp_path), []
    store.put("first", b"", ALWAYS)
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("fsync", "fdatasync"):
        monkeypatch.setattr(os, name, synced.append, raising=False)

    def syncs(change, *args):
        synced.clear()
        change(*args, ALWAYS)
        return len(synced)

    assert expected == [
        syncs(store.put, f"{at}a", b"x"),
        syncs(store.append, f"{at}a", b"x"),
        syncs(store.append, f"{at}b", b"x"),
        syncs(store.rename, f"{at}b", f"{at}c"),
        syncs(store.remove, f"{at}c"),
    ]


def test_macos_gets_a_full_sync_or_where_it_has_none_a_plain_one(tmp_path, monkeypatch):
    store, synced, error = files_in(tmp_path), [], None

    def control(_fd, command):
        if error:
            raise OSError(error, os.strerror(error))
        synced.append(command)

    store.put("a", b"", ALWAYS)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _fd: synced.append("plain"))
    store.put("a", b"x", ALWAYS)
    store.append("a", b"x", ALWAYS)
    error = errno.ENOTSUP
    store.append("a", b"x", ALWAYS)
    assert synced == ["full", "full", "full", "plain"]
    error = errno.EIO
    with pytest.raises(StoreError):
        store.append("a", b"x", ALWAYS)


def test_a_users_folders_go_with_their_last_file(tmp_path):
    store, paths = files_in(tmp_path), ["memory/users/ann/log/a", "memory/users/ann/b", "log/c"]
    for path in paths:
        store.put(path, b"x", ALWAYS)
    store.remove(paths[0], ALWAYS)
    assert os.listdir(tmp_path / "memory/users/ann") == ["b"]
    for path in paths[1:]:
        store.remove(path, ALWAYS)
    assert os.listdir(tmp_path / "memory/users") == os.listdir(tmp_path / "log") == []
