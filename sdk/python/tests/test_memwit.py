"""What the package adds to the component: threads, asyncio, models, cancelling and limits."""

import asyncio
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

from memwit import AsyncMemwit, Memwit, MemwitError, ModelReply
from memwit.stores import DirectoryStore

SUMMARY = "## Decisions\n- Use pnpm, not npm\n"


def workspace(root):
    memory = Memwit(root)
    memory.init()
    memory.record("s", {"kind": "decision", "text": "Use pnpm, not npm"})
    return memory


@pytest.fixture
def memory(tmp_path):
    return workspace(tmp_path)


def await_unlock(root, name):
    with DirectoryStore(root).begin() as files:
        assert files.lock(name, 20_000)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.remember(None),
        lambda m: m.record("s", 7),
        lambda m: m.record("s", {"kind": "fact", "text": object()}),
        lambda m: m.should_flush("s", tokens=1.5),
        lambda m: m.should_flush("s", tokens=2**64),
        lambda m: m.should_flush("s", tokens=1, window=-1),
        lambda m: m.learn("qa", "x", type="mistake", section="Other"),
        lambda m: m.replay("missing.jsonl"),
        lambda m: m.import_memory("missing"),
        lambda m: m.list(kind="facts"),
        lambda m: m.pin(None),
        lambda m: m.remember("Is away", tags=[1]),
        lambda m: m.remember("Is away", expires="soon"),
        lambda m: m.context(sources="fact"),
        lambda m: m.compact_messages("s", "Hello", budget=500),
        lambda m: m.compact_messages("s", [object()], budget=500),
        lambda m: m.compact_messages("s", [], budget=None),
        lambda m: m.erase_user(None),
        lambda m: m.erase_user(""),
        lambda m: m.erase_user(".."),
        lambda m: m.with_options(require_user=True).remember("For nobody"),
        lambda m: m.with_options(max_workers=0),
        lambda m: m.with_options(max_seconds=0),
        lambda m: m.with_options(user=7).status(),
    ],
)
def test_a_wrong_argument_is_invalid_input(memory, call):
    with pytest.raises(MemwitError) as raised:
        call(memory)
    assert pickle.loads(pickle.dumps(raised.value)).kind == "invalid-input"


def test_a_misspelt_option_is_refused(tmp_path):
    with pytest.raises(TypeError, match="user_id"):
        Memwit(tmp_path, user_id="u-1")


def test_a_lone_surrogate_and_a_datetime_are_stored(memory):
    memory.record("s", {"kind": "fact", "text": "parcel \ud83d", "at": datetime(2001, 9, 9, 12, tzinfo=UTC)})
    [hit] = memory.recall("parcel \udce6", until=date(2002, 1, 1))["hits"]
    assert (hit["text"], hit["at"]) == ("parcel \ufffd", "2001-09-09T12:00:00Z")


def test_a_session_is_curated_into_a_fact_which_can_be_listed_pinned_and_traced(tmp_path):
    quote, text = "our bugs go to the SHOP board", "Bugs are filed on the SHOP board."

    async def model(_request):
        return json.dumps({"op": "add", "text": text, "quote": quote})

    memory = Memwit(tmp_path, branch="refunds", person="Ada")
    memory.init()
    memory.record("monday", {"kind": "title", "text": "Refund form"})
    memory.record("monday", {"kind": "user", "text": f"Add a form for refunds. By the way, {quote}."})
    curated = asyncio.run(AsyncMemwit(tmp_path, model=model).curate())
    assert (curated["action"], curated["added"]) == ("curated", 1)

    [fact] = memory.list(origin="curated")["items"]
    assert (fact["text"], fact["quote"], fact["session"]) == (text, quote, "monday")
    memory.pin(fact["id"])
    assert memory.list()["items"][0]["pinned"]
    memory.pin(fact["id"], pinned=False)
    assert not memory.list()["items"][0]["pinned"]

    newer = memory.remember("Bugs are filed on the WEB board.", replaces=fact["id"])
    assert [version["state"] for version in memory.show(newer["id"])["history"]] == ["replaced", "current"]

    [session] = memory.list(kind="session")["items"]
    card = memory.show(session["id"])["card"]
    assert (card["title"], card["branch"], card["person"]) == ("Refund form", "refunds", "Ada")


def test_an_agents_facts_are_marked_and_a_cursor_leads_through_them(memory):
    facts = ["Orders ship from Lyon", "Staging is reset every night"]
    for fact in facts:
        memory.with_options(caller_is_agent=True).remember(fact)
    first = memory.list(origin="agent", limit=1)
    last = memory.list(origin="agent", limit=1, cursor=first["cursor"])
    assert sorted(item["text"] for item in first["items"] + last["items"]) == facts
    assert last["cursor"] is None


