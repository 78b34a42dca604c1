"""Where memwit keeps what belongs to the person who runs it."""

import os
import sys
from pathlib import Path


def data_folder() -> Path:
    named = os.environ.get("XDG_DATA_HOME", "")
    if sys.platform == "darwin":
        named = os.path.expanduser("~/Library/Application Support")
    elif not os.path.isabs(named):
        named = os.path.expanduser("~/.local/share")
    return Path(named, "memwit")
