"""Importing the user's modules and files.

They run with the global generators seeded, so that weights drawn on import are the same in every process.
"""

import importlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from oddsmith.errors import InputError
from oddsmith.numerics.seeds import digest
from oddsmith.plugins.generators import seeded_globals
from oddsmith.plugins.snapshot import Snapshot, imports


def import_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    with _seeded_for([name]):
        return importlib.import_module(name)


def run_file(path: Path) -> ModuleType:
    """The file as it is now, even if it was imported before."""
    _make_importable(path.parent)
    _refuse_hidden_siblings(path, seen={path})
    code = path.read_bytes()
    # Its own name lets the processes that it starts import it. That name may be another module's, though.
    free = "." not in path.stem and _origin(path.stem) == path
    name = path.stem if free else f"_oddsmith_plugin_{digest(str(path), code)[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    try:
        with _seeded_for(imports(code)):
            exec(compile(code, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def import_lazy_modules(snapshot: Snapshot) -> None:
    """Run the user's modules that are imported lazily, or they would draw on the first benchmark's seed."""
    for module in snapshot.files:
        if module in sys.lazy_modules:
            with suppress(Exception):  # a broken one is for its first use to meet, if it has one
                importlib.import_module(module)


@contextmanager
def _seeded_for(modules: Iterable[str]) -> Iterator[None]:
    with seeded_globals(0):  # looking for a module may run its package
        snapshot = Snapshot()
        for module in modules:
            snapshot.add(module)
    with seeded_globals(0, snapshot.uses_torch):
        yield
        import_lazy_modules(snapshot)


def _refuse_hidden_siblings(path: Path, seen: set[Path]) -> None:
    """With old/helper.py imported, new/mine.py would silently get it in place of new/helper.py."""
    for name in sorted({name.partition(".")[0] for name in imports(path.read_bytes())}):
        spec = PathFinder.find_spec(name, [str(path.parent)])
        sibling = Path(spec.origin).resolve() if spec and spec.origin else None
        if sibling is None or sibling in seen:
            continue
        found = _origin(name)
        if found != sibling:
            raise InputError(
                f"{path} imports {name}, which here means {found or 'another module'}, not {sibling}. "
                "Rename one of them, or add this detector to the study from a new process."
            )
        seen.add(sibling)
        if sibling.name == f"{name}.py":
            _refuse_hidden_siblings(sibling, seen)


def _origin(name: str) -> Path | None:
    spec = None if name == "__main__" else importlib.util.find_spec(name)
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
