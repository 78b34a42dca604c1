"""What is recorded of a turn."""

import os
import re
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]

# Hermes gives its own prompts the user's role, and marks them only by how they begin.
OWN_PROMPT = re.compile(
    r"\[(IMPORTANT:|SYSTEM:|ASYNC DELEGATION|Continuing toward|Session was just handed off|kanban\])"
)
# It also puts notes in front of a person's words, such as the message that they quote.
NOTES = re.compile(
    r"(\[(Replying to|The user (sent|attached)|System note:|Triggering message).*?\](\n\n|\Z))*", re.DOTALL
)


def typed_in(prompt: str) -> str:
    """Returns the words that a person wrote, which may be none."""
    if OWN_PROMPT.match(prompt) or os.environ.get("HERMES_KANBAN_TASK"):
        return ""
    return NOTES.sub("", prompt, count=1)


def reply_in(messages: Sequence[Json]) -> list[Json]:
    """Returns what the agent said and did since the newest prompt, without the fields that Hermes adds."""
    prompts = (place for place, message in enumerate(messages) if message["role"] == "user")
    fields = ("role", "content", "tool_calls", "tool_call_id")
    reply = [it for it in messages[max(prompts, default=-1) + 1 :] if it["role"] in ("assistant", "tool")]
    return [{field: message[field] for field in fields if field in message} for message in reply]