def test_with_agent_turn_a_hook_gives_the_agent_the_silent_turn_that_is_due(memory):
    memory.flush("s")
    stop = {"session_id": "s", "hook_event_name": "Stop"}
    assert memory.hook("claude-code", stop)["output"] == ""
    output = memory.with_options(agent_turn=True).hook("claude-code", stop)["output"]
    assert json.loads(output)["decision"] == "block"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: None, "must return a string"),
        (lambda _: ModelReply(SUMMARY, stop="end_turn"), "`stop` must be"),
    ],
)
def test_a_model_that_raises_or_answers_nonsense_fails_the_job_not_the_call(memory, model, message):
    assert message in memory.with_options(model=model).compress()["error"]["message"]


def test_a_blocking_caller_runs_an_async_model_on_one_loop(memory):
    loops = set()

    async def model(_request):
        loops.add(asyncio.get_running_loop())
        return ModelReply("NO_REPLY" if len(calls) else SUMMARY, cost_usd=1)

    calls = []
    calls.append(memory.with_options(model=model).compress()["action"])
    calls.append(memory.with_options(model=model).flush("s")["turn"])
    assert (calls, len(loops)) == (["compressed", "nothing"], 1)


def test_a_model_that_never_answers_times_out_and_its_wait_is_not_running_time(memory, tmp_path):
    (tmp_path / "config.toml").write_text("[model]\ntimeout_seconds = 3\n")
    slow = memory.with_options(model=lambda _: time.sleep(600), max_seconds=2)
    assert slow.compress()["reason"] == "timeout"


def test_raising_in_progress_cancels_and_keeps_the_steps_done(memory):
    with pytest.raises(ZeroDivisionError):
        memory.with_options(model=lambda _: "NO_REPLY").flush("s", on_progress=lambda _done, _total: 1 / 0)
    assert len(memory.list_flushes()["flushes"]) == 1
    assert memory.status()["flush"]["turns_due"] == 1


def test_ctrl_c_during_a_model_call_frees_the_lock_and_records_no_failure(memory, tmp_path):
    def model(_request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(600)

    # A program that was started in the background ignores the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        memory.with_options(model=model).compress()
    signal.signal(signal.SIGINT, previous)
    await_unlock(tmp_path, "compress")
    assert memory.with_options(model=lambda _: SUMMARY).compress()["action"] == "compressed"


def test_cancelling_a_task_cancels_its_model(memory, tmp_path):
    async def main():
        asked, cancelled = asyncio.Event(), asyncio.Event()

        async def model(_request):
            asked.set()
            try:
                await asyncio.sleep(600)
            finally:
                cancelled.set()

        job = asyncio.create_task(AsyncMemwit(tmp_path).with_options(model=model).compress())
        await asked.wait()
        job.cancel()
        await asyncio.wait_for(cancelled.wait(), 20)

    asyncio.run(main())
    await_unlock(tmp_path, "compress")
    assert memory.with_options(model=lambda _: SUMMARY).compress()["action"] == "compressed"


def test_many_models_wait_at_once_and_may_use_memory_themselves(tmp_path):
    async def job(root, together):
        async def model(_request):
            await together.wait()
            return f"## Decisions\n- {(await memory.recall('pnpm'))['hits'][0]['text']}\n"

        workspace(root)
        memory = AsyncMemwit(root, model=model, max_workers=8)
        return (await memory.compress())["action"]

    async def main():
        together = asyncio.Barrier(8)
        return await asyncio.gather(*(job(tmp_path / str(n), together) for n in range(8)))

    assert asyncio.run(main()) == ["compressed"] * 8


def test_the_async_class_has_every_method():
    assert {name for name in dir(Memwit) if name[0] != "_"} <= vars(AsyncMemwit).keys()


def test_calls_beyond_max_workers_wait_and_one_that_is_cancelled_there_never_runs(memory, tmp_path):
    threads = set()

    class Clock:
        def now(self):
            threads.add(threading.current_thread())
            return 0

        def utc_offset(self, _at):
            return 0

    async def main():
        copies = [AsyncMemwit(tmp_path, clock=Clock(), max_workers=3) for _ in range(20)]
        with DirectoryStore(tmp_path).begin() as files:
            assert files.lock("write", 0)
            calls = [asyncio.create_task(it.remember(f"Fact {n}")) for n, it in enumerate(copies)]
            await asyncio.sleep(0.1)
            calls[10].cancel()
            await asyncio.wait([calls.pop(10)])
        await asyncio.gather(*calls)

    asyncio.run(main())
    assert len(threads) == 3
    kept = {item["text"] for item in memory.list()["items"]}
    assert {f"Fact {n}" for n in range(20)} - kept == {"Fact 10"}


def test_threads_share_one_workspace(memory):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            numbers = list(pool.map(lambda n: memory.remember(f"Fact {n}")["seq"], range(64)))
    finally:
        sys.setswitchinterval(interval)
    # The log begins with the decision that the workspace recorded.
    assert sorted(numbers) == list(range(2, 66))


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ({"max_seconds": 0.001}, "time limit of 0.001 s"),
        ({"max_memory_mib": 4}, "memory limit of 4 MiB"),
        ({"max_value_mib": 1}, "value size limit of 1 MiB"),
        ({"max_written_mib": 1}, "write limit of 1 MiB"),
    ],
)
def test_a_limit_ends_the_call_and_the_next_one_works(memory, limit, named):
    with pytest.raises(MemwitError, match=named) as raised:
        memory.with_options(**limit).remember_many({"text": f"Fact {n} " * 250} for n in range(600))
    assert raised.value.kind == "limit"
    assert memory.remember("Still works")["added"]


