"""A detector with the scaling that it gets, and the ones that `recommend` compares."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.plugins.algorithm import Algorithm, resolve, with_distinct_names
from oddsmith.tables.dependence import column_kinds
from oddsmith.tables.table import Table

DEFAULT = "auto"
ROBUST = "robust z-scored"
SCALINGS = (ROBUST, "robust min-max", "log-scaled", "unscaled")
# The first of equals is picked, so the steadier and quicker detectors come first.
GRID = (
    *(DEFAULT, "knn", "knn(k=[1, 20])", "lof", "lof(k=10)", "iforest", "iforest(subsample=256)", "egmm"),
    *("egmm(components=1)", "rkde", "abod", "ocsvm", "svdd", "loda", "tmd"),
)
BASELINES: dict[str, str] = {"tmd": f"tmd, {ROBUST}", "iforest": f"iforest, {ROBUST}"}
# auto scales for itself, and a forest's cuts are the same under any linear scaling.
_FEWER_SCALINGS = {DEFAULT: ("none",), "iforest": (ROBUST, "log-scaled")}


class Candidate(NamedTuple):
    algorithm: Algorithm
    scaling: str

    @property
    def name(self) -> str:
        return self.algorithm.name if self.scaling == "none" else f"{self.algorithm.name}, {self.scaling}"

    def suited_to(self, table: Table) -> Candidate:
        """The default detector is told which of the table's features stand for categories and gaps."""
        if not (is_auto(self.algorithm) and (table.categories or np.isnan(table.values).any())):
            return self
        params = self.algorithm.unpickle()[1] | {"column_kinds": column_kinds(table)}
        return self._replace(algorithm=resolve(DEFAULT, self.algorithm.name, params)[0])


def named_algorithms(detectors: Any) -> list[Algorithm]:
    """The user's detectors: none, one, a list, or a dict by name."""
    if detectors is None:
        return []
    if isinstance(detectors, Mapping):
        algorithms = [found for name, wanted in detectors.items() for found in resolve(wanted, name)]
    else:
        several = detectors if isinstance(detectors, list | tuple) else [detectors]
        algorithms = [found for wanted in several for found in resolve(wanted)]
    for algorithm in algorithms:
        algorithm.require_installed()
    return algorithms


def one_candidate(detector: Any) -> Candidate:
    """The detector named, or else the default, with the scaling that suits it."""
    algorithms = named_algorithms(detector) or resolve(DEFAULT)
    if len(algorithms) > 1:
        raise InputError(
            f"Give exactly one --detector, not {len(algorithms)}. `oddsmith recommend` compares several."
        )
    return Candidate(algorithms[0], _scalings(algorithms[0])[0])


def all_candidates(table: Table, added: Sequence[Algorithm]) -> list[Candidate]:
    """Those that share a scaling stand together, and the default is first."""
    algorithms = with_distinct_names([*named_algorithms(GRID), *added])
    return [
        Candidate(algorithm, scaling).suited_to(table)
        for scaling in ("none", *SCALINGS)
        for algorithm in algorithms
        if scaling in _scalings(algorithm)
    ]


def require_new_rows(algorithm: Algorithm) -> None:
    if not algorithm.scores_new_rows:
        raise InputError(
            f"{algorithm.name} scores only its own training rows, and a model must score new ones. "
            "Write it as f(training_rows, new_rows), or give it a decision_function."
        )


class BatchDependenceError(InputError):
    """A detector that can never be a model, as opposed to one that failed on some rows."""

    def __init__(self, algorithm: Algorithm) -> None:
        super().__init__(
            f"{algorithm.name} gives a row a score that depends on the other rows in its batch, so no "
            "threshold would hold for it and it cannot be a model. Choose another detector, or rank one "
            "table with `oddsmith score FILE --detector ...`."
        )


def family(algorithm: Algorithm) -> str:
    """The detector, without its parameters."""
    return (algorithm.reference or algorithm.name).partition("(")[0]


def is_auto(algorithm: Algorithm) -> bool:
    return algorithm.built_in and family(algorithm) == DEFAULT


def _scalings(algorithm: Algorithm) -> Sequence[str]:
    return _FEWER_SCALINGS.get(family(algorithm), SCALINGS) if algorithm.built_in else SCALINGS
