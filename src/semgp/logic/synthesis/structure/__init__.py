"""First circuits from structure that a table has in any order and polarity of its columns."""
