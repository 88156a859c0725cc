"""The modules that a detector needs.

Installed libraries count by name and version. The user's files count by content and travel with the
detector, so a worker needs no shared disk, and an edit in the middle of a run cannot change its results.
"""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, SourceFileLoader
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType
from typing import Any

from oddsmith import __version__
from oddsmith.errors import InputError
from oddsmith.numerics.seeds import digest


class SourceFile(SourceFileLoader):
    """Loads one of the user's modules as it was when it was read."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__(spec.name, spec.origin or spec.name)
        self.source = Path(self.path).read_bytes() if spec.has_location else b""  # a folder may have no file
        folders = spec.submodule_search_locations
        self.package_folders = None if folders is None else list(folders)

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.source, self.path, "exec")


class Snapshot:
    """In `sys.meta_path`, it makes `import` take the user's modules from here."""

    def __init__(self) -> None:
        self.files: dict[str, SourceFile] = {}  # by module
        self.libraries: set[str] = set()  # each with its version

    def add(self, module: str) -> None:
        """Record a module and, if it is the user's, all that it imports."""
        top = module.partition(".")[0]
        if module in self.files or top in sys.stdlib_module_names or top in ("", "__main__"):
            return
        if top == "oddsmith" or _is_installed(top):
            self.libraries.update(releases(top))
            return
        spec = _find(module)
        if spec is None:
            return
        try:
            file = SourceFile(spec)
        except OSError as error:
            raise InputError(f"Cannot read {module} ({error}). Put it back, or restart Python.") from None
        if spec.has_location and not file.path.endswith(".py"):  # the user's compiled extension
            self.libraries.add(f"{module} {digest(file.source)[:8]}")
            return
        self.files[module] = file
        for imported in (spec.parent or "", *imports(file.source, spec.parent)):
            self.add(imported)

    @property
    def uses_torch(self) -> bool:
        return any(library.startswith("torch ") for library in self.libraries)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.files:
            return None
        file: Any = self.files[name]  # the stubs still ask a loader for load_module, which Python has dropped
        return importlib.util.spec_from_file_location(
            name, file.path, loader=file, submodule_search_locations=file.package_folders
        )


def imports(code: bytes | CodeType, package: str | None = None) -> Iterator[str]:
    """The dotted names that a file or a function imports, anywhere in it. Some may be no modules."""
    try:
        code = compile(code, "<detector>", "exec") if isinstance(code, bytes) else code
    except SyntaxError:  # a broken file is for its importer to meet, if it ever does
        return
    for kind, statement in ModuleFinder().scan_opcodes(code):
        if kind != "store":
            level: int = statement[0] if kind == "relative_import" else 0
            names, module = statement[-2:]
            with suppress(ImportError):  # a relative import may have no package to start from
                module = importlib.util.resolve_name("." * level + module, package)
                yield module
                yield from (f"{module}.{name}" for name in names or ())
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from imports(inner, package)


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
    # One that came from a folder or a repository may change and keep its number.
    if package.read_text("direct_url.json"):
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
