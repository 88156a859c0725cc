"""The scored rows: the input's columns with ours after them, and the file that they go to."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.errors import InputError
from oddsmith.numerics.archive import replacing
from oddsmith.numerics.arrays import Floats
from oddsmith.store.spreadsheet import as_text
from oddsmith.tables.columns import name_key, read_numbers
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.table import Table

ADDED = ("score", "alert", "reasons", "problem")


def with_scores(cells: pd.DataFrame, table: Table, of_rows: Floats, alerts: pd.Series) -> pd.DataFrame:
    """Join the cells to the scores of `table`'s rows, by row number. `alerts` holds the reasons."""
    scores = pd.Series(of_rows, table.row_numbers).reindex(cells.index)
    skipped = pd.Series(table.skipped, dtype=object)
    unscored = scores.isna().to_numpy()
    problems = skipped.reindex(cells.index).fillna("not a row of data").where(unscored, "")
    names = list(cells.columns)
    for place, name in enumerate(names):
        while name in ADDED and (names[place] in ADDED or names.count(names[place]) > 1):
            names[place] = f"input_{names[place]}"
    number = "row"
    while number in names:
        number = f"source_{number}"
    added = {
        number: cells.index,
        "score": scores,
        "alert": pd.arrays.IntegerArray(cells.index.isin(alerts.index).astype(np.int64), unscored),
        "reasons": alerts.reindex(cells.index, fill_value=""),
        "problem": problems,
    }
    return pd.concat([cells.set_axis(names, axis=1), pd.DataFrame(added, cells.index)], axis=1)


def with_numbers(scored: pd.DataFrame, used: Collection[str], options: ReadOptions) -> pd.DataFrame:
    """Turn a file's cells from text into numbers, where they were scored as such or have fractions.

    Other whole numbers may be ids, and stay as they were typed.
    """
    for name in scored.columns[: -len(ADDED) - 1]:
        cells = scored[name]
        if cells.dtype.kind == "O":
            with suppress(InputError):  # an unclear decimal mark, in a column that was not scored
                read = read_numbers(cells, options)
                is_plain = not read.unit and not read.unreadable.any() and np.isfinite(read.values).any()
                if is_plain and (name_key(name) in used or (read.values % 1 > 0).any()):
                    scored[name] = read.values
    return scored


def claim_file(out: str | Path, source: Any) -> Path:
    """Refuse now, rather than after the work, a place where the scores would replace something else."""
    path = Path(out).expanduser()
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(
            f"The scores are written as CSV, so --out must be a file ending in .csv, not {path}."
        )
    if isinstance(source, str | PathLike) and path.resolve() == Path(source).expanduser().resolve():
        raise InputError(f"--out {path} would replace the rows that are being scored. Choose another name.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if not file.readline().rstrip().endswith(",".join(ADDED).encode()):
                raise InputError(f"--out {path} holds something other than scores. Choose another name.")
    return path


def write_csv(parts: Iterable[pd.DataFrame], path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for place, part in enumerate(parts):
            guarded = as_text(part)
            if place == 0:
                file.write(",".join(_csv_cells(guarded.columns)) + "\n")
            # Three times as quick as `to_csv`, which would take a third of a long table's whole time.
            columns = [_csv_cells(column) for _, column in guarded.items()]
            file.writelines(f"{line}\n" for line in map(",".join, zip(*columns, strict=True)))


def _csv_cells(column: pd.Series | pd.Index) -> list[str]:
    cells = list(map(str, column.astype(object).to_numpy(na_value="")))
    if not _needs_quotes("".join(cells)):
        return cells
    return ['"' + cell.replace('"', '""') + '"' if _needs_quotes(cell) else cell for cell in cells]


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text
