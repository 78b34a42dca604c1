"""Memory for AI agents: the memwit component, in the sandbox of its Rust host."""

from . import inputs, reports, stores
from ._async import AsyncMemwit
from ._caller import OnProgress
from ._errors import ErrorKind, MemwitError
from ._memwit import Memwit
from ._model import Model, ModelError, ModelReply, ModelRequest
from ._options import Clock, Options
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
