"""The modules that a detector needs.

Installed libraries count by name and version. The user's files count by content and travel with the
detector, so a worker needs no shared disk, and an edit in the middle of a run cannot change its results.
"""

import ast
import importlib.abc
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from oddsmith import __version__
from oddsmith.errors import InputError
from oddsmith.numerics.seeds import digest


class SourceFile(NamedTuple):
    path: str
    code: bytes
    package_folders: list[str] | None


class Snapshot(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self) -> None:
        self.files: dict[str, SourceFile] = {}  # by module
        self.libraries: set[str] = set()  # each with its version

    def add(self, module: str) -> None:
        """Record a module and, if it is the user's, all that it imports."""
        top = module.partition(".")[0]
        if module in self.files or top in sys.stdlib_module_names or top == "__main__":
            return
        if top == "oddsmith" or _is_installed(top):
            self.libraries.update(releases(top))
            return
        spec = _find(module)
        if spec is None:
            return
        path = spec.origin if spec.has_location else None
        if path and not Path(path).is_file():
            raise InputError(
                f"{module} came from {path}, which is no file now. Put it there, or restart Python."
            )
        code = Path(path).read_bytes() if path else b""
        if path and not path.endswith(".py"):  # the user's compiled extension
            self.libraries.add(f"{module} {digest(code)[:8]}")
            return
        folders = spec.submodule_search_locations
        self.files[module] = SourceFile(path or module, code, None if folders is None else list(folders))
        for imported in filter(None, [spec.parent, *imports(code, spec.parent or "")]):
            self.add(imported)

    @property
    def uses_torch(self) -> bool:
        return any(library.startswith("torch ") for library in self.libraries)

    def texts(self) -> dict[str, str]:
        """The user's files, under the paths that `import` finds them by."""
        texts = {}
        for module, file in self.files.items():
            if file.path.endswith(".py"):
                depth = module.count(".") + (1 if file.package_folders is None else 2)
                texts["/".join(Path(file.path).parts[-depth:])] = importlib.util.decode_source(file.code)
        return texts

    def install(self) -> None:
        """From now on, import the user's modules from this snapshot."""
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.files:
            return None
        file = self.files[name]
        loader: Any = self  # the stubs still ask for load_module, which Python has dropped
        return importlib.util.spec_from_file_location(
            name, file.path, loader=loader, submodule_search_locations=file.package_folders
        )

    def exec_module(self, module: ModuleType) -> None:
        file = self.files[module.__name__]
        exec(compile(file.code, file.path, "exec"), vars(module))


def imports(code: bytes, package: str = "") -> Iterator[str]:
    """The dotted names that a file imports, anywhere in it. Some may be no modules."""
    with suppress(SyntaxError, ImportError):  # a broken file is for its importer to meet, if it ever does
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield module
                yield from (f"{module}.{alias.name}" for alias in node.names)


@cache
def releases(top: str) -> list[str]:
    """The installed packages that provide a top-level module, as in "scikit-learn 1.6.1"."""
    if top == "oddsmith":
        return [f"oddsmith {__version__}"]
    with suppress(metadata.PackageNotFoundError):
        return [_release(top)]
    return [_release(name) for name in _distributions().get(top, ())]


def _release(name: str) -> str:
    package = metadata.distribution(name)
    if package.read_text(
        "direct_url.json"
    ):  # from a folder or a repository: it may change and keep its number
        return f"{name} {package.version} ({digest(package.read_text('RECORD'))[:8]})"
    return f"{name} {package.version}"


def _find(module: str) -> ModuleSpec | None:
    with suppress(Exception):  # looking for a.b imports a
        return importlib.util.find_spec(module)
    return None


def _is_installed(top: str) -> bool:
    spec = _find(top)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)


_distributions = cache(metadata.packages_distributions)  # slow: it reads every package's list of files
