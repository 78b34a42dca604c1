"""What the `files` import says of paths and of the names of locks."""

import re

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f-\x9f\\:*?"<>|\ud800-\udfff]|[. ]\Z')
_RESERVED = re.compile(r"\.git|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE | re.ASCII)
_LOCKS = re.compile(r"state/locks(/|\Z)", re.IGNORECASE | re.ASCII)
_CACHE = re.compile(r"(memory/users/[^/]+/)?cache/")


def _is_segment(name: str) -> bool:
    return not _FORBIDDEN.search(name) and 0 < len(name.encode()) <= 255 and not _RESERVED.fullmatch(name)


def is_path(path: str) -> bool:
    return all(map(_is_segment, path.split("/"))) and len(path.encode()) <= 1024 and not _LOCKS.match(path)


def is_lock_name(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9-]{1,64}", name)) and _is_segment(name)


def is_durable(path: str) -> bool:
    """Says whether a change must reach stable storage before it returns. A cache's need not."""
    return not _CACHE.match(path)
