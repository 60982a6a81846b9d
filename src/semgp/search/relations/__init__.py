"""Exact laws that linear algebra reads off a table: polynomial relations among its columns."""
