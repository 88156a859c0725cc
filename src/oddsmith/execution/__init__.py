"""Sandboxed workers, local or on Dask. Knows no science."""
