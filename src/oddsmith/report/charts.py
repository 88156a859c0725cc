"""Kinds of chart, with no knowledge of studies. Each mark is labelled, so none relies on colour alone."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from oddsmith.report.style import (
    ACCENT,
    BACKGROUND,
    FAINT,
    FONT_SIZE,
    MUTED,
    PANEL,
    ROW,
    canvas,
    inches,
    short_labels,
)
from oddsmith.wording import counted

_NARROWEST = 3.2  # for a plot with names beside it, its y axis included
_LINE = 1.25 * FONT_SIZE / 72
_ABOVE: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0, "handlelength": 0.9}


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


def bars(frame: pd.DataFrame, axis: str, colours: Sequence[str]) -> Figure:
    """A bar for each row, made of its columns end to end."""
    count = frame.shape[1]
    figure, axes = _rows(list(frame.index), axis, top=0.32 if count > 1 else 0.1)
    starts = frame.cumsum(axis=1) - frame
    for colour, (name, values) in zip(colours, frame.items(), strict=False):
        axes.barh(np.arange(len(frame)), values, 0.68, left=starts[name], color=colour, label=str(name))
    if count > 1:
        axes.legend(**_ABOVE, ncols=count)
    return figure


def _rows(labels: list[str], axis: str, top: float = 0.1) -> tuple[Figure, Axes]:
    labels = short_labels(labels)
    left, row = inches(labels) + 0.12, ROW if len(labels) <= 15 else 0.75 * ROW
    figure, axes = canvas(row * len(labels), max(PANEL, left + inches([axis]) + 0.2), left=left, top=top)
    # Plain text, since a tick costs several times as much to make.
    beside = axes.get_yaxis_transform()
    for place, label in enumerate(labels):
        axes.text(-0.015, place, label, ha="right", va="center_baseline", transform=beside)
    axes.set(ylim=(len(labels) - 0.4, -0.6), yticks=[], xlabel=axis)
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
    *,
    x_axis: str = "",
    bands: Mapping[str, np.ndarray] | None = None,
    joined: bool = True,
) -> Figure:
    """A line for each column, along the index. Those in `colours` are named; the rest are background.

    The y axis covers `span`. A `control` is a first row that is not on the scale, so no line joins it, and
    unless `joined` no line joins any row. `bands` gives some columns a low and a high for each row.
    """
    named = [name for name in colours if name in frame.columns]
    background = frame.drop(columns=named)
    labels = short_labels(named)
    ends = [(len(frame) - 1, frame[name].iloc[-1]) for name in named]
    tints = [colours[name] for name in named]
    if background.shape[1]:
        labels.append(counted(background.shape[1], "other"))
        ends.append((len(frame) - 1, background.iloc[-1].median()))
        tints.append(BACKGROUND)
    height = max(2.3, 1.1 * _LINE * len(labels))
    right, overhang = inches(labels) + 0.35, 0.15 if joined else 0.45
    figure, axes = _columns(list(frame.index), height, axis, right, overhang, x_axis)

    alone = int(control) if joined else len(frame)  # how many of the first rows no line joins
    x = np.arange(len(frame), dtype=float)
    if background.shape[1]:
        for values in background.to_numpy(float).T:
            axes.plot(x[alone:], values[alone:], c=BACKGROUND, lw=0.8)
        axes.plot(x[:alone].repeat(background.shape[1]), background[:alone].stack(), "_", c=BACKGROUND)
    for at, name in reversed(list(enumerate(named))):
        colour, width, y = colours[name], 2.2 if name in heavy else 1.1, frame[name].to_numpy(float)
        beside = x[:alone] + 0.09 * (at - (len(named) - 1) / 2)  # so that lone points do not hide each other
        look: dict[str, Any] = {"c": colour, "lw": width, "ms": width + 2.5, "mew": 0, "zorder": 3}
        axes.plot(beside, y[:alone], "o", x[alone:], y[alone:], "o-", **look)
        if bands and name in bands:
            low, high = bands[name].T
            axes.fill_between(x[alone:], low[alone:], high[alone:], color=colour, alpha=0.14, lw=0)
            axes.vlines(beside, low[:alone], high[:alone], color=colour, alpha=0.45, lw=1.5)
    axes.update_datalim([(0, end) for end in span])
    _name_at_right(axes, height, ends, labels, tints)
    return figure


def log_dots(frame: pd.DataFrame, axis: str, colours: Sequence[str], tick: Callable[[float], str]) -> Figure:
    """For each row, a mark for each of up to three columns, on a logarithmic axis."""
    count = frame.shape[1]
    figure, axes = _rows(list(frame.index), axis, top=0.32 if count > 1 else 0.1)
    places = np.arange(len(frame))
    axes.hlines(places, 0, 1, color=FAINT, linewidth=0.6, transform=axes.get_yaxis_transform(), zorder=1)
    for marker, column in zip("o|x", frame.columns, strict=False):
        axes.scatter(frame[column], places, c=colours, marker=marker, s=26, linewidths=1, zorder=3)
    limits = np.nanmin(frame) / 3.2, np.nanmax(frame) * 3.2
    axes.set(xscale="log", xlim=limits)
    _log_ticks(axes.xaxis, limits, tick)
    if count > 1:
        keys = [Line2D([], [], marker=marker, color=MUTED, ls="", ms=5) for marker in "o|x"[:count]]
        axes.legend(keys, frame.columns, **_ABOVE, ncols=count)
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
    figure, axes = _columns(list(groups), 1.7, axis, right=0.15, overhang=0.5, x_axis="asked for")
    quartiles = [np.quantile(values, np.linspace(0, 1, 5)) for values in groups.values()]
    least, low, median, high, most = np.transpose(quartiles)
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
        _log_ticks(axes.yaxis, limits, "{:g}".format)
    axes.set_ylim(*limits)
    return figure


def _columns(
    labels: list[str], height: float, axis: str, right: float, overhang: float, x_axis: str
) -> tuple[Figure, Axes]:
    """A canvas with the labels along its x axis: wrapped, and thinned out if they would still collide."""
    slots = len(labels) - 0.6 + overhang
    longest_word = inches(word for label in labels for word in label.split()) + 0.06
    width = max(PANEL, _NARROWEST + right, min(0.62 + right + slots * longest_word, 1.5 * PANEL))
    room = (width - 0.62 - right) / slots
    wrapped = [_wrap(label, room) for label in labels]
    step = math.ceil(inches(line for label in wrapped for line in label) / room)
    below = 0.12 + _LINE * max(map(len, wrapped))
    figure, axes = canvas(height, width, left=0.62, right=right, bottom=below + (0.2 if x_axis else 0))
    axes.set_xlabel(x_axis)
    axes.xaxis.set_label_coords(0.5, -below / height)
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
    letters = max(1, int(len(label) * room / (inches([label]) + 0.04)))
    return textwrap.wrap(label, letters, break_long_words=False, break_on_hyphens=False) or [""]


def _log_ticks(axis: Axis, limits: tuple[float, float], write: Callable[[float], str]) -> None:
    narrow = limits[1] < 100 * limits[0]  # it may then hold only one power of ten
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: write(value)))
