"""The page that stands beside a model."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from oddsmith.advice.budget import percent
from oddsmith.advice.candidates import DEFAULT
from oddsmith.advice.members import unrank
from oddsmith.advice.model import Model, describe, history_ranking
from oddsmith.advice.neighbourhood import Neighbourhood
from oddsmith.advice.recommendation import Recommendation
from oddsmith.advice.storage import FILE, PAGE, write_model
from oddsmith.numerics.archive import replacing
from oddsmith.report import charts
from oddsmith.report.folder import replace_report
from oddsmith.report.page import render
from oddsmith.report.style import ACCENT, INK, MUTED, Picture, canvas, colours, house_style
from oddsmith.store.spreadsheet import as_text
from oddsmith.tables.scaling import SCALINGS

SHOWN = 12  # rows in a figure
ALERT_COLOUR = "#c4501b"
_DIALS = {
    "difficulty": ("As anomalies get harder", "auc"),
    "clusteredness": ("As anomalies get more clustered", "auc"),
    "frequency": ("As anomalies get rarer", "ap"),
}


def save_with_page(model: Model, folder: Path, source: str, found: Recommendation | None = None) -> None:
    """The model, report.html and its tables. An earlier model gives way only once all are written."""
    reasons = _first_reasons(model)
    with house_style():
        pictures: dict[str, Any] = {"distribution": _distribution(model), "drivers": _drivers(reasons)}
        if found:
            dials = found.stress.groupby("dial", sort=False)
            pictures |= {"rivals": _rivals(found), "dials": {dial: _dial(dial, rows) for dial, rows in dials}}
        scalings = {member.scaling.name for member in model.members} - {"none"}
        page = render(
            "oddsmith.advice",
            "model.html",
            title=source,
            model=model,
            found=found,
            sentences=describe(model),
            scalings={name: SCALINGS[name] for name in sorted(scalings)},
            percent=percent,
            explained=reasons.total(),
            **pictures,
        )
    files = {PAGE: page}
    if found:
        for name, table in {"candidates": found.candidates, "stress": found.stress}.items():
            files[f"tables/{name}.csv"] = as_text(table).to_csv(index=False)
    with replacing(folder / FILE) as draft:
        write_model(model, draft)
        replace_report(folder, {name: text.encode() for name, text in files.items()})


def _distribution(model: Model) -> Picture:
    """In the detector's own units where there is one, since ranks are spread evenly whatever the rows."""
    normal, anomalous, _ = model.calibration
    threshold, axis = np.array([model.threshold]), "score"
    if len(model.members) == 1:
        member = model.members[0]
        normal, anomalous, threshold = (unrank(x, member.reference) for x in (normal, anomalous, threshold))
        axis = f"{member.algorithm.name[:30]}’s own score"
    every = np.concatenate([normal, anomalous])
    low, reach = every.min(), max(threshold[0], np.quantile(normal, 0.99)) - every.min()
    high = max(min(every.max(), low + 2.5 * reach), low + 1.05 * reach) if reach else low + 1
    edges = np.linspace(low, high, 46)
    figure, axes = canvas(1.9, left=0.62, top=0.3)
    sides = [("normal rows" if len(anomalous) else "held-out rows", normal, ACCENT)]
    if len(anomalous):
        sides.append(("anomalies", anomalous, ALERT_COLOUR))
    for label, scores, colour in sides:
        counts = np.histogram(scores.clip(low, high), edges)[0]
        axes.stairs(
            np.maximum(counts, 0.6), edges, baseline=0.6, fill=True, color=colour, alpha=0.6, label=label
        )
    axes.axvline(
        threshold[0], color=INK, linewidth=1, linestyle="--", label=f"threshold: score {model.threshold:.4f}"
    )
    axes.set(yscale="log", xlabel=axis, ylabel="rows", ylim=(0.6, None))
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,.0f}"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderpad=0, handlelength=1.3)
    return Picture("distribution", "Scores and the threshold", figure)


def _first_reasons(model: Model) -> Counter[str]:
    """How often each column is the first reason, among the rows of the table that would alert."""
    ranking, share = history_ranking(model)
    is_top = ~ranking.ordinary(share)
    caught = model.anomalies.X[model.calibration.anomalous > model.threshold]
    causes = Neighbourhood(model.normal.X[~is_top]).causes(np.vstack([model.normal.X[is_top], caught]), ())
    return Counter(model.encoder.sources[cause.features[0]] for cause in causes)


def _drivers(reasons: Counter[str]) -> Picture | None:
    if not reasons:
        return None
    shares = (100 * pd.Series(reasons).nlargest(SHOWN) / reasons.total()).to_frame("first reason")
    figure = charts.bars(shares, "share of the alerts (%)", [ALERT_COLOUR])
    return Picture("drivers", "What drives the alerts", figure)


def _rivals(found: Recommendation) -> Picture:
    measured = found.candidates.dropna(subset="auc")
    finalists = measured[(np.arange(len(measured)) < SHOWN) | (measured["candidate"] == DEFAULT)]
    names = ["ensemble" if name.startswith("ensemble of ") else name for name in finalists["candidate"]]
    gaps = pd.concat([finalists.set_axis(names), found.references])[["gap", "gap_low", "gap_high"]]
    shades = [ACCENT] * len(finalists) + [MUTED] * len(found.references)
    return Picture(
        "rivals", "Rivals against the pick", charts.intervals(gaps, "AUC less the pick's", shades, mark=0)
    )


def _dial(dial: object, rows: pd.DataFrame) -> Picture:
    title, metric = _DIALS[str(dial)]
    wide = rows.pivot_table(metric, "level", "detector", sort=False)
    shades = {"pick": ACCENT} | colours(["iforest", "tmd"])
    span = (0.5, 1.0) if metric == "auc" else (0.0, rows["ap"].max())
    return Picture(
        str(dial), title, charts.lines(wide, metric.upper(), shades, ["pick"], span, control=False)
    )
