"""The charts that papers use to compare many detectors."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from oddsmith.report.style import BACKGROUND, INK, MUTED, PANEL, ROW, canvas, inches, short_labels
from oddsmith.wording import counted


def critical_difference(
    ranks: pd.Series, cliques: list[tuple[int, int]], colours: Sequence[str], bold: Collection[str]
) -> Figure:
    """Demšar's diagram: sorted mean ranks on one axis, and a bar across each group that is not separated."""
    k = len(ranks)
    half, first_row = (k + 1) // 2, 1.1 + 0.42 * len(cliques)
    names = zip(short_labels(ranks.index), ranks, strict=True)
    labels = [f"{name} ({rank:.2f})" for name, rank in names]
    left, right = 1.1 * inches(labels[:half]) + 0.2, 1.1 * inches(labels[half:]) + 0.2
    width = max(PANEL, left + right + min(max(2.4, 0.2 * k), 6))
    figure, axes = canvas(ROW * (first_row + half), width, left=left, right=right, top=0.45, bottom=0.02)
    best = math.floor(ranks.min())
    worst = max(math.ceil(ranks.max()), best + 1)
    pad = 0.04 * (worst - best)
    for place, (name, rank) in enumerate(ranks.items()):
        on_left = place < half
        row = first_row + (place if on_left else k - 1 - place)
        end, outward = (best - pad, -1) if on_left else (worst + pad, 1)
        line: dict[str, Any] = {"c": colours[place], "lw": 1.8 if name in bold else 1, "ms": 4.5, "mew": 0}
        axes.plot([rank, rank, end], [0, row, row], "-o", markevery=[0, 2], clip_on=False, zorder=3, **line)
        font: dict[str, Any] = {"ha": "right" if on_left else "left", "weight": 700 if name in bold else 400}
        axes.text(end + outward * pad * 0.7, row, labels[place], va="center_baseline", **font)
    for at, (start, stop) in enumerate(cliques):
        span = [ranks.iloc[start], ranks.iloc[stop]]
        axes.plot(span, [0.7 + 0.42 * at] * 2, c=INK, lw=2.6, solid_capstyle="round", zorder=4)
    axes.set(xlim=(best - pad, worst + pad), ylim=(first_row + half - 0.4, 0), yticks=[], xlabel="mean rank")
    axes.set_xticks(range(best, worst + 1, math.ceil((worst - best) / 12)))
    axes.xaxis.set_ticks_position("top")
    axes.xaxis.set_label_position("top")
    axes.spines["top"].set_visible(True)
    axes.spines["bottom"].set_visible(False)
    return figure


def heat_map(values: pd.DataFrame, shades: np.ndarray, legend: str) -> Figure:
    """A grid of whole numbers. `shades` runs from -1 for red to 1 for blue."""
    rows, columns = short_labels(values.index), short_labels(values.columns)
    cell, left, long = min(0.62, max(0.28, 3.3 / len(columns))), inches(rows) + 0.12, inches(columns)
    lean = long > cell
    right = max(0.05, 0.8 * long - cell / 2) if lean else 0.05
    top = 0.25 + 0.62 * long if lean else 0.25
    width = left + cell * len(columns) + right
    figure, axes = canvas(0.85 * ROW * len(rows), width, left=left, right=right, top=top, bottom=0.28)
    # The scale stops short of the darkest tones, on which the numbers could not be read.
    scale = CenteredNorm(halfrange=1.9)
    axes.pcolormesh(shades, cmap="RdBu", norm=scale, edgecolors="white", lw=1)
    for (row, column), value in np.ndenumerate(values.to_numpy(float)):
        if np.isfinite(value):
            axes.text(column + 0.5, row + 0.5, f"{value:.0f}", ha="center", va="center_baseline", size=7.5)
    axes.set(ylim=(len(rows), 0), xticks=[], yticks=[], frame_on=False, xlabel=legend)
    # Plain text, since a tick costs several times as much to make.
    for place, label in enumerate(rows):
        axes.text(-0.06 / cell, place + 0.5, label, ha="right", va="center_baseline")
    for place, label in enumerate(columns):
        turn: dict[str, Any] = {"rotation": 38, "rotation_mode": "anchor"} if lean else {"ha": "center"}
        axes.text(place + (0.35 if lean else 0.5), -0.25, label, **turn)
    return figure


def versus(frame: pd.DataFrame, measure: str, colour: str) -> Figure:
    """A point for each row: the second column against the first, with the line where they are equal."""
    figure, axes = canvas(3.3, left=0.62, right=0.48)
    x, y = frame.to_numpy(float).T
    axes.axline((x[0], x[0]), slope=1, color=MUTED, linewidth=0.8)
    axes.scatter(x, y, s=22 if len(x) < 150 else 8, c=colour, alpha=0.65, linewidths=0, zorder=3)
    limits = min(x.min(), y.min()) - 0.02, max(x.max(), y.max()) + 0.02
    across, up = (f"mean {measure} of {name}" for name in short_labels(frame.columns))
    axes.set(xlim=limits, ylim=limits, xlabel=across, ylabel=up)
    axes.grid()
    return figure


def unit_curves(
    table: pd.DataFrame,
    named: Mapping[str, str],
    heavy: Collection[str],
    banded: Collection[str],
    diagonal: bool,
) -> Figure:
    """Curves on the unit square, with a legend. The columns are the curve's name, x, y, low and high."""
    name_column, across, up, *_ = table.columns
    labels, others = short_labels(named), table[name_column].nunique() - len(named)
    handles = [Line2D([], [], c=colour, lw=2) for colour in named.values()]
    if others:
        labels.append(counted(others, "other"))
        handles.append(Line2D([], [], c=BACKGROUND, lw=2))
    right = inches(labels) + 0.55
    figure, axes = canvas(2.7, max(PANEL, 3.1 + right), left=0.62, right=right)
    for name, rows in table.groupby(name_column, sort=False):
        colour = named.get(str(name), BACKGROUND)
        layer = 2 + (name in named) + (name in heavy)
        axes.plot(rows[across], rows[up], c=colour, lw=2 if name in heavy else 1, zorder=layer)
        if name in banded:
            axes.fill_between(rows[across], rows["low"], rows["high"], color=colour, alpha=0.14, lw=0)
    if diagonal:
        axes.plot([0, 1], [0, 1], c=MUTED, lw=0.7, ls=":")
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel=across.replace("_", " "), ylabel=up.replace("_", " "))
    axes.grid()
    axes.legend(handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.2)
    return figure
