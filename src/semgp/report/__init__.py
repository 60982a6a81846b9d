"""What people read about a model."""
