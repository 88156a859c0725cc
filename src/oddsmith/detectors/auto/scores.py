"""All the cheap scores, fitted to one sample of reference rows and put on one scale.

Wherever a function takes `own`, it holds each row's place in the reference, or -1 for any other row. A
reference row is scored without itself, so that its scores compare with those of new rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.detectors.auto.bulk import Bulk
from oddsmith.detectors.auto.columns import Marginals
from oddsmith.detectors.auto.gaussian import Gaussian
from oddsmith.detectors.auto.neighbours import Space, Surroundings, neighbour_means
from oddsmith.detectors.auto.pooling import Pooling
from oddsmith.numerics.arrays import Floats, Ints, Mask

WIDEST = 192  # wider tables are projected to this many random directions before distances are taken
MOST_TRAINED_ROWS = 3000  # the network never saw a much larger reference, so it is told of none
DESCRIBED = (  # the scores whose distribution over the reference rows describes the table
    "local: core group",
    "local: 5 nearest",
    "range: group of 24",
    "range: 5 nearest",
    "cell tail: mean",
    "cell offset: most unusual",
    "cell gap: mean",
    "cell step: max",
)


class View(NamedTuple):
    """Some rows in each of the forms that the scores need."""

    cells: dict[str, Floats]  # what each column alone says, constant ones included
    worst_cell: Floats  # how gross it is
    values: Floats  # standardised and softened
    points: Floats  # the same, projected if the table is wide
    by_range: Floats


class Measured(NamedTuple):
    """Scores of whole rows, scores of their cells, and how gross each row's worst value is."""

    rows: dict[str, Floats]
    cells: dict[str, Floats]
    grossness: Floats


