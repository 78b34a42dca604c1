"""The users of a workspace, and what is held on one."""

from .. import reports
from .._caller import Caller, OnProgress
from .._values import given


class Users:
    _caller: Caller

    def list_users(self, *, limit: int | None = None, cursor: str | None = None) -> reports.Users:
        """Returns one page of the users who have memory here."""
        return self._caller.call("list-users", request=given(limit=limit, cursor=cursor))

    def erase_user(self, user: str) -> reports.Erased:
        """Removes every file of a user. It waits for their model jobs, which then write nothing more."""
        return self._caller.call("erase-user", user=user)

    def maintain_all(self, *, on_progress: OnProgress | None = None) -> reports.MaintainedAll:
        """Runs `maintain` for shared memory and for every user."""
        return self._caller.call("maintain-all", on_progress=on_progress)

    def export_memory(self, *, cursor: str | None = None) -> reports.Exported:
        """Returns one page of all that the caller's own memory holds. Later pages have only sessions."""
        return self._caller.call("export-memory", request=given(cursor=cursor))
