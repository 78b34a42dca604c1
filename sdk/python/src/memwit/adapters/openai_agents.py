"""Memory for the OpenAI Agents SDK."""

import asyncio
from collections.abc import Callable
from typing import Any, cast

from agents import (
    FunctionTool,
    ItemHelpers,
    Model,
    ModelSettings,
    ModelTracing,
    MultiProvider,
    RunContextWrapper,
    Session,
    SQLiteSession,
    Tool,
    TResponseInputItem,
    Usage,
)
from agents.run import CallModelData, ModelInputData

from .. import _model
from .._async import AsyncMemwit
from .._memwit import Memwit
from ..inputs import ContextRequest, Message
from ._shared import Conversation, asettle, joined, with_system
from ._tools import aanswer, definitions, own_among

__all__ = ["MemwitSession", "memory_tools"]

#: The runner passes it only to a session whose four methods all take it.
_Wrapper = RunContextWrapper[Any] | None


class MemwitSession:
    """A session that also records in memwit. Give `inject` as the run's `call_model_input_filter`.

    memwit masks secrets and abridges, so the model's own history stays in the session that this wraps.
    """

    def __init__(
        self,
        memory: Memwit | AsyncMemwit,
        history: Session | str,
        *,
        budget: int | None = None,
        context: ContextRequest | None = None,
        model: Model | str | None = None,
    ) -> None:
        """`history` is another session, or a name for a new one in this process's memory. A request is
        compacted to `budget` tokens. With a `model`, the user's facts are curated whenever they speak."""
        self.history = SQLiteSession(history) if isinstance(history, str) else history
        self.session_id = self.history.session_id
        self.session_settings = self.history.session_settings
        own = None if model is None else _as_memwits(model)
        self._conversation = Conversation(memory, self.session_id, budget, context, own)
        self._curation: asyncio.Task[None] | None = None
        self._briefing = ""
        #: What the user said in this run, as far as the runner has added it.
        self._said: list[object] = []
        self._usage = Usage()
        #: Where the count of the newest request appears, once it is answered.
        self._counted = self._usage, 0

    async def get_items(
        self, limit: int | None = None, *, wrapper: _Wrapper = None
    ) -> list[TResponseInputItem]:
        if wrapper:
            self._said, self._usage = [], wrapper.usage
        return await self.history.get_items(limit)

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: _Wrapper = None) -> None:
        await self.history.add_items(items)
        if items:
            await self._conversation.arecord(items)
        if said := _said(items):
            self._said = said
        else:
            curation, self._curation = self._curation, None
            await asettle(curation)

    async def pop_item(self, *, wrapper: _Wrapper = None) -> TResponseInputItem | None:
        return await self.history.pop_item()

    async def clear_session(self, *, wrapper: _Wrapper = None) -> None:
        """Clears the history. What memwit has recorded stays, until `forget_many` names the session."""
        await self.history.clear_session()

    async def inject(self, data: CallModelData[Any]) -> ModelInputData:
        """Gives one model call its briefing, what is recalled and a history within the budget."""
        items, instructions = data.model_data.input, data.model_data.instructions
        # An agent that is called as a tool inherits the filter, and its input is not the user's word.
        if not self._said or self._said[-1] in _said(items):
            given = with_system(instructions, items)
            usage, place = self._counted
            tokens = next((it.input_tokens for it in usage.request_usage_entries[place:]), None)
            self._counted = self._usage, len(self._usage.request_usage_entries)
            if report := await self._conversation.aprepare(given, tokens, own_among(data.agent.tools)):
                pairs = zip(report["messages"], report["origins"], strict=True)
                items = cast(list[TResponseInputItem], [it for it, origin in pairs if origin != 0])
                self._briefing = report["briefing"]
            self._curation = self._conversation.acurate(given)
        return ModelInputData(input=items, instructions=joined(instructions, self._briefing) or None)


def memory_tools(
    memory: Memwit | AsyncMemwit,
    *,
    per_run: Callable[[RunContextWrapper[Any]], Memwit | AsyncMemwit] | None = None,
) -> list[Tool]:
    """Returns the tools of `list_tools`. `per_run` chooses the user of each run, by giving their memory."""

    def tool(name: str, description: str, schema: dict[str, Any]) -> Tool:
        async def invoke(run: RunContextWrapper[Any], arguments: str) -> str:
            return (await aanswer(per_run(run) if per_run else memory, name, arguments))["text"]

        return FunctionTool(name, description, schema, invoke, strict_json_schema=False)

    return [tool(it["name"], it["description"], it["input_schema"]) for it in definitions(memory)]


def _said(items: list[TResponseInputItem]) -> list[object]:
    return [it.get("content") for it in cast(list[Message], items) if it.get("role") == "user"]


def _as_memwits(model: Model | str) -> _model.Model:
    async def complete(request: _model.ModelRequest) -> _model.ModelReply:
        named = MultiProvider().get_model(model) if isinstance(model, str) else model
        response = await named.get_response(
            system_instructions=request.system,
            input=request.user,
            model_settings=ModelSettings(),
            tools=[],
            output_schema=None,
            handoffs=[],
            tracing=ModelTracing.DISABLED,
            previous_response_id=None,
            conversation_id=None,
            prompt=None,
        )
        return _model.ModelReply(
            "".join(ItemHelpers.extract_last_text(it) or "" for it in response.output),
            input_tokens=response.usage.input_tokens or None,
            output_tokens=response.usage.output_tokens or None,
        )

    return complete
