"""The tables that compare detectors: the leaderboard, its tests, and what it rests on."""

from collections.abc import Iterator

import pandas as pd

from oddsmith.analysis.comparison import rankings
from oddsmith.analysis.comparison.advantage import advantages, level_leaders
from oddsmith.analysis.comparison.by_dataset import dataset_scores
from oddsmith.analysis.comparison.curves import crossed, curves, variance_shares
from oddsmith.analysis.comparison.grids import sensitivity
from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.comparison.scores import ScoreMatrix
from oddsmith.analysis.comparison.thresholds import threshold_curves
from oddsmith.analysis.options import METRICS
from oddsmith.analysis.result_table import ResultTable
from oddsmith.analysis.selection import Selection
from oddsmith.sampling.designs import dimensions as dimensions_of
from oddsmith.sampling.dimensions import Dimension
from oddsmith.stats.paired import FEWEST_UNITS
from oddsmith.stats.rank_tests import friedman
from oddsmith.wording import counted


def comparison_tables(
    selection: Selection, board: Leaderboard, dimensions: list[Dimension], accepted: pd.Series
) -> Iterator[ResultTable]:
    """`accepted` names the benchmarks that pass the thesis's test against chance."""
    yield _leaderboard(board, accepted)
    yield ResultTable(
        "times",
        "Fit and score times",
        "Medians for one benchmark. Shipped times come from another machine, and stand in rows of their own.",
        board.times.dropna(axis=1, how="all"),
    )
    yield from _by_dataset(board)
    if len(board.order) > 1:
        yield from _pairwise(board)
        yield from _leaders(board, dimensions, selection.design.needs_oracle)
    if dimensions:
        yield from _along_dimensions(board, dimensions)
    if board.grids:
        yield ResultTable(
            "sensitivity",
            "Sensitivity to parameters",
            f"The mean {board.scores.metric.upper()} at each point of a parameter grid. The leaderboard has "
            f"the mean over the points, so none is picked for its score. {_bands(board.scores)}",
            sensitivity(board.points, board.grids),
        )
    if selection.study.config["keep_scores"]:
        yield from _thresholds(selection, board)


def _bands(scores: ScoreMatrix) -> str:
    noun = scores.unit_noun
    if scores.units < 2:
        return f"With one {noun} there are no bands."
    if not scores.tested:
        return f"Bands span the {counted(scores.units, noun)}, which are too few for an interval."
    return f"Bands are 95% intervals over {noun}s."


def _leaderboard(board: Leaderboard, accepted: pd.Series) -> ResultTable:
    scores, table = board.scores, board.table
    passed = scores.where(scores.benchmarks["benchmark"].isin(accepted))
    if len(passed):
        places = rankings.places(passed.by_unit(passed.ranks).mean())
        table = table.assign(place_if_accepted_only=table["detector"].map(places))
    return ResultTable(
        "leaderboard",
        "Leaderboard",
        f"Detectors are ranked by {scores.metric.upper()} on each benchmark, and each {scores.unit_noun} "
        "weighs the same. Low and high bound a 95% interval. The win rate is against all the others.",
        table,
    )


def _by_dataset(board: Leaderboard) -> Iterator[ResultTable]:
    for metric in METRICS:
        found = dataset_scores(board.scores, board.order, metric)
        yield ResultTable(
            f"by-dataset-{metric}",
            f"{metric.upper()} on each data set",
            "The mean and standard deviation over each data set's benchmarks. A failure counts as 0.",
            found.long(),
        )
        if metric == board.scores.metric:
            title = f"Mean {metric.upper()} on each parentset"
            yield ResultTable(
                f"{metric}-by-parentset", title, "A failure counts as 0.", _row_per_detector(found.mean)
            )


def _pairwise(board: Leaderboard) -> Iterator[ResultTable]:
    scores, order = board.scores, board.order
    tests = (
        f"The first detector's mean {scores.metric.upper()} minus the other's, with a 95% interval, a paired "
        f"t-test and Wilcoxon's signed-rank test, all over {counted(scores.units, scores.unit_noun)}. "
        "The verdict is the t-test's, at 5% after Holm's correction over"
    )
    yield ResultTable("paired-tests", "Paired tests", f"{tests} all pairs.", board.pairs)
    if board.focus:
        rivals = pd.concat(map(board.rivals, board.focus), ignore_index=True)
        yield ResultTable("focus", "The focus against each rival", f"{tests} that detector's pairs.", rivals)
    if scores.tested and len(order) > 2:
        test = friedman(scores.by_unit(scores.score).to_numpy())
        yield ResultTable(
            "friedman",
            "Friedman's test",
            f"Whether the detectors differ at all, by their ranks in mean {scores.metric.upper()} on each "
            f"{scores.unit_noun}.",
            pd.DataFrame([{"detectors": len(order), "units": scores.units, **test._asdict()}]),
        )
    yield ResultTable(
        "win-rates",
        "Win rates",
        "The share of benchmarks on which the row's detector beats the column's. A tie counts half, and "
        f"each {scores.unit_noun} weighs the same.",
        _row_per_detector(rankings.win_rates(scores, order).T),
    )


