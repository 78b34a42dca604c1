"""A `postgres://` URL. No message made here quotes it, since any part may be a stray password."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ..._errors import MemwitError

_URL = re.compile(r"postgres(?:ql)?://([^?]*)\??(.*)", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MAX_WORKSPACE_BYTES = 200
#: With these, a call ends within about half a minute if the server's machine has vanished.
_DEFAULTS = {
    "fallback_application_name": "memwit",
    "connect_timeout": "10",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}


def _invalid(why: str) -> MemwitError:
    return MemwitError("invalid-input", f"the store's URL is not valid: {why}")


@dataclass(frozen=True, repr=False)
class Address:
    #: These are libpq's connection parameters.
    settings: dict[str, str]
    workspace: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        if not (parts := _URL.fullmatch(url.strip())):
            raise _invalid("it must begin with postgres://")
        place, query = parts.groups()
        if "@" in query:
            raise _invalid("in a password or an option, write ? as %3F and @ as %40")
        # libpq ends a password at the first `@` or `/`, and would take the rest for a host.
        login, at, server = place.rpartition("@")
        place = login.replace("@", "%40").replace("/", "%2F") + at + server

        workspace, for_driver = "default", []
        try:
            for option in filter(None, query.split("&")):
                if option.startswith("workspace="):
                    workspace = unquote(option.removeprefix("workspace="), errors="strict")
                else:
                    for_driver.append(option)
            size = len(workspace.encode())
            given = conninfo_to_dict(f"postgres://{place}?{'&'.join(for_driver)}")
        except (psycopg.Error, UnicodeError):
            raise _invalid("a part or an option is wrong; in a password, write % as %25") from None
        if not 1 <= size <= _MAX_WORKSPACE_BYTES or _CONTROL.search(workspace):
            raise _invalid("`workspace` must be 1 to 200 bytes with no control character")
        if not given.keys() & {"host", "hostaddr"}:
            raise _invalid("it names no host; for a socket, add ?host=/var/run/postgresql")
        settings = _DEFAULTS | {name: str(value) for name, value in given.items()}
        return cls(settings | {"client_encoding": "utf8"}, workspace)

    def __str__(self) -> str:
        """Gives the URL without its password."""
        get = self.settings.get
        user = f"{get('user')}@" if get("user") else ""
        server = f"{get('host') or get('hostaddr')}:{get('port') or 5432}"
        return f"postgres://{user}{server}/{get('dbname', '')}?workspace={self.workspace}"
