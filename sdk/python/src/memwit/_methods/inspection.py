"""Looking at what is stored, without changing it."""

from typing import Literal

from .. import reports
from .._caller import Caller
from .._values import given


class Inspection:
    _caller: Caller

    def read_session(
        self,
        session: str,
        *,
        from_: int | None = None,
        limit: int | None = None,
        around: str | None = None,
        as_: Literal["messages"] | None = None,
    ) -> reports.SessionPage:
        """Returns a page of a session's events, from a line or `around` the words that a fact rests on."""
        request = given(**{"from": from_, "limit": limit, "around": around, "as": as_})
        return self._caller.call("read-session", session=session, request=request)

    def documents(self) -> reports.Documents:
        """Lists the markdown files: notes, agents' memories and summaries."""
        return self._caller.call("documents")

    def read_document(self, path: str) -> reports.DocumentWithItems:
        """Returns one of the `documents`, with its items."""
        return self._caller.call("read-document", path=path)

    def statistics(self, *, days: int | None = None) -> reports.Statistics:
        """Counts what is stored, and what happened on each of the last `days`."""
        return self._caller.call("statistics", request=given(days=days))
