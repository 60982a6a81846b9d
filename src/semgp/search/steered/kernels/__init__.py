"""The compiled inner loop of the steered search."""
