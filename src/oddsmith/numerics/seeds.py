"""Seeds and names that follow from content, so that the order of the work never shows in a result."""

import hashlib

import numpy as np

Content = str | int | float | bytes | np.ndarray | None


def digest(*parts: Content) -> str:
    """A SHA-256 of the parts, in hex. NumPy scalars count as the Python values that they equal."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            whole.update(f"{part.dtype.str}{part.shape}".encode())
            whole.update(np.ascontiguousarray(part).data)
        else:
            whole.update(repr(part.item() if isinstance(part, np.generic) else part).encode())
        whole.update(b"\0")
    return whole.hexdigest()


def derive_seed(*parts: Content) -> int:
    """A seed below 2**31, which every library accepts."""
    return int(digest(*parts)[:8], 16) >> 1
