"""Saving a session before its context is compacted."""

from .. import reports
from .._caller import Caller, OnProgress
from .._values import given


class Flushing:
    _caller: Caller

    def should_flush(
        self, session: str, *, tokens: int | None = None, window: int | None = None
    ) -> reports.Verdict:
        """Asks the policy. `tokens` is how full the agent's context is, and `window` how much it holds."""
        usage = None if tokens is None else given(tokens=tokens, window=window)
        return self._caller.call("should-flush", session=session, usage=usage)

    def flush(
        self, session: str, *, tokens: int | None = None, on_progress: OnProgress | None = None
    ) -> reports.Flushed:
        """Writes the session's snapshot and, if there is a model, runs the silent turn."""
        return self._caller.call("flush", session=session, tokens=tokens, on_progress=on_progress)

    def turn_prompts(self, session: str) -> reports.Prompts:
        """The silent turn's prompts, to run in your own agent loop."""
        return self._caller.call("turn-prompts", session=session)

    def turn_done(self, session: str, *, tokens: int | None = None, reply: str | None = None) -> reports.Turn:
        """Ends such a turn. Give no `reply` if the agent wrote the notes file itself."""
        return self._caller.call("turn-done", session=session, tokens=tokens, reply=reply)

    def list_flushes(self) -> reports.Snapshots:
        """The newest snapshots, newest first."""
        return self._caller.call("list-flushes")

    def read_flush(self, name: str | None = None) -> reports.Document:
        """One snapshot by name, or the newest."""
        return self._caller.call("read-flush", name=name)
