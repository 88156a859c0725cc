"""What `recommend` compares: detectors, their main parameters and the scalings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from oddsmith.detectors.plugins import Entrant, resolve
from oddsmith.detectors.scaling import SCALINGS
from oddsmith.errors import InputError

# The first of equals is picked, so the steadier and quicker detectors come first.
GRID = (
    *("knn", "knn(k=[1, 20])", "lof", "lof(k=10)", "iforest", "iforest(subsample=256)", "egmm"),
    *("egmm(components=1)", "rkde", "abod", "ocsvm", "svdd", "loda", "tmd"),
)
BASELINES = {"tmd": "tmd, z-scored", "iforest": "iforest, z-scored"}


class Candidate(NamedTuple):
    entrant: Entrant
    scaling: str

    @property
    def name(self) -> str:
        return f"{self.entrant.name}, {self.scaling}"

    @property
    def family(self) -> str:
        """The detector, without its parameters."""
        return (self.entrant.reference or self.entrant.name).partition("(")[0]


def own_entrants(detectors: Any) -> list[Entrant]:
    """The user's detectors: none, one, a list, or a dict by name."""
    if isinstance(detectors, Mapping):
        return [entrant for name, wanted in detectors.items() for entrant in resolve(wanted, name)]
    listed = [] if detectors is None else detectors if isinstance(detectors, list | tuple) else [detectors]
    return [entrant for wanted in listed for entrant in resolve(wanted)]


def candidates(own: Sequence[Entrant] = ()) -> list[Candidate]:
    entrants = {entrant.name: entrant for entrant in own_entrants(GRID)}
    for entrant in own:
        if not entrant.scores_new_rows:
            raise InputError(
                f"{entrant.name} scores only the rows that it is fitted on, and a model must score new ones. "
                "Write it as f(training_rows, new_rows), or give it a decision_function."
            )
        if entrant.name in entrants and entrant.reference:
            entrant = replace(entrant, name=entrant.reference)
        if entrants.setdefault(entrant.name, entrant).fingerprint != entrant.fingerprint:
            raise InputError(
                f"Another detector is already called {entrant.name!r}. Name yours: "
                "--detector NAME=file.py:Object, or in Python detectors={'NAME': ...}."
            )
    every = [Candidate(entrant, scaling) for scaling in SCALINGS for entrant in entrants.values()]
    # A forest's cuts are the same under any linear scaling.
    return [each for each in every if each.family != "iforest" or each.scaling in ("z-scored", "log-scaled")]
