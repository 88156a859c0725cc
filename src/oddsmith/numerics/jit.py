"""The one way that loops are compiled, and the cache that keeps them between runs.

Kernels are serial and release the GIL; `threads.py` spreads them over cores.
"""

import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from oddsmith.cache import cache_folder
from oddsmith.numerics.archive import replacing
from oddsmith.numerics.seeds import digest

OWN_IMPORT = re.compile(r"^(?:lazy )?from (oddsmith[\w.]*) import", re.MULTILINE)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile on first call: `@kernel`, or `@kernel(fastmath=True)` with any of numba's options."""
    if function is None:
        return partial(kernel, **options)
    always: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**always, **options)(function)
    with suppress(OSError):  # without its source, a kernel is compiled in every process
        if function.__closure__ is None:  # what a closure holds is in no source
            compiled._cache = KernelCache(function)
    return compiled


# Makes no array, so it counts no references: each count is a locked instruction, and slow to compile.
in_place_kernel: Any = partial(kernel, _nrt=False)
# The same, for a kernel that only kernels call.
subkernel: Any = partial(in_place_kernel, no_cpython_wrapper=True)


class KernelCache(NullCache):
    """One file for each compiled signature, named by everything that went into it.

    numba's own cache raises when the disk is full or a file is damaged, keeps an index that two processes
    can corrupt, and misses a change to a kernel in another file. Here any fault only means compiling again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__.replace('<locals>', '')}"
        self._sources = _source_digest(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = zlib.decompress(self._path(signature, context).read_bytes())  # verifies a checksum
            return CompileResult._rebuild(context, *pickle.loads(stored))
        except Exception:
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses that are this process's alone
            return
        with suppress(Exception), replacing(self._path(signature, compiled.target_context)) as draft:
            draft.write_bytes(zlib.compress(dumps(compiled._reduce()), 1))

    def _path(self, signature: Any, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        key = digest(self._sources, str(signature), *processor, numba.__version__, sys.version)
        return cache_folder("kernels") / f"{self._name}-{key[:24]}"


@cache
def _source_digest(file: str) -> str:
    """Changes with a module's source, and with that of all it imports from this package."""
    sources, files = {}, [file]
    for each in files:  # the list grows; lazy imports may lead in a circle
        if each not in sources:
            sources[each] = Path(each).read_text()
            specs = map(find_spec, OWN_IMPORT.findall(sources[each]))
            files += [spec.origin for spec in specs if spec and spec.origin]
    return digest(*sources.values())
