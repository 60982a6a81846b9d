"""The searches. They see numbers and expressions, never frames, files or terminals."""
