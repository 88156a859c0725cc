"""Which columns have moved since the history."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from oddsmith.advice.budget import percent
from oddsmith.numerics.arrays import Floats, Mask
from oddsmith.tables.profile import LOW, QUANTILES, Profile
from oddsmith.tables.table import Table
from oddsmith.wording import listed

RARE = 0.001  # of the rows: a label that is no commoner counts as one with the new labels
LEAST_GROWTH = 2  # how many times as common a kind of cell must become
SURE = 4  # standard errors


class Drift:
    """New rows, counted against the history's profile as they stream past."""

    def __init__(self, history: Profile) -> None:
        self._history, self._rows = history, 0
        self._counts: Counter[tuple[int, str, int]] = Counter()  # by column, kind and the history's count

    def add(self, table: Table) -> None:
        self._rows += len(table)
        for column, values in enumerate(self._history.values_of(table).T):
            kinds = self._kinds(column, values)
            self._counts.update({(column, kind, earlier): int(cells.sum()) for kind, cells, earlier in kinds})

    def moved(self, least: float) -> str:
        """The columns in which some kind of cell has gained `least` of the rows, the greatest gain first."""
        history, found = self._history, []
        for (column, kind, earlier), count in self._counts.items():
            before, now = earlier / history.rows, count / self._rows
            pooled = (earlier + count) / (history.rows + self._rows)
            error = np.sqrt(pooled * (1 - pooled) * (1 / history.rows + 1 / self._rows))
            is_great = now >= LEAST_GROWTH * before or now - before >= 0.25
            if is_great and now - before > max(SURE * error, least):
                was = f"at most {percent(before)}" if earlier else "0%"
                change = f"{kind} in {percent(now)} of the rows, up from {was}"
                found.append((now - before, history.columns[column], change))
        greatest: dict[str, str] = {}
        for _, name, change in sorted(found, reverse=True):
            greatest.setdefault(name, f"{name} ({change})")
        return listed(greatest.values(), 5)

    def _kinds(self, column: int, values: Floats) -> Iterator[tuple[str, Mask, int]]:
        """Each kind of cell, such as "above 73.4": its name, its cells, and the most that the history had."""
        history, name = self._history, self._history.columns[column]
        yield "missing", np.isnan(values), history.gaps[column]
        if name in history.categories:
            counts = history.label_counts[name]
            common = np.flatnonzero(counts > max(1, RARE * history.rows))
            is_rare = ~np.isnan(values) & ~np.isin(values, common)
            yield "a new or rare value", is_rare, int(np.delete(counts, common).sum())
            for code in common:
                yield history.categories[name][code], values == code, counts[code]
        else:
            least, low, _, high, most = history.quantiles[:, column]
            tail = min(round(QUANTILES[LOW] * history.rows), history.changes[column])
            for bottom, top, earlier in ((least, most, 0), (low, high, tail)):
                yield f"below {history.spell(column, bottom, 4)}", values < bottom, earlier
                yield f"above {history.spell(column, top, 4)}", values > top, earlier


def drift_within(history: Table) -> list[str]:
    """A note if the last quarter of rows in time order differs from the first half."""
    drift = Drift(Profile.of(history.take(slice(len(history) // 2))))
    drift.add(history.take(slice(3 * len(history) // 4, None)))
    moved = drift.moved(least=0.1)
    if not moved:
        return []
    return [
        f"The rows drift. These columns moved between the first half and the last quarter: {moved}. "
        "If that goes on, alerts will outgrow the budget, so make the model again from recent rows."
    ]
