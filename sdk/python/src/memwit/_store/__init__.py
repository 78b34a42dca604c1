"""The `files` import on a directory. `wit/imports.wit` specifies it."""

from .directory import Directory
from .rules import Condition, Entry, Failure

__all__ = ["Condition", "Directory", "Entry", "Failure"]
