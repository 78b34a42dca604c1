"""The `files` import on a directory, by the rules that let several hosts share one."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..._errors import MemwitError
from .._interface import Files
from .files import DirectoryFiles
from .folder import Root
from .link import private_folder
from .split import SplitFiles

#: `pathlib` turns `://` into `:/`.
_URL = re.compile(r"://|^\s*[a-z][a-z0-9+.-]+:/", re.IGNORECASE)


class DirectoryStore:
    """This keeps a workspace in a folder, which is created by the first write."""

    def __init__(self, dir: str | os.PathLike[str]) -> None:
        if not os.fspath(dir):
            raise MemwitError("invalid-input", "`dir` must name the workspace's folder")
        # The message does not quote it, since it may hold a password.
        if _URL.search(os.fsdecode(dir)):
            fix = "a workspace is a folder's path, a postgres:// URL as a string, or a store"
            raise MemwitError("invalid-input", f"a URL was given in place of a folder; {fix}")
        self.dir = Path(os.path.abspath(dir))
        #: Where private memory is, if the `memwit` command has split the workspace by now.
        self.private_folder = private_folder(self.dir)

    @contextmanager
    def begin(self) -> Iterator[Files]:
        files = DirectoryFiles(Root(self.private_folder or self.dir, 0o700))
        shared = DirectoryFiles(Root(self.dir, 0o777))
        try:
            yield SplitFiles(files, shared) if self.private_folder else files
        finally:
            files.locks.unlock_all()
            shared.locks.unlock_all()
