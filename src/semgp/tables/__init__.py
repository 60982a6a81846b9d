"""Users' files to data frames."""
