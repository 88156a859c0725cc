"""A digest of a detector's code and state that is the same in every process.

It covers what would be sent to a worker. The pickle itself will not do, since it holds memory
addresses, random ids, line numbers and the order of sets.
"""

import io
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from oddsmith.numerics.seeds import digest
from oddsmith.plugins.pickling import SUBMODULES, Pickler
from oddsmith.plugins.snapshot import Snapshot, imports

# What Python and pydantic derive from a class. It holds line numbers and addresses, even in __doc__.
_DERIVED = {
    *("__module__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl", "__doc__"),
    *("__annotate_func__", "__annotations_cache__"),
    *(f"__pydantic_{part}__" for part in ("core_schema", "validator", "serializer", "parent_namespace")),
}


class Fingerprint:
    def __init__(self, thing: Any) -> None:
        self.snapshot = Snapshot()
        self.holds_code = False  # from a script or a notebook, which no file speaks for
        self._pickler = Pickler(io.BytesIO())
        self._seen: dict[int, tuple[str, Any]] = {}  # holding an object keeps its id from being reused
        state = self._digest(thing)
        code = sorted(file.source for file in self.snapshot.files.values())
        self.value = digest(state, *code, *sorted(self.snapshot.libraries))[:16]

    def _digest(self, thing: Any) -> str:
        if type(thing) in (str, bytes, bool, int, float, complex, NoneType):  # a subclass has code too
            return digest(thing)
        if id(thing) not in self._seen:
            self._seen[id(thing)] = "cycle", thing
            parts = [self._digest(part) for part in self._parts(thing)]
            if isinstance(thing, set | frozenset):
                parts.sort()
            self._seen[id(thing)] = digest(*parts), thing
        return self._seen[id(thing)][0]

    def _parts(self, thing: Any) -> Iterable[Any]:
        if type(thing) in (list, tuple) or isinstance(thing, set | frozenset):
            return thing
        if type(thing) is dict:
            return thing.items()
        if isinstance(thing, ModuleType):
            self.snapshot.add(thing.__name__)
            return [thing.__name__]
        if isinstance(thing, CodeType):
            for module in imports(thing):
                self.snapshot.add(module)
            return [thing.co_code, thing.co_names, thing.co_consts]
        if isinstance(thing, FunctionType | type):
            return self._definition(thing)
        return [type(thing), _steady_state(thing) or self._pickled_state(thing)]

    def _definition(self, thing: FunctionType | type) -> list[Any]:
        self.snapshot.add(thing.__module__ or "__main__")
        by_value = self._pickler.reducer_override(thing)
        if by_value is NotImplemented or thing.__module__ == "builtins":
            return self._imported(thing.__module__, thing.__qualname__)
        self.holds_code = self.holds_code or thing.__module__ in ("__main__", None)
        if isinstance(thing, FunctionType):
            state, attributes = by_value[2]  # its defaults, its closure and the globals that it uses
            for module in attributes.pop(SUBMODULES):  # which of a library's are loaded yet is no edit
                self.snapshot.add(module.__name__)
            return [thing.__code__, state, attributes]
        members = {name: value for name, value in vars(thing).items() if name not in _DERIVED}
        return [thing.__qualname__, thing.__bases__, members]

    def _pickled_state(self, thing: Any) -> list[Any]:
        reducer = self._pickler.dispatch_table.get(type(thing))
        recipe = reducer(thing) if reducer else thing.__reduce_ex__(4)
        if isinstance(recipe, str):  # it goes by name, as compiled functions do
            return self._imported(getattr(thing, "__module__", None) or "builtins", recipe)
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]

    def _imported(self, module: str, name: str) -> list[Any]:
        self.snapshot.add(module)
        file = self.snapshot.files.get(module)
        return [name, file.source if file else module]  # a file that is moved or renamed is not edited


def _steady_state(thing: Any) -> list[Any] | None:
    """What counts of an object whose pickle differs between processes. None for any other."""
    torch = sys.modules.get("torch")
    if torch and isinstance(thing, torch.TypedStorage):  # a tensor's numbers, pickled under their address
        return [thing.dtype, thing._untyped_storage]
    if torch and isinstance(thing, torch.UntypedStorage):
        return [torch.empty(0, dtype=torch.uint8).set_(thing.cpu()).numpy()]
    if type(thing) is np.ndarray and thing.dtype.names:  # the padding between fields holds leftovers
        return [{name: thing[name] for name in thing.dtype.names}]
    if type(thing) is np.ndarray and not thing.dtype.hasobject:
        return [thing.shape, thing.dtype.str, thing.tobytes()]
    if isinstance(thing, np.random.BitGenerator):
        entropy = getattr(thing.seed_seq, "entropy", None)
        if isinstance(entropy, int) and entropy.bit_length() > 96:  # NumPy's own 128 bits, not a chosen seed
            return ["unseeded"]
    if type(thing).__module__.startswith("numba.") and hasattr(thing, "__wrapped__"):  # it has a random id
        return [thing.__wrapped__, getattr(thing, "targetoptions", None)]
    return None
