"""From what the user typed or passed to the detectors that enter a study or a model."""

import inspect
import io
import json
import pickle
import sys
from annotationlib import Format
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import decode_source
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.detectors.registry import BUILT_IN, detector
from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.seeds import digest
from oddsmith.plugins import adapters, pickling
from oddsmith.plugins.fingerprint import Fingerprint
from oddsmith.plugins.generators import seeded_globals
from oddsmith.plugins.loading import import_lazy_modules
from oddsmith.plugins.pyod_models import PYOD_MODELS
from oddsmith.plugins.references import home_of, locate, parse, with_params
from oddsmith.plugins.snapshot import Snapshot
lazy from oddsmith.numerics.geometry import Geometry

BASELINE_LIBRARIES = ("oddsmith", "pyod", "sklearn")
SOME_FEATURES = 10  # for setting up a detector that asks how many columns there are, before any are known


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A detector with its parameters, frozen as it was when named. Every fit starts from a fresh copy."""

    name: str
    reference: str | None  # such as "lof(k=20)" or "mine.py:score"; None for a Python object
    parameters: str  # those that were given, as text
    short_name: str | None  # of a built-in or of one of PyOD's
    fingerprint: str  # changes with the code, the parameters and the libraries' versions
    portable_fingerprint: str  # for a short name, the same whatever is installed
    snapshot: Snapshot = field(repr=False)
    pickled: bytes = field(repr=False)
    own: bool = False  # the user's, rather than a rival from a library
    scores_new_rows: bool = True
    named_by_user: bool = False
    group: str = ""  # the name without the parameters that a grid varies
    grid_point: dict[str, Any] = field(default_factory=dict)  # those parameters

    @property
    def built_in(self) -> bool:
        return self.short_name in BUILT_IN

    @property
    def package(self) -> str:
        """The installed libraries that it names, with their versions."""
        return ", ".join(sorted(self.snapshot.libraries))

    @property
    def source_files(self) -> dict[str, str]:
        """The text of the user's own files, under the paths that `import` finds them by."""
        texts = {}
        for module, file in self.snapshot.files.items():
            if file.path.endswith(".py"):
                depth = module.count(".") + (1 if file.package_folders is None else 2)
                texts["/".join(Path(file.path).parts[-depth:])] = decode_source(file.source)
        return texts

    def full_parameters(self) -> dict[str, Any]:
        """All its parameters, defaults included, as JSON can hold them. Imports the detector."""
        with self.context(0):
            found = adapters.parameters(*self.unpickle())
        return json.loads(json.dumps(found, default=_plain, skipkeys=True))

    def require_installed(self) -> None:
        if self.short_name in PYOD_MODELS:
            PYOD_MODELS[self.short_name].require_installed()

    def load(self) -> None:
        """In a worker: import the detector, taking the user's modules from the snapshot."""
        sys.meta_path.insert(0, self.snapshot)
        with self.context(0):
            self.unpickle()

    def unpickle(self) -> tuple[Any, dict[str, Any]]:
        target, params = pickle.loads(self.pickled)
        if self.built_in:
            return detector(target), params
        if self.short_name:
            model = PYOD_MODELS[target].load()
            quiet = {"verbose": 0} if "verbose" in inspect.signature(model).parameters else {}
            return model, quiet | params
        import_lazy_modules(self.snapshot)
        return target, params

    def fit(self, X: Floats | Geometry, seed: int = 0) -> adapters.Fitted:
        rows = X if isinstance(X, np.ndarray) else X.X
        context = partial(self.context, seed)
        with context():
            target, params = self.unpickle()
        with context():  # anew, since unpickling may have imported PyTorch
            model = adapters.instantiate(target, params, seed, rows.shape[1])
            return adapters.Fitted(rows, *adapters.fit(model, X), context)

    @contextmanager
    def context(self, seed: int) -> Iterator[None]:
        """What a plug-in's code runs in."""
        with ExitStack() as stack:
            if not self.built_in:
                stack.enter_context(seeded_globals(seed, self.snapshot.uses_torch))
            if self.short_name in PYOD_MODELS:  # some print every epoch, whatever `verbose` says
                stack.enter_context(redirect_stdout(io.StringIO()))
            yield


def resolve(
    wanted: Any,
    name: str | None = None,
    params: dict[str, Any] | None = None,
    grid: dict[str, list[Any]] | None = None,
) -> list[Algorithm]:
    """The algorithms for a reference such as `"lof(k=[10, 20])"`, a class, an estimator or a function."""
    params, grid, place = dict(params or {}), dict(grid or {}), None
    if isinstance(wanted, str):
        text = parse(wanted)
        for key, value in text.params.items():
            (grid if isinstance(value, list) else params)[key] = value
        name = name or text.name
        wanted, place = locate(text.place)
    stem = name or (place.rpartition(":")[2] if place else _own_name(wanted))
    for key, choices in grid.items():
        if not choices:
            raise InputError(f"The grid of {stem} gives no value for {key}.")
    algorithms = []
    for values in product(*grid.values()):
        from_grid = dict(zip(grid, values, strict=True))
        chosen = dict(sorted((params | from_grid).items()))
        shown = from_grid if name else chosen
        varied = {key: value for key, value in from_grid.items() if len(grid[key]) > 1}
        fixed = {key: value for key, value in shown.items() if key not in varied}
        reference = with_params(place, chosen) if place else None
        with seeded_globals(0):  # a detector may hold a global generator, whose state is not its own
            algorithm = _freeze(with_params(stem, shown), reference, wanted, chosen)
        algorithms.append(
            replace(algorithm, named_by_user=bool(name), group=with_params(stem, fixed), grid_point=varied)
        )
    return algorithms


