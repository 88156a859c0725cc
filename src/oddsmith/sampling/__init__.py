"""Parentsets to benchmarks: the five designs."""
