"""Distances, neighbours, compiled kernels, threads and seeds."""
