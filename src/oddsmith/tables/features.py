"""The features that make categories and gaps a signal. Each is computed from values in a profile's codes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.tables.profile import HIGH, LEAST, LOW, MEDIAN, MOST, Profile, groups_of


@dataclass(frozen=True, eq=False)
class Value:
    """A number as it stands, with the median for a gap."""

    NAME: ClassVar[str] = "{}"
    ARRAYS: ClassVar[tuple[str, ...]] = ()  # the fields that are stored as arrays

    column: int

    def name(self, profile: Profile) -> str:
        return self.NAME.format(profile.columns[self.column])

    def compute(self, values: Floats, profile: Profile, fitted: bool) -> np.ndarray:
        x = values[:, self.column]
        return np.where(np.isnan(x), profile.quantiles[MEDIAN, self.column], x)

    def expected(self, row: Floats, profile: Profile, fitted: bool) -> str:
        """What the fitted rows lead one to expect in this row's cell, in words."""
        x = row[self.column : self.column + 1]
        others = int(profile.alike(self.column, x)[0]) - fitted
        if np.isnan(x[0]):
            return _share(others, profile.rows) if others else "never missing before"
        if profile.columns[self.column] in profile.categories:
            return _share(others, profile.rows) if others else "never seen"
        least, low, median, high, most = profile.quantiles[[LEAST, LOW, MEDIAN, HIGH, MOST], self.column]
        if least == most or (x[0] != median and not others):
            return f"always {profile.spell(self.column, median)}"
        return _usually(profile, self.column, low, high)


@dataclass(frozen=True, eq=False)
class Gap(Value):
    """Where a number is missing, the `rarity` that a label as common would have, rounded up. Elsewhere 0."""

    NAME = "{} is missing"

    rarity: int = 1

    @classmethod
    def fit(cls, column: int, profile: Profile) -> Gap:
        return cls(column, int(np.log(profile.rows / profile.gaps[column])) + 1)

    def compute(self, values: Floats, profile: Profile, fitted: bool) -> np.ndarray:
        return self.rarity * np.isnan(values[:, self.column])


class Rarity(Value):
    """Minus the logarithm of the share of rows with this label. A gap counts as one more label."""

    NAME = "rarity of {}"

    def compute(self, values: Floats, profile: Profile, fitted: bool) -> np.ndarray:
        others = _others(profile.alike(self.column, values[:, self.column]), fitted)
        return np.log(profile.rows / (others + 0.5))


@dataclass(frozen=True, eq=False)
class PairRarity(Value):
    """How much rarer two labels are together than they would be if their columns were independent."""

    ARRAYS = ("pairs", "counts")

    given: int
    pairs: Ints  # the sorted keys of the pairs that were seen
    counts: Ints

    @classmethod
    def fit(cls, column: int, given: int, values: Floats, profile: Profile) -> PairRarity:
        pairs, counts = np.unique(_keys(column, given, values, profile), return_counts=True)
        return cls(column, given, pairs, counts)

    def name(self, profile: Profile) -> str:
        return f"rarity of {profile.columns[self.column]} with {profile.columns[self.given]}"

    def compute(self, values: Floats, profile: Profile, fitted: bool) -> np.ndarray:
        one, other = (_others(profile.alike(j, values[:, j]), fitted) for j in (self.column, self.given))
        together = _others(self._together(values, profile), fitted)
        return np.log((one * other / profile.rows + 0.5) / (together + 0.5)).clip(min=0)

    def is_new(self, values: Floats, profile: Profile, fitted: bool) -> Mask:
        """Whether no other row has these two labels, although chance would give about ten that do."""
        is_unseen = self._together(values, profile) <= fitted
        return is_unseen & (self.compute(values, profile, fitted) > np.log(20))

    def expected(self, row: Floats, profile: Profile, fitted: bool) -> str:
        if not self.compute(row[None], profile, fitted)[0]:
            return super().expected(row, profile, fitted)
        others = int(self._together(row[None], profile)[0]) - fitted
        given = f"{profile.columns[self.given]} {profile.spell(self.given, row[self.given])}"
        if not others:
            return f"never seen with {given}"
        return f"{_share(others, int(profile.alike(self.given, row[None, self.given])[0]))} with {given}"

    def _together(self, values: Floats, profile: Profile) -> Ints:
        keys = _keys(self.column, self.given, values, profile)
        places = np.searchsorted(self.pairs, keys).clip(max=len(self.pairs) - 1)
        return np.where(self.pairs[places] == keys, self.counts[places], 0)


