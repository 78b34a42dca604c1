from typing import Any

CONFIG: dict[str, Any] = {}


def load_config() -> dict[str, Any]:
    return CONFIG
