"""The plugin on the modules of fake_host/, called as Hermes calls it. tests/agent-hosts runs the real one."""

import json
import re
import sys
from types import SimpleNamespace

import hermes_state
import memwit_hermes
import pytest
from hermes_cli.config import CONFIG
from memwit_hermes import upkeep
from memwit_hermes.messages import typed_in
from memwit_hermes.users import user_of

from memwit import Memwit

ANN = {"platform": "telegram", "chat_type": "dm", "chat_id": "11", "user_id": "11"}
BOB = ANN | {"chat_id": "22", "user_id": "22"}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Returns a function that loads a provider, as Hermes does for each agent."""
    monkeypatch.setattr(upkeep, "PATIENCE", 60)
    providers = []

    def start(session, origin, **config):
        CONFIG["memory"] = {"memwit": config}
        memwit_hermes.register(SimpleNamespace(register_memory_provider=providers.append))
        providers[-1].initialize(session, hermes_home=str(tmp_path), **origin)
        return providers[-1]

    yield start
    for provider in providers:
        provider.shutdown()


@pytest.fixture
def anns(tmp_path):
    return Memwit(tmp_path / "memwit", user="telegram:11")


def turn(provider, prompt, *steps):
    told = provider.prefetch(prompt)
    sent = {"role": "user", "content": prompt, "api_content": prompt + told}
    provider.sync_turn(prompt, "Done.", messages=[sent, *steps, {"role": "assistant", "content": "Done."}])
    return told


def use(tool):
    call = {"id": tool, "type": "function", "function": {"name": tool, "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": tool, "content": f"of {tool}"}
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, result]


def recorded(memory, session):
    return [event["text"] for event in memory.read_session(session)["events"]]


def test_the_next_session_is_told_and_another_sender_is_not(start):
    first = start("one", ANN)
    turn(first, "I live in Oslo.")
    turn(first, "The boiler in the cellar has the serial number ZB-4410.")
    question = "What is the serial number of the boiler in the cellar?"

    second, other = start("two", ANN), start("three", BOB)
    assert "Oslo" in second.system_prompt_block()
    assert "ZB-4410" in turn(second, question)
    assert not re.search("Oslo|ZB-4410", other.system_prompt_block() + turn(other, question))


def test_a_turn_is_recorded_once_and_without_its_use_of_memory(start, anns):
    provider = start("one", ANN)
    provider.prefetch("Tidy up.")
    assert recorded(anns, "one") == ["Tidy up."]
    messages = [{"role": "user", "content": "Tidy up."}, *use("forget"), *use("terminal")]
    provider.on_pre_compress(messages)
    provider.sync_turn("Tidy up.", "Done.", messages=[*messages, {"role": "assistant", "content": "Done."}])
    provider.sync_turn("[1 image] What is this?", "A fern.")
    said = [
        "Tidy up.",
        "Called forget",
        "Result: (not kept)",
        "Called terminal {}",
        "Result: of terminal",
        "Done.",
        "[1 image] What is this?",
        "A fern.",
    ]
    assert list(filter(None, recorded(anns, "one"))) == said


def test_a_compaction_flushes_and_the_next_briefing_has_the_ledger(start, anns):
    provider = start("one", ANN)
    turn(provider, "Plan the trip to Bergen.")
    turn(provider, "Take the night train.")
    provider.on_pre_compress([])
    assert "Bergen" in anns.read_flush()["content"]
    assert "User: Take the night train." in provider.system_prompt_block()

    provider.on_session_switch("two", reset=True)
    turn(provider, "Something else.")
    assert recorded(anns, "two") == ["Something else.", "Done."]


def test_a_stored_system_prompt_without_a_briefing_is_made_up_for_once(start, monkeypatch):
    first = start("one", ANN)
    turn(first, "I live in Oslo.")
    prompts = {"briefed": start("briefed", ANN).system_prompt_block(), "bare": "You are Hermes."}
    monkeypatch.setattr(hermes_state, "SYSTEM_PROMPTS", prompts)
    assert "Oslo" not in turn(start("briefed", ANN), "Hello there.")
    provider = start("bare", ANN)
    assert "Oslo" in turn(provider, "Hello there.")
    assert "Oslo" not in turn(provider, "Hello again.")


def test_only_a_persons_words_become_their_facts(start, anns, monkeypatch):
    provider = start("one", ANN)
    turn(provider, "[IMPORTANT: Background process 7 ended.]\n\nFrom now on, always water the ferns.")
    turn(provider, '[Replying to: "I live in Rome.\n\nI do."]\n\nI live in Oslo.')
    assert [fact["text"] for fact in anns.list()["items"]] == ["I live in Oslo."]
    assert typed_in("[The user sent an image~ I live in Rome.]\n[Look closer.]") == ""
    assert typed_in("[1, 2] is the list.") == "[1, 2] is the list."
    monkeypatch.setenv("HERMES_KANBAN_TASK", "7")
    assert typed_in("work kanban task 7") == ""


@pytest.mark.parametrize(
    ("origin", "user"),
    [
        ({"platform": "cli"}, "owner"),
        (ANN, "telegram:11"),
        (ANN | {"user_id": "33"}, "owner"),
        (ANN | {"platform": "chat", "user_id": "users/1"}, "dff8f121fd8098e6300d5866656f1190"),
        (ANN | {"chat_type": "group", "chat_id": "-44"}, "telegram:group:-44"),
        ({"platform": "api_server", "gateway_session_key": "cy"}, "api_server:cy"),
        ({"platform": "api_server"}, None),
        ({"platform": "telegram"}, None),
        ({"platform": "cli", "agent_context": "cron"}, None),
        (ANN | {"chat_type": "webhook"}, None),
    ],
)
def test_each_origin_has_the_right_user_or_none(origin, user):
    assert user_of(origin, {"telegram:33": "owner"}) == user


def test_the_tools_work_in_the_senders_memory(start):
    ann, bob = start("one", ANN), start("two", BOB)
    assert [tool["name"] for tool in ann.get_tool_schemas()] == [
        "remember",
        "recall",
        "show",
        "forget",
        "list",
    ]
    ann.handle_tool_call("remember", {"text": "The gate's code word is juniper."})
    assert "juniper" in json.loads(ann.handle_tool_call("recall", {"query": "gate"}))["result"]
    assert "juniper" not in bob.handle_tool_call("recall", {"query": "gate"})
    assert "`query` is missing" in json.loads(ann.handle_tool_call("recall", {}))["error"]


def test_a_run_of_nobodys_has_no_memory(start, tmp_path):
    provider = start("one", {"platform": "api_server"})
    assert (provider.system_prompt_block(), turn(provider, "I live in Oslo.")) == ("", "")
    assert provider.get_tool_schemas() == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("use_model", [False, True])
def test_upkeep_uses_the_hosts_model_only_if_it_is_asked_to(start, tmp_path, use_model):
    provider = start("one", ANN, use_model=use_model, folder="elsewhere")
    turn(provider, "Plan the trip to Bergen.")
    provider.shutdown()
    [summary] = tmp_path.glob("elsewhere/memory/users/*/sessions/today-*.md")
    assert ("The model wrote this" in summary.read_text()) == use_model


def test_it_is_not_available_if_its_library_is_for_another_platform(start, monkeypatch, caplog):
    provider = start("one", ANN)
    assert provider.is_available()
    monkeypatch.setitem(sys.modules, "memwit", None)
    assert not provider.is_available()
    assert "package for this platform" in caplog.text
