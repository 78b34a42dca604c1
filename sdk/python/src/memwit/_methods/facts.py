"""The lasting statements, and the agents' own lessons."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from wasmtime.component import Variant

from .. import reports
from .._caller import Caller, OnProgress
from .._errors import MemwitError
from .._values import json_fields, lines, optional_text, texts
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
        fact = json_fields(
            text=checked("text", text),
            source=optional_text("source", source),
            replaces=optional_text("replaces", replaces),
            tags=None if tags is None else texts("tags", tags),
            triggers=None if triggers is None else texts("triggers", triggers),
            expires=expires,
            private=private,
        )
        return self._caller.call("facts#add-fact", fact)

    def remember_many(self, memories: Memory | Iterable[Memory] | str | bytes) -> reports.RememberedMany:
        """Appends many. If any is malformed, none is stored."""
        return self._caller.call("compaction#remember-many", lines(memories))

    def list(
        self,
        *,
        kind: Literal["fact", "session", "commit"] = "fact",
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
        request = json_fields(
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
        return self._caller.call("facts#list", request)

    def pin(self, id: str, *, pinned: bool = True) -> reports.Pinned:
        """Pins a fact, so that it never drops out of context. `pinned=False` unpins it."""
        return self._caller.call("facts#pin", checked("id", id), bool(pinned))

    def share(self, ids: str | Iterable[str], *, dry_run: bool = False, undo: bool = False) -> reports.Shared:
        """Writes private items to the log that git takes, without their quotes and sessions. `undo` moves
        them back."""
        request = json_fields(ids=texts("ids", ids), dry_run=bool(dry_run), undo=bool(undo))
        return self._caller.call("facts#share", request)

    def restore(self, ids: str | Iterable[str]) -> reports.Restored:
        """Undoes a plain `forget` of facts or notes. A purge cannot be undone."""
        return self._caller.call("facts#restore", json_fields(ids=texts("ids", ids)))

    def curate(self, *, force: bool = False, on_progress: OnProgress | None = None) -> reports.Curated:
        """Has the model turn every waiting session into facts. `force` overrides the back-off."""
        return self._caller.job("facts#curate", bool(force), on_progress=on_progress)

    def learn(
        self, agent: str, text: str, *, type: str | None = None, section: str | None = None
    ) -> reports.Learned:
        """Adds an item to an agent's memory, in the section for its `type` or in one by name."""
        if type is not None and section is not None:
            raise MemwitError("invalid-input", "give `type` or `section`, not both")
        placement = None
        if type is not None:
            placement = Variant("learning-type", checked("type", type))
        elif section is not None:
            placement = Variant("section", checked("section", section))
        return self._caller.call(
            "agent-memory#learn", checked("agent", agent), checked("text", text), placement
        )

    def read_agent(self, agent: str) -> reports.Document:
        """An agent's memory, created on first use."""
        return self._caller.call("agent-memory#read-agent", checked("agent", agent))
