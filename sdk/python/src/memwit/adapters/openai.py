"""Tools for OpenAI's SDK, which has no runner: give each call's name and arguments to `call_tool`."""

from typing import Any

from .._async import AsyncMemwit
from .._memwit import Memwit
from ._tools import definitions

__all__ = ["memory_tools", "responses_tools"]


def memory_tools(memory: Memwit | AsyncMemwit) -> list[Any]:
    """Returns the tools of `list_tools` for Chat Completions."""
    return [{"type": "function", "function": it} for it in _functions(memory)]


def responses_tools(memory: Memwit | AsyncMemwit) -> list[Any]:
    """Returns the same for the Responses API."""
    # Strict mode would have the model fill in every optional argument.
    return [{"type": "function", **it, "strict": False} for it in _functions(memory)]


def _functions(memory: Memwit | AsyncMemwit) -> list[dict[str, object]]:
    return [
        {"name": it["name"], "description": it["description"], "parameters": it["input_schema"]}
        for it in definitions(memory)
    ]
