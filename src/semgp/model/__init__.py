"""The fitted model, its columns and its file."""