@dataclass(frozen=True, eq=False)
class Deviation(Value):
    """How far a number lies from the median of the rows with its label, in their typical distances."""

    ARRAYS = ("groups",)
    FEWEST: ClassVar[int] = 4  # rows of a label; with fewer, a row is compared with the whole column
    POOLED: ClassVar[int] = 10  # rows, the weight that pulls a label's spread toward that of all labels
    LARGE: ClassVar[int] = 50  # rows, among which one does not move the median

    given: int
    groups: Floats  # a column for each label; the rows are low, high, centre, step and spread

    @classmethod
    def fit(cls, column: int, given: int, values: Floats, profile: Profile) -> Deviation:
        known = ~np.isnan(values[:, column])
        x, group = values[known, column], groups_of(values[known, given])
        sizes = np.bincount(group, minlength=profile.group_count(given))
        ordered, starts = x[np.lexsort((x, group))], np.cumsum(sizes) - sizes

        def quantile(share: float, shift: int = 0) -> Floats:
            place = np.floor(starts + share * (sizes - 1) + 0.5).astype(int) + shift
            found = ordered[place.clip(0, len(x) - 1)]
            return np.where(sizes >= cls.FEWEST, found, np.quantile(x, share))

        below, centre, above = (compressed(quantile(0.5, shift), column, profile) for shift in (-1, 0, 1))
        # Without a row on one side, the median moves about half a place to the other.
        step = np.where(sizes < cls.LARGE, (above - below) / 4, 0)
        distance = abs(compressed(x, column, profile) - centre[group])
        distance = np.minimum(distance + step[group], np.quantile(distance, 0.98))
        pooled = distance.mean() or 1.0
        spread = (np.bincount(group, distance, len(sizes)) + cls.POOLED * pooled) / (sizes + cls.POOLED)
        spread[sizes < cls.FEWEST] = np.maximum(compressed(x, column, profile).std(), pooled)
        return cls(column, given, np.array([quantile(0.05), quantile(0.95), centre, step, spread]))

    def name(self, profile: Profile) -> str:
        return f"{profile.columns[self.column]} within {profile.columns[self.given]}"

    def compute(self, values: Floats, profile: Profile, fitted: bool) -> np.ndarray:
        centre, step, spread = self.groups[2:, groups_of(values[:, self.given])]
        distance = np.nan_to_num(compressed(values[:, self.column], self.column, profile) - centre)
        return (distance + fitted * np.sign(distance) * step) / spread

    def expected(self, row: Floats, profile: Profile, fitted: bool) -> str:
        label = row[None, self.given]
        if np.isnan(row[self.column]) or profile.alike(self.given, label)[0] < self.FEWEST:
            return super().expected(row, profile, fitted)
        low, high = self.groups[:2, groups_of(label)[0]]
        where = f"{profile.columns[self.given]} is {profile.spell(self.given, label[0])}"
        return f"{_usually(profile, self.column, low, high)} where {where}"


class TotalRarity(Value):
    """The sum of all rarities, for a row that is somewhat rare in many ways. The encoder adds it up."""

    NAME = "total rarity"


KINDS: dict[str, type[Value]] = {
    "value": Value,
    "gap": Gap,
    "rarity": Rarity,
    "pair": PairRarity,
    "deviation": Deviation,
    "total": TotalRarity,
}


def compressed(x: Floats, column: int, profile: Profile) -> Floats:
    """Amounts on a scale that is logarithmic away from 0, since larger amounts vary more."""
    least, low, median, high = profile.quantiles[[LEAST, LOW, MEDIAN, HIGH], column]
    x = x.clip(-1e150, 1e150)
    return x if least < 0 else np.arcsinh(x / (low or median / 10 or high / 10 or 1))


def _others(counts: Ints, fitted: bool) -> Ints:
    """A count without the row itself, as far as that matters: a row that is alone counts as never seen.

    Larger counts stay whole, so that a fitted and a new row with the same cells get the very same bits.
    """
    return np.where(counts > fitted, np.maximum(counts, 2), 0)


def _keys(column: int, given: int, values: Floats, profile: Profile) -> Ints:
    one, other = (groups_of(values[:, j]) for j in (column, given))
    return one * profile.group_count(given) + other


def _share(count: int, rows: int) -> str:
    return f"in {count / rows:.0%} of rows" if 100 * count >= rows else f"in {count:,} of {rows:,} rows"


def _usually(profile: Profile, column: int, low: float, high: float) -> str:
    # Enough digits to tell the two ends apart.
    digits = 2 + int(np.log10(max(abs(low), abs(high)) / (high - low) + 1) + 0.5) if low < high else 7
    ends = dict.fromkeys(profile.spell(column, end, digits) for end in (low, high))
    return f"usually {' to '.join(ends)}"
