"""Choosing among formulas: candidates in, one rule, and a front and a choice out."""
