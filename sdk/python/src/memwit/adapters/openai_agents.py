"""Memory for the OpenAI Agents SDK."""

from typing import Any, cast

from agents import Session, SQLiteSession, TResponseInputItem
from agents.memory import await_session_mutation
from agents.run import CallModelData, ModelInputData

from .._async import AsyncMemwit
from .._memwit import Memwit
from ..inputs import Message
from ._shared import awaitable, last_question

__all__ = ["MemwitSession"]


class MemwitSession:
    """This is a session that also records in memwit. Give `inject` as the run's `call_model_input_filter`.

    memwit masks secrets and abridges, so the model's own history stays in the session that this wraps.
    """

    def __init__(
        self, memory: Memwit | AsyncMemwit, history: Session | str, *, budget: int | None = None
    ) -> None:
        """`history` is another session, or a name for a new one in this process's memory. With a `budget`
        in tokens, a run that finds the history longer begins by compacting it."""
        self.history = SQLiteSession(history) if isinstance(history, str) else history
        self.session_id = self.history.session_id
        self.session_settings = self.history.session_settings
        self._memory = awaitable(memory)
        self._budget = budget

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        items = await self.history.get_items(limit)
        # Replacing a history with a compacted part of it would drop the rest.
        limited = limit is not None or getattr(self.session_settings, "limit", None) is not None
        if self._budget is None or limited or not items:
            return items
        report = await self._memory.compact_messages(self.session_id, items, budget=self._budget)
        if report["compacted"]:
            items = cast(list[TResponseInputItem], report["messages"])
            await await_session_mutation(self._replace(items))
        return items

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await self.history.add_items(items)
        if items:
            await self._memory.record(self.session_id, items)

    async def pop_item(self) -> TResponseInputItem | None:
        return await self.history.pop_item()

    async def clear_session(self) -> None:
        """Clears the history. What memwit has recorded stays, until `forget_many` names the session."""
        await self.history.clear_session()

    async def inject(self, data: CallModelData[Any]) -> ModelInputData:
        """Adds what memory has to tell to the instructions of one model call."""
        sent = data.model_data
        query = last_question(cast(list[Message], sent.input))
        briefing = await self._memory.context(session=self.session_id, query=query)
        instructions = "\n\n".join(filter(None, [sent.instructions, briefing["content"]]))
        return ModelInputData(input=sent.input, instructions=instructions or None)

    async def _replace(self, items: list[TResponseInputItem]) -> None:
        await self.history.clear_session()
        await self.history.add_items(items)
