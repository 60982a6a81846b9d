"""Geometric semantic GP with elitist replacement."""
