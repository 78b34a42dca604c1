"""Keeping memory, and a list of messages, small."""

from collections.abc import Iterable, Mapping
from typing import Any

from .. import reports
from .._caller import Caller, OnProgress
from .._messages import StandIns
from .._values import given
from .._values import text as checked
from ..inputs import ContextRequest, Message


class Compaction:
    _caller: Caller

    def compress(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compressed:
        """Summarises what no summary covers yet. `force` overrides the cooldown and the back-off."""
        return self._caller.call("compress", force=bool(force), on_progress=on_progress)

    def compact(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compacted:
        """Rolls the log's summary forward. `force` overrides the back-off."""
        return self._caller.call("compact", force=bool(force), on_progress=on_progress)

    def compact_messages(
        self,
        session: str,
        messages: Iterable[Message],
        *,
        budget: int | None = None,
        keep_turns: int | None = None,
        input_tokens: int | None = None,
        context: ContextRequest | None = None,
        on_progress: OnProgress | None = None,
    ) -> reports.MessagesCompacted:
        """Records the messages that are new, and gives the list to send, within `budget` tokens.

        `input_tokens` is what the provider counted for the request that gave the newest reply. With
        `context`, even an empty one, recall is attached to the user's messages and there is a `briefing`.
        """
        many = isinstance(messages, Iterable) and not isinstance(messages, str | Mapping)
        own: Any = list(messages) if many else messages
        stand_ins = StandIns()
        sent = stand_ins.put_in(own)
        report: reports.MessagesCompacted = self._caller.call(
            "compact-messages",
            session=checked("session", session),
            messages=sent,
            request=given(budget=budget, keep_turns=keep_turns, input_tokens=input_tokens, context=context),
            on_progress=on_progress,
        )
        report["messages"] = [
            own[origin] if origin is not None and message == sent[origin] else stand_ins.take_out(message)
            for message, origin in zip(report["messages"], report["origins"], strict=True)
        ]
        return report
