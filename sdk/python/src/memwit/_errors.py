from typing import Literal

from . import reports

#: The WIT's kinds, and `component` for one that crashed.
ErrorKind = reports.ErrorKind | Literal["component"]


class MemwitError(Exception):
    """Why a call failed. The message names the cause and the fix."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message
