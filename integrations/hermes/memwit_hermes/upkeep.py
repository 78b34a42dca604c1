"""Maintains each workspace in the background, for as long as the process lives."""

import contextvars
import logging
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memwit import Memwit

#: memwit takes a session for finished when it has been idle this long, in seconds.
INTERVAL = 30 * 60
#: How long an exit waits. A job that is cut short keeps the steps that it finished.
PATIENCE = 5

_log = logging.getLogger("memwit")
#: For each folder, an event that is set between two rounds.
_resting: dict[Path, threading.Event] = {}


def start(folder: Path, memory: "Memwit") -> None:
    resting = threading.Event()

    def keep_up() -> None:
        while True:
            resting.clear()
            try:
                if error := memory.maintain_all().get("error"):
                    _log.warning("upkeep failed: %s", error["message"])
            except Exception as failure:
                _log.warning("upkeep failed: %s", failure)
            resting.set()
            time.sleep(INTERVAL)

    if _resting.setdefault(folder, resting) is resting:
        # The context says which of Hermes's profiles has the model.
        threading.Thread(target=contextvars.copy_context().run, args=[keep_up], daemon=True).start()


def settle(folder: Path) -> None:
    if folder in _resting:
        _resting[folder].wait(PATIENCE)
