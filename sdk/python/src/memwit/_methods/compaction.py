"""Keeping memory, and a list of messages, small."""

from collections.abc import Iterable, Mapping

from .. import reports
from .._caller import Caller, OnProgress
from .._values import json_fields, to_json
from .._values import text as checked
from ..inputs import Message


class Compaction:
    _caller: Caller

    def compress(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compressed:
        """Summarises what no summary covers yet. `force` overrides the cooldown and the back-off."""
        return self._caller.job("compaction#compress", bool(force), on_progress=on_progress)

    def compact(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compacted:
        """Rolls the log's summary forward. `force` overrides the back-off."""
        return self._caller.job("compaction#compact", bool(force), on_progress=on_progress)

    def compact_messages(
        self,
        session: str,
        messages: Iterable[Message],
        *,
        budget: int,
        keep_turns: int | None = None,
        on_progress: OnProgress | None = None,
    ) -> reports.MessagesCompacted:
        """Records the messages that are new, and gives the list to go on with. If it is over `budget`
        tokens, the session is flushed and a summary takes the place of the old part."""
        many = isinstance(messages, Iterable) and not isinstance(messages, str | Mapping)
        args = (
            to_json(list(messages) if many else messages),
            json_fields(budget=budget, keep_turns=keep_turns),
        )
        return self._caller.job(
            "compaction#compact-messages", checked("session", session), *args, on_progress=on_progress
        )
