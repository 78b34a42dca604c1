"""memwit as the memory provider of Hermes."""

import sys
from pathlib import Path
from typing import Any

from .provider import MemwitProvider

# The library is imported only when it is used, so that a package for another platform still loads and
# can say that it is not available.
sys.path.insert(0, str(Path(__file__).with_name("lib")))


def register(context: Any) -> None:
    context.register_memory_provider(MemwitProvider())
