"""A labelled pool of rows from which benchmarks are drawn."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.numerics.archive import read_archive, write_archive
from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.seeds import digest

FORMAT = "parentset 1"


@dataclass(frozen=True, eq=False)
class Parentset:
    """The labelled rows that benchmarks are drawn from, as `prepare` gives them.

    Parameters
    ----------
    name
        What a study calls it.
    X
        The features, a row for each row of the source. `prepare` z-scores each column.
    y
        1 for a candidate anomaly, 0 for a candidate nominal.
    difficulty
        For each row, the probability that the oracle, a classifier that knows the labels, gives the
        wrong class. NaN for a source that is used as it is.
    feature_names
        The names of the columns of `X`.
    about
        How it was made, as plain JSON values.
    target
        The source's class or response, as numbers or text.
    held_out
        True for each test row, if the source comes with its own split.
    row_hashes
        A hash of each row as it was read, by which sources that share rows are recognised.

    Examples
    --------
    >>> parent = oddsmith.prepare("concrete")
    >>> parent.X.shape, int(parent.y.sum())
    ((1030, 8), 515)
    """

    name: str
    X: Floats
    y: Ints
    difficulty: Floats
    feature_names: tuple[str, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)
    target: np.ndarray | None = None
    held_out: Mask | None = None
    row_hashes: np.ndarray | None = None

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of `X`, `y` and `difficulty`."""
        return digest(self.X, self.y, self.difficulty)

    @cached_property
    def seed_key(self) -> str:
        """What seeds follow from: the source's cells and labels, which no processor rounds differently."""
        return self.digest if self.row_hashes is None else digest(self.row_hashes, self.y)

    def save(self, path: str | Path) -> None:
        """Write one .npz file, which holds no pickle.

        Parameters
        ----------
        path
            The file. A reader sees all of it or none.

        Examples
        --------
        >>> oddsmith.prepare("concrete").save("concrete.npz")
        >>> oddsmith.Parentset.load("concrete.npz").X.shape
        (1030, 8)
        """
        facts = {"name": self.name, "feature_names": self.feature_names, "about": self.about}
        names = "X", "y", "difficulty", "target", "held_out", "row_hashes"
        arrays = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        write_archive(Path(path), FORMAT, facts, arrays)

    @classmethod
    def load(cls, path: str | Path) -> Parentset:
        """Read a parentset from a file.

        Parameters
        ----------
        path
            A file from `save`, which has an example. Any other, or a damaged one, raises `InputError`.
        """
        facts, arrays = read_archive(Path(path), FORMAT)
        return cls(facts["name"], **arrays, feature_names=tuple(facts["feature_names"]), about=facts["about"])
