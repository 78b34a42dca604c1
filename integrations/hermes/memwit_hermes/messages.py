"""What is recorded of a turn."""

import os
import re
from collections.abc import Collection, Sequence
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
    """Gives the words that a person wrote, which may be none."""
    if OWN_PROMPT.match(prompt) or os.environ.get("HERMES_KANBAN_TASK"):
        return ""
    return NOTES.sub("", prompt, count=1)


def reply_in(messages: Sequence[Json], memory_tools: Collection[str]) -> list[Json]:
    """Gives what the agent said and did since the newest prompt.

    Its use of memory is left out: that would store again what it has recalled, or has just been asked to
    forget.
    """
    prompts = (place for place, message in enumerate(messages) if message["role"] == "user")
    reply: list[Json] = []
    kept: set[str] = set()
    for message in messages[max(prompts, default=-1) + 1 :]:
        if message["role"] == "assistant":
            calls = [
                it for it in message.get("tool_calls") or [] if it["function"]["name"] not in memory_tools
            ]
            kept.update(call["id"] for call in calls)
            reply.append({"role": "assistant", "content": message.get("content"), "tool_calls": calls})
        elif message.get("tool_call_id") in kept:
            reply.append({key: message[key] for key in ("role", "tool_call_id", "content")})
    return reply
