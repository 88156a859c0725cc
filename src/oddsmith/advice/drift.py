"""Which columns have moved since the history."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddsmith.advice.budget import percent
from oddsmith.tables.table import Table
from oddsmith.wording import listed

USUAL = (0.025, 0.975)  # the quantiles between which a number is usual
MOST_LABELS = 100  # of a column; the rest count as rare
LEAST_GROWTH = 2  # how many times as common a kind of cell must become
SURE = 4  # standard errors


class Baseline(NamedTuple):
    """What each column of the history was like. It is plain data, to be stored as JSON."""

    ranges: dict[str, list[float]]  # a number's usual range
    labels: dict[str, list[str]]  # the commonest categories
    counts: dict[str, dict[str, int]]  # for each column, how many cells were of each kind
    rows: int

    @classmethod
    def of(cls, table: Table) -> Baseline:
        ranges, labels = {}, {}
        for name, values in zip(table.columns, table.values.T, strict=True):
            known = values[~np.isnan(values)]
            if name in table.categories:
                commonest = np.argsort(-np.bincount(known.astype(int)), kind="stable")[:MOST_LABELS]
                labels[name] = [table.categories[name][code] for code in commonest]
            elif name not in table.times and len(known):
                places = (np.array(USUAL) * len(known)).astype(int)
                ranges[name] = np.partition(known, places)[places].tolist()
        blank = cls(ranges, labels, {}, len(table))
        return blank._replace(counts={name: dict(kinds) for name, kinds in blank.count_cells(table)})

    def count_cells(self, table: Table) -> Iterator[tuple[str, Counter[str]]]:
        """For each column, how many cells are of each kind, such as "above 73.4" or "missing"."""
        for name, values in zip(table.columns, table.values.T, strict=True):
            gaps = np.isnan(values)
            kinds = Counter({"missing": int(gaps.sum())})
            if name in self.ranges:
                low, high = self.ranges[name]
                kinds[f"below {low:.4g}"] = int((values < low).sum())
                kinds[f"above {high:.4g}"] = int((values > high).sum())
            elif name in self.labels:
                common = set(self.labels[name])
                for code, count in zip(*np.unique_counts(values[~gaps].astype(int)), strict=True):
                    label = table.categories[name][code]
                    kinds[label if label in common else "a new or rare value"] += int(count)
            else:
                continue
            yield name, kinds


class Drift:
    """New rows, counted against a baseline as they stream past."""

    def __init__(self, baseline: Baseline) -> None:
        self._profile, self._rows = baseline, 0
        self._counts: dict[str, Counter[str]] = {}

    def add(self, table: Table) -> None:
        self._rows += len(table)
        for name, kinds in self._profile.count_cells(table):
            self._counts.setdefault(name, Counter()).update(kinds)

    def moved(self, least: float) -> str:
        """The columns in which some kind of cell has gained `least` of the rows, the greatest gain first."""
        found = []
        for name, kinds in self._counts.items():
            gains = [self._gain(name, kind, count) for kind, count in kinds.items()]
            found.append(max(gains))
        return listed((words for gain, words in sorted(found, reverse=True) if gain >= least), 5)

    def _gain(self, name: str, kind: str, count: int) -> tuple[float, str]:
        """How much of the rows a kind of cell has gained: 0 if that is slight or may be chance."""
        earlier, earlier_rows = self._profile.counts[name].get(kind, 0), self._profile.rows
        before, now = earlier / earlier_rows, count / self._rows
        pooled = (earlier + count) / (earlier_rows + self._rows)
        error = np.sqrt(pooled * (1 - pooled) * (1 / earlier_rows + 1 / self._rows))
        if now - before <= SURE * error or (now < LEAST_GROWTH * before and now - before < 0.25):
            return 0.0, ""
        return now - before, f"{name} ({kind} in {percent(now)} of the rows, up from {percent(before)})"


def drift_within(history: Table) -> list[str]:
    """A note if the last quarter of rows in time order differs from the first half."""
    drift = Drift(Baseline.of(history.take(slice(len(history) // 2))))
    drift.add(history.take(slice(3 * len(history) // 4, None)))
    moved = drift.moved(least=0.1)
    if not moved:
        return []
    return [
        f"The rows drift. These columns moved between the first half and the last quarter: {moved}. "
        "If that goes on, alerts will outgrow the budget, so make the model again from recent rows."
    ]
