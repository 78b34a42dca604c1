"""Getting memory back, and getting rid of it."""

from collections.abc import Iterable
from datetime import date

from .. import reports
from .._caller import Caller
from .._values import given, optional_text, texts
from .._values import text as checked
from ..inputs import ContextSource


class Retrieval:
    _caller: Caller

    def context(
        self,
        *,
        session: str | None = None,
        query: str | None = None,
        budget: int | None = None,
        moment: str | None = None,
        sources: ContextSource | Iterable[ContextSource] | None = None,
        explain: bool | None = None,
        for_client: bool | None = None,
        handover: bool | None = None,
    ) -> reports.Briefing:
        """What the next prompt should carry, with a session's state and a query's best hits if given.

        With a `moment` it gives only what `session` is to be told now, and notes it so that nothing comes
        twice: `start`, `resume`, or with the text in `query`, `prompt`, `failure` or `file`.

        `explain` adds what was left out and why, and `for_client` gives what a client's start hook would.
        `handover` adds the ledger of `session`, or of the branch's newest session.
        """
        request = given(
            session=session,
            query=query,
            budget=budget,
            moment=moment,
            sources=None if sources is None else texts("sources", sources),
            explain=explain,
            for_client=for_client,
            handover=handover,
        )
        return self._caller.call("context", request=request)

    def recall(
        self,
        query: str,
        *,
        limit: int | None = None,
        agent: str | None = None,
        session: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        kind: str | None = None,
        origin: str | None = None,
        branch: str | None = None,
        file: str | None = None,
        tag: str | None = None,
        explain: bool | None = None,
    ) -> reports.Found:
        """Ranked search of everything. The query is plain text; `since` and `until` are included."""
        request = given(
            limit=limit,
            agent=agent,
            session=session,
            since=since,
            until=until,
            kind=kind,
            origin=origin,
            branch=branch,
            file=file,
            tag=tag,
            explain=explain,
        )
        return self._caller.call("recall", query=query, request=request)

    def show(self, id: str) -> reports.Item:
        """One item in full with its history, or the card of the session with this name."""
        return self._caller.call("show", id=id)

    def forget(self, id: str, *, purge: bool = False) -> reports.Forgotten:
        """Takes an item out of memory. `purge` also erases its text from every file."""
        return self._caller.call("forget", request={"ids": [checked("id", id)], "purge": bool(purge)})

    def forget_many(
        self,
        ids: str | Iterable[str] = (),
        *,
        sessions: str | Iterable[str] = (),
        value: str | None = None,
        purge: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> reports.Forgotten:
        """Takes many items, whole sessions or a literal `value` out of memory.

        A `value` is erased wherever it stands, and implies `purge`. `dry_run` reports what would
        change, and `force` allows a sweeping purge.
        """
        request = given(
            ids=texts("ids", ids),
            sessions=texts("sessions", sessions),
            value=optional_text("value", value),
            purge=bool(purge),
            dry_run=bool(dry_run),
            force=bool(force),
        )
        return self._caller.call("forget", request=request)
