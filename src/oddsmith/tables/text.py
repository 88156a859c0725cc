"""Delimited text, which pandas reads by the layout that its first lines show."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

import pandas as pd
from charset_normalizer import from_bytes

from oddsmith.errors import InputError
from oddsmith.tables.cells import Cells, without_empty_rows
from oddsmith.tables.identifiers import is_padded
from oddsmith.tables.layout import BLANKS, NOT_TEXT, check_remark, find_layout, records
from oddsmith.tables.options import MAX_CELLS, MAX_ROWS, ReadOptions, check_size
from oddsmith.tables.spelling import COMMON_GAPS, is_number, looks_grouped, tidy
from oddsmith.wording import listed

_CELLS_AT_ONCE = 1_000_000  # as text, at about 60 bytes each
_FEWEST_ROWS = 300  # in a part, since pandas spends time on each column of each part
_MOST_STREAMED_BYTES_TO_DETECT = 200 * 2**20

# A table has too few words to rank encodings by their looks: UTF-8's minus sign would pass for cp1252, and
# cp1252's euro sign for cp1251. With these settings the first that fits is taken.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_UNRANKED: dict[str, Any] = {"threshold": 100, "steps": 1, "chunk_size": 1, "preemptive_behaviour": False}


def encoding_of(content: bytes) -> str:
    best = from_bytes(content, cp_isolation=_ENCODINGS, **_UNRANKED).best()
    if best is None:
        raise InputError(NOT_TEXT)
    return best.encoding


def read_text(path: Path, options: ReadOptions) -> Cells:
    """The whole file, with the numbers that pandas can read as numbers."""
    content = path.read_bytes()
    encoding = options.encoding or encoding_of(content)
    text = _Text(lambda: io.TextIOWrapper(io.BytesIO(content), encoding), options)
    layout, names = text.layout, text.layout.names
    heads = zip(names, zip_longest(*layout.head, fillvalue=""), strict=False)
    texts = [name for name, cells in heads if is_padded(cells) or looks_grouped(cells, layout.decimal or ".")]
    # Only an empty cell may leave a gap in the first column, which tells NA,NA from an empty row, and
    # between blanks in the last, which shows a row that is too short.
    last = names[-1:] if layout.separator == BLANKS else []
    gaps = dict.fromkeys(names, COMMON_GAPS) | dict.fromkeys([names[0], *texts, *last], ("",))
    most = min(MAX_ROWS, MAX_CELLS // len(names))
    frame, remarks = next(text.frames(most + 1, dtype=dict.fromkeys(texts, str) or None, na_values=gaps))
    check_size(*frame.shape)
    notes = list(layout.notes)
    if not options.encoding and not encoding.startswith("utf"):
        notes.append(f"Read the text as {encoding} (--encoding if its letters look wrong).")
    if remarks:
        notes.append(f"Skipped remarks that are longer than a row: row {listed(remarks)}.")
    return Cells(frame, tuple(notes), as_typed=text)


def stream_text(path: Path, options: ReadOptions, rows: int) -> Iterator[pd.DataFrame]:
    can_hold = path.stat().st_size <= _MOST_STREAMED_BYTES_TO_DETECT  # detection needs all the bytes at once
    encoding = options.encoding or (encoding_of(path.read_bytes()) if can_hold else "utf_8")
    return _Text(partial(path.open, encoding=encoding), options).as_typed(rows)


class _Text:
    """A table of text that can be opened again and again. Iterating over it gives the cells as typed."""

    def __init__(self, open_text: Callable[[], IO[str]], options: ReadOptions) -> None:
        self._open = open_text
        with open_text() as file:
            self.layout = find_layout(file, options)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.as_typed(MAX_ROWS)

    def as_typed(self, rows: int) -> Iterator[pd.DataFrame]:
        """Frames of at most `rows` rows."""
        rows = min(rows, max(_CELLS_AT_ONCE // len(self.layout.names), _FEWEST_ROWS))
        return (frame for frame, _ in self.frames(rows, dtype=object, na_values=[""]) if len(frame))

    def frames(self, rows: int, **types: Any) -> Iterator[tuple[pd.DataFrame, list[int]]]:
        """Parts of the file, indexed by row number, each with the rows skipped so far as remarks."""
        layout = self.layout
        remarks: list[int] = []
        with self._open() as file:
            for _ in range(layout.start_line):
                file.readline()
            parts = pd.read_csv(
                file,
                chunksize=rows,
                sep=r"\s+" if layout.separator == BLANKS else layout.separator,
                # While the mark is unknown, numbers that have one stay text, to be judged as a column.
                decimal=layout.decimal or "\x01",
                header=None,
                names=layout.names,
                on_bad_lines="warn",
                skip_blank_lines=False,  # so that rows keep their numbers
                skipinitialspace=layout.spaced,  # slows reading by a quarter
                keep_default_na=False,
                **types,
            )
            while True:
                frame, too_long = self._next_part(parts)
                self._check_remarks(too_long)
                remarks += too_long
                if frame is None:
                    return
                numbers = frame.index + layout.start + 1
                for remark in remarks:
                    numbers += numbers >= remark
                yield self._checked(frame.set_axis(numbers)), remarks

    def _next_part(self, parts: Iterator[pd.DataFrame]) -> tuple[pd.DataFrame | None, list[int]]:
        """The next frame, and the rows that pandas left out of it for having too many cells."""
        try:
            with warnings.catch_warnings(record=True, action="always") as heard:
                frame = next(parts, None)
        except pd.errors.ParserError as error:
            unclosed = re.search(r"EOF inside string starting at row (\d+)", str(error))
            if unclosed:
                raise _unclosed(self.layout.start + int(unclosed[1]) + 1) from error
            raise InputError(f"It is not a table of text ({str(error).strip()}).") from error
        skipped = re.findall(r"Skipping line (\d+)", " ".join(str(warning.message) for warning in heard))
        return frame, [self.layout.start + int(line) for line in skipped]

    def _checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.layout.separator == BLANKS:  # here a gap moves the cells after it to the left
            is_short = frame.iloc[:, -1].isna() & frame.iloc[:, 0].notna()
            self._check_remarks(frame.index[is_short].tolist())
        self._check_quotes(frame)
        frame = without_empty_rows(frame)
        frame.attrs["decimal"] = self.layout.decimal
        return frame

    def _check_remarks(self, numbers: list[int]) -> None:
        if not numbers:
            return
        layout, wanted = self.layout, set(numbers)
        with self._open() as file:
            rows = records(islice(file, layout.start_line, None), layout.separator)
            for number, row in zip(range(layout.start + 1, numbers[-1] + 1), rows, strict=False):
                if number in wanted:
                    check_remark(list(map(tidy, row)), number, len(layout.names), len(numbers))

    def _check_quotes(self, frame: pd.DataFrame) -> None:
        """Refuse a cell that holds whole rows: a stray quotation mark has swallowed them."""
        texts = frame.loc[:, [dtype.kind == "O" for dtype in frame.dtypes]]
        texts = texts.loc[:, [_has_line_break(column) for _, column in texts.items()]]
        cells = texts.to_numpy(object).ravel().tolist()
        for place in [place for place, cell in enumerate(cells) if type(cell) is str and "\n" in cell]:
            inner = records(cells[place].replace('"', "").splitlines()[1:], self.layout.separator)
            whole = [record for record in inner if len(record) == len(self.layout.names)]
            if any(is_number(tidy(cell)) for record in whole for cell in record):
                raise _unclosed(texts.index[place // texts.shape[1]])


def _has_line_break(column: pd.Series) -> bool:
    return "\n" in "".join(map(str, column.to_numpy(object).tolist()))


def _unclosed(row: int) -> InputError:
    return InputError(f"A quotation mark in row {row} is not closed in that row. Close it or remove it.")
