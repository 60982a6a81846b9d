"""The steered search: formulas grow where the residual points, and shrink where it allows."""
