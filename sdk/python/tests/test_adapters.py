"""The adapters in the real frameworks, with scripted models."""

import asyncio
import json
import re
import subprocess
import sys
import threading
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest
from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, Usage, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

from memwit import AsyncMemwit, Memwit, MemwitError
from memwit.adapters import _shared
from memwit.adapters.langchain import MemwitMiddleware
from memwit.adapters.openai_agents import MemwitSession
from memwit.stores import MemoryStore

RULES = "You help a shop's customers."
#: In a script, this has the model call its tool.
TOOL = object()
SCRIPTED_MODELS = {
    "OpenAI Agents SDK": """
from agents import set_tracing_disabled, testing
set_tracing_disabled(True)
model = testing.ScriptedModel([testing.ModelStep.respond(lambda it: [testing.assistant_message(
    "NO_CHANGE" if "NO_CHANGE" in it.system_instructions else "Noted.")])] * 2)
""",
    "LangChain": """
from langchain_core.language_models import FakeListChatModel
class Model(FakeListChatModel):
    def _call(self, messages, *args, **options):
        return "NO_CHANGE" if "NO_CHANGE" in messages[0].text else "Noted."
model = Model(responses=[])
""",
}


def track(order: str) -> str:
    """Says where an order is."""
    return f"Order {order} is at the Porto depot"


class Bot:
    """Makes a new adapter for each run. `requests` has each model call's system text and messages."""

    def __init__(self, memory, variant=False, curator=None, **options):
        self.memory, self.variant, self.requests = memory, variant, []
        self.options = options | ({"model": self.model_of(curator)} if curator else {})
        self.histories, self.checkpointer = {}, InMemorySaver()


class OpenAIBot(Bot):
    attachments = (
        {"type": "input_image", "file_id": "file-1", "detail": "low"},
        {"type": "input_file", "file_url": "https://shop.example/invoice.pdf"},
        {"type": "input_file", "filename": "a.pdf", "file_data": "data:application/pdf;base64,JVBERi0="},
    )
    text_type = "input_text"

    def model_of(self, answer):
        async def respond(call):
            return [assistant_message(await asyncio.to_thread(answer, call.system_instructions, call.input))]

        return ScriptedModel([ModelStep.respond(respond)] * 20)

    def say(self, user, chat, content, *script, input_tokens=0):
        model = ScriptedModel()
        for n, step in enumerate(script, len(self.requests)):
            call = function_call("track", {"order": "4711"}, call_id=f"call-{n}")
            output = call if step is TOOL else assistant_message(step, item_id=f"message-{n}")
            model.enqueue(ModelStep([output], Usage(requests=1, input_tokens=input_tokens)))
        agent = Agent(name="support", instructions=RULES, model=model, tools=[function_tool(track)])
        history = self.histories.setdefault(chat, SQLiteSession(chat))
        session = MemwitSession(self.memory.with_options(user=user), history, **self.options)
        config = RunConfig(call_model_input_filter=session.inject, tracing_disabled=True)
        args = agent, content if isinstance(content, str) else [{"role": "user", "content": content}]

        async def run():
            if not self.variant:
                return (await Runner.run(*args, session=session, run_config=config)).final_output
            result = Runner.run_streamed(*args, session=session, run_config=config)
            async for _ in result.stream_events():
                pass
            return result.final_output

        assert asyncio.run(run()) == script[-1]
        self.requests += [(call.system_instructions, call.input) for call in model.calls]
        return self.requests[-1]

    def history(self, chat):
        return asyncio.run(self.histories[chat].get_items())


class ChatModel(GenericFakeChatModel):
    seen: list
    answer: object = None

    def bind_tools(self, _tools, **_options):
        return self

    def _generate(self, messages, *args, **options):
        self.seen.append(messages)
        if self.answer:
            self.messages = iter([self.answer(*(it.text for it in messages))])
        return super()._generate(messages, *args, **options)


@dataclass
class Customer:
    id: str


