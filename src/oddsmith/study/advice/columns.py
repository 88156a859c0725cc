"""A model's features, found by name among the columns of new rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.sources.cells import listed
from oddsmith.sources.columns import labels, read_numbers
from oddsmith.sources.options import ReadOptions


class Columns:
    def __init__(self, features: Sequence[str], present: Sequence[str]) -> None:
        self._width = len(features)
        self._numeric: dict[str, int] = {}
        self._encoded: dict[str, dict[int, str]] = {}  # a one-hot feature is called column=category
        spare = [name for name in present if name not in features]
        known = {name.casefold(): name for name in spare} | {name: name for name in present}
        lacking = []
        for place, feature in enumerate(features):
            cuts = [len(feature), *(at for at, letter in enumerate(feature) if letter == "=")]
            matches = ((known.get(feature[:cut]) or known.get(feature[:cut].casefold()), cut) for cut in cuts)
            column, cut = next((match for match in matches if match[0]), (None, 0))
            if column is None:
                lacking.append(feature.partition("=")[0])
            elif cut == len(feature):
                self._numeric[column] = place
            else:
                self._encoded.setdefault(column, {})[place] = feature[cut + 1 :]
        self.others = [name for name in present if name not in self._numeric and name not in self._encoded]
        if lacking:
            near = f" Is one of these meant: {listed(map(repr, self.others))}?" if self.others else ""
            raise InputError(
                f"The model needs columns that the table lacks: {listed(map(repr, dict.fromkeys(lacking)))}. "
                f"Add them, or rename yours.{near}"
            )

    def read(
        self, frame: pd.DataFrame, options: ReadOptions, fill: Floats | None = None
    ) -> tuple[Floats, np.ndarray]:
        """The features, and for each row why it cannot be scored, or ""."""
        X, problems = np.empty((len(frame), self._width)), np.full(len(frame), "", object)
        for column, place in self._numeric.items():
            read = read_numbers(frame[column], options)
            missing = ~np.isfinite(read.values) & ~read.unreadable
            X[:, place] = read.values
            if fill is None:
                problems[missing] += f"; {column} is missing"
            else:
                X[missing, place] = fill[place]
            problems[read.unreadable] += f"; {column} is not a number"
        for column, categories in self._encoded.items():
            # Read together, the model's categories and the cells get one code.
            cells = pd.concat(
                [pd.Series(list(categories.values()), dtype=object), frame[column].astype(object)]
            )
            known, found = np.split(labels(cells, options)[0].codes, [len(categories)])
            X[:, list(categories)] = found[:, None] == known
        return X, np.array([problem[2:] for problem in problems], object)