class ScoreBank:
    """Gives the network its inputs. `reference` is in random order.

    The `derived` columns hold no amounts, but what the encoder made of labels and gaps.
    """

    def __init__(self, reference: Floats, rng: np.random.Generator, derived: Sequence[int] = ()) -> None:
        self.derived = list(derived)
        self.marginals = Marginals(reference, derived)
        varies = self.marginals.varies
        self.used = np.flatnonzero(varies) if varies.any() else np.arange(1)
        d = len(self.used)
        self.projection = rng.choice([-1.0, 1.0], (d, WIDEST)) / np.sqrt(d) if d > WIDEST else None
        self.ranges = np.maximum(self.marginals.bulk.high - self.marginals.bulk.low, 1)[self.used]

        own = np.arange(len(reference))
        view = self._view(reference, own)
        self.values = np.ascontiguousarray(view.values, np.float32)
        self._fit_models(view)
        found = {name: space.own_surroundings for name, space in self.spaces.items()}
        self.remote = Bulk.of(_remoteness(found, self.robust.log_distance(view.points, self.trimmed)))
        measured = self._measure(view, own, found)
        self.pools = {name: Pooling(cells) for name, cells in measured.cells.items()}
        named = self._row_scores(measured)
        self._fit_scales(named, measured.grossness)
        self.own_inputs = self._on_one_scale(named, measured.grossness)

    def inputs(self, X: Floats, own: Ints) -> tuple[Floats, Floats]:
        """The rows' scores in the order of `names`, and how much more gross each is than is usual here."""
        measured = self._measure(self._view(X, own), own)
        return self._on_one_scale(self._row_scores(measured), measured.grossness)

    def _on_one_scale(self, named: dict[str, Floats], grossness: Floats) -> tuple[Floats, Floats]:
        scores = np.column_stack(list(named.values())).astype(np.float32)
        standard = np.arcsinh((scores - self.median) / self.spread)
        table = np.tile(np.array([*self.table.values()], np.float32), (len(scores), 1))
        return np.hstack([standard, table]), (grossness - self.usual_grossness).clip(min=0)

    def _fit_models(self, view: View) -> None:
        cells, points = view.cells, view.points
        n, d = points.shape
        ridge = 0.01 + 0.5 * d / n
        oddness = _standard(cells["sparsity"][:, self.used].mean(axis=1, dtype=float))
        oddness += _standard(np.log((points * points).mean(axis=1) + 0.1))
        distance = oddness
        for _ in range(4):  # the concentration steps of the minimum covariance determinant
            self.trimmed = _lowest(distance, 0.7)
            self.robust = Gaussian(points, self.trimmed, ridge)
            distance = self.robust.log_distance(points, self.trimmed)
        self.oddness = _standard(oddness + _standard(distance))
        core = _lowest(self.oddness, 0.75)
        self.plain = Gaussian(points, np.ones(n), 1e-4 + 0.1 * (d / n) ** 2)
        by_range = Space(view.by_range, core, self.oddness)

        # In the local space, directions count for much if neighbours agree on them.
        steps = points[:, None] - points[by_range.own_surroundings.near[:, [min(1, n - 2), min(4, n - 2)]]]
        weights = np.repeat(core, steps.shape[1])
        self.local = Gaussian(steps.reshape(-1, d), weights, (0.02 + d / n) * (steps**2).mean() + 1e-4)
        self.spaces = {"range": by_range, "local": Space(self.local.whiten(points), core, self.oddness)}

    def _fit_scales(self, named: dict[str, Floats], grossness: Floats) -> None:
        scores = np.array([*named.values()], np.float32)
        self.median, self.spread = np.median(scores, axis=1), scores.std(axis=1) + 0.02
        # Where many rows have a gross value, as in sparse tables, having one says little.
        self.usual_grossness = max(float(np.quantile(grossness, 0.85)), 0.3)
        self.table = self._describe_table(named)
        self.names = [*named, *(f"table: {name}" for name in self.table)]

    def _describe_table(self, named: dict[str, Floats]) -> dict[str, float]:
        """Facts that let the network weigh the scores table by table. Each is about 0, give or take 1."""
        facts = {
            "rows": np.log(min(len(self.values), MOST_TRAINED_ROWS)) - 6.3,
            "columns": np.log(min(len(self.used), 256)) - 2.2,
            "copies": 3 * np.mean(self.spaces["range"].own_surroundings.distance[:, 0] == 0),
        }
        for name in DESCRIBED:
            standard = _standard(named[name].astype(float))
            facts[f"spread of {name}"] = np.log(named[name].std() + 0.02) + 1
            facts[f"skew of {name}"] = np.arcsinh((standard**3).mean())
            facts[f"agreement of {name}"] = 2 * (standard * self.oddness).mean() - 1
        return facts

    def _view(self, X: Floats, own: Ints) -> View:
        def projected(points: Floats) -> Floats:
            return points if self.projection is None else points @ self.projection

        Z = self.marginals.standardise(X)
        cells, Z = self.marginals.cells(Z, own >= 0), Z[:, self.used]
        gross = np.maximum(cells["excess"], grossness_of_surprise(cells["unseen"]))
        # A label of one row in twenty may be far rarer than all the others, and is still nothing gross.
        most = grossness_of_surprise(np.abs(X[:, self.derived]))
        gross[:, self.derived] = np.minimum(gross[:, self.derived], most)
        values, by_range = softened(Z), 4 * (Z / self.ranges).clip(-10, 10)
        return View(cells, gross.max(axis=1), values, projected(values), projected(by_range))

    def _measure(self, view: View, own: Ints, found: dict[str, Surroundings] | None = None) -> Measured:
        (cells, worst_cell, values, points, by_range), fitted = view, own >= 0
        coordinates = {"range": by_range, "local": self.local.whiten(points)}
        found = found or {name: space.search(coordinates[name], own) for name, space in self.spaces.items()}
        rows = {
            f"{name}: {score}": values
            for name, space in self.spaces.items()
            for score, values in space.scores(coordinates[name], found[name]).items()
        }
        rows["gaussian: from median"] = 0.5 * np.log((points * points).mean(axis=1) + 0.01)
        rows["gaussian: plain"] = self.plain.log_distance(points, fitted)
        rows["gaussian: robust"] = self.robust.log_distance(points, fitted & self.trimmed[own])

        remoteness = _remoteness(found, rows["gaussian: robust"])
        grossness = np.maximum(worst_cell, self.remote.excess(remoteness, fitted).max(axis=1))

        cells = {name: values[:, self.used] for name, values in cells.items()}
        cells["excess"] = cells["excess"].clip(max=3)
        offsets = values.astype(np.float32) - neighbour_means(self.values, found["range"].near)
        cells["offset"] = np.log(np.abs(offsets) + 0.03)
        residuals = self.plain.residuals(points, fitted) if self.projection is None else values
        cells["residual"] = np.log1p(np.abs(residuals), dtype=np.float32)
        return Measured(rows, cells, grossness)

    def _row_scores(self, measured: Measured) -> dict[str, Floats]:
        return measured.rows | {
            f"cell {name}: {way}": values
            for name, pooling in self.pools.items()
            for way, values in pooling.pool(measured.cells[name]).items()
        }


def grossness_of_surprise(surprise: Floats) -> Floats:
    """`surprise` is minus the log of the chance of something never seen. It starts to count at 3%."""
    return (surprise - 3.5) / 2


def _remoteness(found: dict[str, Surroundings], robust_log_distance: Floats) -> Floats:
    """Two distances to the core, which a small cluster cannot shorten for its members."""
    return np.column_stack([found["range"].to_groups[:, 3], np.exp(robust_log_distance)])


def softened(Z: Floats) -> Floats:
    """As it is within a few standard deviations, and logarithmic beyond."""
    return 4 * np.arcsinh(Z.clip(-1e3, 1e3) / 4)


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() + 1e-3)


def _lowest(values: Floats, share: float) -> Mask:
    """The given share of the lowest values, with those that tie with them to rounding."""
    return values <= np.quantile(values, share) + 1e-5