class LangChainBot(Bot):
    attachments = (
        {"type": "file", "url": "https://shop.example/invoice.pdf", "mime_type": "application/pdf"},
        {"type": "image", "file_id": "file-1"},
        {"type": "image", "source": {"type": "url", "url": "https://shop.example/desk.png"}},
        {"type": "video", "base64": "AAAA", "mime_type": "video/mp4"},
        {"type": "text-plain", "text": "Desk, walnut", "mime_type": "text/plain"},
        {"type": "media", "data": b"\x00\xff", "mime_type": "audio/wav"},
        {"type": "media", "data": b"\xff\x00", "mime_type": "audio/wav"},
    )
    text_type = "text"

    def model_of(self, answer):
        return ChatModel(messages=iter([]), seen=[], answer=answer)

    def say(self, user, chat, content, *script, input_tokens=0):
        usage = {"input_tokens": input_tokens, "output_tokens": 1, "total_tokens": input_tokens + 1}
        fields = {"usage_metadata": usage if input_tokens else None, "additional_kwargs": {"signed": "x"}}
        call = {"name": "track", "args": {"order": "4711"}, "id": f"call-{len(self.requests)}"}
        # Anthropic's models have each call in `content` too.
        block = {"type": "tool_use", "id": call["id"], "name": "track", "input": call["args"]}
        replies = [
            AIMessage([block], tool_calls=[call], **fields) if it is TOOL else AIMessage(it, **fields)
            for it in script
        ]
        model = ChatModel(messages=iter(replies), seen=[])
        middleware = MemwitMiddleware(lambda it: self.memory.with_options(user=it.context.id), **self.options)
        agent = create_agent(
            model,
            [track],
            system_prompt=RULES,
            middleware=[middleware],
            context_schema=Customer,
            checkpointer=self.checkpointer,
        )
        run = agent.ainvoke if self.variant else agent.invoke
        config = {"configurable": {"thread_id": chat}}
        state = run({"messages": [HumanMessage(content)]}, config, context=Customer(user))
        self.histories[chat] = (asyncio.run(state) if self.variant else state)["messages"]
        assert self.histories[chat][-1].content == script[-1]
        for system, *messages in model.seen:
            assert all(it.additional_kwargs for it in messages if it.type == "ai" and it.id)
            self.requests.append((system.content, [it.model_dump() for it in messages]))
        return self.requests[-1]

    def history(self, chat):
        return [it.model_dump() for it in self.histories[chat]]


@pytest.fixture(
    params=[
        pytest.param(OpenAIBot, id="openai"),
        pytest.param(lambda it, **options: OpenAIBot(it, True, **options), id="openai-streamed"),
        pytest.param(LangChainBot, id="langchain"),
        pytest.param(lambda it, **options: LangChainBot(it, True, **options), id="langchain-awaited"),
    ]
)
def make_bot(request):
    return request.param


@pytest.fixture
def memory():
    memory = Memwit(MemoryStore(), profile="conversation", require_user=True)
    memory.init()
    return memory


def said(memory, chat):
    events = memory.with_options(user="ann").read_session(chat)["events"]
    return [event["text"] for event in events if event["kind"] in ("user", "assistant")]


def facts(memory):
    return [item["text"] for item in memory.with_options(user="ann").list()["items"]]


def count_breaks(requests):
    """Counts the requests that do not begin with the one before."""
    assert len({system for system, _ in requests}) == 1
    return sum(after[: len(before)] != before for (_, before), (_, after) in pairwise(requests))


@pytest.mark.parametrize("budget", [None, 10_000])
def test_a_chat_is_recorded_once_and_comes_back_to_its_own_user(make_bot, memory, budget, caplog):
    bot = make_bot(memory, budget=budget)
    bot.say("ann", "monday", "My order 4711 is a walnut desk. Where is it?", TOOL, "It is in Porto.")
    for _ in range(2):
        bot.say("ann", "monday", "Thanks", "You are welcome.")
    assert said(memory, "monday") == [
        "My order 4711 is a walnut desk. Where is it?",
        "It is in Porto.",
        *["Thanks", "You are welcome."] * 2,
    ]
    recorded = json.dumps(memory.with_options(user="ann").read_session("monday")["events"])
    assert (recorded.count("Porto depot"), recorded.count("track")) == (1, 1)

    assert "4711" in str(bot.say("ann", "friday", "Has my walnut desk arrived?", "Not yet."))
    assert "4711" not in str(bot.say("bob", "sunday", "Has my walnut desk arrived?", "Which desk?"))
    assert caplog.messages == []


