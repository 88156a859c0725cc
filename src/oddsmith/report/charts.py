"""Kinds of chart, with no knowledge of studies. Each mark is labelled, so none relies on colour alone."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from oddsmith.report.style import ACCENT, FAINT, FONT_SIZE, INK, MUTED, PANEL, canvas, inches, short_labels

ROW = 0.21  # inches
_LINE = 1.25 * FONT_SIZE / 72


def intervals(
    frame: pd.DataFrame, axis: str, colours: Sequence[str] | None = None, mark: float | None = None
) -> Figure:
    """A dot and a line for each row. The index holds the labels; the columns are value, low and high."""
    figure, axes = _rows(list(frame.index), axis)
    value, low, high = frame.to_numpy(float).T
    places = np.arange(len(frame))
    if mark is not None:
        axes.axvline(mark, color=MUTED, linewidth=0.8)
    axes.hlines(places, low, high, colors=colours or ACCENT, linewidth=2, alpha=0.55)
    axes.scatter(value, places, c=colours or ACCENT, s=26, zorder=3, linewidths=0, clip_on=False)
    return figure


def bars(frame: pd.DataFrame, axis: str, colours: Sequence[str], stacked: bool) -> Figure:
    """Bars for each row, one for each column, end to end or side by side."""
    figure, axes = _rows(list(frame.index), axis, top=0.32, row=ROW if stacked else 1.4 * ROW)
    count, places, start = frame.shape[1], np.arange(len(frame)), np.zeros(len(frame))
    for at, (name, values) in enumerate(frame.items()):
        shift, height = (0, 0.68) if stacked else ((at - (count - 1) / 2) * 0.72 / count, 0.68 / count)
        axes.barh(places + shift, values, height, left=start, color=colours[at], label=str(name))
        start = start + stacked * values.to_numpy(float)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=count, borderpad=0, handlelength=0.9)
    return figure


def _rows(labels: list[str], axis: str, top: float = 0.1, row: float = ROW) -> tuple[Figure, Axes]:
    labels = short_labels(labels, 32)
    figure, axes = canvas(row * len(labels), left=inches(labels) + 0.12, top=top)
    axes.set_yticks(range(len(labels)), labels, color=INK)
    axes.set(ylim=(len(labels) - 0.4, -0.6), xlabel=axis)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
    return figure, axes


def lines(frame: pd.DataFrame, axis: str, colours: Mapping[str, str], heavy: Sequence[str]) -> Figure:
    """A line for each column, along the index. Those in `colours` are named; the rest are background."""
    named = [name for name in frame if name in colours]
    labels, height = short_labels(named, 20), max(2.1, 1.1 * _LINE * len(named))
    right = inches(labels) + 0.35
    ticks, lean = _ticks(list(frame.index), PANEL - 0.55 - right)
    figure, axes = canvas(height, right=right, bottom=0.3 + 0.65 * inches(ticks) * lean)
    for name in [*frame.columns.difference(named), *named[::-1]]:
        width = 2.2 if name in heavy else 1.1
        axes.plot(frame[name].to_numpy(), "o-", c=colours.get(name, FAINT), lw=width, ms=width + 1.6, mew=0)
    _label_ticks(axes, ticks, lean)
    axes.set(xlim=(-0.25, len(frame) - 0.9), ylabel=axis)
    _horizontal_grid(axes)
    ends = [(len(frame) - 1, frame[name].iloc[-1]) for name in named]
    _name_at_right(axes, height, ends, labels, [colours[name] for name in named])
    return figure


def named_points(
    frame: pd.DataFrame, axis: tuple[str, str], colours: Sequence[str], tick: Callable[[float], str]
) -> Figure:
    """A point for each row of two columns, on a logarithmic x axis. The index holds the labels."""
    labels, height = short_labels(frame.index, 20), max(2.1, 1.1 * _LINE * len(frame))
    figure, axes = canvas(height, right=inches(labels) + 0.35)
    x, y = frame.to_numpy(float).T
    axes.scatter(x, y, c=colours, s=34, zorder=3, linewidths=0)
    axes.set(xscale="log", xlim=(x.min() / 3.2, x.max() * 3.2), xlabel=axis[0], ylabel=axis[1])
    axes.xaxis.set_major_locator(LogLocator(numticks=6))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: tick(value)))
    axes.margins(y=0.08)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(True)
    _name_at_right(axes, height, list(zip(x, y, strict=True)), labels, colours)
    return figure


def _name_at_right(
    axes: Axes, height: float, points: list[tuple[float, float]], labels: list[str], colours: Sequence[str]
) -> None:
    """Labels in the right margin, moved apart as little as need be, each with a thread to its point."""
    axes.autoscale_view()
    axes.autoscale(False)
    x, y = (axes.transScale + axes.transLimits).transform(points).T
    order, gap = np.argsort(y, kind="stable"), _LINE / height
    steps = gap * np.arange(len(y))
    pushed_up = np.maximum.accumulate(y[order] - steps)
    pushed_down = np.minimum.accumulate((y[order] - steps)[::-1])[::-1]
    spots = ((pushed_up + pushed_down) / 2).clip(gap / 2, 1 - gap / 2 - steps[-1]) + steps
    for at, spot in zip(order, spots, strict=True):
        thread = [x[at], 1, 1.05, 1.06], [y[at], y[at], spot, spot]
        common = {"transform": axes.transAxes, "clip_on": False}
        axes.plot(*thread, "-o", c=colours[at], lw=0.5, ms=4.5, mew=0, markevery=[3], **common)
        axes.text(1.085, spot, labels[at], va="center_baseline", **common)


def spreads(groups: Mapping[str, np.ndarray], asked: Mapping[str, tuple[float, float]], axis: str) -> Figure:
    """For each group its median, middle half and whole range, over a band for what was asked."""
    ticks, lean = _ticks(list(groups), PANEL - 0.8)
    figure, axes = canvas(1.5, left=0.65, bottom=0.3 + 0.65 * inches(ticks) * lean)
    least, low, median, high, most = np.array(
        [np.quantile(g, np.linspace(0, 1, 5)) for g in groups.values()]
    ).T
    places = np.arange(len(groups))
    axes.vlines(places, least, most, colors=ACCENT, linewidth=0.8, zorder=3)
    axes.vlines(places, low, high, colors=ACCENT, linewidth=4, zorder=3)
    axes.scatter(places, median, s=18, c="white", edgecolors=ACCENT, zorder=4)
    reach = np.array([*least, *most, *(end for band in asked.values() for end in band)])
    bottom, top = reach[np.isfinite(reach)].min(), reach[np.isfinite(reach)].max()
    margin = 0.07 * (top - bottom) or 0.1
    for place, label in enumerate(groups):
        if label in asked:
            band = np.clip(asked[label], bottom - margin, top + margin)
            axes.fill_between([place - 0.32, place + 0.32], *band, color="#f3d9a4", linewidth=2.5)
    _label_ticks(axes, ticks, lean)
    axes.set(xlim=(-0.5, len(groups) - 0.5), ylim=(bottom - margin, top + margin), ylabel=axis)
    _horizontal_grid(axes)
    return figure


def _ticks(labels: list[str], room: float) -> tuple[list[str], bool]:
    """Labels for an x axis, thinned to 16, and whether they must lean to fit."""
    step = -(-len(labels) // 16)
    return [label * (at % step == 0) for at, label in enumerate(labels)], inches(labels) > room / len(labels)


def _label_ticks(axes: Axes, labels: list[str], lean: bool) -> None:
    leaning = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if lean else {}
    axes.set_xticks(range(len(labels)), labels, **leaning)


def _horizontal_grid(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def heat_map(values: pd.DataFrame, shades: np.ndarray, write: Callable[[float], str], reach: float) -> Figure:
    """A grid of numbers, blue where `shades` is above zero and red where below, deepest at `reach`."""
    rows, columns = short_labels(values.index), short_labels(values.columns)
    cell, left, long = min(0.62, max(0.34, 3.3 / len(columns))), inches(rows) + 0.12, inches(columns)
    lean = long > cell
    right = max(0.05, 0.8 * long - cell / 2) if lean else 0.05
    top = 0.25 + 0.62 * long * lean
    width = left + cell * len(columns) + right
    figure, axes = canvas(1.1 * ROW * len(rows), width, left=left, right=right, top=top, bottom=0.03)
    # The scale stops short of the darkest tones, on which the numbers could not be read.
    norm = CenteredNorm(halfrange=reach / 0.52)
    axes.pcolormesh(shades.clip(-reach, reach), cmap=colormaps["RdBu"], norm=norm, edgecolors="white", lw=1)
    for (row, column), value in np.ndenumerate(values.to_numpy(float)):
        if np.isfinite(value):
            axes.text(column + 0.5, row + 0.5, write(value), ha="center", va="center_baseline", size=7.5)
    axes.set(ylim=(len(rows), 0), xticks=[], yticks=[], frame_on=False)
    # Plain text, since a tick costs several times as much to make.
    for place, label in enumerate(rows):
        axes.text(-0.06 / cell, place + 0.5, label, ha="right", va="center_baseline")
    for place, label in enumerate(columns):
        turn = {"rotation": 38, "rotation_mode": "anchor"} if lean else {"ha": "center"}
        axes.text(place + 0.5 - 0.15 * lean, -0.25, label, **turn)
    return figure


def critical_difference(ranks: pd.Series, cliques: list[tuple[int, int]], colours: Sequence[str]) -> Figure:
    """Demšar's diagram: sorted mean ranks on one axis, and a bar across each group that is not separated."""
    k, labels = len(ranks), short_labels(ranks.index)
    half, first_row = (k + 1) // 2, 1.1 + 0.5 * len(cliques)
    left, right = inches(labels[:half]) + 0.2, inches(labels[half:]) + 0.2
    width = max(PANEL, left + right + 2.4)
    figure, axes = canvas(ROW * (first_row + half), width, left=left, right=right, top=0.45, bottom=0.02)
    pad = 0.04 * k
    for place, (rank, label, colour) in enumerate(zip(ranks, labels, colours, strict=True)):
        on_left = place < half
        row = first_row + (place if on_left else k - 1 - place)
        end, outward = (1 - pad, -1) if on_left else (k + pad, 1)
        path = [rank, rank, end], [0, row, row]
        axes.plot(*path, "-o", c=colour, lw=1.1, ms=4.5, mew=0, markevery=[0, 2], clip_on=False, zorder=3)
        axes.text(
            end + outward * pad * 0.7, row, label, ha="right" if on_left else "left", va="center_baseline"
        )
    for at, (start, stop) in enumerate(cliques):
        span = [ranks.iloc[start], ranks.iloc[stop]]
        axes.plot(span, [0.7 + 0.5 * at] * 2, c=INK, lw=3, solid_capstyle="round", zorder=4)
    axes.set(xlim=(1 - pad, k + pad), ylim=(first_row + half - 0.4, 0), yticks=[], xlabel="mean rank")
    axes.set_xticks(range(1, k + 1, -(-k // 12)))
    axes.xaxis.set_ticks_position("top")
    axes.xaxis.set_label_position("top")
    axes.spines["top"].set_visible(True)
    axes.spines["bottom"].set_visible(False)
    return figure
