"""The adapters in the real frameworks, with scripted models."""

import asyncio
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage, convert_to_openai_messages
from langgraph.checkpoint.memory import InMemorySaver

from memwit import AsyncMemwit, Memwit, MemwitError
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
model = testing.ScriptedModel([[testing.assistant_message("Noted.")]])
""",
    "LangChain": """
from langchain_core.language_models import GenericFakeChatModel
model = GenericFakeChatModel(messages=iter(["Noted."]))
""",
}


def track(order: str) -> str:
    """Says where an order is."""
    return f"Order {order} is at the Porto depot"


class OpenAIBot:
    def __init__(self, memory, budget=None, streamed=False):
        self.memory, self.budget, self.streamed = memory, budget, streamed
        self.model, self.histories = ScriptedModel(), {}
        self.agent = Agent(name="support", instructions=RULES, model=self.model, tools=[function_tool(track)])

    def say(self, user, chat, text, *script):
        for step in script:
            n = len(self.model.calls) + self.model.remaining_steps
            call = function_call("track", {"order": "4711"}, call_id=f"call-{n}")
            self.model.enqueue([call if step is TOOL else assistant_message(step, item_id=f"message-{n}")])
        history = self.histories.setdefault(chat, SQLiteSession(chat))
        session = MemwitSession(self.memory.with_options(user=user), history, budget=self.budget)
        config = RunConfig(call_model_input_filter=session.inject, tracing_disabled=True)

        async def run():
            if not self.streamed:
                return (await Runner.run(self.agent, text, session=session, run_config=config)).final_output
            result = Runner.run_streamed(self.agent, text, session=session, run_config=config)
            async for _ in result.stream_events():
                pass
            return result.final_output

        assert asyncio.run(run()) == script[-1]
        return self.model.last_call.system_instructions, self.model.last_call.input


class ChatModel(GenericFakeChatModel):
    seen: list

    def bind_tools(self, _tools, **_options):
        return self

    def _generate(self, messages, *args, **options):
        self.seen.append(messages)
        return super()._generate(messages, *args, **options)


@dataclass
class Customer:
    id: str


class LangChainBot:
    def __init__(self, memory, budget=None, awaited=False):
        self.model, self.awaited = ChatModel(messages=iter([]), seen=[]), awaited
        middleware = MemwitMiddleware(lambda it: memory.with_options(user=it.context.id), budget=budget)
        self.agent = create_agent(
            self.model,
            [track],
            system_prompt=RULES,
            middleware=[middleware],
            context_schema=Customer,
            checkpointer=InMemorySaver(),
        )

    def say(self, user, chat, text, *script):
        call = {"name": "track", "args": {"order": "4711"}, "id": f"call-{len(self.model.seen)}"}
        self.model.messages = iter([AIMessage("", tool_calls=[call]) if it is TOOL else it for it in script])
        run = self.agent.ainvoke if self.awaited else self.agent.invoke
        state = run({"messages": [text]}, {"configurable": {"thread_id": chat}}, context=Customer(user))
        state = asyncio.run(state) if self.awaited else state
        assert state["messages"][-1].content == script[-1]
        system, *messages = self.model.seen[-1]
        return system.content, convert_to_openai_messages(messages)


@pytest.fixture(
    params=[
        pytest.param(OpenAIBot, id="openai"),
        pytest.param(lambda *args: OpenAIBot(*args, streamed=True), id="openai-streamed"),
        pytest.param(LangChainBot, id="langchain"),
        pytest.param(lambda *args: LangChainBot(*args, awaited=True), id="langchain-awaited"),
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


@pytest.mark.parametrize("budget", [None, 10_000])
def test_a_chat_is_recorded_once_and_comes_back_to_its_own_user(make_bot, memory, budget):
    bot = make_bot(memory, budget)
    bot.say("ann", "monday", "My order 4711 is a walnut desk. Where is it?", TOOL, "It is in Porto.")
    for _ in range(2):
        bot.say("ann", "monday", "Thanks", "You are welcome.")
    assert said(memory, "monday") == [
        "My order 4711 is a walnut desk. Where is it?",
        "It is in Porto.",
        *["Thanks", "You are welcome."] * 2,
    ]
    recorded = json.dumps(memory.with_options(user="ann").read_session("monday")["events"])
    assert recorded.count("Porto depot") == 1

    system, messages = bot.say("ann", "friday", "Has my walnut desk arrived?", "Not yet.")
    assert system.startswith(f"{RULES}\n\n") and "4711" in system
    assert len(messages) == 1
    assert "4711" not in bot.say("bob", "sunday", "Has my walnut desk arrived?", "Which desk?")[0]


def test_a_budget_bounds_the_history_and_the_first_turn_survives(make_bot, memory):
    bot, expected = make_bot(memory, 700), []
    for n in range(12):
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
    assert len(messages) < 20
    assert "88231" in messages[0]["content"] and "Okoro" in messages[0]["content"]
    assert said(memory, "chat") == expected


def test_a_session_with_a_limit_keeps_its_whole_history(memory):
    async def main():
        history = SQLiteSession("chat", session_settings=SessionSettings(limit=6))
        session = MemwitSession(memory.with_options(user="ann"), history, budget=500)
        roles = ["user", "assistant"] * 5
        items = [{"role": role, "content": f"Long message {n}. " * 100} for n, role in enumerate(roles)]
        await session.add_items(items)
        assert await session.get_items() == items[-6:]
        assert await session.pop_item() == items[-1]
        assert await history.get_items(100) == items[:-1]

    asyncio.run(main())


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