def test_each_request_begins_with_the_last_and_attachments_stay_beside_recall(make_bot, memory):
    ann, bot = memory.with_options(user="ann"), make_bot(memory, context={"sources": ["facts", "query"]})
    ann.remember("Wants to be called Annie")
    ann.record("earlier", {"role": "user", "content": "The walnut desk is for the attic in Braga."})
    question = {"type": bot.text_type, "text": "Where is my walnut desk?"}
    bot.say("ann", "chat", [question, *bot.attachments], TOOL, "It is in Porto.")
    ann.remember("Has a walnut shelf too")
    system, messages = bot.say("ann", "chat", "I live in Faro. And the shelf?", TOOL, "There too.")

    assert count_breaks(bot.requests) == 0
    assert system.startswith(f"{RULES}\n\n") and "Annie" in system
    assert "Braga" in str(messages[0]) and "Braga" not in str(bot.history("chat"))
    assert [it for it in messages[0]["content"] if it["type"] != bot.text_type] == list(bot.attachments)
    assert len(said(memory, "chat")) == 4


def test_a_budget_bounds_the_request_and_leaves_the_history_whole(make_bot, memory):
    bot, expected = make_bot(memory, budget=1500), []
    for n in range(16):
        text = f"Tell me about shelf number {n}." if n else "I am Ann Okoro, and my customer number is 88231."
        reply = f"Answer {n}. " + "The shelves come in oak, ash and pine, and they ship flat. " * 8 + "Done."
        _, messages = bot.say("ann", "chat", text, TOOL, reply)
        expected += [text, reply]
        calls = [it["call_id"] for it in messages if it.get("type") == "function_call"]
        calls += [call["id"] for it in messages for call in it.get("tool_calls", [])]
        results = [
            it.get("tool_call_id") or it["call_id"]
            for it in messages
            if it.keys() & {"output", "tool_call_id"}
        ]
        assert calls == results
    assert len(messages) < 40 and "88231" in str(messages)
    assert 0 < count_breaks(bot.requests) < 8
    assert len(bot.history("chat")) == 64
    assert said(memory, "chat") == expected


def test_the_message_that_a_ledger_joins_keeps_its_attachments(make_bot, memory):
    bot = make_bot(memory, budget=20_000)
    bot.say("ann", "chat", "Tell me all about shelves.", "They ship flat. " * 3600)
    bot.say("ann", "chat", [{"type": bot.text_type, "text": "And this?"}, *bot.attachments], "A desk.")
    _, (first, *_) = bot.say("ann", "chat", "Thanks", "You are welcome.")
    assert "all about shelves" in first["content"][0]["text"]
    assert first["content"][2:] == list(bot.attachments)
    assert count_breaks(bot.requests) == 1


def test_the_providers_count_brings_a_compaction_on(make_bot, memory):
    bot = make_bot(memory, budget=4000)
    for n in range(8):
        bot.say("ann", "chat", f"Tell me about shelf {n}.", f"Shelf {n} ships flat. " * 40 + "Done.")
    assert count_breaks(bot.requests) == 0
    bot.say("ann", "chat", "Where is my order?", TOOL, "In Porto.", input_tokens=4500)
    assert count_breaks(bot.requests) == 1


def test_a_failure_of_memory_is_logged_and_the_run_goes_on(make_bot, caplog):
    system, messages = make_bot(Memwit(MemoryStore())).say("ann", "chat", "Hello", TOOL, "Hello, Ann.")
    assert (system, len(messages)) == (RULES, 3)
    assert {(it.name, it.exc_info[1].kind) for it in caplog.records} == {("memwit", "no-workspace")}


def test_a_warning_is_logged(make_bot, memory, caplog):
    make_bot(memory).say("ann", "chat", "My key is ghp_" + "a1B2" * 9, "Keep it safe.")
    assert any(it.levelname == "WARNING" and "[REDACTED]" in it.message for it in caplog.records)


def curator(_system, user):
    """Answers as a model would, by the newest line of the user."""
    *_, quote = re.findall(r"^ *user: (.*)", user, re.MULTILINE)
    known = re.search(r"(#[\w-]+): Keeps", user)
    if kept := re.search(r"I keep (\w+)", quote):
        change = {"op": "replace" if known else "add", "text": f"Keeps {kept[1]} in the garden"}
    elif quote.startswith("Forget"):
        change = {"op": "retire"}
    else:
        return "NO_CHANGE"
    return json.dumps(change | {"id": known and known[1], "quote": quote})


def test_the_frameworks_model_curates_corrects_and_forgets(make_bot, memory, caplog):
    bot = make_bot(memory, curator=curator)
    bot.say("ann", "monday", "I keep bees in the garden.", TOOL, "Lovely.")
    assert facts(memory) == ["Keeps bees in the garden"]
    system, _ = bot.say("ann", "friday", "These days I keep hens in the garden.", "Noted.")
    assert "Keeps bees" in system and facts(memory) == ["Keeps hens in the garden"]
    bot.say("ann", "friday", "Forget that.", "I will.")
    assert facts(memory) == []
    assert "hens" not in str(bot.say("ann", "sunday", "What do I have in my garden?", "I do not know."))
    assert len(said(memory, "friday")) == 4
    assert caplog.messages == []


