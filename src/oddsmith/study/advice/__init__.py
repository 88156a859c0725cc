"""The steps of `recommend` and `score`."""
