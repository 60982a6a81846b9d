"""Truth tables and circuits in files."""
