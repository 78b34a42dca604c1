"""What the methods take, as typed dictionaries."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Required, TypedDict

from . import reports

#: A chat message in OpenAI's, Anthropic's or Gemini's shape, or an item of the Responses API.
Message = Mapping[str, Any]

ContextRequest = reports.MessagesContext
ContextSource = reports.BriefingSource
Event = reports.SessionEvent
GlobalFact = reports.GlobalFact
Memory = reports.Memory


class Commit(TypedDict, total=False):
    """`reports.Commit`, whose time may also be a `datetime`."""

    hash: Required[str]
    #: The author's date.
    at: Required[str | datetime]
    message: Required[str]
    author: str
    files: list[str]
    merge: bool
