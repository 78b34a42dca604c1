"""What happened in a session, and in the project before memwit."""

from collections.abc import Iterable, Mapping
from os import PathLike

from .. import reports
from .._caller import Caller, OnProgress
from .._options import StrPath
from .._values import lines, optional_text, to_json
from .._values import text as checked
from ..inputs import Commit, Event, Message


class Recording:
    _caller: Caller

    def record(
        self, session: str, events: Event | Message | Iterable[Event | Message] | str | bytes
    ) -> reports.Receipt:
        """Appends one event or chat message, several, or JSON lines. If any is malformed, none is stored."""
        return self._caller.run(lambda call: call.record(checked("session", session), lines(events)))

    def replay(
        self, file: StrPath, *, session: str | None = None, on_progress: OnProgress | None = None
    ) -> reports.Replayed:
        """Runs an events file or an agent's transcript through the whole loop, at its own times."""
        session = optional_text("session", session)
        return self._caller.run(lambda call: call.replay(file, session), on_progress)

    def backfill(
        self,
        files: StrPath | Iterable[StrPath],
        *,
        dry_run: bool = False,
        on_progress: OnProgress | None = None,
    ) -> reports.Backfilled:
        """Replays past transcripts, oldest first. One that is unchanged since it was taken in is not read."""
        paths = [files] if isinstance(files, str | PathLike) else list(files)
        return self._caller.run(lambda call: call.backfill(paths, bool(dry_run)), on_progress)

    def record_commits(
        self, commits: Commit | Iterable[Commit] | str | bytes, *, dry_run: bool = False, follow: bool = False
    ) -> reports.CommitsRecorded:
        """Makes cards of commits, given newest first. `follow` leaves out those older than the memory."""
        request = to_json({"dry_run": bool(dry_run), "follow": bool(follow)})
        return self._caller.run(lambda call: call.record_commits(lines(commits), request))

    def hook(
        self, client: str, payload: str | Mapping[str, object], *, on_progress: OnProgress | None = None
    ) -> reports.Hooked:
        """Handles one hook call of a client such as `claude-code`, and reads the transcripts it names."""
        sent = checked("payload", payload) if isinstance(payload, str) else to_json(payload)
        return self._caller.run(lambda call: call.hook(checked("client", client), sent), on_progress)
