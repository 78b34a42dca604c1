"""The lasting statements, and the agents' own lessons."""

from collections.abc import Iterable
from datetime import date

from .. import reports
from .._caller import Caller, OnProgress
from .._errors import MemwitError
from .._values import given, lines, optional_text, texts
from .._values import text as checked
from ..inputs import Memory


class Facts:
    _caller: Caller

    def remember(
        self,
        text: str,
        *,
        source: str | None = None,
        replaces: str | None = None,
        tags: str | Iterable[str] | None = None,
        triggers: str | Iterable[str] | None = None,
        expires: str | date | None = None,
        private: bool | None = None,
    ) -> reports.Remembered:
        """Appends a fact to the log. `replaces` is the ID of an item that it supersedes. It is left
        out from `expires` on, and a `private` one stays out of git until it is shared."""
        fact = given(
            text=checked("text", text),
            source=optional_text("source", source),
            replaces=optional_text("replaces", replaces),
            tags=None if tags is None else texts("tags", tags),
            triggers=None if triggers is None else texts("triggers", triggers),
            expires=expires,
            private=private,
        )
        return self._caller.call("remember", request=fact)

    def remember_many(self, memories: Memory | Iterable[Memory] | str | bytes) -> reports.RememberedMany:
        """Appends many. If any is malformed, none is stored."""
        return self._caller.run(lambda call: call.remember_many(lines(memories)))

    def list(
        self,
        *,
        kind: reports.ListKind = "fact",
        limit: int | None = None,
        cursor: str | None = None,
        origin: str | None = None,
        session: str | None = None,
        branch: str | None = None,
        text: str | None = None,
        pinned: bool | None = None,
        shared: bool | None = None,
        tag: str | None = None,
        ids: str | Iterable[str] | None = None,
        file: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> reports.Listing:
        """One page of the facts in force, or of the sessions' or commits' cards, newest first."""
        request = given(
            kind=kind,
            limit=limit,
            cursor=cursor,
            origin=origin,
            session=session,
            branch=branch,
            text=text,
            pinned=pinned,
            shared=shared,
            tag=tag,
            ids=None if ids is None else texts("ids", ids),
            file=file,
            since=since,
            until=until,
        )
        return self._caller.call("list", request=request)

    def pin(self, id: str, *, pinned: bool = True) -> reports.Pinned:
        """Pins a fact, so that it never drops out of context. `pinned=False` unpins it."""
        return self._caller.call("pin", ids=[checked("id", id)], pinned=bool(pinned))

    def share(self, ids: str | Iterable[str], *, dry_run: bool = False, undo: bool = False) -> reports.Shared:
        """Writes private items to the log that git takes, without their quotes and sessions. `undo` moves
        them back."""
        request = given(ids=texts("ids", ids), dry_run=bool(dry_run), undo=bool(undo))
        return self._caller.call("share", request=request)

    def restore(self, ids: str | Iterable[str]) -> reports.Restored:
        """Undoes a plain `forget` of facts or notes. A purge cannot be undone."""
        return self._caller.call("restore", request=given(ids=texts("ids", ids)))

    def curate(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Curated:
        """Has the model turn every waiting session into facts. `force` overrides the back-off."""
        return self._caller.call("curate", force=bool(force), on_progress=on_progress)

    def learn(
        self, agent: str, text: str, *, type: str | None = None, section: str | None = None
    ) -> reports.Learned:
        """Adds an item to an agent's memory, in the section for its `type` or in one by name."""
        if type is not None and section is not None:
            raise MemwitError("invalid-input", "give `type` or `section`, not both")
        placement = given(learning_type=type, section=section) or None
        return self._caller.call("learn", agent=agent, text=text, placement=placement)

    def read_agent(self, agent: str) -> reports.Document:
        """An agent's memory, created on first use."""
        return self._caller.call("read-agent", agent=agent)
