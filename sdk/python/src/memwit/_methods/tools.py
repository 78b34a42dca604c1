"""Memory as tools that a model calls."""

from .. import reports
from .._caller import Caller
from .._values import to_json


class Tools:
    _caller: Caller

    def list_tools(self) -> reports.Tools:
        """Returns the tools to offer a model. It needs no workspace."""
        return self._caller.call("list-tools")

    def call_tool(self, name: str, arguments: object = "{}") -> reports.ToolResult:
        """Runs a model's call of a tool. `arguments` is a dictionary, or its JSON."""
        text = arguments if isinstance(arguments, str) else to_json(arguments)
        return self._caller.call("call-tool", name=name, arguments=text)
