"""The global random generators, which many plug-ins draw from and some reseed."""

import random
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

import numpy as np

_in_use = threading.RLock()


@contextmanager
def seeded_globals(seed: int, uses_torch: bool = False) -> Iterator[None]:
    """Seed the generators of Python, NumPy and a loaded PyTorch for a block, then put them back."""
    # Imported inside the block, PyTorch would take its seed from the system.
    if uses_torch or re.search(r" torch\b", " ".join(["", *sys.lazy_modules])):
        with suppress(ImportError):
            import_module("torch")
    with _in_use, ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        random.seed(seed)
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        torch = sys.modules.get("torch")
        if torch:
            restore.enter_context(torch.random.fork_rng(devices=range(torch.cuda.device_count())))
            torch.manual_seed(seed)
        yield
