"""A model as one SQL query."""

from semgp.export.sql.query import write

__all__ = ["write"]
