"""The pictures of how the benchmarks came out, and those of the 2013 workshop."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.analysis.findings import Findings
from oddsmith.analysis.selection import Selection, level_column
from oddsmith.report import charts
from oddsmith.report.style import ACCENT, Picture, colours

MOST_INCOMPLETE = 25  # data sets in the chart of what could be built


def design_pictures(findings: Findings) -> Iterator[Picture]:
    if "workshop-auc" in findings.tables:
        yield from _workshop(findings.tables["workshop-auc"])
    yield from _achieved(findings.selection)
    if "feasibility" in findings.tables:
        built = findings.tables["feasibility"].set_index("parentset")
        lacking = built["short"] + built["infeasible"]
        worst = built.loc[lacking[lacking > 0].nlargest(MOST_INCOMPLETE).index]
        if len(worst):
            chart = charts.bars(worst, "benchmarks asked for", [ACCENT, "#9db9dd", "#e3b55b"])
            yield Picture("feasibility", "What could be built", chart)


def _workshop(model: pd.DataFrame) -> Iterator[Picture]:
    """The five charts of the 2013 slides."""
    terms = model.join(model["term"].str.extract(r"(?s)^(?P<factor>\w+)\[(?P<level>.*)\]$"))
    for factor, rows in terms.groupby("factor", sort=False):
        estimate, reach = (rows.set_index("level")[column] for column in ("estimate", "half_width"))
        frame = pd.DataFrame({"estimate": estimate, "low": estimate - reach, "high": estimate + reach})
        if factor in ("parentset", "detector"):
            frame = frame.sort_values("estimate", ascending=False)
        tints = list(colours(frame.index).values()) if factor == "detector" else None
        chart = charts.intervals(frame, "Δ logit(AUC)", tints, mark=0)
        yield Picture(f"workshop-{factor}", f"Δ logit(AUC) by {factor}", chart)


def _achieved(selection: Selection) -> Iterator[Picture]:
    built = selection.built
    for dimension in selection.dimensions:
        if dimension.measure is None or dimension.measured:
            continue
        measured = built[dimension.measure].astype(float)
        values, asked = {}, {}
        for level in dimension.levels:
            own = measured[np.isfinite(measured) & (built[level_column(dimension)] == level.key)]
            if len(own):
                values[level.label] = own.to_numpy()
            if len(own) and level.band:
                asked[level.label] = level.band
        if values:
            axis = f"measured {dimension.measure.replace('_', ' ')}"
            chart = charts.spreads(values, asked, axis, log=dimension.measure == "frequency")
            yield Picture(f"achieved-{dimension.name}", dimension.title, chart)
