"""Tools for the tool runner of Anthropic's SDK. An `AsyncMemwit` gives those of `AsyncAnthropic`."""

from collections.abc import Sequence
from typing import overload

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError
from anthropic.types.beta import BetaMemoryTool20250818Param, BetaToolParam

from .._async import AsyncMemwit
from .._memwit import Memwit
from ..reports import ToolResult
from ._tools import aanswer, answer, definitions

__all__ = ["memory_tools", "notes_tool"]

_Definition = BetaToolParam | BetaMemoryTool20250818Param
_Either = BetaBuiltinFunctionTool | BetaAsyncBuiltinFunctionTool


@overload
def memory_tools(memory: Memwit) -> Sequence[BetaBuiltinFunctionTool]: ...
@overload
def memory_tools(memory: AsyncMemwit) -> Sequence[BetaAsyncBuiltinFunctionTool]: ...
def memory_tools(memory: Memwit | AsyncMemwit) -> Sequence[_Either]:
    """Returns the tools of `list_tools`."""
    return [
        _tool(
            memory, {"name": it["name"], "description": it["description"], "input_schema": it["input_schema"]}
        )
        for it in definitions(memory)
    ]


@overload
def notes_tool(memory: Memwit) -> BetaBuiltinFunctionTool: ...
@overload
def notes_tool(memory: AsyncMemwit) -> BetaAsyncBuiltinFunctionTool: ...
def notes_tool(memory: Memwit | AsyncMemwit) -> _Either:
    """Returns Anthropic's own memory tool, whose files under `/memories` are then notes in memwit."""
    return _tool(memory.with_options(tools=["memory"]), {"type": "memory_20250818", "name": "memory"})


def _tool(memory: Memwit | AsyncMemwit, definition: _Definition) -> _Either:
    return (_AsyncTool if isinstance(memory, AsyncMemwit) else _Tool)(memory, definition)


class _Defined:
    def __init__(self, memory: Memwit | AsyncMemwit, definition: _Definition) -> None:
        self._memory, self._definition = memory, definition

    def to_dict(self) -> _Definition:
        return self._definition.copy()


class _Tool(_Defined, BetaBuiltinFunctionTool):
    def call(self, input: object) -> str:
        return _text(answer(self._memory, self.name, input))


class _AsyncTool(_Defined, BetaAsyncBuiltinFunctionTool):
    async def call(self, input: object) -> str:
        return _text(await aanswer(self._memory, self.name, input))


def _text(result: ToolResult) -> str:
    if result["is_error"]:
        raise ToolError(result["text"])
    return result["text"]
