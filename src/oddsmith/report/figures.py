"""The pictures that compare detectors. One that the study cannot support is left out."""

import hashlib
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.analysis.comparison.advantage import BEST_OTHER
from oddsmith.analysis.comparison.by_dataset import dataset_scores
from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.comparison.rankings import NOT_SEPARATED, cliques, ranks_of_means, win_rates
from oddsmith.analysis.comparison.times import SHIPPED
from oddsmith.analysis.findings import Findings
from oddsmith.report import charts
from oddsmith.report.cells import duration
from oddsmith.report.comparison_charts import critical_difference, heat_map, unit_curves, versus
from oddsmith.report.shading import MOST_DATASETS, dataset_shades
from oddsmith.report.style import ACCENT, GREY, Picture, colours
from oddsmith.stats.paired import ALPHA

_ALL_NAMED = 6  # curves beyond this number are drawn as background
_MOST_ON_A_LINE = 12


def palette(board: Leaderboard) -> dict[str, str]:
    return colours(dict.fromkeys([*board.focus, *sorted(board.order)]))


def emphasis(board: Leaderboard) -> dict[str, str]:
    """Colours for charts that name every detector: with a focus, the others recede to grey."""
    receding = [name for name in board.order if board.focus and name not in board.focus]
    return palette(board) | dict.fromkeys(receding, GREY)