def test_a_slow_curation_does_not_hold_up_the_reply(memory, monkeypatch):
    monkeypatch.setattr(_shared, "PATIENCE", 0.1)
    replied = threading.Event()
    bot = LangChainBot(memory, curator=lambda *asked: replied.wait(60) and curator(*asked))
    bot.say("ann", "chat", "I keep bees in the garden.", "Lovely.")
    assert facts(memory) == []
    replied.set()
    for thread in threading.enumerate():
        if thread.name == "memwit" and not thread.daemon:
            thread.join()
    assert facts(memory) == ["Keeps bees in the garden"]


def test_a_failure_of_the_curating_model_is_logged(make_bot, memory, caplog):
    make_bot(memory, curator=lambda *_: 1 / 0).say("ann", "chat", "I keep bees in the garden.", "Lovely.")
    assert "ZeroDivisionError" in caplog.text


def test_the_curating_model_is_not_streamed_to_the_user(memory):
    own = ChatModel(messages=iter([]), seen=[], answer=curator)
    middleware = [MemwitMiddleware(memory.with_options(user="ann"), model=own)]
    agent = create_agent(GenericFakeChatModel(messages=iter(["Lovely."])), middleware=middleware)
    given = {"messages": ["I keep bees in the garden."]}, {"configurable": {"thread_id": "chat"}}
    assert "".join(chunk.text for chunk, _ in agent.stream(*given, stream_mode="messages")) == "Lovely."
    assert facts(memory) == ["Keeps bees in the garden"]


def test_what_an_agent_asks_of_another_is_not_the_users_word(memory):
    writer = Agent(name="writer", model=ScriptedModel([[assistant_message("A poem.")]]))
    call = function_call("write", {"input": "My name is Jack."}, call_id="call-1")
    model = ScriptedModel([[call], [assistant_message("Here it is.")]])
    agent = Agent(name="support", model=model, tools=[writer.as_tool("write", "Writes.")])
    session = MemwitSession(memory.with_options(user="ann"), "chat")
    config = RunConfig(call_model_input_filter=session.inject, tracing_disabled=True)
    asyncio.run(Runner.run(agent, "A poem, please.", session=session, run_config=config))
    assert (said(memory, "chat"), facts(memory)) == (["A poem, please.", "Here it is."], [])


def test_a_session_with_a_limit_keeps_its_whole_history(memory):
    bot = OpenAIBot(memory, budget=1500)
    bot.histories["chat"] = SQLiteSession("chat", session_settings=SessionSettings(limit=4))
    for n in range(5):
        _, messages = bot.say("ann", "chat", f"Tell me about shelf {n}.", f"Shelf {n} ships flat.")
    assert len(messages) == 5
    assert len(asyncio.run(bot.histories["chat"].get_items(100))) == len(said(memory, "chat")) == 10


def test_the_middleware_keeps_a_system_messages_blocks_and_needs_a_thread(tmp_path):
    Memwit(tmp_path).init()
    Memwit(tmp_path).remember("Returns are free for 30 days")
    model = ChatModel(messages=iter(["Yes."]), seen=[])
    block = {"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}
    middleware = [MemwitMiddleware(AsyncMemwit(tmp_path))]
    agent = create_agent(model, system_prompt=SystemMessage([block]), middleware=middleware)
    with pytest.raises(MemwitError, match="thread_id"):
        agent.invoke({"messages": ["Are returns free?"]})
    agent.invoke({"messages": ["Are returns free?"]}, {"configurable": {"thread_id": 7}})
    kept, added = model.seen[0][0].content
    assert kept == block and "30 days" in added["text"]


@pytest.mark.parametrize("heading", ["OpenAI Agents SDK", "LangChain"])
def test_the_manuals_example_runs_and_records(heading, tmp_path):
    page = (Path(__file__).parents[3] / "docs/adapters.md").read_text()
    example = re.search(rf"## {heading}\n\n```python\n(.*?)```", page, re.DOTALL)[1]
    script = SCRIPTED_MODELS[heading] + example
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=120) == b"Noted.\n"
    assert said(Memwit(tmp_path / ".memwit"), "chat-1") == ["I moved to Lisbon.", "Noted."]
