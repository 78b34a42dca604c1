from typing import Unpack

from ._caller import Caller
from ._location import Location, open_store
from ._methods.compaction import Compaction
from ._methods.facts import Facts
from ._methods.flushing import Flushing
from ._methods.inspection import Inspection
from ._methods.recording import Recording
from ._methods.retrieval import Retrieval
from ._methods.tools import Tools
from ._methods.users import Users
from ._methods.workspace import Workspace
from ._options import Options


class Memwit(Workspace, Recording, Flushing, Compaction, Retrieval, Facts, Inspection, Users, Tools):
    """One workspace, with a method for each export of the WIT.

    Each blocks, and returns the export's report or raises `MemwitError`. Threads may share one
    `Memwit`, and there is nothing to close.
    """

    def __init__(self, dir: Location, **options: Unpack[Options]) -> None:
        """`dir` is the workspace's own folder, a `postgres://` URL or a store. Only `init` creates it."""
        self._caller = Caller(open_store(dir), options)

    def with_options(self, **options: Unpack[Options]) -> "Memwit":
        """The same workspace with some options changed, such as for another user."""
        return Memwit(self._caller.store, **(self._caller.options | options))