@pytest.mark.parametrize(
    ("limit", "named"), [({"max_model_calls": 0}, "model call"), ({"max_steps": 1}, "step")]
)
def test_a_jobs_model_calls_and_steps_are_limited(memory, limit, named):
    with pytest.raises(MemwitError, match=f"{named} limit"):
        memory.with_options(model=lambda _: "NO_REPLY", **limit).flush("s")


def test_read_only_access_searches_and_changes_no_file(memory, tmp_path):
    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    before, reader = files(), memory.with_options(read_only=True)
    assert reader.recall("pnpm")["hits"]
    with pytest.raises(MemwitError, match="read-only"):
        reader.remember("Refused")
    assert files() == before


def test_a_confined_call_writes_in_its_users_folder_alone(memory, tmp_path):
    ann = memory.with_options(user="ann", confine_to_user=True)
    assert ann.remember("Likes tea")["added"]
    assert ann.recall("pnpm")["hits"]
    with pytest.raises(MemwitError):
        Memwit(tmp_path / "new", user="ann", confine_to_user=True).init()
    assert not (tmp_path / "new/config.toml").exists()
    assert Memwit(tmp_path / "new", user="ann").init()["created"]


def test_the_facts_of_a_global_workspace_reach_its_owner_and_no_user(memory, tmp_path_factory):
    everywhere = Memwit(folder := tmp_path_factory.mktemp("global"))
    everywhere.init()
    everywhere.remember("Answers are wanted in French")
    assert "French" in memory.with_options(global_dir=folder).context()["content"]
    assert "French" not in memory.with_options(global_dir=folder, user="ann").context()["content"]


