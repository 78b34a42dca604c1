from collections.abc import Mapping, Sequence

from .._async import AsyncMemwit
from .._memwit import Memwit
from ..inputs import Message


def blocking(memory: Memwit | AsyncMemwit) -> Memwit:
    return memory._blocking if isinstance(memory, AsyncMemwit) else memory


def awaitable(memory: Memwit | AsyncMemwit) -> AsyncMemwit:
    caller = blocking(memory)._caller
    return AsyncMemwit(caller.store, **caller.options)


def last_question(messages: Sequence[Message]) -> str | None:
    """Gives the newest words of the user, which choose what is recalled."""
    for message in reversed(messages):
        if message.get("role") == "user":
            content = message.get("content") or ""
            if isinstance(content, str):
                return content.strip() or None
            texts = (part.get("text", "") for part in content if isinstance(part, Mapping))
            return "\n".join(texts).strip() or None
    return None