def with_distinct_names(
    algorithms: Iterable[Algorithm], stored: Mapping[str, str] | None = None
) -> list[Algorithm]:
    """The algorithms without repeats, each under a name of its own. The first to ask for a name keeps it.

    `b.py:score` goes by that whole text where `score` is taken, here or in `stored`, which maps the names in
    a study to their references. A name that the user gave is never changed.
    """
    references = dict(stored or {})
    distinct: dict[str, Algorithm] = {}
    for algorithm in algorithms:
        if _name_is_taken(algorithm, references):
            home = home_of(algorithm.reference)
            algorithm = replace(algorithm, name=f"{home}:{algorithm.name}", group=f"{home}:{algorithm.group}")
        if distinct.setdefault(algorithm.name, algorithm).fingerprint != algorithm.fingerprint:
            raise InputError(
                f"Two different detectors are both called {algorithm.name!r}. Name one of them: "
                "--detector NAME=file.py:Object, or in Python detectors={'NAME': ...}."
            )
        references[algorithm.name] = algorithm.reference or ""
    return list(distinct.values())


def _name_is_taken(algorithm: Algorithm, references: dict[str, str]) -> bool:
    """Whether a detector from another file or module has its name, with any parameters."""
    home = home_of(algorithm.reference)
    if algorithm.named_by_user or not home or references.get(algorithm.name) == algorithm.reference:
        return False
    stem = algorithm.name.partition("(")[0]
    return any(
        name.partition("(")[0] == stem and home_of(other) != home for name, other in references.items()
    )


def _freeze(name: str, reference: str | None, target: Any, params: dict[str, Any]) -> Algorithm:
    """`target` is a short name or an object."""
    try:
        pickled = pickling.dumps((target, params))
    except Exception as error:
        raise InputError(
            f"{name} cannot be sent to a worker ({error}). "
            "Open files and locks, and import optional packages, inside its fit."
        ) from None
    parameters = with_params("", params)[1:-1]
    if isinstance(target, str):
        fingerprint, portable, snapshot = _fingerprints_of_short_name(target, params)
        algorithm = Algorithm(name, reference, parameters, target, fingerprint, portable, snapshot, pickled)
        # Without parameters there is nothing to refuse, so the detector is not even imported.
        if params and algorithm.built_in:
            detector(target, **params)
        elif params:
            _set_up(algorithm)
        return algorithm
    if hasattr(target, "get_params") and not inspect.isclass(target):
        parameters = " ".join(f"{target!r} {parameters}".split())
    found = Fingerprint((target, params))
    fingerprint, snapshot = found.value, found.snapshot
    algorithm = Algorithm(name, reference, parameters, None, fingerprint, fingerprint, snapshot, pickled)
    is_new_object = reference is None and _library(target) not in BASELINE_LIBRARIES
    own = is_new_object or found.holds_code or bool(snapshot.files)
    return replace(algorithm, own=own, scores_new_rows=adapters.scores_new_rows(_set_up(algorithm)))


def _fingerprints_of_short_name(name: str, params: dict[str, Any]) -> tuple[str, str, Snapshot]:
    """The fingerprint, the portable one, and the snapshot."""
    found, built_in = Fingerprint(params), BUILT_IN.get(name)
    portable = digest(name, built_in.version if built_in else "pyod", found.value if params else None)[:16]
    found.snapshot.add("oddsmith" if built_in else "pyod")
    if built_in:
        return portable, portable, found.snapshot
    if "torch" in PYOD_MODELS[name].needs:
        found.snapshot.add("torch")
    return digest(portable, *sorted(found.snapshot.libraries))[:16], portable, found.snapshot


def _set_up(algorithm: Algorithm) -> Any:
    """The unfitted detector, or a refusal of what cannot work."""
    algorithm.require_installed()
    try:
        with algorithm.context(0):
            target, params = algorithm.unpickle()
            model = adapters.instantiate(target, params, 0, SOME_FEATURES)
        if not hasattr(model, "fit") and params:
            inspect.signature(model, annotation_format=Format.STRING)  # raises on an unknown keyword
    except Exception as error:
        raise InputError(f"Cannot set up detector {algorithm.name}: {error.__cause__ or error}") from None
    fault = adapters.fault(model)
    if fault:
        raise InputError(f"{algorithm.name} cannot be a detector: {fault}.")
    return model


def _library(thing: Any) -> str:
    thing = thing.func if isinstance(thing, partial) else thing
    return str(getattr(thing, "__module__", "")).partition(".")[0]


def _own_name(thing: Any) -> str:
    if not adapters.looks_like_detector(thing):
        raise InputError(
            f"{thing!r:.60} is not a detector. Pass a name, a class, an estimator or a function."
        )
    if isinstance(thing, partial):
        plain = {key: value for key, value in thing.keywords.items() if isinstance(value, str | int | float)}
        return with_params(_own_name(thing.func), plain)
    return str(getattr(thing, "__name__", type(thing).__name__))


def _plain(value: Any) -> Any:
    """A parameter that JSON cannot hold, as a number or as short text without a memory address."""
    if getattr(value, "ndim", None) == 0:
        return value.item()
    if hasattr(value, "__qualname__") or type(value).__repr__ is object.__repr__:
        return getattr(value, "__qualname__", type(value).__qualname__)
    return " ".join(repr(value).split())[:200]
