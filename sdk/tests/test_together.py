"""The Rust, Node and Python hosts on one directory. `.ci/sdk` sets MEMWIT_BINARY."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier

import pytest

from memwit import Memwit
from memwit._store import Directory

SERVE = Path(__file__).parents[1] / "node/test/serve.js"
ROUNDS = 20


@contextmanager
def rust(root):
    def call(method, *args):
        stdin = json.dumps(args[1]) if method == "record" else ""
        if method in ("record", "flush"):
            args = ("--session", args[0])
        argv = [os.environ["MEMWIT_BINARY"], "--json", "--dir", root, method, *args]
        return json.loads(subprocess.check_output(argv, input=stdin.encode()))

    yield call


@contextmanager
def node(root):
    with subprocess.Popen(["node", SERVE, root], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def call(*line):
            process.stdin.write(json.dumps(line).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield call


@contextmanager
def python(root):
    yield lambda method, *args: getattr(Memwit(root), method)(*args)


HOSTS = [rust, node, python]


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_all_three_write_at_once_and_lose_nothing(tmp_path):
    memory, writers = Memwit(tmp_path), [(host, f"{host.__name__}{n}") for host in HOSTS for n in (1, 2)]
    memory.init()

    def write(host, name):
        with host(tmp_path) as call:
            for n in range(ROUNDS):
                # Nobody leaves early, however much faster its host is.
                together.wait(60)
                call("record", "shared", {"kind": "decision", "text": f"event {name}x{n}"})
                call("remember", f"fact {name}x{n}")
                call("learn", "shared", f"lesson {name}x{n}")
                if n % 5 == 4:
                    call("flush", "shared")
                    call("maintain")
                    assert call("recall", f"{name}x{n}")["hits"]

    together = Barrier(len(writers))
    with ThreadPoolExecutor(len(writers)) as pool:
        # The first to fail has the cause; the others only miss it at the barrier.
        for writer in as_completed([pool.submit(write, *writer) for writer in writers]):
            writer.result()

    def written(kind):
        return sorted(f"{kind} {name}x{n}" for _, name in writers for n in range(ROUNDS))

    log = lines(tmp_path / "log/memories.jsonl")
    kept = [line[2:] for line in memory.read_agent("shared")["content"].splitlines() if line[:2] == "- "]
    assert sorted(event["text"] for event in lines(tmp_path / "sessions/shared.jsonl")) == written("event")
    # A recorded decision also becomes a fact of the log.
    everything = written("event") + written("fact") + written("lesson")
    assert sorted([entry["text"] for entry in log] + kept) == everything
    assert [entry["seq"] for entry in log] == list(range(1, len(log) + 1))
    assert len(os.listdir(tmp_path / "flushes")) == len(writers) * ROUNDS // 5
    assert memory.doctor()["problems"] == []
    assert not list(tmp_path.glob("state/locks/put.tmp-*"))


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_sees_the_same_lock_and_spells_the_same_version(host, tmp_path):
    store = Directory(tmp_path)
    with host(tmp_path) as call:
        call("init")
        # Once a session is this long, each append leaves the file's version in a stamp.
        call("record", "s", {"kind": "assistant", "text": "Long enough. " * 2000})
        call("record", "s", {"kind": "fact", "text": "Shared"})
        assert store.locks.lock("compress", 0)
        assert call("compress")["reason"] == "busy"
        store.locks.unlock_all()
        assert call("compress")["action"] == "compressed"
    assert store.stat("sessions/s.jsonl").version in (tmp_path / "cache/sessions/s.jsonl.stamp").read_text()
