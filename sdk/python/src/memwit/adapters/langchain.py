"""Memory for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from .. import _model
from .._async import AsyncMemwit
from .._errors import MemwitError
from .._memwit import Memwit
from ..inputs import ContextRequest, Message
from ..reports import MessagesCompacted, Tool, ToolResult
from ._shared import Conversation, asettle, joined, settle, with_system
from ._tools import aanswer, answer, definitions, own_among

__all__ = ["MemwitMiddleware", "memory_tools"]

_Memory = Memwit | AsyncMemwit
_State = AgentState[Any]
_Request = ModelRequest[Any]


class MemwitMiddleware(AgentMiddleware[_State, Any]):
    """Records each thread as a session, and gives its model calls a memory. The state is never changed."""

    def __init__(
        self,
        memory: _Memory | Callable[[Runtime[Any]], _Memory],
        *,
        budget: int | None = None,
        context: ContextRequest | None = None,
        model: BaseChatModel | None = None,
    ) -> None:
        """`memory` may be a function of the runtime, which chooses the user. A request is compacted to
        `budget` tokens. With a `model`, the user's facts are curated whenever they speak."""
        self._memory_for = memory if callable(memory) else lambda _runtime: memory
        self._options = budget, context, None if model is None else _as_memwits(model)

    def wrap_model_call(
        self, request: _Request, handler: Callable[[_Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        conversation, given = self._conversation(request.runtime), _given(request)
        report = conversation.prepare(given, _input_tokens(request), own_among(request.tools))
        curation = conversation.curate(given)
        response = handler(_prepared(request, given, report))
        settle(curation)
        return response

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        conversation, given = self._conversation(request.runtime), _given(request)
        report = await conversation.aprepare(given, _input_tokens(request), own_among(request.tools))
        curation = conversation.acurate(given)
        response = await handler(_prepared(request, given, report))
        await asettle(curation)
        return response

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        self._conversation(runtime).record([_plain(it) for it in state["messages"]])

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        await self._conversation(runtime).arecord([_plain(it) for it in state["messages"]])

    def _conversation(self, runtime: Runtime[Any]) -> Conversation:
        thread = get_config().get("configurable", {}).get("thread_id")
        if thread is None:
            fix = 'run the agent with config={"configurable": {"thread_id": ...}}'
            raise MemwitError("invalid-input", f"the conversation has no name; {fix}")
        return Conversation(self._memory_for(runtime), str(thread), *self._options)


def memory_tools(
    memory: _Memory, *, per_run: Callable[[Runtime[Any]], _Memory] | None = None
) -> list[BaseTool]:
    """Returns the tools of `list_tools`. `per_run` chooses the user of each run, by giving their memory."""
    return [_tool(it, lambda: per_run(get_runtime()) if per_run else memory) for it in definitions(memory)]


def _tool(tool: Tool, memory: Callable[[], _Memory]) -> BaseTool:
    def text(result: ToolResult) -> str:
        if result["is_error"]:
            raise ToolException(result["text"])
        return result["text"]

    def run(**arguments: object) -> str:
        return text(answer(memory(), tool["name"], arguments))

    async def arun(**arguments: object) -> str:
        return text(await aanswer(memory(), tool["name"], arguments))

    return StructuredTool(
        name=tool["name"],
        description=tool["description"],
        args_schema=tool["input_schema"],
        func=run,
        coroutine=arun,
        handle_tool_error=True,
    )


def _as_memwits(model: BaseChatModel) -> _model.Model:
    def complete(request: _model.ModelRequest) -> _model.ModelReply:
        # The run's own callbacks would stream this reply to the user.
        reply = model.invoke([SystemMessage(request.system), HumanMessage(request.user)], {"callbacks": []})
        usage = reply.usage_metadata
        return _model.ModelReply(
            reply.text,
            input_tokens=usage["input_tokens"] if usage else None,
            output_tokens=usage["output_tokens"] if usage else None,
        )

    return complete


def _plain(message: AnyMessage) -> Message:
    plain: dict[str, Any] = {"content": message.content}
    if isinstance(message, HumanMessage):
        return plain | {"role": "user", "name": message.name}
    if isinstance(message, AIMessage):
        return plain | {"role": "assistant"} | ({"tool_calls": it} if (it := message.tool_calls) else {})
    if isinstance(message, ToolMessage):
        has_failed = message.status == "error"
        return plain | {"role": "tool", "tool_call_id": message.tool_call_id, "is_error": has_failed}
    return plain | {"role": getattr(message, "role", message.type)}


def _given(request: _Request) -> list[Message]:
    return with_system(request.system_prompt, [_plain(it) for it in request.messages])


def _input_tokens(request: _Request) -> int | None:
    usage = next((it.usage_metadata for it in reversed(request.messages) if isinstance(it, AIMessage)), None)
    return usage["input_tokens"] if usage else None


def _prepared(request: _Request, given: list[Message], report: MessagesCompacted | None) -> _Request:
    if report is None:
        return request

    def revived(message: dict[str, Any], origin: int | None) -> Any:
        if origin is None:
            return convert_to_messages([message])[0]
        original = request.messages[origin - 1]
        changed: dict[str, Any] = {
            name: message[name] for name in ("content", "tool_calls") if name in message
        }
        return original if message is given[origin] else original.model_copy(update=changed)

    pairs = zip(report["messages"], report["origins"], strict=True)
    request = request.override(messages=[revived(it, origin) for it, origin in pairs if origin != 0])
    if not (briefing := report["briefing"]):
        return request
    system = request.system_message or SystemMessage("")
    if isinstance(system.content, str):
        content: object = joined(system.content, briefing)
    else:
        content = [*system.content, {"type": "text", "text": briefing}]
    return request.override(system_message=system.model_copy(update={"content": content}))
