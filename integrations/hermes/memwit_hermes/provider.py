"""Maps the calls of Hermes to the library's. Hermes logs a call that fails, and goes on without it."""

import json
import logging
from contextlib import closing
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent.memory_provider import MemoryProvider

from . import upkeep
from .messages import Json, reply_in, typed_in
from .users import user_of

if TYPE_CHECKING:
    from memwit import Memwit, ModelRequest
    from memwit.reports import Tools

TOOLS = ("remember", "recall", "show", "forget", "list")


@cache
def definitions() -> "Tools":
    from memwit import Memwit
    from memwit.stores import MemoryStore

    return Memwit(MemoryStore(), tools=TOOLS).list_tools()


def ask_model(request: "ModelRequest") -> str:
    from agent.auxiliary_client import call_llm

    messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}]
    reply = call_llm(
        "memwit", messages=messages, max_tokens=request.max_output_tokens, timeout=request.timeout
    )
    return str(reply.choices[0].message.content or "")


def is_briefed(home: Path, session: str) -> bool:
    """Says whether the system prompt that Hermes has stored for a session was made with this provider."""
    from hermes_state import SessionDB

    with closing(SessionDB(home / "state.db", read_only=True)) as sessions:
        stored = sessions.get_session(session) or {}
    return definitions()["instructions"] in (stored.get("system_prompt") or "")


class MemwitProvider(MemoryProvider):
    name = "memwit"

    def __init__(self) -> None:
        self._has_tools = True
        self._memory: Memwit | None = None
        self._has_briefed = False
        self._is_compacting = False
        #: The prompts that are recorded, and whose replies are not yet.
        self._open_prompts: set[str] = set()

    def is_available(self) -> bool:
        try:
            import_module("memwit")
        except ImportError as error:
            logging.getLogger("memwit").warning("%s; install the plugin's package for this platform", error)
            return False
        return True

    def initialize(self, session_id: str, **origin: Any) -> None:
        from hermes_cli.config import load_config

        from memwit import Memwit

        config = load_config().get("memory", {}).get("memwit") or {}
        user = user_of(origin, config.get("users") or {})
        self._has_tools = user is not None
        if user is None:
            return
        self._home, self._session = Path(origin["hermes_home"]), session_id
        self._folder = self._home / Path(config.get("folder") or "memwit").expanduser()
        model = ask_model if config.get("use_model") else None
        self._workspace = Memwit(self._folder, profile="conversation", require_user=True, model=model)
        self._memory = self._workspace.with_options(user=user, person=origin.get("user_name"), tools=TOOLS)
        self._memory.init()

    def on_session_switch(self, new_session_id: str, **_: Any) -> None:
        self._session = new_session_id
        self._is_compacting = False

    def system_prompt_block(self) -> str:
        """Hermes asks when a session starts and after a compaction, and keeps the answer in between."""
        if not self._memory:
            return ""
        handover, self._is_compacting = self._is_compacting, False
        briefing = self._memory.context(session=self._session, moment="start", handover=handover)
        self._has_briefed = True
        return f"{definitions()['instructions']}\n\n{briefing['content']}"

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        if not self._memory:
            return ""
        told = []
        # The session is older than the plugin, or the gateway has compacted it with no provider loaded.
        if not self._has_briefed and not is_briefed(self._home, self._session):
            told.append(self.system_prompt_block())
        self._has_briefed = True
        # Hermes passes on no turn that was interrupted, so the person's words do not wait for its end.
        words = self._record_prompt(self._memory, self._session, query)
        self._open_prompts.add(query)
        if words:
            told.append(self._memory.context(session=self._session, moment="prompt", query=words)["content"])
        return "\n\n".join(told)

    def sync_turn(
        self,
        user_content: str,
        assistant_content: str,
        *,
        session_id: str = "",
        messages: list[Json] | None = None,
    ) -> None:
        if not self._memory:
            return
        session = session_id or self._session
        # A prompt with an image is not prefetched for.
        if user_content not in self._open_prompts:
            self._record_prompt(self._memory, session, user_content)
        self._open_prompts.discard(user_content)
        reply = reply_in(messages or []) or [{"role": "assistant", "content": assistant_content}]
        self._memory.record(session, reply)
        upkeep.start(self._folder, self._workspace)

    def on_pre_compress(self, messages: list[Json]) -> str:
        if self._memory:
            self._memory.record(self._session, reply_in(messages))
            self._memory.flush(self._session)
            self._memory.record(self._session, {"kind": "compaction", "text": ""})
            self._is_compacting = True
        return ""

    def get_tool_schemas(self) -> list[Json]:
        return [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in definitions()["tools"]
            if self._has_tools
        ]

    def handle_tool_call(self, tool_name: str, args: Json, **_: Any) -> str:
        if not self._memory:
            return json.dumps({"error": "this conversation has no memory"})
        result = self._memory.call_tool(tool_name, args)
        return json.dumps({"error" if result["is_error"] else "result": result["text"]}, ensure_ascii=False)

    def shutdown(self) -> None:
        if self._memory:
            upkeep.settle(self._folder)

    @staticmethod
    def _record_prompt(memory: "Memwit", session: str, prompt: str) -> str:
        if words := typed_in(prompt):
            memory.record(session, {"role": "user", "content": words})
        else:
            memory.record(session, {"kind": "user", "text": prompt, "relayed": True})
        return words
