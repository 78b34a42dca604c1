"""The workspace as a whole."""

from contextlib import nullcontext
from pathlib import Path

from .. import reports
from .._caller import Caller, OnProgress
from .._location import StrPath
from .._meaning import downloaded, model_sources
from .._sources import Importable
from .._values import json_fields


class Workspace:
    _caller: Caller

    def init(self) -> reports.Initialised:
        """Creates whatever is missing of a new workspace. Safe to repeat."""
        return self._caller.call("workspace#init")

    def status(self) -> reports.Status:
        return self._caller.call("workspace#status")

    def doctor(self, *, fix: bool = False) -> reports.Diagnosis:
        """Finds damage, and with `fix` repairs it."""
        return self._caller.call("workspace#doctor", bool(fix))

    def maintain(self, *, on_progress: OnProgress | None = None) -> reports.Maintained:
        """Does all that is due and may need the model: silent turns, compression, curation, compaction."""
        return self._caller.job("workspace#maintain", on_progress=on_progress)

    def import_memory(
        self, project: StrPath, *, dry_run: bool = False, on_progress: OnProgress | None = None
    ) -> reports.Imported:
        """Takes in other tools' memory from a project's folder. Safe to repeat."""
        found = Importable(Path(project))
        report: reports.Imported = self._caller.job(
            "workspace#import-memory", bool(dry_run), on_progress=on_progress, sources=found.sources
        )
        report["warnings"] += found.warnings
        return report

    def install_meaning(
        self, folder: StrPath | None = None, *, dry_run: bool = False, on_progress: OnProgress | None = None
    ) -> reports.MeaningInstalled:
        """Sets up search by meaning for all of this user's workspaces: downloads the model unless it is
        installed, or takes it from `folder`, and checks and packs it. `dry_run` only says whether it is."""
        installer = Caller(self._caller.meaning, self._caller.options | {"user": None, "require_user": None})
        export = "workspace#install-meaning"
        wanted: reports.MeaningInstalled = installer.job(export, True, on_progress=None, sources=[])
        if dry_run or (wanted["installed"] and folder is None):
            return wanted
        with downloaded(wanted, on_progress) if folder is None else nullcontext(Path(folder)) as files:
            sources = model_sources(wanted, files)
            return installer.job(export, False, on_progress=on_progress, sources=sources)

    def pause(self, paused: bool = True) -> reports.Paused:
        """Pauses recording for this user, or for shared memory. `pause(False)` resumes it."""
        return self._caller.call("upkeep#pause", bool(paused))

    def gc(
        self, *, dry_run: bool = False, days: int | None = None, on_progress: OnProgress | None = None
    ) -> reports.Collected:
        """Removes the sessions that ended more than `days` ago. It never takes a fact or a note."""
        request = json_fields(dry_run=bool(dry_run), days=days)
        return self._caller.job("upkeep#gc", request, on_progress=on_progress)
