"""The choices that settle how a table is read, and the limits on what is."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal

from oddsmith.errors import InputError

Task = Literal["binary", "multiclass", "regression"]

MIN_ROWS = 10
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
MAX_UNPACKED_BYTES = 4 * 2**30


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    separator: str | None = None
    """What stands between cells: a character, "tab", or "space" for runs of blanks. Detected by default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark; the other mark then groups thousands. Detected by default."""
    header: int | None = None
    """The line or sheet row that names the columns, counted from 1; 0 for none. Detected by default."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1252. Detected by default."""
    sheet: str | None = None
    """The sheet of a workbook that holds several tables."""
    missing: Sequence[str] = ()
    """Further spellings of a missing value, such as -999."""
    keep: Sequence[str] = ()
    """Columns to use although they look like ids or free text, or give the target away."""
    drop: Sequence[str] = ()
    """Columns to leave out."""
    one_hot: bool | None = None
    """Use the columns of categories. On by default, except for the thesis's parentsets."""
    impute: bool | None = None
    """Keep the rows with missing values. On by default, except for the thesis's parentsets."""
    difficulty_column: str | None = None
    """The column of point difficulties, from 0 to 1, that the `given` oracle uses."""

    def for_reading(self, **changes: Any) -> ReadOptions:
        """These options alone, without a subclass's fields."""
        own = {field.name: getattr(self, field.name) for field in fields(ReadOptions)}
        return ReadOptions(**own | changes)

    def check_layout(self, source: str, applicable: Sequence[str] = ()) -> None:
        """Refuse an option on a file's layout that would do nothing for this kind of source."""
        for name in ("separator", "decimal", "header", "encoding", "sheet"):
            if name not in applicable and getattr(self, name) is not None:
                raise InputError(f"--{name} does not apply to {source}. Leave it out.")

    def __post_init__(self) -> None:
        for field in ("missing", "keep", "drop"):
            given = getattr(self, field)
            is_one = isinstance(given, str) or not isinstance(given, Iterable)
            words = () if given is None else [given] if is_one else given
            object.__setattr__(self, field, tuple(map(str, words)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.header is not None and (not isinstance(self.header, Integral) or self.header < 0):
            raise InputError("--header must be a line number from 1, or 0 for a table without a header.")
        try:
            codecs.lookup(self.encoding or "utf_8")
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Check --encoding.") from None


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    for count, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"It has {count:,} {unit}, past the limit of {limit:,}. Use a part of it.")


def check_unpacked(size: int, packed: int) -> None:
    """Refuse a file that unpacks past the limit, which is lower for one packed more tightly than data is."""
    limit = min(MAX_UNPACKED_BYTES, max(MAX_UNPACKED_BYTES // 16, 100 * packed))
    if size > limit:
        raise InputError(
            f"It unpacks past the limit of {limit / 2**20:,.0f} MB. Unpack it first, or use a part of it."
        )