def test_a_call_that_waits_for_a_lock_lets_other_threads_run(memory, tmp_path):
    with ThreadPoolExecutor(1) as pool, DirectoryStore(tmp_path).begin() as files:
        assert files.lock("write", 0)
        waiting = pool.submit(memory.remember, "Waited")
        while not waiting.running():
            time.sleep(0.01)
        assert memory.status()["warnings"] == []
        files.unlock("write")
        assert waiting.result()["added"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows does not fork")
def test_a_child_that_is_forked_during_a_call_works_and_keeps_its_time_limit(memory, tmp_path):
    script = """if True:
        import asyncio, os, sys, threading
        from memwit import AsyncMemwit, Memwit, MemwitError
        asked, forked = threading.Event(), threading.Event()

        async def model(_request):
            asked.set()
            await asyncio.to_thread(forked.wait)
            return "## Decisions\\n- Use pnpm, not npm"

        memory = Memwit(sys.argv[1], model=model)
        asyncio.run(AsyncMemwit(sys.argv[1]).status())
        job = threading.Thread(target=lambda: print(memory.compress()["action"], flush=True))
        job.start()
        asked.wait()
        if os.fork() == 0:
            try:
                facts = ({"text": f"Fact {n} " * 100} for n in range(2000))
                memory.with_options(max_seconds=0.001).remember_many(facts)
            except MemwitError as error:
                print(error.kind)
            print(asyncio.run(AsyncMemwit(sys.argv[1]).remember("From the child"))["added"], flush=True)
            os._exit(0)
        os.wait()
        forked.set()
        job.join()"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True, timeout=120)
    assert printed.split() == ["limit", "True", "compressed"]


def test_a_memory_in_a_folder_can_be_sent_to_another_process(memory):
    assert pickle.loads(pickle.dumps(memory)).recall("pnpm")["hits"]


def test_a_clocks_exception_reaches_the_caller_and_frees_the_lock(memory):
    class Stopped:
        def now(self):
            return 1 / 0

    with pytest.raises(ZeroDivisionError):
        memory.with_options(clock=Stopped()).remember("Lost")
    assert memory.remember("Kept")["seq"] == 2


def test_import_follows_no_link_out_of_the_project(tmp_path):
    shop = tmp_path / "shop"
    for file in (tmp_path / "private/2025-03-01.md", shop / "notes/kept.md"):
        file.parent.mkdir(parents=True)
        file.write_text(f"- This note is in {file.name}\n")
    (shop / "memory").symlink_to("../private")
    (shop / "MEMORY.md").symlink_to("notes/kept.md")
    report = Memwit(shop / ".memwit").import_memory(shop)
    assert [file["path"] for file in report["taken"]] == ["MEMORY.md"]
    assert "memory was left out" in report["warnings"][-1]


def test_the_system_clock_follows_summer_time_and_the_process_ends(tmp_path):
    script = """if True:
        from memwit import Memwit
        memory = Memwit(".memwit")
        memory.init()
        for month in ("01", "07"):
            memory.record("s", {"kind": "tool", "text": month, "at": f"2025-{month}-15T12:00:00Z"})
        memory.flush("s")
        print(memory.read_flush()["content"])"""
    env = os.environ | {"TZ": "NST3:30NDT,M3.2.0,M11.1.0"}
    snapshot = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env, timeout=120)
    assert b"2025-07-15 09:30:00" in snapshot
    assert b"2025-01-15 08:30:00" in snapshot


def test_a_hosts_patterns_are_masked_with_a_warning(tmp_path):
    memory = Memwit(tmp_path, secret_patterns=[r"EMP-\d+"])
    memory.init()
    assert "secret_patterns" in memory.remember("Ask EMP-4711")["warnings"][0]
    assert memory.list()["items"][0]["text"] == "Ask [REDACTED]"


def test_forget_many_has_a_dry_run_and_takes_one_name_as_one(memory):
    ids = [memory.remember(text)["id"] for text in ("Feed the otter", "Walk the ferret")]
    dry = memory.forget_many(iter(ids), purge=True, dry_run=True)
    assert (dry["ids"], dry["items"][0]["text"]) == (ids, "Feed the otter")
    assert memory.forget_many(ids[0], sessions="s", purge=True)["sessions"] == ["s"]
    assert [fact["text"] for fact in memory.list()["items"]] == ["Walk the ferret"]


def test_tags_an_expiry_and_a_users_export_take_pythons_own_types(tmp_path):
    service = Memwit(tmp_path / "shop", require_user=True, meaning_dir=tmp_path / "meaning")
    service.init()
    assert not service.install_meaning(dry_run=True)["installed"]

    async def main():
        ann = AsyncMemwit(tmp_path / "shop", user="ann")
        await ann.remember("Is away", tags="travel", expires=date(2099, 1, 1))
        await ann.remember("Likes tea", tags=iter(["food", "drink"]))
        chat = await ann.compact_messages("chat", iter([{"role": "user", "content": "Hello"}]), budget=500)
        assert chat["messages"] == (await ann.read_session("chat", from_=0, as_="messages"))["messages"]
        return {fact["text"]: fact for fact in (await ann.export_memory())["facts"]}

    facts = asyncio.run(main())
    assert (facts["Is away"]["tags"], sorted(facts["Likes tea"]["tags"])) == (["travel"], ["drink", "food"])
    assert datetime.fromisoformat(facts["Is away"]["expires"]) == datetime(2099, 1, 1).astimezone()


def test_a_handover_has_what_the_person_said_and_bytes_do_not_get_in_the_way(tmp_path):
    memory = Memwit(tmp_path)
    memory.init()
    photo = {"role": "user", "parts": [{"text": "Never paint it."}, {"inline_data": {"data": b"\xff"}}]}
    assert memory.compact_messages("chat", [photo], context={})["messages"][0] is photo
    assert memory.record("chat", [photo, {"role": "model", "parts": [{"text": "I won't."}]}])["recorded"] == 1
    assert "from this session" in memory.context(session="chat", handover=True)["content"]
