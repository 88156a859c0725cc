"""Parentsets to benchmarks: the three designs."""
