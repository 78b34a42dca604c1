from typing import Literal

#: The cases of `types.error-kind` in `wit/exports.wit`, and `component` for one that crashed.
ErrorKind = Literal[
    "invalid-input",
    "invalid-config",
    "no-workspace",
    "newer-format",
    "not-found",
    "busy",
    "limit",
    "storage",
    "model",
    "component",
    "other",
]


class MemwitError(Exception):
    """Why a call failed. The message names the cause and the fix."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message
