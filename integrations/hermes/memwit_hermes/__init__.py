"""memwit as the memory provider of Hermes."""

import sys
from pathlib import Path
from typing import Any

from .provider import MemwitProvider

# The library is imported only when it is used: `hermes memory setup` loads a plugin before it installs
# what that needs.
sys.path.insert(0, str(Path(__file__).with_name("lib")))


def register(context: Any) -> None:
    context.register_memory_provider(MemwitProvider())
