"""Where the model of search by meaning is kept, and how its published files are fetched."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ._data_folder import data_folder
from ._errors import MemwitError
from ._sources import Source
from .reports import MeaningInstalled
from .stores import DirectoryStore

_HUB = "https://huggingface.co"
#: The commit whose files the component's hashes are of.
_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_TIMEOUT_SECONDS = 60
_STEP_BYTES = 256 << 10


def meaning_store(chosen: str | os.PathLike[str] | None) -> DirectoryStore:
    """The folder that every host uses for this user, unless one was `chosen`."""
    return DirectoryStore(chosen or os.environ.get("MEMWIT_MEANING_DIR") or data_folder() / "meaning")


@dataclass(frozen=True)
class _HexSource(Source):
    """A file as hexadecimal digits, which wasmtime-py passes far faster than its bytes."""

    def read(self, offset: int, length: int) -> bytes:
        return super().read(offset // 2, length // 2).hex().encode()


def model_sources(wanted: MeaningInstalled, folder: Path) -> list[Source]:
    """The wanted files that `folder` holds. The component says what is missing."""
    names = [file["name"] for file in wanted["files"]]
    found = [Source.of(folder / name, name) for name in names if os.path.exists(folder / name)]
    return [_HexSource(it.path, f"{it.name}.hex", 2 * it.size, it.modified) for it in found]


@contextmanager
def downloaded(wanted: MeaningInstalled, on_progress: Callable[[int, int], object] | None) -> Iterator[Path]:
    """A temporary folder with the wanted files."""
    hub = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
    total = sum(file["size"] for file in wanted["files"])
    done = 0
    with TemporaryDirectory(prefix="memwit-") as folder:
        for file in wanted["files"]:
            # One byte more is enough for the component to refuse the file.
            for size in _save(f"{hub}/{wanted['model']}", Path(folder, file["name"]), file["size"] + 1):
                done += size
                if on_progress:
                    on_progress(done, total)
        yield Path(folder)


def _save(repository: str, path: Path, most: int) -> Iterator[int]:
    """Yields the size of each part that it has written."""
    # The modules for HTTP take a while to import, and most programs never download.
    from http.client import HTTPException

    try:
        with _get(repository, path.name) as answer, path.open("wb") as file:
            while part := answer.read(min(_STEP_BYTES, most - file.tell())):
                yield file.write(part)
    except (OSError, ValueError, HTTPException) as error:
        fix = "try again, or fetch the files yourself and give their `folder`"
        raise MemwitError("other", f"cannot download {path.name}: {error}; {fix}") from error


def _get(repository: str, name: str, revision: str = _REVISION) -> IO[bytes]:
    """Sends `HF_TOKEN` to the repository's origin alone, and so not to the hub's content network."""
    from urllib.error import HTTPError
    from urllib.parse import urlsplit
    from urllib.request import BaseHandler, Request, build_opener

    token = os.environ.get("HF_TOKEN", "").strip()
    # The error for a header that is not valid would quote it.
    if not re.fullmatch("[!-~]*", token):
        raise ValueError("HF_TOKEN has a character that no token has")

    class Token(BaseHandler):
        def http_request(self, request: Request) -> Request:
            if token and urlsplit(request.full_url)[:2] == urlsplit(repository)[:2]:
                request.add_unredirected_header("Authorization", f"Bearer {token}")
            return request

        https_request = http_request

    address = f"{repository}/resolve/{revision}/{name}"
    try:
        answer: IO[bytes] = build_opener(Token).open(address, timeout=_TIMEOUT_SECONDS)
    except HTTPError as error:
        error.close()
        # A mirror may have only the branch.
        if error.code in (403, 404) and revision != "main":
            return _get(repository, name, "main")
        if error.code == 401:
            raise ValueError("http status: 401; check HF_TOKEN, or unset it") from error
        raise
    return answer
