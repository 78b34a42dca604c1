"""What the first argument of `Memwit` may be."""

import os

from .stores import DirectoryStore, Store

StrPath = str | os.PathLike[str]

#: This is the workspace's own folder, a `postgres://` URL, or a store.
Location = StrPath | Store


def open_store(location: Location) -> Store:
    if isinstance(location, Store):
        return location
    if isinstance(location, str) and location.strip().startswith(("postgres://", "postgresql://")):
        # Its driver is an optional extra.
        from .stores.postgres import PostgresStore

        return PostgresStore(location)
    return DirectoryStore(location)
