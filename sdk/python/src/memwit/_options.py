"""The options of `Memwit`, and those of them that the component is told."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, TypedDict

from . import reports
from ._model import Model
from ._values import given, to_json
from .inputs import GlobalFact
from .stores import DirectoryStore, Store

StrPath = str | os.PathLike[str]


class Clock(Protocol):
    """Instants are milliseconds since 1970-01-01T00:00:00Z."""

    def now(self) -> int: ...

    def utc_offset(self, at: int, /) -> int:
        """Seconds that local time is ahead of UTC at that instant."""


class Options(TypedDict, total=False):
    #: Write only in this user's folder; read it and shared memory.
    user: str | None
    #: The agent of events that name none, and the one whose memory `context` carries.
    agent: str | None
    #: For titles. Default: the name of `project_root`.
    project_name: str | None
    #: Recorded paths are made relative to it. Default: the parent of the workspace's folder, if it has one.
    project_root: StrPath | None
    #: Put on a person's messages that name no branch, and its cards come first.
    branch: str | None
    #: Put on a person's messages that name nobody.
    person: str | None
    #: Set this if an agent is calling, so that its facts are not taken for a person's word.
    caller_is_agent: bool | None
    #: Where the caller is, from `project_root`.
    folder: str | None
    #: Set this if what the caller remembers is to stay out of git until it is shared.
    keep_private: bool | None
    #: Inside a git repository, any text that tells this clone from all others.
    clone_id: str | None
    #: Set this if the clone may hold other people's commits.
    has_remote: bool | None
    #: With no model, this lets `hook` give the agent itself the silent turn.
    agent_turn: bool | None
    #: Caps on model use (200 and 2,000,000) that a workspace's config can lower but not raise.
    max_calls_per_day: int | None
    max_tokens_per_day: int | None
    #: What matches one is masked as a secret. Each is a regular expression without groups or `|`.
    secret_patterns: list[str] | tuple[str, ...] | None
    #: Caps on the model use of all users together.
    max_total_calls_per_day: int | None
    max_total_tokens_per_day: int | None
    #: What kind of agent the memory serves. The default is `coding`.
    profile: reports.Profile | None
    #: Added to the prompt of `curate`, to say what is worth keeping.
    curate_instructions: str | None
    #: With this, a call that names no `user` is an error, unless it is about the whole workspace.
    require_user: bool | None
    #: A person's facts from another workspace, which `context` and `list` give too.
    global_facts: Sequence[GlobalFact] | None
    #: The workspace whose facts hold in all of a person's projects. It is only read, and never for a `user`.
    global_dir: StrPath | None
    #: The instruction files that the agent is given anyway. What they say is not told again.
    instructions: str | None
    #: The names of the tools that the agent has. A briefing mentions no other, and no other can be called.
    tools: list[str] | tuple[str, ...] | None
    #: Without one, summaries are made by extraction.
    model: Model | None
    #: The model's label in logs. Default: `custom`.
    model_id: str | None
    #: The most tokens that the model's input and output may hold together. Default: 16,000.
    context_tokens: int | None
    #: Where the model of search by meaning is kept. Default: `MEMWIT_MEANING_DIR`, or the user's data folder.
    meaning_dir: StrPath | None
    #: Instead of the system's.
    clock: Clock | None
    #: Refuse every change to the store, its caches and locks included.
    read_only: bool
    #: Have the host itself hold a call with a `user` to that user's folder, whatever the component tries.
    confine_to_user: bool
    #: The running time of one step, without waits for the model or a lock. Default: 30.
    max_seconds: float
    #: The component's memory. Default: 512.
    max_memory_mib: int
    #: Any one value that the component hands over: an answer, a prompt, a write. Default: 128.
    max_value_mib: int
    #: What one call writes over all its steps. Default: 1,024.
    max_written_mib: int
    #: The model calls of one call. Default: 200.
    max_model_calls: int
    #: The steps of one job. Default: 100,000.
    max_steps: int
    #: How many calls of `AsyncMemwit` run at once, while the others wait. The default is 32.
    max_workers: int


def identity(options: Options, store: Store) -> str:
    """Returns the first argument of every export."""
    # A misspelt `user` would otherwise write to shared memory.
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}")
    root = options.get("project_root") or (store.dir.parent if isinstance(store, DirectoryStore) else None)
    name = options.get("project_name") or Path(root or "").name or None
    told = {key: value for key, value in options.items() if key in reports.Options.__annotations__}
    return to_json(given(**(told | {"project_name": name, "project_root": root})))