def comparison_pictures(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    """Those on the page."""
    if len(board.order) > 1:
        for name in board.featured:
            yield from _against_rivals(board, name)
    if len(board.order) > 1 and board.scores.tested:
        separated = board.pairs[board.pairs["verdict"] != NOT_SEPARATED]
        ranks = board.table.set_index("detector")["mean_rank"]
        yield _critical_difference(board, "critical-difference", "Critical differences", ranks, separated)
    yield from _sensitivity(findings, board)
    yield from _times(board)
    yield from _curves(findings, board)
    yield from _thresholds(findings, board)
    if "variance" in findings.tables:
        shares = 100 * findings.tables["variance"].set_index("source")[["share"]]
        axis = f"share of the variance in {board.scores.metric.upper()}, %"
        yield Picture("variance", "What explains a result", charts.bars(shares, axis, [ACCENT]))


def paper_pictures(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    """Those that the page shows as tables."""
    scores, colour = board.scores, emphasis(board)
    metric = scores.metric.upper()
    if len(board.order) < 2:
        return
    ranks = board.table.set_index("detector")[["mean_rank", "rank_low", "rank_high"]]
    axis = "mean rank, with 95% interval" if scores.tested else "mean rank"
    chart = charts.intervals(ranks, axis, [colour[name] for name in board.order])
    yield Picture("leaderboard", "Leaderboard", chart)
    if scores.tested:
        of_means = ranks_of_means(scores.by_unit(scores.score)[board.order]).sort_values(kind="stable")
        separated = board.pairs[board.pairs["wilcoxon_p_holm"] < ALPHA]
        title = "Critical differences, by Wilcoxon-Holm"
        yield _critical_difference(board, "critical-difference-wilcoxon", title, of_means, separated)
    table = findings.tables["advantage"]
    for name in board.featured if findings.dimensions else []:
        rows = table[(table["detector"] == name) & (table["against"] == BEST_OTHER)]
        rows = rows.set_index(rows["dimension"] + ", " + rows["level"])[["advantage", "low", "high"]]
        chart = charts.intervals(rows, f"{metric} minus the best other detector’s", [colour[name]], mark=0)
        yield Picture(f"advantage-{file_name(board, name)}", f"Where {name} wins", chart)
    wins = win_rates(scores, board.order)
    shown = 100 * wins.mask(np.eye(len(wins), dtype=bool))
    chart = heat_map(shown, 2 * wins.to_numpy() - 1, "% of benchmarks on which the row beats the column")
    yield Picture("win-rates", "Win rates", chart)
    if len(scores.parentsets) <= MOST_DATASETS:
        means = dataset_scores(scores, board.order, scores.metric).mean
        legend = f"mean {metric}, %; blue is above the row’s median"
        chart = heat_map(100 * means, dataset_shades(means), legend)
        yield Picture("heat-map", f"{metric} by data set", chart)


def file_name(board: Leaderboard, detector: str) -> str:
    """The detector's name as any file system and LaTeX take it, with a checksum if it would not be unique."""

    def plain(name: str) -> str:
        return re.sub(r"[^a-z0-9_]+", "-", name.lower())[:60].strip("-")

    if plain(detector) and [plain(name) for name in board.order].count(plain(detector)) == 1:
        return plain(detector)
    return f"{plain(detector)}-{hashlib.sha256(detector.encode()).hexdigest()[:6]}".strip("-")


def _against_rivals(board: Leaderboard, name: str) -> Iterator[Picture]:
    scores, colour = board.scores, palette(board)[name]
    metric, rivals = scores.metric.upper(), board.rivals(name).set_index("other")
    rivals = rivals.sort_values("difference", kind="stable")
    tints = [GREY if verdict == NOT_SEPARATED else colour for verdict in rivals["verdict"]]
    axis = f"mean {metric} of {name} minus the rival’s"
    chart = charts.intervals(rivals[["difference", "low", "high"]], axis, tints, mark=0)
    yield Picture(f"rivals-{file_name(board, name)}", f"{name} against each rival", chart)
    if len(scores.parentsets) > 1:
        rival = next(other for other in board.order if other != name)
        means = scores.score[[rival, name]].groupby(scores.benchmarks["parentset"]).mean()
        chart = versus(means, metric, colour)
        yield Picture(f"datasets-{file_name(board, name)}", f"{name} against {rival}, by data set", chart)


def _critical_difference(
    board: Leaderboard, name: str, title: str, ranks: pd.Series, separated: pd.DataFrame
) -> Picture:
    colour, order = emphasis(board), list(ranks.index)
    chart = critical_difference(ranks, cliques(separated, order), [colour[n] for n in order], board.focus)
    return Picture(name, title, chart)


def _sensitivity(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    metric = board.scores.metric
    axis, colour = f"mean {metric.upper()}", palette(board)
    for name, points in board.grids.items():
        table = findings.tables["sensitivity"]
        rows = table[table["detector"] == name].set_index("parameters")[[metric, "low", "high"]]
        varied = {key for parameters in points.values() for key in parameters}
        if len(varied) == 1 and len(rows) <= _MOST_ON_A_LINE:
            rows.index = rows.index.str.partition("=").get_level_values(2)
            rival = next(([other] for other in board.order if other != name), [])
            means = pd.DataFrame({name: rows[metric]} | {n: board.row(n)[f"mean_{metric}"] for n in rival})
            bands = {name: rows[["low", "high"]].to_numpy()}
            chart = charts.lines(means, axis, colour, [name], x_axis=varied.pop(), bands=bands)
        else:
            chart = charts.intervals(rows, axis, [colour[name]], mark=board.row(name)[f"mean_{metric}"])
        yield Picture(f"sensitivity-{file_name(board, name)}", f"How {name} depends on its parameters", chart)


def _times(board: Leaderboard) -> Iterator[Picture]:
    """A chart for each place of measurement, so that no axis mixes two machines."""
    colour, metric = emphasis(board), board.scores.metric
    means = board.table.set_index("detector")[f"mean_{metric}"]
    for measured, rows in board.times[board.times["median_seconds"] > 0].groupby("measured"):
        if len(rows) < 2:
            continue
        parts = {"median_seconds": "total", "median_fit_seconds": "fit", "median_score_seconds": "score"}
        seconds = rows[list(parts)].rename(columns=parts)
        seconds = seconds.where(seconds > 0).dropna(axis=1, how="all")
        seconds.index = pd.Index([f"{name} ({means[name]:.3f})" for name in rows["detector"]])
        tints = [colour[name] for name in rows["detector"]]
        chart = charts.log_dots(seconds, f"median time a benchmark ({measured})", tints, duration)
        name = "time-shipped" if measured == SHIPPED else "time"
        yield Picture(name, f"Time, beside mean {metric.upper()}", chart)


def _highlights(board: Leaderboard, ranked: list[str]) -> tuple[dict[str, str], list[str]]:
    """Of curves that are given best first: the colours of those to name, and those to give a band."""
    wanted = list(dict.fromkeys([*(name for name in board.featured if name in ranked), *ranked]))
    colour = palette(board)
    banded = wanted if len(wanted) <= 3 else wanted[: max(2, len(board.featured))]
    return {name: colour[name] for name in wanted[:_ALL_NAMED]}, banded


def _curves(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    if not findings.dimensions:
        return
    metric, table = board.scores.metric, findings.tables["curves"]
    dimensions = {dimension.name: dimension for dimension in findings.dimensions}
    unordered = {dimension.panels for dimension in findings.selection.dimensions}
    for (name, panel), rows in table.groupby(["dimension", "panel"], sort=False):
        dimension = dimensions[str(name)]
        wide = rows.pivot(index="level", columns="detector").loc[rows["level"].unique()]
        means = wide[metric].astype(float)
        named, banded = _highlights(board, list(means.mean().sort_values(ascending=False).index))
        beside = table[table["panel"] == panel][metric]
        chart = charts.lines(
            means,
            f"mean {metric.upper()}",
            named,
            board.featured,
            span=(beside.min(), beside.max()),
            control=means.index[0] not in dimension.set_labels,
            x_axis=dimension.title.lower(),
            bands={n: wide[[("low", n), ("high", n)]].to_numpy(float) for n in banded},
            joined=name not in unordered,
        )
        if panel:
            yield Picture(f"curve-{name}-{panel}", f"{dimension.title}: {panel} anomalies", chart)
        else:
            yield Picture(f"curve-{name}", dimension.title, chart)


def _thresholds(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    for name in ("roc", "precision-recall"):
        if name in findings.tables:
            table = findings.tables[name]
            named, banded = _highlights(board, list(table["detector"].unique()))
            chart = unit_curves(table, named, board.featured, banded, diagonal=name == "roc")
            yield Picture(name, findings.described[name].title, chart)
