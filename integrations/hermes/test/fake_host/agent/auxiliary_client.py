from types import SimpleNamespace
from typing import Any


def call_llm(task: str, *, messages: list[dict[str, str]], max_tokens: int, timeout: float) -> Any:
    message = SimpleNamespace(content="## Decisions\n- The model wrote this")
    return SimpleNamespace(choices=[SimpleNamespace(message=message)])
