"""New rows, read by the columns, types and units that an encoder was fitted on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.tables.columns import Numbers, labels, name_key, read_columns, side_by_side
from oddsmith.tables.nondata import nondata_rows
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.profile import HIGH, LOW, MEDIAN, Profile
from oddsmith.tables.spelling import same_unit
from oddsmith.tables.table import Table
from oddsmith.wording import listed


def read_new_rows(
    frame: pd.DataFrame, profile: Profile, options: ReadOptions, *, strict: bool, skip_gaps: bool
) -> Table:
    """The rows that can be scored. With `strict` that is every row, or else an error."""
    present = set(map(name_key, frame.columns))
    # A column that never varied, such as the label of a clean history, may be left out of new rows.
    absent = [name for name in profile.constants if name_key(name) not in present]
    found = _match_columns([name for name in profile.columns if name not in absent], frame.columns)
    notes = [f"Took these absent columns for unchanged: {listed(absent)}."] if absent else []
    numbers = [found[name] for name in found if name not in profile.categories]
    numeric = read_columns(frame, numbers, options)
    columns, categories = [], dict(profile.categories)
    problems = np.full(len(frame), "", object)
    for column, name in enumerate(profile.columns):
        if name in absent:
            columns.append(np.full(len(frame), profile.quantiles[MEDIAN, column]))
            continue
        if name in categories:
            (names, codes), _ = labels(frame[found[name]], options)
            categories[name] = tuple(names.tolist())
            columns.append(np.where(codes < 0, np.nan, codes))
            continue
        read = numeric[found[name]]
        unit = profile.units.get(name, "")
        rescaled = _like_fitted_percentages(read, unit, profile.quantiles[[LOW, MEDIAN, HIGH], column])
        if rescaled is not None:
            notes.append(f"Read {name} as percentages, like the fitted rows.")
        is_number = np.isfinite(read.values)
        columns.append(np.where(is_number, read.values if rescaled is None else rescaled, np.nan))
        problems[read.unreadable] += f"; {name} is not a number"
        if not same_unit(read.unit, unit):
            problems[is_number] += f"; {name} is in {read.unit}, not {unit}"
        if skip_gaps:
            problems[~is_number & ~read.unreadable] += f"; {name} is missing"
    if not strict:
        nondata = nondata_rows(frame, numeric, set(chain(*profile.categories.values())))
        problems = np.where(nondata != "", nondata, problems)
    usable = problems == ""
    rows = frame.index.to_numpy()
    reasons = [problem.removeprefix("; ") for problem in problems[~usable]]
    if strict and reasons:
        raise InputError(f"In row {rows[~usable][0]}, {reasons[0]}. Correct it, or leave the cell empty.")
    table = Table(
        "new rows",
        side_by_side(columns, len(frame)),
        profile.columns,
        row_numbers=rows,
        categories=categories,
        units=profile.units,
        notes=tuple(notes),
    )
    return replace(table.take(usable), skipped=dict(zip(rows[~usable].tolist(), reasons, strict=True)))


def _match_columns(wanted: Sequence[str], present: Iterable[str]) -> dict[str, str]:
    """The column that holds each wanted one: the one of that name, or of that name in another case."""
    exact, needed = {name: name for name in present}, set(wanted)
    spare = {name_key(name): name for name in exact if name not in needed}
    found = {name: exact.get(name) or spare.get(name_key(name), "") for name in wanted}
    lacking = [name for name in wanted if not found[name]]
    if lacking:
        others = [name for name in spare.values() if name not in found.values()]
        near = f" Is one of these meant: {listed(map(repr, others))}?" if others else ""
        raise InputError(
            f"The model needs columns that the table lacks: {listed(map(repr, lacking))}. "
            f"Add them, or rename yours.{near}"
        )
    return found


def _like_fitted_percentages(read: Numbers, unit: str, usual: Floats) -> Floats | None:
    """Beside 12%, a bare number may be written 12 or 0.12. None if the numbers match the fitted ones."""
    if {read.unit, unit} != {"%", ""}:
        return None
    sizes = abs(read.values[np.isfinite(read.values) & (read.values != 0)])
    if not len(sizes):
        return None
    low, median, high = usual
    typical = median if low >= 0 and median else max(-low, high) / 3
    ratio = np.median(sizes) / (typical or 0.1)
    if unit == "%":
        return read.values / 100 if ratio > 10 else None
    return read.values * 100 if ratio < 0.1 else None
