"""The tables that go past the thesis: the leaderboard, its tests, and what it rests on."""

from collections.abc import Iterator

import pandas as pd

from oddsmith.analysis import rankings
from oddsmith.analysis.advantage import advantages, curves
from oddsmith.analysis.dimensions import Dimension
from oddsmith.analysis.exhibit import Exhibit
from oddsmith.analysis.leaderboard import Leaderboard
from oddsmith.store.study import Study


def comparison_tables(
    board: Leaderboard, dimensions: list[Dimension], accepted: pd.Series
) -> Iterator[Exhibit]:
    """`accepted` holds the benchmarks that pass the thesis's test."""
    scores, order = board.scores, board.order
    metric, unit = scores.metric.upper(), scores.unit
    table = board.table
    if len(passed := scores.where(scores.benchmarks["benchmark"].isin(accepted))):
        places = rankings.places(passed.by_unit(passed.ranks).mean())
        table = table.assign(place_if_accepted_only=table["detector"].map(places))
    yield Exhibit(
        "leaderboard",
        "Leaderboard",
        f"Detectors are ranked by {metric} on each benchmark, and each {unit} weighs the same. Low and high "
        f"bound a 95% interval that counts {unit}s. The win rate is against all the others.",
        table.dropna(axis=1, how="all"),
    )
    yield Exhibit(
        f"{scores.metric}-by-parentset",
        f"Mean {metric} on each parentset",
        "A failure counts as 0.",
        _by_detector(rankings.parentset_means(scores, scores.score[order])),
    )
    if dimensions:
        yield Exhibit(
            "curves",
            f"Mean {metric} along each dimension",
            "Means are adjusted to the same mix of parentsets and of the other dimensions at every level.",
            curves(scores, order, dimensions),
        )
    if len(order) > 1:
        yield from _contests(board, dimensions)


def _contests(board: Leaderboard, dimensions: list[Dimension]) -> Iterator[Exhibit]:
    scores, order = board.scores, board.order
    metric, unit = scores.metric.upper(), scores.unit
    yield Exhibit(
        "paired-tests",
        "Paired tests",
        f"The first detector's mean {metric} minus the other's, its 95% interval, and a paired t-test that "
        f"counts {unit}s. The verdict uses Holm's correction over all pairs, at 5%.",
        board.pairs.dropna(axis=1, how="all"),
    )
    yield Exhibit(
        "win-rates",
        "Win rates",
        "The share of benchmarks on which the row's detector beats the column's. A tie counts half.",
        _by_detector(rankings.win_rates(scores, order).T),
    )
    yield Exhibit(
        "advantage",
        "Advantage along each dimension",
        f"The detector's mean {metric} minus its opponent's, with a 95% interval that counts {unit}s. The "
        "verdict uses Holm's correction over the levels. The held-out figure chooses the best other without "
        f"the {unit} that it is scored on.",
        advantages(scores, order, dimensions),
    )
    if len(scores.parentsets) > 1:
        yield Exhibit(
            "leave-one-out",
            "Places with one parentset left out",
            "Each column is the leaderboard's order without that parentset.",
            _by_detector(rankings.places_without_each_parentset(scores, order)),
        )
        yield Exhibit(
            "parentset-leaders",
            "The leader on each parentset",
            "How many detectors it is clearly ahead of there, and which it is not. These tests count the "
            "parentset's specs, and say nothing about other data.",
            rankings.parentset_leaders(scores),
        )


def as_is_tables(study: Study, benchmarks: pd.DataFrame, order: list[str]) -> Iterator[Exhibit]:
    """Plain AUC and AP on the files that were run whole, as other suites report them."""
    whole = benchmarks["benchmark"][benchmarks["design"] == "as-is"]
    results = study.results[study.results["benchmark"].isin(whole)]
    if results.empty:
        return
    for metric in ("auc", "ap"):
        means = results.astype({metric: float}).groupby(["parentset", "detector"])[metric].mean().unstack()
        names = [name for name in dict.fromkeys([*order, *means]) if name in means]
        yield Exhibit(
            f"as-is-{metric}",
            f"{metric.upper()} on the files as they are",
            "Each file is one benchmark, with all its rows. A dash is a detector that failed or has "
            "not been run.",
            means[names].rename_axis(index="file", columns=None).reset_index(allow_duplicates=True),
        )


def feasibility_tables(benchmarks: pd.DataFrame) -> Iterator[Exhibit]:
    """What could be built, and why the rest could not."""
    designed = benchmarks[benchmarks["design"] != "as-is"]
    if designed.empty:
        return
    counts = designed.groupby(["parentset", "status"], sort=False).size().unstack(fill_value=0)
    counts = counts.reindex(columns=["full", "short", "infeasible"], fill_value=0)
    yield Exhibit(
        "feasibility",
        "What could be built",
        "A short benchmark meets its spec, but with fewer rows than asked. An infeasible spec gives none.",
        counts.rename_axis(columns=None).reset_index(),
    )
    refused = designed[designed["status"] == "infeasible"]
    if len(refused):
        reasons = refused.groupby("reason").agg(specs=("detail", "size"), parentsets=("parentset", "nunique"))
        example = refused.drop_duplicates("reason").set_index("reason")
        yield Exhibit(
            "infeasible",
            "Why specs were infeasible",
            "An infeasible spec is a fact about the data, not an error. benchmarks.csv explains each one.",
            reasons.assign(example=example["parentset"] + ": " + example["detail"])
            .sort_values("specs", ascending=False)
            .reset_index(),
        )


def _by_detector(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame whose columns are detectors, turned to have a row for each."""
    return frame.T.rename_axis(index="detector", columns=None).reset_index(allow_duplicates=True)
