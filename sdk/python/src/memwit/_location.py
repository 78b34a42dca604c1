"""What the first argument of `Memwit` may be."""

from ._options import StrPath
from .stores import DirectoryStore, Store
from .stores.postgres import PostgresStore

#: The workspace's own folder, a `postgres://` URL, or a store.
Location = StrPath | Store


def open_store(location: Location) -> Store:
    if isinstance(location, Store):
        return location
    if isinstance(location, str) and location.strip().startswith(("postgres://", "postgresql://")):
        return PostgresStore(location)
    return DirectoryStore(location)
