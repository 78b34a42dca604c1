"""What every adapter does to hand memwit's tools to a model."""

from collections.abc import Iterable

from .._async import AsyncMemwit
from .._memwit import Memwit
from ..reports import Tool, ToolResult
from ._shared import awaited, blocking, logging_failure

#: The model hears of a failure of memory without its cause, which may name a server or a path.
_FAILED: ToolResult = {
    "text": "Memory is not available now. Go on without it.",
    "is_error": True,
    "changes": [],
    "warnings": [],
}
#: The description of each tool that has been handed out, which tells it from another of its name.
_handed_out: dict[str, str] = {}


def definitions(memory: Memwit | AsyncMemwit) -> list[Tool]:
    tools = blocking(memory).list_tools()["tools"]
    _handed_out.update((it["name"], it["description"]) for it in tools)
    return tools


def own_among(tools: Iterable[object]) -> list[str]:
    """Returns the names of memwit's own among the tools of a request."""
    described = [(getattr(it, "name", ""), getattr(it, "description", "")) for it in tools]
    return [name for name, description in described if _handed_out.get(name) == description]


def answer(memory: Memwit | AsyncMemwit, name: str, arguments: object) -> ToolResult:
    with logging_failure():
        return blocking(memory).call_tool(name, arguments)
    return _FAILED


async def aanswer(memory: Memwit | AsyncMemwit, name: str, arguments: object) -> ToolResult:
    with logging_failure():
        return await awaited(memory).call_tool(name, arguments)
    return _FAILED
