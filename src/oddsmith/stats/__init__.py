"""Metrics, null distributions and linear models. Arrays in, numbers out."""
