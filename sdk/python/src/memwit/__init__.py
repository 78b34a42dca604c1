"""Memory for AI agents: a thin host for the memwit component."""

import sys

if sys.platform == "win32":
    raise ImportError("this package needs Linux or macOS; on Windows use the memwit command")

from . import reports
from ._async import AsyncMemwit
from ._caller import OnProgress, Options
from ._errors import ErrorKind, MemwitError
from ._imports import Clock
from ._memwit import Commit, Event, Memory, Memwit
from ._model import Model, ModelError, ModelReply, ModelRequest

__all__ = [
    "AsyncMemwit",
    "Clock",
    "Commit",
    "ErrorKind",
    "Event",
    "Memory",
    "Memwit",
    "MemwitError",
    "Model",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "OnProgress",
    "Options",
    "reports",
]
