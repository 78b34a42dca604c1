"""Whose memory an agent has."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

LOCAL = ("cli", "tui", "desktop", "acp")


def user_of(origin: Mapping[str, Any], users: Mapping[str, str]) -> str | None:
    """`origin` is what Hermes gives to `initialize`. None stands for a run that no known person began."""
    name = _identify(origin)
    if not name:
        return None
    if name in users:
        return str(users[name])
    # memwit takes no slash in a name, and only a short one.
    return name if re.fullmatch(r"[^/\\]{1,60}", name) else hashlib.sha256(name.encode()).hexdigest()[:32]


def _identify(origin: Mapping[str, Any]) -> str | None:
    platform, chat = origin.get("platform"), origin.get("chat_type")
    if origin.get("agent_context", "primary") != "primary" or chat == "webhook":
        return None
    if chat not in (None, "dm"):
        # All its members read the reply, so a group has a memory of its own and gets nobody's private one.
        return f"{platform}:group:{origin['chat_id']}" if origin.get("chat_id") else None
    if sender := origin.get("user_id_alt") or origin.get("user_id") or origin.get("chat_id"):
        return f"{platform}:{sender}"
    if platform == "api_server" and origin.get("gateway_session_key"):
        return f"{platform}:{origin['gateway_session_key']}"
    return "owner" if platform in LOCAL else None
