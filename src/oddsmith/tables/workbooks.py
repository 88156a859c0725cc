"""Excel and OpenDocument workbooks."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from oddsmith.errors import InputError, suggest
from oddsmith.tables.cells import Cells, column_names, default_names, numbered, without_empty_rows
from oddsmith.tables.header import HEAD_ROWS, find_header
from oddsmith.tables.options import MIN_ROWS, ReadOptions, check_size
from oddsmith.tables.spelling import decimal_mark, is_number, tidy
from oddsmith.wording import listed


def read_workbook(path: Path, options: ReadOptions) -> Cells:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        name, sheet = _choose_sheet(book, options.sheet)
        check_size(*(last + 1 for last in sheet.end or (0, 0)))
        rows = sheet.to_python(skip_empty_area=False)
        notes = [f"Read the sheet {name!r}."] if len(book.sheet_names) > 1 else []
    _fill_merged(rows, sheet)
    left = (sheet.start or (0, 0))[1]
    head = [row[left:] for row in rows[: (options.header or 0) + HEAD_ROWS]]
    header = find_header([list(map(tidy, row)) for row in head], options.header)
    names = column_names(header.names or default_names(len(head[0])))
    grid = np.array(rows[header.start :], object).reshape(-1, left + len(names))[:, left:]
    frame = pd.DataFrame(dict(zip(names, map(_typed, grid.T), strict=True)), copy=False)
    frame = without_empty_rows(numbered(frame, header.start + 1))
    frame.attrs["decimal"] = decimal_mark(tidy(cell) for row in head for cell in row if isinstance(cell, str))
    return Cells(frame, (*notes, *header.notes))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, Any]:
    if wanted is not None:
        for name in book.sheet_names:
            if tidy(name).casefold() == tidy(wanted).casefold():
                return name, book.get_sheet_by_name(name, load_merged_cells=True)
        raise InputError(f"There is no sheet {wanted!r}. {suggest(str(wanted), book.sheet_names)}")
    sheets = {
        about.name: book.get_sheet_by_name(about.name, load_merged_cells=True)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    }
    tables = [name for name, sheet in sheets.items() if len(sheets) == 1 or _holds_table(sheet)]
    if len(tables) > 1 or not sheets:
        raise InputError(
            f"Choose one of its sheets with --sheet: {listed(map(repr, tables or book.sheet_names))}."
        )
    name = tables[0] if tables else max(sheets, key=lambda name: sheets[name].height)
    return name, sheets[name]


def _fill_merged(rows: list[list[Any]], sheet: Any) -> None:
    """A cell merged downwards, as a class often is, stands for each row that it spans."""
    with suppress(MergedCellsNotSupported):
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]


def _holds_table(sheet: Any) -> bool:
    rows = sheet.to_python(nrows=HEAD_ROWS)
    return sheet.width > 1 and sum(any(is_number(tidy(cell)) for cell in row) for row in rows) >= MIN_ROWS


def _typed(cells: np.ndarray) -> pd.Series:
    """A column of numbers and empty cells as numbers, whole if they all are; any other as it stands."""
    kind = pd.api.types.infer_dtype(cells)
    if kind != "floating":
        cells[cells == ""] = None
        kind = pd.api.types.infer_dtype(cells)
    if kind == "mixed":  # a workbook holds the id 1020 as 1020.0
        cells = np.array([_as_shown(cell) for cell in cells], object)
    if kind not in ("floating", "integer", "mixed-integer-float"):
        return pd.Series(cells, dtype=object)
    column = pd.Series(cells.astype(float))
    whole = np.nan_to_num(column.to_numpy())
    return column.astype("Int64") if (whole == whole.round()).all() and abs(whole).max() < 2**53 else column


def _as_shown(cell: object) -> object:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell
