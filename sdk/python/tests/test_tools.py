"""The agent's tools in the real SDKs and frameworks, with scripted models."""

import asyncio
import json
import re
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest
from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from test_adapters import ChatModel

from memwit import AsyncMemwit, Memwit
from memwit.adapters import anthropic as for_anthropic
from memwit.adapters import langchain, openai_agents
from memwit.adapters import openai as for_openai
from memwit.stores import MemoryStore

REMEMBER = "remember", {"text": "Keeps bees in the garden"}
RECALL = "recall", {"query": "bees"}
AS_ANN = "recall", {"query": "bees", "user": "ann"}


@pytest.fixture
def store():
    Memwit(store := MemoryStore()).init()
    return store


def memory_of(store, user=None, kind=Memwit):
    return kind(store, profile="conversation", require_user=True, user=user)


def client_of(kind, replies):
    """Returns an SDK's client that is answered with `replies`, and the list of its requests."""
    requests = []

    def respond(request):
        requests.append(json.loads(request.content))
        return httpx2.Response(200, json=replies[len(requests) - 1])

    http = httpx2.AsyncClient if "Async" in kind.__name__ else httpx2.Client
    options = {"api_key": "none", "base_url": "http://127.0.0.1", "max_retries": 0}
    return kind(http_client=http(transport=httpx2.MockTransport(respond)), **options), requests


def claude(kind, calls):
    uses = [
        {"type": "tool_use", "id": f"c{n}", "name": name, "input": it} for n, (name, it) in enumerate(calls)
    ]
    message = {"type": "message", "role": "assistant", "usage": {"input_tokens": 1, "output_tokens": 1}}
    replies = [message | {"content": [it], "stop_reason": "tool_use"} for it in uses]
    done = message | {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}
    return client_of(kind, [*replies, done])


def run_claude(tools, calls, is_async):
    """Returns the tools that the model was sent, and the results of its calls."""
    client, requests = claude(anthropic.AsyncAnthropic if is_async else anthropic.Anthropic, calls)
    messages = [{"role": "user", "content": "Hello"}]
    done = client.beta.messages.tool_runner(
        model="any", max_tokens=9, messages=messages, tools=tools
    ).until_done()
    if is_async:
        asyncio.run(done)
    return requests[0]["tools"], [it["messages"][-1]["content"][0] for it in requests[1:]]


def with_anthropic(store, user, calls, is_async):
    tools = for_anthropic.memory_tools(memory_of(store, user, AsyncMemwit if is_async else Memwit))
    sent, results = run_claude(tools, calls, is_async)
    return {it["name"]: it["input_schema"] for it in sent}, [it["content"] for it in results]


def run_agents(memory, user, calls, tools):
    steps = [[function_call(*call, call_id=f"c{n}")] for n, call in enumerate(calls)]
    model = ScriptedModel([*steps, [assistant_message("Done.")]])
    session = openai_agents.MemwitSession(memory.with_options(user=user), f"chat-{len(tools)}")
    config = RunConfig(call_model_input_filter=session.inject, tracing_disabled=True)
    agent = Agent(name="support", model=model, tools=tools)
    asyncio.run(Runner.run(agent, "Hello", context=user, session=session, run_config=config))
    return model.calls[-1]


def with_agents(store, user, calls, _is_async):
    tools = openai_agents.memory_tools(memory_of(store), per_run=lambda it: memory_of(store, it.context))
    last = run_agents(memory_of(store), user, calls, tools)
    return {it.name: it.params_json_schema for it in last.tools}, [it["output"] for it in last.input[2::2]]


def run_langchain(memory, user, calls, tools, is_async=False):
    uses = [{"name": name, "args": it, "id": f"c{n}"} for n, (name, it) in enumerate(calls)]
    model = ChatModel(messages=iter([*(AIMessage("", tool_calls=[it]) for it in uses), "Done."]), seen=[])
    middleware = [langchain.MemwitMiddleware(memory.with_options(user=user))]
    agent = create_agent(model, tools, system_prompt="Help.", middleware=middleware)
    given = {"messages": ["Hello"]}, {"configurable": {"thread_id": f"chat-{len(tools)}"}}
    state = (agent.ainvoke if is_async else agent.invoke)(*given, context={"user": user})
    if is_async:
        asyncio.run(state)
    return model.seen[-1]


def with_langchain(store, user, calls, is_async):
    tools = langchain.memory_tools(memory_of(store), per_run=lambda it: memory_of(store, it.context["user"]))
    results = run_langchain(memory_of(store), user, calls, tools, is_async)[3::2]
    assert [it.status == "error" for it in results] == [call == AS_ANN for call in calls]
    sent = [convert_to_openai_tool(it)["function"] for it in tools]
    return {it["name"]: it["parameters"] for it in sent}, [it.text for it in results]


@pytest.mark.parametrize(
    ("run", "is_async"),
    [(with_agents, True), *((run, it) for run in (with_anthropic, with_langchain) for it in (False, True))],
)
def test_the_model_remembers_and_recalls_for_its_own_user_alone(store, run, is_async):
    schemas, (saved, found) = run(store, "ann", [REMEMBER, RECALL], is_async)
    assert schemas == {it["name"]: it["input_schema"] for it in Memwit(store).list_tools()["tools"]}
    [fact] = memory_of(store, "ann").list()["items"]
    assert fact["origin"] == "agent" and fact["id"] in saved and "in the garden" in found
    _, (found, refused) = run(store, "bob", [RECALL, AS_ANN], is_async)
    assert "garden" not in found and "no argument `user`" in refused


@pytest.mark.parametrize(
    ("adapter", "system_text"),
    [
        (openai_agents, lambda *given: run_agents(*given).system_instructions),
        (langchain, lambda *given: run_langchain(*given)[0].text),
    ],
)
def test_a_briefing_mentions_only_memwits_tools_that_the_agent_has(store, adapter, system_text):
    def recall(query: str) -> str:
        """The program's own tool of that name."""
        return query

    memory = memory_of(store)
    memory_of(store, "ann").remember_many({"text": f"Has shelf {n} in oak"} for n in range(200))
    own = function_tool(recall) if adapter is openai_agents else recall
    others = adapter.memory_tools(memory.with_options(tools=["remember", "show"]))
    assert "`recall` finds" in system_text(memory, "ann", [], adapter.memory_tools(memory))
    without = system_text(memory, "ann", [], [own, *others])
    assert "Not shown" in without and "recall" not in without


@pytest.mark.parametrize("kind", [Memwit, AsyncMemwit])
def test_anthropics_memory_tool_keeps_notes_that_memwit_searches(store, kind):
    path, key = "/memories/ann.md", "ghp_" + "a1B2" * 9
    commands = [
        {"command": "create", "path": path, "file_text": f"- Keeps bees\n- Key: {key}\n"},
        {"command": "str_replace", "path": path, "old_str": "bees", "new_str": "hens"},
        {"command": "insert", "path": path, "insert_line": 0, "insert_text": "# Ann"},
        {"command": "rename", "old_path": path, "new_path": "/memories/people/ann.md"},
        {"command": "view", "path": "/memories/people/ann.md"},
        {"command": "delete", "path": path},
    ]
    tool = for_anthropic.notes_tool(memory_of(store, "ann", kind).with_options(tools=["recall"]))
    sent, results = run_claude([tool], [("memory", it) for it in commands], kind is AsyncMemwit)
    assert sent == [{"type": "memory_20250818", "name": "memory"}]
    assert [it.get("is_error", False) for it in results] == [False] * 5 + [True]
    assert "Warning: what looks like" in results[0]["content"]
    assert results[4]["content"].endswith("1\t# Ann\n     2\t- Keeps hens\n     3\t- Key: [REDACTED]")
    assert [it["text"] for it in memory_of(store, "ann").recall("hens")["hits"]] == ["Keeps hens"]
    assert memory_of(store, "bob").recall("hens")["hits"] == []


def test_a_failure_of_memory_is_logged_and_the_model_is_not_told_its_cause(caplog):
    _, [result] = run_claude(for_anthropic.memory_tools(Memwit(MemoryStore())), [RECALL], False)
    assert result["is_error"] and "workspace" not in result["content"]
    assert [(it.name, it.exc_info[1].kind) for it in caplog.records] == [("memwit", "no-workspace")]


def run_example(heading, client, tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/adapters.md").read_text()
    example = re.search(rf"## {heading}\n\n```python\n(.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    exec(example, {"client": client, "model": "any"})
    assert [it["text"] for it in Memwit(".memwit", user="ann").list()["items"]] == [REMEMBER[1]["text"]]


def test_the_manuals_example_for_anthropic(tmp_path, monkeypatch):
    run_example("Anthropic SDK", claude(anthropic.Anthropic, [REMEMBER])[0], tmp_path, monkeypatch)


def test_the_manuals_example_for_openai(store, tmp_path, monkeypatch):
    call = {
        "id": "c",
        "type": "function",
        "function": {"name": "remember", "arguments": json.dumps(REMEMBER[1])},
    }
    said = [{"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "Done."}]
    client, requests = client_of(openai.OpenAI, [*({"choices": [{"message": it}]} for it in said), {}])
    run_example("OpenAI SDK", client, tmp_path, monkeypatch)
    assert requests[1]["messages"][-1]["content"].startswith("Remembered")
    client.responses.create(model="any", input="Hello", tools=for_openai.responses_tools(Memwit(store)))
    chat, flat = requests[0]["tools"][0]["function"], requests[2]["tools"][0]
    assert flat == chat | {"type": "function", "strict": False} and "text" in chat["parameters"]["properties"]
