"""Which features a table gets. Columns that depend on a category get one more, for that dependence."""

from itertools import combinations

import numpy as np

from oddsmith.numerics.arrays import Floats
from oddsmith.tables.features import Deviation, Gap, PairRarity, Rarity, TotalRarity, Value, compressed
from oddsmith.tables.profile import Profile, groups_of
from oddsmith.tables.table import Table

MOST_DEVIATIONS = 8
MOST_PAIRS = 4
LEAST_EXPLAINED = 0.25  # of a number's variance, by a category
LEAST_INFORMATION = 0.1  # that two categories share, in nats
MOST_CATEGORIES = 30  # columns that are searched for dependence
FEWEST_TO_SUM = 3  # columns of categories
SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 2_000_000


def column_kinds(table: Table) -> str:
    """A letter for each of the leading features: "c" for a category's rarity, and "n" for a number."""
    return "".join(table.kind(name)[0] for name in table.columns if name not in table.times)


def choose_features(values: Floats, profile: Profile) -> list[Value]:
    """One for each column, in order, and then those that are derived."""
    features: list[Value] = []
    categories, numbers = [], []
    for column, name in enumerate(profile.columns):
        if name in profile.categories:
            features.append(Rarity(column))
            categories.append(column)
        else:
            features.append(Value(column))
            numbers.append(column)
    features += [Gap.fit(column, profile) for column in numbers if profile.gaps[column]]
    rows = min(SAMPLE_ROWS, SAMPLE_CELLS // len(profile.columns))
    sample = values[np.random.default_rng(0).permutation(profile.rows)[:rows]]
    categories = categories[:MOST_CATEGORIES]
    for column, given in _explained_numbers(sample, numbers, categories, profile):
        features.append(Deviation.fit(column, given, values, profile))
    for column, given in _dependent_categories(sample, categories, profile):
        features.append(PairRarity.fit(column, given, values, profile))
    if len(categories) >= FEWEST_TO_SUM:
        features.append(TotalRarity(categories[0]))
    return features


def _explained_numbers(
    sample: Floats, numbers: list[int], categories: list[int], profile: Profile
) -> list[tuple[int, int]]:
    """The numbers of which a category explains the most (by adjusted R squared), each with that category."""
    groups = {given: groups_of(sample[:, given]) for given in categories}
    found = []
    for column in numbers if categories else ():
        known = ~np.isnan(sample[:, column])
        if known.sum() < 20 or profile.changes[column] < 0.1 * profile.rows:
            continue
        x = compressed(sample[known, column], column, profile)
        cut = len(x) // 200
        x = x.clip(*np.sort(x)[[cut, -1 - cut]])
        shares = {given: _explained(x, group[known]) for given, group in groups.items()}
        best = max(shares, key=shares.__getitem__)
        found.append((shares[best], column, best))
    strongest = sorted(found, reverse=True)[:MOST_DEVIATIONS]
    return [(column, given) for share, column, given in strongest if share >= LEAST_EXPLAINED]


def _explained(x: Floats, group: np.ndarray) -> float:
    sizes = np.bincount(group)
    freedom = len(x) - np.count_nonzero(sizes)
    if freedom < 15 or not x.var():
        return 0
    residuals = x - np.bincount(group, x)[group] / sizes[group]
    return float(1 - residuals @ residuals / freedom / x.var())


def _dependent_categories(sample: Floats, categories: list[int], profile: Profile) -> list[tuple[int, int]]:
    """The pairs that share the most information, each row's part of it being judged by the other rows."""
    groups = {column: groups_of(sample[:, column]) for column in categories}
    others = {column: np.bincount(group)[group] - 1 for column, group in groups.items()}
    found = []
    for given, column in combinations(categories, 2):
        keys = groups[column] * profile.group_count(given) + groups[given]
        _, pair, counts = np.unique(keys, return_inverse=True, return_counts=True)
        expected = others[column] * others[given] / len(sample)
        found.append((np.log((counts[pair] - 0.5) / (expected + 0.5)).mean(), column, given))
    strongest = sorted(found, reverse=True)[:MOST_PAIRS]
    return [(column, given) for information, column, given in strongest if information >= LEAST_INFORMATION]
