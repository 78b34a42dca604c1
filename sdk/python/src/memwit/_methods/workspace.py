"""The workspace as a whole."""

from .. import reports
from .._caller import Caller, OnProgress
from .._options import StrPath
from .._values import given


class Workspace:
    _caller: Caller

    def init(self) -> reports.Initialised:
        """Creates whatever is missing of a new workspace. Safe to repeat."""
        return self._caller.call("init")

    def status(self) -> reports.Status:
        return self._caller.call("status")

    def doctor(self, *, fix: bool = False) -> reports.Diagnosis:
        """Finds damage, and with `fix` repairs it."""
        return self._caller.call("doctor", fix=bool(fix))

    def maintain(self, *, on_progress: OnProgress | None = None) -> reports.Maintained:
        """Does all that is due and may need the model: silent turns, compression, curation, compaction."""
        return self._caller.call("maintain", on_progress=on_progress)

    def import_memory(
        self, project: StrPath, *, dry_run: bool = False, on_progress: OnProgress | None = None
    ) -> reports.Imported:
        """Takes in other tools' memory from a project's folder. Safe to repeat."""
        return self._caller.run(lambda call: call.import_memory(project, bool(dry_run)), on_progress)

    def install_meaning(
        self, folder: StrPath | None = None, *, dry_run: bool = False, on_progress: OnProgress | None = None
    ) -> reports.MeaningInstalled:
        """Sets up search by meaning for all of this user's workspaces: downloads the model unless it is
        installed, or takes it from `folder`, and checks and packs it. `dry_run` only says whether it is."""
        return self._caller.run(lambda call: call.install_meaning(folder, bool(dry_run)), on_progress)

    def pause(self, paused: bool = True) -> reports.Paused:
        """Pauses recording for this user, or for shared memory. `pause(False)` resumes it."""
        return self._caller.call("pause", paused=bool(paused))

    def gc(
        self, *, dry_run: bool = False, days: int | None = None, on_progress: OnProgress | None = None
    ) -> reports.Collected:
        """Removes the sessions that ended more than `days` ago. It never takes a fact or a note."""
        request = given(dry_run=bool(dry_run), days=days)
        return self._caller.call("gc", request=request, on_progress=on_progress)
