"""What the methods take, as typed dictionaries."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Required, TypedDict

#: A chat message in OpenAI's, Anthropic's or Gemini's shape, or an item of the Responses API.
Message = Mapping[str, Any]

#: A part of what `context` can give.
ContextSource = Literal["notes", "agent", "facts", "habits", "cards", "summaries", "session", "query"]


class ContextRequest(TypedDict, total=False):
    """What memory adds to a list of messages."""

    #: In bytes.
    budget: int
    sources: Sequence[ContextSource]


class Event(TypedDict, total=False):
    """Something that happened in a session. An unknown `kind` is kept as a plain action."""

    #: The kind `title` gives the session's card its title.
    kind: Required[str]
    text: Required[str]
    at: str | datetime
    detail: str
    importance: int
    status: str
    agent: str
    #: An event whose `id` the session already holds is skipped, so a retry is safe.
    id: str
    #: Your own label, which comes back in hits.
    ref: str
    branch: str
    #: Who wrote the message.
    person: str
    #: The working folder, from the project's root.
    folder: str
    #: The session whose subagent this session is.
    parent: str
    #: True if a program or a subagent wrote the message, so that it is not taken for the person's word.
    relayed: bool


class Memory(TypedDict, total=False):
    text: Required[str]
    at: str | datetime
    source: str
    ref: str


class Commit(TypedDict, total=False):
    hash: Required[str]
    #: The author's date.
    at: Required[str | datetime]
    message: Required[str]
    author: str
    files: list[str]
    merge: bool


class GlobalFact(TypedDict):
    id: str
    text: str
    at: str | datetime
