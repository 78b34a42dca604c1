"""Chat messages as JSON, which has no bytes and no objects, and the way back."""

import math
from collections.abc import Mapping
from typing import Any


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and "kind" not in value and ("role" in value or "type" in value)


class StandIns:
    """Texts that take the place of what JSON cannot hold, such as an image's bytes."""

    def __init__(self) -> None:
        self._objects: dict[tuple[str | None, str], object] = {}

    def put_in(self, value: object, field: str | None = None) -> Any:
        if isinstance(value, Mapping):
            return {name: self.put_in(it, name) for name, it in value.items()}
        if isinstance(value, list | tuple):
            return [self.put_in(it) for it in value]
        is_json = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
        # A client library's message, part or call must be refused, since it would go unread.
        if is_json or field is None or hasattr(value, "model_dump"):
            return value
        text = f"<{len(value)} bytes>" if isinstance(value, bytes | bytearray | memoryview) else str(value)
        while self._objects.setdefault((field, text), value) is not value:
            text += "+"
        return text

    def take_out(self, value: object, field: str | None = None) -> Any:
        if isinstance(value, dict):
            return {name: self.take_out(it, name) for name, it in value.items()}
        if isinstance(value, list):
            return [self.take_out(it) for it in value]
        return self._objects.get((field, value), value) if isinstance(value, str) else value
