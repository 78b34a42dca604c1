"""What every adapter does with memory. A failure of memory is logged, and never raised."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from .._async import AsyncMemwit
from .._memwit import Memwit
from .._model import Model
from .._threads import spawn
from ..inputs import ContextRequest, Message
from ..reports import Curated, MessagesCompacted, Report

#: How long a finished reply waits for the curation that ran beside it, in seconds.
PATIENCE = 5

_log = logging.getLogger("memwit")
#: An event loop holds its tasks only weakly.
_curating: set[asyncio.Task[None]] = set()


class Conversation:
    """One session. The methods that begin with `a` are for asyncio."""

    def __init__(
        self,
        memory: Memwit | AsyncMemwit,
        session: str,
        budget: int | None,
        context: ContextRequest | None,
        model: Model | None,
    ) -> None:
        self._memory = awaited(memory).with_options(model=model) if model else awaited(memory)
        self._session = session
        self._request: dict[str, Any] = {"budget": budget, "context": context or {}}
        self._curates = model is not None

    def prepare(
        self, messages: Sequence[Message], input_tokens: int | None, tools: list[str]
    ) -> MessagesCompacted | None:
        """Records the whole history, and gives what to send in its place."""
        with logging_failure():
            compact = self._having(tools)._blocking.compact_messages
            report = compact(self._session, messages, input_tokens=input_tokens, **self._request)
            _log_warnings(report)
            return report
        return None

    async def aprepare(
        self, messages: Sequence[Message], input_tokens: int | None, tools: list[str]
    ) -> MessagesCompacted | None:
        with logging_failure():
            compact = self._having(tools).compact_messages
            report = await compact(self._session, messages, input_tokens=input_tokens, **self._request)
            _log_warnings(report)
            return report
        return None

    def record(self, messages: Sequence[Message]) -> None:
        with logging_failure():
            _log_warnings(self._memory._blocking.record(self._session, messages))

    async def arecord(self, messages: Sequence[Message]) -> None:
        with logging_failure():
            _log_warnings(await self._memory.record(self._session, messages))

    def curate(self, messages: Sequence[Message]) -> Future[None] | None:
        """Starts curation if the user has just spoken. It needs only their words, and not the reply."""

        def work() -> None:
            with logging_failure():
                _log_setback(self._memory._blocking.curate())

        return spawn(work) if self._is_due(messages) else None

    def acurate(self, messages: Sequence[Message]) -> asyncio.Task[None] | None:
        async def work() -> None:
            with logging_failure():
                _log_setback(await self._memory.curate())

        if not self._is_due(messages):
            return None
        _curating.add(task := asyncio.create_task(work()))
        task.add_done_callback(_curating.discard)
        return task

    def _having(self, tools: list[str]) -> AsyncMemwit:
        return self._memory.with_options(tools=tools) if tools else self._memory

    def _is_due(self, messages: Sequence[Message]) -> bool:
        return self._curates and any(it.get("role") == "user" for it in messages[-1:])


def blocking(memory: Memwit | AsyncMemwit) -> Memwit:
    return memory._blocking if isinstance(memory, AsyncMemwit) else memory


def awaited(memory: Memwit | AsyncMemwit) -> AsyncMemwit:
    if isinstance(memory, AsyncMemwit):
        return memory
    return AsyncMemwit(memory._caller.store, **memory._caller.options)


def settle(curation: Future[None] | None) -> None:
    if curation:
        wait([curation], PATIENCE)


async def asettle(curation: asyncio.Task[None] | None) -> None:
    if curation:
        await asyncio.wait([curation], timeout=PATIENCE)


def with_system(system: str | None, messages: Sequence[Mapping[str, Any]]) -> list[Message]:
    """The system text comes first even if it is empty, so that places in the list are always off by one."""
    return [{"role": "system", "content": system or ""}, *messages]


def joined(system: str | None, briefing: str) -> str:
    return "\n\n".join(filter(None, [system, briefing]))


@contextmanager
def logging_failure() -> Iterator[None]:
    try:
        yield
    except Exception:
        _log.exception("memory failed, and the run goes on without it")


def _log_warnings(report: Report) -> None:
    for warning in report["warnings"]:
        _log.warning("%s", warning)
    if "error" in report:
        _log.error("%s", report["error"]["message"])


def _log_setback(report: Curated) -> None:
    """Leaves out the warnings, which quote what a person has asked to have forgotten."""
    if "error" in report:
        _log.error("curation failed: %s", report["error"]["message"])
    elif report["reason"] not in (None, "empty", "busy"):
        _log.warning("curation was put off: %s", report["reason"])