def _leaders(board: Leaderboard, dimensions: list[Dimension], drawn: bool) -> Iterator[ResultTable]:
    scores, order = board.scores, board.order
    metric, noun = scores.metric.upper(), scores.unit_noun
    advantage = advantages(scores, order, dimensions)
    yield ResultTable(
        "advantage",
        "Advantage along each dimension",
        f"The detector's mean {metric} minus its opponent's, with a 95% interval over {noun}s. The verdict "
        "uses Holm's correction over the levels. The held-out figure chooses the best other without the "
        f"{noun} that it is scored on.",
        advantage,
    )
    if dimensions:
        yield ResultTable(
            "level-leaders",
            "The leader at each level",
            f"The best mean {metric} among the benchmarks at that level, and its lead over the second. "
            "The verdict says whether it is ahead of every other detector there.",
            level_leaders(advantage, scores.metric),
        )
    if scores.unit == "family":
        yield ResultTable(
            "leave-one-out",
            "Places with one data set left out",
            "Each column is the leaderboard's order without that data set and any that are related to it.",
            _row_per_detector(rankings.places_without_each_unit(scores, order)),
        )
        yield ResultTable(
            "parentset-leaders",
            "The leader on each data set",
            "How many detectors it is ahead of there, and which it is not. These tests count the data set's "
            f"own {'benchmark specifications' if drawn else 'seeds'}, and say nothing about other data.",
            rankings.parentset_leaders(scores, drawn),
        )


def _along_dimensions(board: Leaderboard, dimensions: list[Dimension]) -> Iterator[ResultTable]:
    scores, metric = board.scores, board.scores.metric.upper()
    all_crossed = len(crossed(scores, dimensions)) == len(dimensions)
    others = " and of the other dimensions" if all_crossed else ""
    few = f" Where under {FEWEST_UNITS} have a level, the band is their range." if scores.tested else ""
    yield ResultTable(
        "curves",
        f"Mean {metric} along each dimension",
        f"Means are adjusted to the same mix of data sets{others} at every level. {_bands(scores)}{few}",
        curves(scores, board.order, dimensions),
    )
    if all_crossed:
        yield ResultTable(
            "variance",
            "What explains a result",
            f"Shares of the variance in {metric} over all {counted(len(scores), 'ranked benchmark')}. A "
            "dimension gets what it adds to the data set and the other dimensions. The rest is unexplained.",
            variance_shares(scores, dimensions),
        )


def _thresholds(selection: Selection, board: Leaderboard) -> Iterator[ResultTable]:
    found = threshold_curves(selection.study, board)
    if found is None:
        return
    roc, precision, count = found
    share = "the" if count == len(board.scores) else f"{count:,} of the"
    used = f"The mean over {share} {counted(len(board.scores), 'benchmark')}. {_bands(board.scores)}"
    yield ResultTable("roc", "ROC curves", used, roc)
    yield ResultTable("precision-recall", "Precision-recall curves", used, precision)


def whole_file_tables(selection: Selection, order: list[str]) -> Iterator[ResultTable]:
    """Plain AUC and AP on the benchmarks that vary no dimension, which are files run whole."""
    every = selection.study.results
    for design, benchmarks in selection.benchmarks.groupby("design"):
        results = every[every["benchmark"].isin(benchmarks["benchmark"])]
        if results.empty or dimensions_of(str(design), benchmarks):
            continue
        for metric in METRICS:
            values = results[metric].astype(float)
            means = values.groupby([results["parentset"], results["detector"]]).mean().unstack()
            names = [name for name in dict.fromkeys([*order, *means]) if name in means]
            yield ResultTable(
                f"{design}-{metric}",
                f"{metric.upper()} on the files as they are",
                "The mean over the seeds that succeeded. A dash is a detector that failed or has not run.",
                means[names].rename_axis(index="file", columns=None).reset_index(allow_duplicates=True),
            )


def _row_per_detector(frame: pd.DataFrame) -> pd.DataFrame:
    """The transpose of a frame whose columns are detectors."""
    return frame.T.rename_axis(index="detector", columns=None).reset_index(allow_duplicates=True)
