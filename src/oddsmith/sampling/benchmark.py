"""A benchmark is a recipe: rows of a parentset, what is added to them, their split and their scaling."""

import json
import math
import zlib
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import islice

import numpy as np

from oddsmith.errors import InputError, OddsmithError
from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.parentsets.parentset import Parentset
from oddsmith.tables.scaling import Scaling
lazy from oddsmith.sampling.irrelevance import irrelevance, noise

VARIANCE_FLOOR = 1e-12
INJECTED = -1  # stands among the rows for one that is not the parentset's
RECIPE_VERSION = 1


class Infeasible(OddsmithError):
    """The parentset cannot give what the spec asks.

    Parameters
    ----------
    reason
        A short code, kept as the attribute `reason`.
    sentence
        The message.

    Examples
    --------
    >>> try:
    ...     oddsmith.sample(oddsmith.prepare("concrete"), oddsmith.TargetedSpec(size=5000))
    ... except oddsmith.Infeasible as why:
    ...     print(why.reason)
    too_few_rows
    """

    def __init__(self, reason: str, sentence: str) -> None:
        super().__init__(reason, sentence)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """One anomaly detection problem, as `sample` and `Study.load` give it.

    A detector is fitted on ``X[train]``, and its scores of ``X[test]`` are compared with ``y[test]``.

    Parameters
    ----------
    parent
        The parentset that it was drawn from.
    rows
        Each row's place in the parentset, or -1 for an injected row. The order says nothing of the labels.
    noise_seed, noise_columns
        The seed and the number of the irrelevant columns.
    short
        Whether the draw met a dead end before it reached its full size.
    held_out
        True for each test row, or None if all rows serve for both training and testing.
    injected
        The synthetic anomalies, in the order in which they occur.
    scaling
        The scaling fitted on the training rows, if any.

    Examples
    --------
    >>> spec = oddsmith.TargetedSpec(frequency=0.05, size=400)
    >>> benchmark = oddsmith.sample(oddsmith.prepare("concrete"), spec, setting="clean")
    >>> benchmark.X[benchmark.train].shape, int(benchmark.y[benchmark.test].sum())
    ((190, 8), 20)
    """

    parent: Parentset
    rows: Ints
    noise_seed: int = 0
    noise_columns: int = 0
    short: bool = False
    held_out: Mask | None = None
    injected: Floats | None = None
    scaling: Scaling | None = None

    @cached_property
    def X(self) -> Floats:
        """What a detector sees: the parentset's features, then the irrelevant columns."""
        X = self.parent.X[self.rows]
        if self.injected is not None:
            X[self.rows == INJECTED] = self.injected
        if self.noise_columns:
            columns = islice(noise(self.parent, len(self.rows), self.noise_seed), self.noise_columns)
            X = np.column_stack([X, *columns])
        return np.ascontiguousarray(X if self.scaling is None else self.scaling.apply(X))

    @cached_property
    def y(self) -> Ints:
        """1 for an anomaly, 0 for a nominal."""
        return np.where(self.rows == INJECTED, 1, self.parent.y[self.rows])

    @property
    def difficulty(self) -> Floats:
        """Each row's difficulty, or NaN where no oracle gave one."""
        return np.where(self.rows == INJECTED, np.nan, self.parent.difficulty[self.rows])

    @property
    def train(self) -> Ints:
        """The places in `X` of the rows that a detector is fitted on."""
        return np.arange(len(self.rows)) if self.held_out is None else np.flatnonzero(~self.held_out)

    @property
    def test(self) -> Ints:
        """The places in `X` of the rows that a detector scores."""
        return np.arange(len(self.rows)) if self.held_out is None else np.flatnonzero(self.held_out)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the columns of `X`."""
        original = self.parent.feature_names or tuple(f"x{j + 1}" for j in range(self.parent.X.shape[1]))
        taken = set(original)  # an exported benchmark may come back as a parentset
        names = (f"noise..{j + 1}" for j in range(len(original) + self.noise_columns))
        return (*original, *islice((name for name in names if name not in taken), self.noise_columns))

    def measures(self) -> dict[str, float]:
        """Where the benchmark lies on each problem dimension (thesis section 3.5).

        Examples
        --------
        >>> spec = oddsmith.TargetedSpec(frequency=0.05, size=400)
        >>> oddsmith.sample(oddsmith.prepare("concrete"), spec).measures()["frequency"]
        0.05
        """
        width = self.parent.X.shape[1]
        original, difficulty, anomalous = self.X[:, :width], self.difficulty, self.y == 1
        alpha = variance_ratio = 1.0
        if self.noise_columns:
            alpha = irrelevance(self.X, width)
            variance_ratio = total_variance(self.X) / total_variance(original)
        return {
            "rows": len(self.rows),
            "anomalies": int(anomalous.sum()),
            "features": self.X.shape[1],
            "difficulty": math.fsum(difficulty) / len(difficulty),
            "anomaly_difficulty": float(difficulty[anomalous].mean()),
            "nominal_difficulty": float(difficulty[~anomalous].mean()),
            "clusteredness": clusteredness(original[~anomalous], original[anomalous]),
            "irrelevance": alpha,
            "variance_ratio": variance_ratio,
            "frequency": float(anomalous.mean()),
        }

    def recipe(self) -> bytes:
        """All that `from_recipe` needs to make this benchmark again from its parentset.

        Examples
        --------
        >>> benchmark = oddsmith.sample(oddsmith.prepare("concrete"), oddsmith.TargetedSpec())
        >>> again = oddsmith.Benchmark.from_recipe(benchmark.parent, benchmark.recipe())
        >>> np.array_equal(again.X, benchmark.X)
        True
        """
        arrays = {"rows": self.rows.astype("<i4"), "held_out": self.held_out, "injected": self.injected}
        if self.scaling is not None:
            arrays |= {"centre": self.scaling.centre, "spread": self.scaling.spread}
        present = {name: array for name, array in arrays.items() if array is not None}
        facts = {
            "version": RECIPE_VERSION,
            "noise": [self.noise_seed, self.noise_columns],
            "short": self.short,
            "scaling": None if self.scaling is None else self.scaling.name,
            "arrays": list(present),
        }
        stream = BytesIO()
        stream.write(json.dumps(facts).encode() + b"\n")
        for array in present.values():
            np.save(stream, array, allow_pickle=False)
        return zlib.compress(stream.getvalue(), level=1)

    @classmethod
    def from_recipe(cls, parent: Parentset, recipe: bytes) -> Benchmark:
        """Make a benchmark again.

        Parameters
        ----------
        parent
            The parentset that it was drawn from.
        recipe
            What its method `recipe` gave, which has an example.
        """
        try:
            stream = BytesIO(zlib.decompress(recipe))
        except zlib.error:
            raise InputError(f"A benchmark of {parent.name} is damaged. Restore the study.") from None
        facts = json.loads(stream.readline())
        if facts["version"] != RECIPE_VERSION:
            raise InputError(f"A later version of oddsmith stored this benchmark of {parent.name}. Upgrade.")
        arrays = {name: np.load(stream, allow_pickle=False) for name in facts["arrays"]}
        noise_seed, noise_columns = facts["noise"]
        scaling = Scaling(facts["scaling"], arrays["centre"], arrays["spread"]) if facts["scaling"] else None
        rows = arrays["rows"].astype(np.int64)
        held_out, injected = arrays.get("held_out"), arrays.get("injected")
        return cls(parent, rows, noise_seed, noise_columns, facts["short"], held_out, injected, scaling)

    def __repr__(self) -> str:
        features = f"{self.parent.X.shape[1]} + {self.noise_columns} features"
        return (
            f"<Benchmark of {self.parent.name}: {len(self.rows)} rows, {self.y.sum()} anomalies, {features}>"
        )


def total_variance(X: Floats) -> float:
    """The sum of the columns' sample variances."""
    return float(np.square(X - X.mean(axis=0)).sum()) / (len(X) - 1)


def clusteredness(nominals: Floats, anomalies: Floats) -> float:
    """The thesis's nu (Eq. 3.1), positive when the anomalies are the tighter class. NaN for a lone row."""
    if min(len(nominals), len(anomalies)) < 2:
        return math.nan
    V_n, V_a = (max(total_variance(X), VARIANCE_FLOOR) for X in (nominals, anomalies))
    return math.log(V_n / V_a)
