"""The report's pictures. One that the study cannot support is left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.analysis.advantage import BEST_OTHER
from oddsmith.analysis.dimensions import FREE, Dimension, dimensions
from oddsmith.analysis.findings import Findings
from oddsmith.analysis.leaderboard import Leaderboard
from oddsmith.analysis.model import METRICS
from oddsmith.analysis.rankings import cliques
from oddsmith.report import charts
from oddsmith.report.cells import duration
from oddsmith.report.style import ACCENT, Picture, colours
from oddsmith.sampling.specs import DIFFICULTY_RANGES

NAMED_LINES = 12  # more curves than this cannot be told apart
_BLUES = [ACCENT, "#9db9dd"]
_MEASURES = {
    "difficulty": "difficulty of all rows",
    "anomaly_difficulty": "difficulty of anomalies",
    "clusteredness": "clusteredness ν",
    "irrelevance": "irrelevance α",
    "frequency": "share of anomalies",
}


def palette(findings: Findings) -> dict[str, str]:
    return colours(findings.study.detectors["detector"])


def pictures(findings: Findings) -> Iterator[Picture]:
    """Those on the page."""
    if board := findings.leaderboard:
        yield from _standing(findings, board)
        yield from _curves(findings, board)
        yield from _heat_maps(findings, board)
    yield from _variance(findings)
    yield from _workshop(findings)
    yield from _achieved(findings)
    if (built := findings.tables.get("feasibility")) is not None:
        chart = charts.bars(built.set_index("parentset"), "specs", [*_BLUES, "#e3b55b"], stacked=True)
        yield Picture("feasibility", "What could be built", chart)


def paper_pictures(findings: Findings) -> Iterator[Picture]:
    """Those that the page shows as tables."""
    board, colour = findings.leaderboard, palette(findings)
    if board is None or len(board.order) < 2:
        return
    ranks = board.table.set_index("detector")[["mean_rank", "rank_low", "rank_high"]]
    chart = charts.intervals(ranks, "mean rank, with 95% interval", [colour[name] for name in board.order])
    yield Picture("leaderboard", "Leaderboard", chart)
    table = findings.tables["advantage"]
    for name in featured(findings):
        rows = table[(table["detector"] == name) & (table["against"] == BEST_OTHER)]
        rows = rows.set_index(rows["dimension"] + ", " + rows["level"])[["advantage", "low", "high"]]
        axis = f"{board.scores.metric.upper()} minus the best other's"
        chart = charts.intervals(rows, axis, [colour[name]], mark=0)
        yield Picture(f"advantage-{board.order.index(name) + 1}", f"Where {name} wins", chart)


def featured(findings: Findings) -> list[str]:
    """The detectors that the reader came for: the best few of their own, or else the leader."""
    return findings.added[:3] or (findings.leaderboard.order[:1] if findings.leaderboard else [])


def _standing(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    table, colour, metric = board.table.set_index("detector"), palette(findings), board.scores.metric
    if len(table) > 1 and len(board.scores) > 1:
        groups = cliques(board.pairs, board.order)
        chart = charts.critical_difference(table["mean_rank"], groups, [colour[name] for name in board.order])
        yield Picture("critical-difference", "Critical-difference diagram", chart)
    timed = table[table["median_seconds"] > 0]
    if len(timed) > 1:
        chart = charts.named_points(
            timed[["median_seconds", f"mean_{metric}"]],
            ("median time a benchmark", f"mean {metric.upper()}"),
            [colour[name] for name in timed.index],
            duration,
        )
        yield Picture("time", "Accuracy against run time", chart)


def _curves(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    metric, colour, heavy = board.scores.metric, palette(findings), featured(findings)
    wanted = dict.fromkeys([*heavy, *(name for name in ("tmd", "knn") if name in board.order), *board.order])
    named = {name: colour[name] for name in list(wanted)[:NAMED_LINES]}
    for dimension in findings.dimensions:
        table = findings.tables["curves"]
        rows = table[table["dimension"] == dimension.name]
        curves = rows.pivot(index="level", columns="detector", values=metric)
        curves = curves.loc[rows["level"].unique(), board.order]
        span, control = (table[metric].min(), table[metric].max()), curves.index[0].endswith(("any", FREE))
        chart = charts.lines(curves, f"mean {metric.upper()}", named, heavy, span, control)
        yield Picture(f"curve-{dimension.name}", dimension.name.capitalize(), chart)


def _heat_maps(findings: Findings, board: Leaderboard) -> Iterator[Picture]:
    tables, metric, k = findings.tables, board.scores.metric, len(board.order)
    means = _matrix(tables[f"{metric}-by-parentset"])
    gaps = (means - means.median()).to_numpy()
    chart = charts.heat_map(means, gaps, _short, reach=max(0.02, float(np.quantile(np.abs(gaps), 0.95))))
    yield Picture("heat-map", f"Mean {metric.upper()} on each parentset", chart)
    if "win-rates" in tables:
        wins = _matrix(tables["win-rates"]).mask(np.eye(k, dtype=bool))
        chart = charts.heat_map(100 * wins, wins.to_numpy() - 0.5, "{:.0f}".format, reach=0.5)
        yield Picture("win-rates", "Win rates, in percent", chart)
    if "leave-one-out" in tables:
        places = _matrix(tables["leave-one-out"])
        rise = board.table[["place"]].to_numpy() - places.to_numpy(float)
        chart = charts.heat_map(places, rise, "{:.0f}".format, reach=3)
        yield Picture("leave-one-out", "Places with one parentset left out", chart)


def _matrix(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[:, 1:].set_axis(table.iloc[:, 0].tolist())


def _short(score: float) -> str:
    return f"{score:.2f}".removeprefix("0")


def _variance(findings: Findings) -> Iterator[Picture]:
    shares = {
        metric.label: 100 * table.set_index("term")["share"].drop("residual", errors="ignore")
        for metric in METRICS
        if (table := findings.tables.get(f"first-order-variance-{metric.name}")) is not None
    }
    if shares:
        chart = charts.bars(pd.DataFrame(shares), "share of the variance, %", _BLUES, stacked=False)
        yield Picture("variance", "What explains a result", chart)


def _workshop(findings: Findings) -> Iterator[Picture]:
    """The five charts of the 2013 slides."""
    if (model := findings.tables.get("workshop-auc")) is None:
        return
    terms = model.join(model["term"].str.extract(r"(?s)^(?P<factor>\w+)\[(?P<level>.*)\]$"))
    colour = palette(findings)
    for factor, rows in terms.groupby("factor", sort=False):
        estimate, reach = (rows.set_index("level")[column] for column in ("estimate", "half_width"))
        frame = pd.DataFrame({"estimate": estimate, "low": estimate - reach, "high": estimate + reach})
        if factor in ("parentset", "detector"):
            frame = frame.sort_values("estimate", ascending=False)
        tints = [colour[name] for name in frame.index] if factor == "detector" else None
        chart = charts.intervals(frame, "Δ logit(AUC)", tints, mark=0)
        yield Picture(f"workshop-{factor}", f"Δ logit(AUC) by {factor}", chart)


def _achieved(findings: Findings) -> Iterator[Picture]:
    built = findings.benchmarks[findings.benchmarks["status"] != "infeasible"]
    workshop = findings.study.config["design"] == "workshop"
    for dimension in dimensions(findings.study):
        level = built[dimension.level].cat.rename_categories(dimension.labels)
        if workshop and dimension.name == "clusteredness":  # its levels are measured, not asked for
            level = (
                built["nc"]
                .map({1: "scattered", 2: "clustered"})
                .astype(pd.CategoricalDtype(["scattered", "clustered"]))
            )
        measured = built[dimension.measure].astype(float)
        groups = {
            str(name): rows for name, rows in built[np.isfinite(measured)].groupby(level, observed=True)
        }
        if groups:
            asked = {name: band for name, rows in groups.items() if (band := _asked(rows.iloc[0], dimension))}
            values = {name: rows[dimension.measure].to_numpy(float) for name, rows in groups.items()}
            chart = charts.spreads(values, asked, _MEASURES[dimension.measure], dimension.name == "frequency")
            yield Picture(f"achieved-{dimension.name}", dimension.name.capitalize(), chart)


def _asked(benchmark: pd.Series, dimension: Dimension) -> tuple[float, float] | None:
    """The range that a benchmark's spec asked for, if it asked for any."""
    value, pd_level, nc = benchmark[[f"asked_{dimension.name}", "pd", "nc"]]
    if pd.notna(value):
        return value, value
    if dimension.name == "difficulty" and pd.notna(pd_level) and pd_level:
        return DIFFICULTY_RANGES[int(pd_level)]
    if dimension.name == "clusteredness" and benchmark["design"] == "thesis" and nc:
        return (-np.inf, 0) if nc == 1 else (0, np.inf)
    return None
