"""Finding the header among the first rows of a text file or a sheet."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.spelling import NO_NUMBER, is_number, parse

HEAD_ROWS = 200  # how far down a header is looked for

Row = Sequence[str]


class Header(NamedTuple):
    names: list[str] | None  # None where there is no header
    start: int  # how many rows stand above the data
    notes: tuple[str, ...] = ()


def find_header(rows: Sequence[Row], given: int | None) -> Header:
    """The header of rows of tidy text, or the one at the row that the user gave."""
    if given:
        if given > len(rows) or not any(rows[given - 1]):
            raise InputError(f"Row {given} is empty, so it cannot be the header. Check --header.")
        return Header(_uncommented(rows[given - 1]), given)
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError("It is empty.")
    body = [rows[place] for place in filled[len(filled) // 2 :][-21:]]
    data = _DataRows(body)
    first = next((place for place in filled if data.fits(rows[place])), None)
    if first is None:  # no column of numbers to go by
        fullest = max(filled[:10], key=lambda place: _filled(rows[place]))
        return Header(None, filled[0]) if given == 0 else Header(list(rows[fullest]), fullest + 1)
    place = None if given == 0 else _header_row(rows, first, data)
    while place is None and first and data.is_sparse_data(rows[first - 1]):
        first -= 1
    above = first if place is None else place
    notes = [f"Skipped what stands above row {above + 1}."] if filled[0] < above else []
    if place is not None:
        return Header(_uncommented(rows[place]), place + 1, tuple(notes))
    if given is None:
        notes.append(
            f"Found no header, so the columns are x1, x2, ... (--header {first + 1} if there is one)."
        )
    return Header(None, first, tuple(notes))


class _DataRows:
    """What a row of data looks like, judged from rows well below any header."""

    def __init__(self, body: Sequence[Row]) -> None:
        self.width = max(map(len, body))
        self.has_marked_rows = all(map(_is_comment, body))  # as in a column of colours: #ff0000
        self.filled = median(map(_filled, body))
        some = body[:: len(body) // 7 + 1]
        self.numeric = [j for j in range(self.width) if sum(_kind(_cell(row, j)) for row in some) > 0]

    def fits(self, row: Row) -> bool:
        kinds = [_kind(_cell(row, place)) for place in self.numeric]
        is_comment = _is_comment(row) and not self.has_marked_rows
        return sum(kinds) > 0 and 2 * _filled(row) > self.filled and not is_comment

    def is_sparse_data(self, row: Row) -> bool:
        has_values = any(_cell(row, place) for place in self.numeric)
        return len(row) == self.width and has_values and not self.has_words(row) and not _is_comment(row)

    def may_name_columns(self, row: Row) -> bool:
        is_full = 2 * _filled(_uncommented(row)) > self.filled
        has_names = self.has_words(row) or any(map(is_number, row))
        return is_full and has_names and (len(row) == self.width or not _is_comment(row))

    def has_words(self, row: Row) -> bool:
        return any(_kind(_cell(row, place)) < 0 for place in self.numeric)


def _header_row(rows: Sequence[Row], first: int, data: _DataRows) -> int | None:
    # "Rows exported: 40" above the header can pass for data, so a fuller row of words just below it wins.
    for place in range(first + 1, min(first + 10, len(rows) - 1)):
        words = all(_kind(_cell(rows[place], column)) < 0 for column in data.numeric)
        if words and _filled(rows[place]) > max(map(_filled, rows[first:place])):
            return place
    candidates = [place for place in range(first) if data.may_name_columns(rows[place])]
    fills = [_filled(rows[place]) for place in candidates if not _is_comment(rows[place])]
    if max(fills, default=0) < _filled(rows[first]) and _numbers_as_names(
        rows[first], rows[first + 1 :], data
    ):
        return first
    # Of titles, group names, names and units, the names are the most varied and as many as the columns.
    return max(
        candidates,
        key=lambda place: (
            not _is_comment(rows[place]),
            _filled(rows[place]) <= data.width,
            len(set(rows[place]) - {""}),
            any(rows[place + 1]),  # a title is set off by an empty row
            -place,
        ),
        default=None,
    )


def _numbers_as_names(row: Row, below: Sequence[Row], data: _DataRows) -> bool:
    """Whether a row of mostly numbers names the columns: 0, 1, 2, ... or years, or wavelengths."""
    cells = [_cell(row, place) for place in data.numeric]
    numbers = (parse(cell, ".") or parse(cell, ",") for cell in cells)
    values = [number.value for number in numbers if number]
    steps = {after - before for before, after in pairwise(values)}
    if not steps or min(steps) * max(steps) <= 0:  # such names run one way
        return False
    if any(_kind(cell) < 0 for cell in cells):
        return True
    for place in set(range(data.width)) - set(data.numeric):
        classes = {_cell(other, place) for other in below}
        if _kind(_cell(row, place)) < 0 and 4 * len(classes) <= len(below):
            return _cell(row, place) not in classes and (steps == {1} or len(values) > 4)
    counts_up = steps == {1} and all(cell.isdigit() or not cell for cell in cells)
    others = [_cell(other, place) for other in below[:20] for place in data.numeric]
    return counts_up and (len(values) > 5 or any("." in cell or "," in cell for cell in others))


def _kind(cell: str) -> int:
    """1 for a number, 0 for a gap, -1 for text."""
    return 0 if cell.lower() in NO_NUMBER else 1 if is_number(cell) else -1


def _cell(row: Row, place: int) -> str:
    return row[place] if place < len(row) else ""


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_comment(row: Row) -> bool:
    return any(row) and row[0].startswith(("#", "%", "//")) and row[0].lower() not in NO_NUMBER


def _uncommented(row: Row) -> list[str]:
    """The names of a header written as a comment, as by numpy.savetxt."""
    return [row[0].removeprefix("# "), *row[1:]] if row else []
