"""A user's table made ready for a search: its columns, features, rows and splits."""
