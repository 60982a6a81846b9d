"""Numba plumbing that every kernel shares: compilation, SIMD, random streams and threads."""
