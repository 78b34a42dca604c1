"""The users of a workspace, and what is held on one."""

from .. import reports
from .._caller import Caller, OnProgress
from .._values import json_fields
from .._values import text as checked


class Users:
    _caller: Caller

    def list_users(self, *, limit: int | None = None, cursor: str | None = None) -> reports.Users:
        """Gives one page of the users who have memory here."""
        return self._caller.call("users#list-users", json_fields(limit=limit, cursor=cursor))

    def erase_user(self, user: str) -> reports.Erased:
        """Removes every file of a user. It waits for their model jobs, which then write nothing more."""
        return self._caller.call("users#erase-user", checked("user", user))

    def maintain_all(self, *, on_progress: OnProgress | None = None) -> reports.AllMaintained:
        """Runs `maintain` for shared memory and for every user."""
        return self._caller.job("users#maintain-all", on_progress=on_progress)

    def export_memory(self, *, cursor: str | None = None) -> reports.Exported:
        """Gives one page of all that the caller's own memory holds. Later pages have only sessions."""
        return self._caller.call("users#export-memory", json_fields(cursor=cursor))
