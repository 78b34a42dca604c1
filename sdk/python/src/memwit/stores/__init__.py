"""The places where a workspace can be kept, and what a store of your own needs.

`memwit.stores.postgres` has the store for PostgreSQL, and `memwit.stores.contract` the tests for yours.
"""

from ._builtin import DirectoryStore
from ._interface import Condition, Entry, Excerpt, FailureKind, Files, Store, StoreError, Written, is_durable
from ._memory import MemoryStore

__all__ = [
    "Condition",
    "DirectoryStore",
    "Entry",
    "Excerpt",
    "FailureKind",
    "Files",
    "MemoryStore",
    "Store",
    "StoreError",
    "Written",
    "is_durable",
]
