"""Kinds of chart, with no knowledge of studies. Each mark is labelled, so none relies on colour alone."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from oddsmith.report.style import ACCENT, FAINT, FONT_SIZE, INK, MUTED, PANEL, canvas, inches, short_labels

ROW = 0.21  # inches
_NARROWEST = 3.2  # for a plot with names beside it, its y axis included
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


def lines(
    frame: pd.DataFrame,
    axis: str,
    colours: Mapping[str, str],
    heavy: Sequence[str],
    span: Sequence[float] = (),
    control: bool = False,
) -> Figure:
    """A line for each column, along the index. Those in `colours` are named; the rest are background.

    The y axis covers `span`. A `control` is a first row that is not on the scale, so no line joins it.
    """
    named = [name for name in frame.columns if name in colours]
    labels, height = short_labels(named, 20), max(2.3, 1.1 * _LINE * len(named))
    figure, axes = _columns(list(frame.index), height, axis, right=inches(labels) + 0.35, overhang=0.15)
    x = np.insert(np.arange(len(frame), dtype=float), int(control), np.nan)
    for name in [*frame.columns.difference(named), *named[::-1]]:
        width, y = 2.2 if name in heavy else 1.1, np.insert(frame[name].to_numpy(), int(control), np.nan)
        axes.plot(x, y, "o-", c=colours.get(name, FAINT), lw=width, ms=width + 2, mew=0)
    axes.update_datalim([(0, end) for end in span])
    ends = [(len(frame) - 1, frame[name].iloc[-1]) for name in named]
    _name_at_right(axes, height, ends, labels, [colours[name] for name in named])
    return figure


def named_points(
    frame: pd.DataFrame, axis: tuple[str, str], colours: Sequence[str], tick: Callable[[float], str]
) -> Figure:
    """A point for each row of two columns, on a logarithmic x axis. The index holds the labels."""
    labels, height = short_labels(frame.index, 20), max(2.1, 1.1 * _LINE * len(frame))
    right = inches(labels) + 0.35
    figure, axes = canvas(height, max(PANEL, _NARROWEST + right), right=right)
    x, y = frame.to_numpy(float).T
    axes.scatter(x, y, c=colours, s=34, zorder=3, linewidths=0)
    axes.set(xscale="log", xlim=(x.min() / 3.2, x.max() * 3.2), xlabel=axis[0], ylabel=axis[1])
    _log_ticks(axes.xaxis, tick)
    axes.margins(y=0.08)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(True)
    _name_at_right(axes, height, list(zip(x, y, strict=True)), labels, colours)
    return figure


def _name_at_right(
    axes: Axes,
    height: float,
    points: Sequence[tuple[float, float]],
    labels: list[str],
    colours: Sequence[str],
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
        common: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
        axes.plot(*thread, "o", ls=(0, (1, 2)), c=colours[at], lw=0.7, ms=4.5, mew=0, markevery=[3], **common)
        axes.text(1.085, spot, labels[at], va="center_baseline", **common)


def spreads(
    groups: Mapping[str, np.ndarray], asked: Mapping[str, tuple[float, float]], axis: str, log: bool
) -> Figure:
    """For each group its median, middle half and whole range, over a band for what was asked."""
    figure, axes = _columns(list(groups), 1.4, axis, right=0.15, overhang=0.5)
    least, low, median, high, most = np.array(
        [np.quantile(g, np.linspace(0, 1, 5)) for g in groups.values()]
    ).T
    places = np.arange(len(groups))
    axes.vlines(places, least, most, colors=ACCENT, linewidth=0.8, zorder=3)
    axes.vlines(places, low, high, colors=ACCENT, linewidth=4, zorder=3)
    axes.scatter(places, median, s=18, c="white", edgecolors=ACCENT, zorder=4)
    ends = np.array([*least, *most, *(end for band in asked.values() for end in band)])
    bottom, top = ends[np.isfinite(ends)].min(), ends[np.isfinite(ends)].max()
    margin = 0.07 * (top - bottom) or 0.1
    limits = (bottom / 1.6, top * 1.6) if log else (bottom - margin, top + margin)
    for place, label in enumerate(groups):
        if label in asked:
            band = np.clip(asked[label], *limits)
            axes.fill_between([place - 0.3, place + 0.3], *band, color="#f3d9a4", linewidth=2)
    if log:
        axes.set_yscale("log")
        _log_ticks(axes.yaxis, "{:g}".format)
    axes.set_ylim(*limits)
    return figure


def _columns(
    labels: list[str], height: float, axis: str, right: float, overhang: float
) -> tuple[Figure, Axes]:
    """A canvas with the labels along its x axis: wrapped, and thinned out if they would still collide."""
    width = max(PANEL, _NARROWEST + right)
    room = (width - 0.62 - right) / (len(labels) - 0.6 + overhang)
    wrapped = [_wrap(label, room) for label in labels]
    step = math.ceil(inches(line for label in wrapped for line in label) / room)
    figure, axes = canvas(height, width, left=0.62, right=right, bottom=0.12 + _LINE * max(map(len, wrapped)))
    # Line by line, since a browser with another font would not centre a text of several lines.
    for place in range(0, len(labels), step):
        for row, line in enumerate(wrapped[place]):
            y = -(0.17 + row * _LINE) / height
            axes.text(place, y, line, ha="center", color=MUTED, transform=axes.get_xaxis_transform())
    axes.set(xlim=(-0.4, len(labels) - 1 + overhang), xticks=[], ylabel=axis)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    return figure, axes


def _wrap(label: str, room: float) -> list[str]:
    """A level's code ("pd1: ...") goes under its words."""
    code, _, words = label.rpartition(": ")
    letters = max(1, int(len(words) * room / (inches([words]) + 0.04)))
    return [*textwrap.wrap(words, letters, break_long_words=False, break_on_hyphens=False), *code.split()]


def _log_ticks(axis: Axis, write: Callable[[float], str]) -> None:
    axis.set_major_locator(LogLocator(numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: write(value)))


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
    width = max(PANEL, left + right + max(2.4, 0.2 * k))
    figure, axes = canvas(ROW * (first_row + half), width, left=left, right=right, top=0.45, bottom=0.02)
    best = math.floor(ranks.min())
    worst = max(math.ceil(ranks.max()), best + 1)
    pad = 0.04 * (worst - best)
    for place, (rank, label, colour) in enumerate(zip(ranks, labels, colours, strict=True)):
        on_left = place < half
        row = first_row + (place if on_left else k - 1 - place)
        end, outward = (best - pad, -1) if on_left else (worst + pad, 1)
        path = [rank, rank, end], [0, row, row]
        axes.plot(*path, "-o", c=colour, lw=1.1, ms=4.5, mew=0, markevery=[0, 2], clip_on=False, zorder=3)
        axes.text(
            end + outward * pad * 0.7, row, label, ha="right" if on_left else "left", va="center_baseline"
        )
    for at, (start, stop) in enumerate(cliques):
        span = [ranks.iloc[start], ranks.iloc[stop]]
        axes.plot(span, [0.7 + 0.5 * at] * 2, c=INK, lw=3, solid_capstyle="round", zorder=4)
    axes.set(xlim=(best - pad, worst + pad), ylim=(first_row + half - 0.4, 0), yticks=[], xlabel="mean rank")
    axes.set_xticks(range(best, worst + 1, math.ceil((worst - best) / 12)))
    axes.xaxis.set_ticks_position("top")
    axes.xaxis.set_label_position("top")
    axes.spines["top"].set_visible(True)
    axes.spines["bottom"].set_visible(False)
    return figure
