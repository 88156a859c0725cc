"""Who is ahead, by how much, and whether the evidence shows it."""

import numpy as np
import pandas as pd

from oddsmith.analysis.comparison.scores import ScoreMatrix, unit_of
from oddsmith.stats.paired import ALPHA, estimate, holm
from oddsmith.stats.rank_tests import ranks, wilcoxon

AHEAD, BEHIND, NOT_SEPARATED = "ahead", "behind", "not separated"


def standings(scores: ScoreMatrix) -> pd.DataFrame:
    """A row for each detector, in order of mean rank, with 95% intervals."""
    k = len(scores.detectors)
    table = pd.DataFrame({"detector": scores.detectors})
    for name, values in {"rank": scores.ranks, "auc": scores.auc, "ap": scores.ap}.items():
        limits = (1, k) if name == "rank" else (0, 1)
        mean, low, high, _ = estimate(scores.by_unit(values).to_numpy())
        varies = high - low > 1e-9  # units that agree exactly say nothing of the spread
        table[f"mean_{name}"] = mean
        table[f"{name}_low"] = np.where(varies, low.clip(*limits), np.nan)
        table[f"{name}_high"] = np.where(varies, high.clip(*limits), np.nan)
    table["win_rate"] = (k - table["mean_rank"]) / (k - 1)
    table["failures"] = (scores.failed > 0).sum().to_numpy()
    table.insert(0, "place", places(table["mean_rank"]))
    return table.sort_values("place", kind="stable", ignore_index=True)


def places(mean_ranks: pd.Series) -> pd.Series:
    return mean_ranks.round(9).rank(method="min").astype(int)


def paired_tests(scores: ScoreMatrix, order: list[str]) -> pd.DataFrame:
    """Each pair of detectors: the difference in mean score, its t-test and its signed-rank test."""
    first, second = np.triu_indices(len(order), 1)
    means = scores.by_unit(scores.score)[order].to_numpy()
    differences = means[:, first] - means[:, second]
    difference, low, high, p = estimate(differences)
    names = np.array(order, dtype=object)
    pairs = pd.DataFrame({"detector": names[first], "other": names[second]})
    wilcoxon_p = wilcoxon(differences) if scores.tested else np.nan
    return corrected(pairs.assign(difference=difference, low=low, high=high, p=p, wilcoxon_p=wilcoxon_p))


def corrected(pairs: pd.DataFrame) -> pd.DataFrame:
    """With Holm's correction over these pairs, and the t-test's verdicts."""
    p_holm = holm(pairs["p"].to_numpy())
    return pairs[["detector", "other", "difference", "low", "high", "p"]].assign(
        p_holm=p_holm,
        verdict=verdicts(pairs["difference"].to_numpy(), p_holm),
        wilcoxon_p=pairs["wilcoxon_p"],
        wilcoxon_p_holm=holm(pairs["wilcoxon_p"].to_numpy()),
    )


def verdicts(difference: np.ndarray, p: np.ndarray) -> np.ndarray:
    return np.where(p < ALPHA, np.where(difference > 0, AHEAD, BEHIND), NOT_SEPARATED)


def pairs_of(pairs: pd.DataFrame, detector: str) -> pd.DataFrame:
    """The pairs that `detector` is in, each from its side, in the order of the others."""
    above = pairs[pairs["other"] == detector]
    reversed_pairs = above.assign(
        detector=detector,
        other=above["detector"],
        difference=-above["difference"],
        low=-above["high"],
        high=-above["low"],
        verdict=above["verdict"].replace({AHEAD: BEHIND, BEHIND: AHEAD}),
    )
    return pd.concat([reversed_pairs, pairs[pairs["detector"] == detector]], ignore_index=True)


def cliques(separated: pd.DataFrame, order: list[str]) -> list[tuple[int, int]]:
    """The first and last place of each longest run of detectors that holds none of these pairs."""
    place = {name: at for at, name in enumerate(order)}
    splits = [sorted((place[a], place[b])) for a, b in separated[["detector", "other"]].to_numpy()]
    runs: list[tuple[int, int]] = []
    for start in range(len(order)):
        end = min((b for a, b in splits if a >= start), default=len(order)) - 1
        if end > start and (not runs or end > runs[-1][1]):
            runs.append((start, end))
    return runs


def ranks_of_means(means: pd.DataFrame) -> pd.Series:
    """Each column's mean rank over the rows, 1 being the highest: the ranks of Friedman's test."""
    return pd.Series(ranks(-means.to_numpy(), axis=1).mean(axis=0), means.columns)


def win_rates(scores: ScoreMatrix, order: list[str]) -> pd.DataFrame:
    """The share of benchmarks on which the row's detector beats the column's. A tie counts half."""
    rank, weights = scores.ranks[order].to_numpy(), scores.weights / scores.units
    leads = [weights @ np.sign(rank - own[:, None]) for own in rank.T]
    return (1 + pd.DataFrame(leads, order, order)) / 2


def places_without_each_unit(scores: ScoreMatrix, order: list[str]) -> pd.DataFrame:
    """Each detector's place (columns) when one unit (rows) is left out."""
    rank = scores.by_unit(scores.ranks)[order]
    return (rank.sum() - rank).round(9).rank(axis=1, method="min").astype(int)


def parentset_leaders(scores: ScoreMatrix, drawn: bool) -> pd.DataFrame:
    """The first detector on each parentset alone, and whom the tests over all pairs there put behind it."""
    names = np.array(scores.detectors, dtype=object)
    first, second = np.triu_indices(len(names), 1)
    labels = scores.benchmarks[["parentset", "family", "spec", "replicate"]].reset_index(drop=True)
    score, rank, rows = scores.score.to_numpy(), scores.ranks.to_numpy(), []
    for parentset, alone in labels.groupby("parentset", sort=False):
        unit, present = pd.factorize(alone[unit_of(alone, drawn)])
        units = np.eye(len(present))[:, unit]
        averaging = units / units.sum(axis=1, keepdims=True)
        leader, *others = np.argsort((averaging @ rank[alone.index]).mean(axis=0), kind="stable")
        means = averaging @ score[alone.index]
        gap = estimate(means[:, first] - means[:, second])
        ahead = np.zeros((len(names), len(names)), bool)
        verdict = verdicts(gap.mean, holm(gap.p))
        ahead[first, second], ahead[second, first] = verdict == AHEAD, verdict == BEHIND
        close = [names[other] for other in others if not ahead[leader, other]]
        rows.append((parentset, len(alone), names[leader], ahead[leader].sum(), ", ".join(close)))
    return pd.DataFrame(rows, columns=["parentset", "benchmarks", "leader", "ahead_of", "not_ahead_of"])
