"""What a detector is made of: a fingerprint of its code and state, and the user's own source files.

Installed libraries count by name and version. The user's files count by content and travel with the
detector, so a worker needs no shared disk, and an edit in the middle of a run cannot change its results.
"""

import ast
import dis
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from oddsmith import __version__
from oddsmith.numerics.seeds import digest


class SourceFile(NamedTuple):
    path: str
    code: bytes
    package_folders: list[str] | None


class Snapshot(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, thing: Any) -> None:
        self.files: dict[str, SourceFile] = {}
        libraries: dict[str, str] = {}
        state = _Walk(self.files, libraries).describe(thing)
        code = sorted(file.code for file in self.files.values())
        self.fingerprint = digest(state, *code, *sorted(libraries.values()))[:16]

    def install(self) -> None:
        """From now on, import the user's modules from this snapshot."""
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Any = None, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        if file := self.files.get(name):
            return importlib.util.spec_from_file_location(
                name, file.path, loader=self, submodule_search_locations=file.package_folders
            )
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = self.files[module.__name__]
        exec(compile(file.code, file.path, "exec"), vars(module))


class _Walk:
    """Describes objects alike in every process, and notes the modules that they come from."""

    def __init__(self, files: dict[str, SourceFile], libraries: dict[str, str]) -> None:
        self._files, self._libraries = files, libraries
        self._seen: dict[int, tuple[str, Any]] = {}

    def describe(self, thing: Any) -> str:
        if isinstance(thing, str | bytes | int | float | complex | None):
            return digest(repr(thing))
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return digest(repr(thing.shape), str(thing.dtype), thing.tobytes())
        if id(thing) not in self._seen:
            self._seen[id(thing)] = "cycle", thing  # holding it keeps its id from being reused
            parts = list(map(self.describe, self._parts(thing)))
            self._seen[id(thing)] = (
                digest(*(sorted(parts) if isinstance(thing, set | frozenset) else parts)),
                thing,
            )
        return self._seen[id(thing)][0]

    def _parts(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, list | tuple | set | frozenset):
            yield from thing
        elif isinstance(thing, dict):
            yield from thing.items()
        elif isinstance(thing, ModuleType):
            self._note(thing.__name__)
            yield thing.__name__
        elif isinstance(thing, CodeType):
            for step in dis.get_instructions(thing):
                if step.opname == "IMPORT_NAME" and step.argval:
                    self._note(step.argval)
            yield from (thing.co_code, thing.co_names, thing.co_consts)
        elif isinstance(thing, FunctionType | type):
            yield from self._definition(thing)
        elif isinstance(thing, staticmethod | classmethod):
            yield thing.__func__
        elif isinstance(thing, property):
            yield thing.fget
        elif inspect.isfunction(wrapped := getattr(thing, "__wrapped__", None)):
            yield wrapped  # numba's and functools' wrappers hold caches and random ids
        else:
            yield type(thing)
            with suppress(TypeError):  # what cannot be pickled has no state that could travel
                recipe = thing.__reduce_ex__(4)
                yield (
                    recipe
                    if isinstance(recipe, str)
                    else [list(p) if isinstance(p, Iterator) else p for p in recipe]
                )

    def _definition(self, thing: FunctionType | type) -> Iterator[Any]:
        yield thing.__qualname__
        home = thing.__module__ or "__main__"
        # What is defined in a script, a notebook or another function has no file to speak for it alone.
        loose = "<" in thing.__qualname__ or not self._note(home)
        if isinstance(thing, type):
            if loose:
                yield thing.__bases__
                yield {name: value for name, value in vars(thing).items() if name not in _BOOKKEEPING}
        elif loose or home in self._files:
            yield from (thing.__code__, thing.__defaults__, thing.__kwdefaults__)
            yield [cell.cell_contents for cell in thing.__closure__ or ()]
            if loose:
                yield {
                    name: thing.__globals__[name]
                    for name in _names(thing.__code__)
                    if name in thing.__globals__
                }

    def _note(self, name: str) -> bool:
        """Record a module and all of the user's that it imports. False if it cannot be imported by name."""
        if name in self._files or (top := name.partition(".")[0]) in sys.stdlib_module_names:
            return True
        if top == "oddsmith" or _is_installed(top):
            self._libraries[top] = _version(top)
            return True
        spec = _find(name)
        if spec is None or not (spec.has_location or spec.submodule_search_locations is not None):
            return False
        path = spec.origin if spec.has_location else None
        if path and not path.endswith(".py"):
            self._libraries[name] = digest(Path(path).read_bytes())  # the user's compiled extension
            return True
        folders = None if spec.submodule_search_locations is None else list(spec.submodule_search_locations)
        self._files[name] = SourceFile(path or name, Path(path).read_bytes() if path else b"", folders)
        for imported in (name.rpartition(".")[0], *_imports(self._files[name].code, spec.parent or "")):
            if imported:
                self._note(imported)
        return True


_BOOKKEEPING = {"__module__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def _names(code: CodeType) -> list[str]:
    inner = (
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    )
    return [*code.co_names, *inner]


def _imports(code: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _find(name: str) -> importlib.machinery.ModuleSpec | None:
    with suppress(ImportError, ValueError):
        return None if name == "__main__" else importlib.util.find_spec(name)
    return None


def _is_installed(top: str) -> bool:
    spec = _find(top)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any(
        {"site-packages", "dist-packages"} & set(Path(place).parts)
        or place.startswith(sysconfig.get_path("stdlib"))
        for place in places
    )


@cache
def _version(top: str) -> str:
    if top == "oddsmith":
        return f"oddsmith {__version__}"
    return " ".join(f"{name} {metadata.version(name)}" for name in sorted(set(_distributions().get(top, ()))))


_distributions = cache(metadata.packages_distributions)
