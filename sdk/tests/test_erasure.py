"""Nothing is left of an erased user, whichever hosts wrote their memory and whatever was running."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Event

import psycopg
import pytest
from hosts import HOSTS, contents

from memwit import Memwit, MemwitError

USER = "zelda-quux"
#: Every text of this user holds one of these. The last is how an index would spell the second.
MARKS = [b"quux", b"Xylophone", b"xylophon"]
WISH = "I always want my Xylophone parcels left with the neighbour."
REPLIES = {
    "silent-turn": "- The Xylophone parcels go to the neighbour",
    "curate": json.dumps({"op": "add", "text": "Xylophone parcels go to the neighbour.", "quote": WISH}),
}


def reply(request):
    if request.hints["job"] == "compact":
        orders = dict.fromkeys(re.findall(r"Xylophone order \d+ was paid by card", request.user))
        return "## Project\n" + "".join(f"- {order}\n" for order in orders)
    return REPLIES.get(request.hints["job"], "## Decisions\n- Xylophone parcels go to the neighbour\n")


def traces(place):
    """Returns the places that hold a mark. It reads the folder or the tables itself, past any store."""
    if "://" in place:
        server, _, workspace = place.partition("?workspace=")
        query = """
            select path, coalesce(string_agg(data, '' order by start), '')
            from memwit.files left join memwit.chunks on file = id where workspace = %s group by path"""
        with psycopg.connect(server) as session:
            everything = dict(session.execute(query, [workspace]))
    else:
        found = Path(place).rglob("*")
        everything = {os.path.relpath(it, place): it.read_bytes() if it.is_file() else b"" for it in found}
    return [path for path, data in everything.items() if any(it in path.encode() + data for it in MARKS)]


def arrive(memory):
    user = memory.with_options(user=USER)
    user.record("quux-chat", [{"role": "user", "content": WISH}, {"role": "assistant", "content": "Noted."}])
    user.remember_many({"text": f"Xylophone order {n} was paid by card. " * 20} for n in range(30))
    user.record(
        "quux-old", [{"kind": "assistant", "text": f"Xylophone parcel {n} left. " * 30} for n in range(20)]
    )
    user.learn("quux-helper", "Xylophone questions need patience")
    user.context(session="quux-chat", query="xylophone", moment="prompt")


@pytest.fixture
def memory(place):
    memory = Memwit(place, max_total_calls_per_day=1000)
    memory.init()
    memory.remember("The depot closes at six")
    memory.with_options(user="zelda").remember("Wants invoices by post")
    arrive(memory)
    return memory


def others(place):
    return {
        path: data
        for path, data in contents(place).items()
        if path.startswith(("log/", "memory/users/zelda/"))
    }


@pytest.mark.parametrize("eraser", HOSTS)
def test_no_byte_is_left_and_the_others_keep_theirs(eraser, memory, place):
    for host in HOSTS:
        with host(place, USER) as call:
            call("record", "quux-chat", {"kind": "user", "text": f"Xylophone from {host.__name__}"})
            call("remember", f"Xylophone fact from {host.__name__}")
            call("flush", "quux-chat")
            assert call("recall", "xylophone")["hits"]
    clever = memory.with_options(user=USER, model=reply)
    assert clever.curate()["added"] == 1
    memory.with_options(model=reply).maintain_all()
    assert len(traces(place)) > 10

    before = others(place)
    with eraser(place) as call:
        assert call("eraseUser", USER)["files"] > 0
    assert traces(place) == []
    assert others(place) == before
    assert [user["id"] for user in memory.list_users()["users"]] == ["zelda"]

    # Reading as that user brings nothing back.
    assert clever.recall("xylophone")["hits"] == []
    assert "Xylophone" not in clever.context(query="xylophone")["content"]
    memory.maintain_all()
    assert traces(place) == []


JOBS = {
    "flush": lambda user, **options: user.flush("quux-chat", **options),
    "compress": lambda user, **options: user.compress(force=True, **options),
    "compact": lambda user, **options: user.compact(force=True, **options),
    "curate": lambda user, **options: user.curate(force=True, **options),
    "maintain": lambda user, **options: user.maintain(**options),
    "maintain_all": lambda user, **options: user.with_options(user=None).maintain_all(**options),
    "compact_messages": lambda user, **options: user.compact_messages(
        "quux-long",
        [{"role": role, "content": f"{WISH} {n}. " * 20} for n, role in enumerate(["user", "assistant"] * 6)],
        budget=1000,
        **options,
    ),
}


@pytest.mark.parametrize("outcome", ["answers", "fails"])
@pytest.mark.parametrize("job", JOBS)
def test_a_job_that_waits_for_its_model_brings_nothing_back(job, outcome, memory, place):
    asked, erased = Event(), Event()

    def model(request):
        if "Xylophone" in request.user:
            asked.set()
            erased.wait(30)
        if outcome == "fails":
            raise ConnectionError("no route")
        return reply(request)

    with ThreadPoolExecutor(2) as pool:
        running = pool.submit(JOBS[job], memory.with_options(user=USER, model=model))
        assert asked.wait(60)
        # An erasure may wait for the job, or may overtake it.
        erasing = pool.submit(memory.erase_user, USER)
        with suppress(TimeoutError):
            erasing.result(2)
        erased.set()
        assert erasing.result()["files"] > 0
        with suppress(MemwitError):
            running.result()
    assert traces(place) == []


@pytest.mark.parametrize("job", JOBS)
def test_a_job_brings_nothing_back_whichever_of_its_steps_the_erasure_follows(job, memory, place):
    for last in count(1):
        steps = []

        def erase(_done, _total, steps=steps, last=last):
            steps.append(None)
            if len(steps) == last:
                memory.erase_user(USER)

        with suppress(MemwitError):
            JOBS[job](memory.with_options(user=USER, model=reply, context_tokens=4000), on_progress=erase)
        if len(steps) < last:
            break
        assert traces(place) == [], f"after step {last}"
        arrive(memory)
    assert last > 1
