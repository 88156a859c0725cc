"""Fitted detectors on one scale, so that their scores can be averaged and thresholded."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.tables.scaling import Scaling

Fit = Callable[[Algorithm, Floats | Geometry, int], Any]  # `Algorithm.fit`, or the same in a sandbox


@contextmanager
def naming_failures(algorithm: Algorithm) -> Iterator[None]:
    """Anyone's detector may fail in any way. Say which one did."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(f"{algorithm.name} failed on these rows. {type(error).__name__}: {error}") from error


@dataclass(eq=False)
class Member:
    """One detector of a model. It is fitted when it first scores."""

    algorithm: Algorithm
    scaling: Scaling
    training: Floats  # unscaled
    seed: int
    reference: Floats  # its scores for normal rows that it was not fitted on
    fit: Fit = Algorithm.fit

    @classmethod
    def of(
        cls, algorithm: Algorithm, scaling: str, training: Floats, seed: int, fit: Fit = Algorithm.fit
    ) -> Member:
        """A member whose `reference` is still to be measured."""
        return cls(algorithm, Scaling.fit(scaling, training), training, seed, np.empty(0), fit)

    @cached_property
    def _fitted(self) -> Any:
        return self.fit(self.algorithm, self.scaling.apply(self.training), self.seed)

    def raw(self, X: Floats) -> Floats:
        """The detector's own scores for new rows."""
        with naming_failures(self.algorithm):
            return self._fitted.decision_function(self.scaling.apply(X)) if len(X) else np.empty(0)

    def raw_of_training(self) -> Floats:
        with naming_failures(self.algorithm):
            return self._fitted.decision_scores_


def rank(raw: Floats, reference: Floats) -> Floats:
    """About the share of the `reference` scores that are lower. It keeps rising toward 1 beyond them all."""
    values, shares = _shares_below(reference)
    beyond = np.log1p(np.maximum(raw - values[-1], 0) / (np.ptp(values) or 1))
    return np.interp(raw, values, shares) + (1 - shares[-1]) * beyond / (1 + beyond)


def unrank(ranks: Floats, reference: Floats) -> Floats:
    """The detector's own scores that have these ranks."""
    values, shares = _shares_below(reference)
    beyond = np.maximum(ranks - shares[-1], 0) / np.maximum(1 - ranks, 1e-12)
    return np.interp(ranks, shares, values) + np.expm1(np.minimum(beyond, 50)) * (np.ptp(values) or 1)


def _shares_below(reference: Floats) -> tuple[Floats, Floats]:
    values, counts = np.unique(reference, return_counts=True)
    return values, (counts.cumsum() - (counts - 1) / 2) / (len(reference) + 1)


def mean_ranks(raw: Iterable[Floats], references: Iterable[Floats]) -> Floats:
    return np.mean([rank(*pair) for pair in zip(raw, references, strict=True)], axis=0)


def ranks_under(members: Sequence[Member], X: Floats) -> Floats:
    """The ranks are among fixed rows, so that no row's score depends on its batch."""
    return mean_ranks((member.raw(X) for member in members), (member.reference for member in members))


def with_novelty(ranks: Floats, novelty: Floats) -> Floats:
    """Raise the rows that show something new, which a detector may be blind to.

    `novelty` is the share of normal rows that show something as new. Among equally new rows, the
    detector's order stands.
    """
    return np.maximum(ranks, 1 - novelty * (2 - ranks))
