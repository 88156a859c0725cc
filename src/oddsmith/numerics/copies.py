"""Identical rows, which must never fall on both sides of a split."""

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints


def copy_groups(X: Floats) -> Ints:
    """Number the rows from 0 so that identical rows, and only those, share a number."""
    rows = np.ascontiguousarray(X + 0.0)  # adding 0.0 turns -0.0 into 0.0
    as_bytes = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    return np.unique(as_bytes, return_inverse=True)[1]
