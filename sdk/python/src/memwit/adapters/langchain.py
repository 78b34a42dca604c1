"""Memory for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import (
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    convert_to_openai_messages,
)
from langgraph.config import get_config
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import Runtime

from .._async import AsyncMemwit
from .._errors import MemwitError
from .._memwit import Memwit
from ..inputs import Message
from ..reports import MessagesCompacted
from ._shared import awaitable, blocking, last_question

__all__ = ["MemwitMiddleware"]

_Memory = Memwit | AsyncMemwit
_State = AgentState[Any]
_Request = ModelRequest[Any]
_Update = dict[str, Any] | None

#: A message carries its place in the state under this key, so that the original can be kept.
_PLACE = "memwit_place"


class MemwitMiddleware(AgentMiddleware[_State, Any]):
    """This records each thread as a session, and adds what memory has to tell to the system message."""

    def __init__(
        self, memory: _Memory | Callable[[Runtime[Any]], _Memory], *, budget: int | None = None
    ) -> None:
        """`memory` may be a function of the runtime, which chooses the user. With a `budget` in tokens,
        the state's messages are compacted whenever they are longer."""
        self._memory_for = memory if callable(memory) else lambda _runtime: memory
        self._budget = budget

    def before_model(self, state: _State, runtime: Runtime[Any]) -> _Update:
        if self._budget is None:
            return self.after_agent(state, runtime)
        memory, messages = blocking(self._memory_for(runtime)), state["messages"]
        return _update(messages, memory.compact_messages(_session(), _plain(messages), budget=self._budget))

    async def abefore_model(self, state: _State, runtime: Runtime[Any]) -> _Update:
        if self._budget is None:
            return await self.aafter_agent(state, runtime)
        memory, messages = awaitable(self._memory_for(runtime)), state["messages"]
        report = await memory.compact_messages(_session(), _plain(messages), budget=self._budget)
        return _update(messages, report)

    def wrap_model_call(
        self, request: _Request, handler: Callable[[_Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        memory = blocking(self._memory_for(request.runtime))
        briefing = memory.context(session=_session(), query=last_question(_plain(request.messages)))
        return handler(_briefed(request, briefing["content"]))

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        memory = awaitable(self._memory_for(request.runtime))
        briefing = await memory.context(session=_session(), query=last_question(_plain(request.messages)))
        return await handler(_briefed(request, briefing["content"]))

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> _Update:
        blocking(self._memory_for(runtime)).record(_session(), _plain(state["messages"]))
        return None

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> _Update:
        await awaitable(self._memory_for(runtime)).record(_session(), _plain(state["messages"]))
        return None


def _session() -> str:
    thread = get_config().get("configurable", {}).get("thread_id")
    if thread is None:
        fix = 'run the agent with config={"configurable": {"thread_id": ...}}'
        raise MemwitError("invalid-input", f"the conversation has no name; {fix}")
    return str(thread)


def _plain(messages: Sequence[AnyMessage]) -> list[Message]:
    """Gives the messages in OpenAI's shape, in which one may become several."""
    return [
        converted | {_PLACE: place}
        for place, message in enumerate(messages)
        for converted in convert_to_openai_messages([message])
    ]


def _update(messages: Sequence[AnyMessage], report: MessagesCompacted) -> _Update:
    if not report["compacted"]:
        return None
    # Only the summary has no place.
    kept = {
        it.get(_PLACE): messages[it[_PLACE]] if _PLACE in it else HumanMessage(it["content"])
        for it in report["messages"]
    }
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *kept.values()]}


def _briefed(request: _Request, briefing: str) -> _Request:
    if not briefing:
        return request
    system = request.system_message or SystemMessage("")
    if isinstance(system.content, str):
        content: object = "\n\n".join(filter(None, [system.content, briefing]))
    else:
        content = [*system.content, {"type": "text", "text": briefing}]
    return request.override(system_message=system.model_copy(update={"content": content}))
