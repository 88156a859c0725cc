"""Who is ahead, by how much, and whether the evidence shows it."""

import numpy as np
import pandas as pd

from oddsmith.analysis.scores import Scores
from oddsmith.stats.paired import ALPHA, estimate, holm


def standings(scores: Scores) -> pd.DataFrame:
    """A row for each detector, in order of mean rank, with 95% intervals."""
    k = len(scores.detectors)
    table = pd.DataFrame({"detector": scores.detectors})
    for name, values, floor, ceiling in [
        ("rank", scores.ranks, 1, k),
        ("auc", scores.auc, 0, 1),
        ("ap", scores.ap, 0, 1),
    ]:
        mean, low, high, _ = estimate(scores.by_unit(values).to_numpy())
        table[f"mean_{name}"] = mean
        table[f"{name}_low"], table[f"{name}_high"] = low.clip(floor, ceiling), high.clip(floor, ceiling)
    table["win_rate"] = (k - table["mean_rank"]) / (k - 1)
    table["median_seconds"] = scores.seconds.median().to_numpy()
    table["failures"] = scores.failed.sum().to_numpy()
    table.insert(0, "place", places(table["mean_rank"]))
    return table.sort_values("place", kind="stable", ignore_index=True)


def places(mean_ranks: pd.Series) -> pd.Series:
    return mean_ranks.round(9).rank(method="min").astype(int)


def leaders(table: pd.DataFrame) -> list[str]:
    return list(table["detector"][table["place"] == 1])


def paired_tests(scores: Scores, order: list[str]) -> pd.DataFrame:
    """Each pair of detectors: the difference in mean score, and its t-test with Holm's correction."""
    first, second = np.triu_indices(len(order), 1)
    means = scores.by_unit(scores.score)[order].to_numpy()
    difference, low, high, p = estimate(means[:, first] - means[:, second])
    names, adjusted = np.array(order, dtype=object), holm(p)
    return pd.DataFrame(
        {
            "detector": names[first],
            "other": names[second],
            "difference": difference,
            "low": low,
            "high": high,
            "p": p,
            "p_holm": adjusted,
            "verdict": verdicts(difference, adjusted),
        }
    )


def verdicts(difference: np.ndarray, p: np.ndarray) -> np.ndarray:
    return np.where(p < ALPHA, np.where(difference > 0, "ahead", "behind"), "not separated")


def against(pairs: pd.DataFrame, detector: str, verdict: str) -> list[str]:
    """The detectors that `detector` is "ahead" of, "behind" or "not separated" from."""
    mirrored = {"ahead": "behind", "behind": "ahead"}.get(verdict, verdict)
    above = pairs["detector"][(pairs["other"] == detector) & (pairs["verdict"] == mirrored)]
    below = pairs["other"][(pairs["detector"] == detector) & (pairs["verdict"] == verdict)]
    return [*above, *below]


def cliques(pairs: pd.DataFrame, order: list[str]) -> list[tuple[int, int]]:
    """The first and last place of each longest run of detectors in which no two are separated."""
    separated = pairs[pairs["verdict"] != "not separated"]
    place = {name: at for at, name in enumerate(order)}
    splits = [(place[a], place[b]) for a, b in zip(separated["detector"], separated["other"], strict=True)]
    runs: list[tuple[int, int]] = []
    for start in range(len(order)):
        end = min((b for a, b in splits if a >= start), default=len(order)) - 1
        if end > start and (not runs or end > runs[-1][1]):
            runs.append((start, end))
    return runs


def win_rates(scores: Scores, order: list[str]) -> pd.DataFrame:
    """The share of benchmarks on which the row's detector beats the column's. A tie counts half."""
    ranks = scores.ranks[order]
    wins = {name: scores.by_unit(ranks.sub(ranks[name], axis=0).apply(np.sign)).mean() for name in order}
    return (1 + pd.DataFrame(wins).T) / 2


def parentset_means(scores: Scores, values: pd.DataFrame) -> pd.DataFrame:
    return values.groupby(scores.benchmarks["parentset"], sort=False).mean()


def places_without_each_parentset(scores: Scores, order: list[str]) -> pd.DataFrame:
    """Each detector's place (columns) when one parentset (rows) is left out."""
    ranks = parentset_means(scores, scores.ranks[order])
    return (ranks.sum() - ranks).apply(places, axis=1)


def parentset_leaders(scores: Scores) -> pd.DataFrame:
    """The leaderboard's first line for each parentset on its own, and who is not separated from it there."""
    rows = []
    for parentset in scores.parentsets:
        alone = scores.where(scores.benchmarks["parentset"] == parentset)
        order = list(alone.by_unit(alone.ranks).mean().sort_values(kind="stable").index)
        ahead_of = against(paired_tests(alone, order), order[0], "ahead")
        close = [name for name in order[1:] if name not in ahead_of]
        rows.append((parentset, len(alone), order[0], len(ahead_of), ", ".join(close)))
    return pd.DataFrame(rows, columns=["parentset", "benchmarks", "leader", "ahead_of", "not_ahead_of"])
