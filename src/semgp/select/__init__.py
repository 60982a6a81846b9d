"""Choosing among formulas: candidates in, one rule, a front and a choice out."""
