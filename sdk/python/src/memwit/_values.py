"""Python values as the JSON that the host takes."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from ._errors import MemwitError
from ._messages import StandIns, is_message


def well_formed(value: str) -> str:
    """Replaces lone surrogates, which UTF-8 cannot hold."""
    return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def lines(value: str | bytes | Mapping[str, object] | Iterable[Mapping[str, object]]) -> bytes:
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, str):
        return well_formed(value).encode()
    many = isinstance(value, Iterable) and not isinstance(value, Mapping)
    items: Iterable[object] = value if many else [value]
    stand_ins = StandIns()
    return "\n".join(to_json(stand_ins.put_in(it) if is_message(it) else it) for it in items).encode()


def to_json(value: object) -> str:
    try:
        return well_formed(json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain))
    except (TypeError, ValueError) as error:
        raise MemwitError("invalid-input", f"the argument is not JSON: {error}") from error


def texts(name: str, values: object) -> list[str]:
    """One string stands for a list of one, and never for its characters."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [text(name, value) for value in values]
    return [text(name, values)]


def given(**fields: object) -> dict[str, object]:
    return {name: field for name, field in fields.items() if field is not None}


def _plain(value: object) -> Any:
    if isinstance(value, datetime):
        # A time without a zone is local, as everywhere in Python.
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise MemwitError("invalid-input", f"`{name}` must be a string")
    return well_formed(value)


def optional_text(name: str, value: object) -> str | None:
    return None if value is None else text(name, value)


def integer(name: str, value: object, least: int = -(2**63)) -> int | None:
    if value is None or (isinstance(value, int) and least <= value < 2**63):
        return value
    bound = f", {least} or more" if least >= 0 else ""
    raise MemwitError("invalid-input", f"`{name}` must be a whole number of 64 bits{bound}")
