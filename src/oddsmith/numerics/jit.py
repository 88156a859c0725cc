"""The one way that loops are compiled.

numba renews a cached kernel only when the kernel's own file changes, so a kernel calls only kernels
of the same file. Kernels are serial and release the GIL; `threads.py` spreads them over cores.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba

from oddsmith.cache import cache_folder


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile on first call: `@kernel`, or `@kernel(fastmath=True)` with any of numba's options."""
    if function is None:
        return partial(kernel, **options)
    always: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**always, **options)(function)
    config: Any = numba.config
    # By default numba writes beside the source, and raises where it can write nowhere.
    theirs = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(cache_folder("kernels")), "UserProvidedCacheLocator"
    with suppress(RuntimeError):
        compiled.enable_caching()
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = theirs
    return compiled
