"""Workspaces in PostgreSQL, which hosts in any language can share."""

from ._builtin import PostgresStore

__all__ = ["PostgresStore"]
