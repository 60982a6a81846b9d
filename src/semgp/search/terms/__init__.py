"""Sums of small bounded terms, for tables that follow no law."""
