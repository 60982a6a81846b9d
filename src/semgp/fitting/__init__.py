"""Fitting a given formula to rows: the losses, the problem, and the constants."""
