"""Keeping memory, and a list of messages, small."""

from .. import reports
from .._caller import Caller, OnProgress


class Compaction:
    _caller: Caller

    def compress(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compressed:
        """Summarises what no summary covers yet. `force` overrides the cooldown and the back-off."""
        return self._caller.job("compaction#compress", bool(force), on_progress=on_progress)

    def compact(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Compacted:
        """Rolls the log's summary forward. `force` overrides the back-off."""
        return self._caller.job("compaction#compact", bool(force), on_progress=on_progress)
