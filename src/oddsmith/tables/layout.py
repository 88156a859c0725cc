"""What the first lines of a text file say of its separator, header and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, count
from typing import IO, NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.cells import column_names, default_names
from oddsmith.tables.header import HEAD_ROWS, Header, Row, find_header
from oddsmith.tables.options import ReadOptions, check_size
from oddsmith.tables.spelling import decimal_mark, decimal_votes, is_number, tidy

NOT_TEXT = "It is neither a known kind of table nor text in a common encoding (see --encoding)."
BLANKS = " "
_SEPARATORS = ("\t", ";", ",", "|", BLANKS)  # on a tie, the one least likely to be part of a cell
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": BLANKS, "comma": ",", "semicolon": ";"}
_HEAD_CHARACTERS = 2**16
_BARE = re.compile(r"[!-~]*")  # text that tidying would not change
_MOST_REMARKS = 5
_LONGEST_LINE = 2**22


class Layout(NamedTuple):
    separator: str
    spaced: bool  # whether blanks follow separators
    decimal: str | None  # None where the first lines do not tell
    names: list[str]
    start: int  # rows above the data
    start_line: int  # the same in lines, of which a quoted cell may take several
    head: list[Row]  # the first rows of data
    notes: tuple[str, ...]


def find_layout(file: IO[str], options: ReadOptions) -> Layout:
    lines = _first_lines(file, options.header or 0)
    separator = _separator(lines, options)
    rows, ends = _split(lines, separator)
    header = find_header(rows, options.header)
    start, head = header.start, rows[header.start :]
    names = _names(header, head, separator, quoted=lines[ends[start] - 1].startswith('"'))
    while start < len(rows) and len(rows[start]) > len(names):  # pandas would make an index of the excess
        check_remark(rows[start], start + 1, len(names), start + 1 - header.start)
        start += 1
    cells = [cell for row in head for cell in row]
    decimal = options.decimal or decimal_mark(cells[:: len(cells) // 100 + 1]) or decimal_mark(cells)
    # Programs write 1.234 between commas or blanks; only spreadsheets mean thousands by it.
    if not decimal and separator in (",", BLANKS):
        has_commas = decimal_votes(cell for cell in cells if "," in cell)
        decimal = "." if not has_commas and any("." in cell for cell in cells) else None
    spaced = any(f"{separator} " in line for line in lines[ends[start] :])
    return Layout(separator, spaced, decimal, names, start, ends[start], head, header.notes)


def check_remark(row: Row, number: int, columns: int, like_it: int = 1) -> None:
    """A row of the wrong length may be a remark. If it is data, its cells are out of place."""
    is_data = like_it > _MOST_REMARKS or is_number(row[0]) or sum(map(is_number, row)) > 1
    if is_data and not row[0].startswith("#"):
        raise InputError(
            f"Row {number} has {len(row)} cells where the table has {columns} columns. Put quotes around any "
            "cell that holds the separator (as a decimal comma may), write NA for a gap between blanks, or "
            "check --separator and --header."
        )


def _first_lines(file: IO[str], skipped: int) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in iter(lambda: file.readline(_LONGEST_LINE), ""):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"Line {len(lines) + 1} is past the limit of {_LONGEST_LINE:,} characters.")
        lines.append(line.removeprefix("\ufeff") or "\n")
        size += len(line)
        if len(lines) >= skipped + min(HEAD_ROWS, 12 + _HEAD_CHARACTERS * len(lines) // size):
            break
    if sum(line.count("\0") for line in lines) > 2 + size // 20:
        raise InputError(NOT_TEXT)
    return lines


def _separator(lines: list[str], options: ReadOptions) -> str:
    if options.separator is not None:
        given = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
        if len(given.encode()) != 1 or given in '"\r\n':
            raise InputError(f"--separator must be one character, tab or space, not {options.separator!r}.")
        return given
    body = [line for line in lines if line.strip()][-16:]
    body = body[: max(4, _HEAD_CHARACTERS // 2 // max(map(len, body), default=1))]
    present = [separator for separator in _SEPARATORS if any(separator in line for line in body)]
    return max(present, key=lambda separator: _fit(list(records(body, separator))), default=",")


def _fit(rows: list[list[str]]) -> tuple[float, int]:
    """How well a separator explains rows: they should be equally long, and their cells numbers."""
    width, how_many = Counter(map(len, rows)).most_common(1)[0]
    alike = [row for row in rows if len(row) == width][:4]
    cells = [tidy(cell) for row in alike for cell in row[:40] if cell]
    numbers = sum(map(is_number, cells)) / max(len(cells), 1)
    return (how_many / len(rows)) ** 2 * numbers, how_many * (width > 1)


def records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == BLANKS:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"It is not a table of text ({error}). Check its quotation marks.") from error


def _split(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """Rows of tidy cells, and how many lines precede each."""
    lines = [line.replace('"', "") if line[0] == "#" and line.count('"') % 2 else line for line in lines]
    rows: list[Row] = []
    ends = [0]
    for row in records(lines, separator):
        check_size(0, len(row))
        joined = "".join(row)
        ends.append(ends[-1] + 1 + joined.count("\n"))
        if separator == BLANKS and row[:1] == ["#"]:
            row[:2] = [" ".join(row[:2])]
        rows.append(row if _BARE.fullmatch(joined) else list(map(tidy, row)))
    return rows, [min(end, len(lines)) for end in ends]


def _names(header: Header, head: list[Row], separator: str, quoted: bool) -> list[str]:
    """A name for each column of the data, which may be more than the header has."""
    used = [max(compress(count(1), row), default=0) for row in head]  # the place of the last filled cell
    usual = Counter(filter(None, used)).most_common(1)[0][0] if any(used) else 0
    names = header.names or default_names(max(usual, used[0]))
    if usual == len(names) + 1 and (quoted or separator == BLANKS):
        names = ["", *names]  # R writes no name above the row names
    if separator == BLANKS and 0 < usual < len(names):
        raise InputError(
            f"Row {header.start} has {len(names)} names for {usual} columns. Put quotes around any name that "
            "holds a space, or check --separator and --header."
        )
    # Separators at the ends of lines make empty columns.
    width = max((len(row) for row, last in zip(head, used, strict=True) if last <= len(names)), default=0)
    return column_names(names + [""] * (width - len(names)))
