"""Where the model of search by meaning is kept, and how its published files are fetched."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ._data_folder import data_folder
from ._errors import MemwitError
from ._sources import Source
from .reports import MeaningInstalled
from .stores import DirectoryStore

_HUB = "https://huggingface.co"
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
            name = file["name"]
            address = f"{hub}/{wanted['model']}/resolve/main/{name}"
            # One byte more is enough for the component to refuse the file.
            for size in _save(address, Path(folder, name), file["size"] + 1):
                done += size
                if on_progress:
                    on_progress(done, total)
        yield Path(folder)


def _save(address: str, path: Path, most: int) -> Iterator[int]:
    """Yields the size of each part that it has written."""
    # These take a while to import, and most programs never download.
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(address, timeout=_TIMEOUT_SECONDS) as answer, path.open("wb") as file:
            while part := answer.read(min(_STEP_BYTES, most - file.tell())):
                yield file.write(part)
    except (OSError, ValueError, HTTPException) as error:
        fix = "try again, or fetch the files yourself and give their `folder`"
        raise MemwitError("other", f"cannot download {path.name}: {error}; {fix}") from error
