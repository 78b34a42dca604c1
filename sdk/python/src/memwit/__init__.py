"""Memory for AI agents: a thin host for the memwit component."""

import sys

if sys.platform == "win32":
    raise ImportError("this package needs Linux or macOS; on Windows use the memwit command")

from . import inputs, reports, stores
from ._async import AsyncMemwit
from ._caller import OnProgress
from ._errors import ErrorKind, MemwitError
from ._imports import Clock
from ._memwit import Memwit
from ._model import Model, ModelError, ModelReply, ModelRequest
from ._options import Options
from .inputs import Commit, Event, Memory, Message

__all__ = [
    "AsyncMemwit",
    "Clock",
    "Commit",
    "ErrorKind",
    "Event",
    "Memory",
    "Memwit",
    "MemwitError",
    "Message",
    "Model",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "OnProgress",
    "Options",
    "inputs",
    "reports",
    "stores",
]
