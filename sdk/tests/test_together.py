"""The Rust, Node and Python hosts on one workspace."""

import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Barrier

import pytest
from hosts import HOSTS, contents

from memwit import Memwit
from memwit._location import open_store

ROUNDS = 20


def lines(content):
    return [json.loads(line) for line in content.splitlines()]


def test_all_three_write_at_once_and_lose_nothing(place, tmp_path):
    memory, writers = Memwit(place), [(host, f"{host.__name__}{n}") for host in HOSTS for n in (1, 2)]
    memory.init()

    def write(host, name):
        with host(place) as call:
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

    files = contents(place)
    log = lines(files["log/memories.jsonl"]) + lines(files["log/private.jsonl"])
    kept = [line[2:] for line in memory.read_agent("shared")["content"].splitlines() if line[:2] == "- "]
    assert sorted(event["text"] for event in lines(files["sessions/shared.jsonl"])) == written("event")
    # A recorded decision also becomes a fact of the log.
    everything = written("event") + written("fact") + written("lesson")
    assert sorted([entry["text"] for entry in log] + kept) == everything
    assert sorted(entry["seq"] for entry in log) == list(range(1, len(log) + 1))
    assert sum(path.startswith("flushes/") for path in files) == len(writers) * ROUNDS // 5
    assert memory.doctor()["problems"] == []
    assert not list(tmp_path.glob(".memwit/state/locks/put.tmp-*"))


@pytest.mark.parametrize("host", HOSTS)
def test_recall_searches_more_than_one_call_can_index(host, tmp_path):
    place = tmp_path / ".memwit"
    with host(str(place)) as call:
        call("init")
        padded = json.dumps({"kind": "user", "text": "go on", "at": "2026-03-14T09:00:00Z"}) + " " * 100_000
        for name in ("zebra", "okapi", "tapir"):
            call("record", name, {"kind": "user", "text": f"Feed the {name}"})
            with (place / f"sessions/{name}.jsonl").open("a") as session:
                session.write(f"{padded}\n" * 250)
        found = call("recall", "zebra")
        assert (found["hits"][0]["text"], found["warnings"]) == ("Feed the zebra", [])


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_sees_the_same_lock_and_spells_the_same_version(host, place):
    with host(place) as call, open_store(place).begin() as store:
        call("init")
        # Once a session is this long, the change list tracks its appends by the file's version.
        call("record", "s", {"kind": "assistant", "text": "Long enough. " * 2000})
        call("record", "s", {"kind": "fact", "text": "Shared"})
        assert store.lock("compress", 0)
        assert call("compress")["reason"] == "busy"
        store.unlock("compress")
        assert call("compress")["action"] == "compressed"
        [(_, before)] = json.loads(contents(place)["cache/changes"])["appended"]
    with HOSTS[0](place) as call:
        call("record", "s", {"kind": "fact", "text": "Again"})
    [(_, after)] = json.loads(contents(place)["cache/changes"])["appended"]
    assert after["base"] == before["base"] and after["version"] != before["version"]
