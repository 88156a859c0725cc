"""Choosing a file's reader by its content, since extensions often lie."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from oddsmith.errors import InputError
from oddsmith.tables.arff import read_arff
from oddsmith.tables.cells import Cells, in_parts
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.packing import unpacked, zip_kind
from oddsmith.tables.parquet import read_parquet, stream_parquet
from oddsmith.tables.suites import read_folder, read_mat, read_numpy
from oddsmith.tables.text import read_text, stream_text
from oddsmith.tables.workbooks import read_workbook


class _Reader(NamedTuple):
    title: str
    layout_options: tuple[str, ...]  # those that apply
    read: Callable[[Path, ReadOptions], Cells]
    stream: Callable[[Path, ReadOptions, int], Iterator[pd.DataFrame]] | None = None


_READERS = {
    "text": _Reader("a text file", ("separator", "decimal", "header", "encoding"), read_text, stream_text),
    "workbook": _Reader("a workbook", ("decimal", "header", "sheet"), read_workbook),
    "arff": _Reader("an ARFF file", ("decimal", "encoding"), read_arff),
    "parquet": _Reader("a Parquet file", ("decimal",), read_parquet, stream_parquet),
    "numpy": _Reader("a NumPy file", (), read_numpy),
    "mat": _Reader("a MATLAB file", (), read_mat),
}
# Each is long enough not to be the start of a header, such as PAR1,PAR2.
_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "mat": rb"MATLAB (5\.0|7\.3) MAT",
    "numpy": rb"\x93NUMPY",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "a pickle, which could run code when opened": rb"\x80[\x02-\x05]",
    "JSON": rb'\{"|\[\{|[\[{]\r?\n',
    "HTML or XML": rb"<!DOCTYPE|<!doctype|<html|<\?xml",
    "HDF5": rb"\x89HDF",
    "an Arrow file": rb"ARROW1\0",
    "a database": rb"SQLite format",
    "a PDF": rb"%PDF-",
}


def read_file(path: Path, options: ReadOptions) -> Cells:
    if path.is_dir():
        return read_folder(path, options)
    with _opened(path, options) as (plain, reader):
        return reader.read(plain, options)


def stream_file(path: Path, options: ReadOptions, rows: int) -> Iterator[pd.DataFrame]:
    """Frames of about `rows` rows."""
    with _opened(path, options) as (plain, reader):
        if reader.stream:
            yield from reader.stream(plain, options, rows)
        else:
            yield from in_parts(reader.read(plain, options).frame, rows)


@contextmanager
def _opened(path: Path, options: ReadOptions) -> Iterator[tuple[Path, _Reader]]:
    """The unpacked file and its reader. Whatever a library says of a damaged file becomes an InputError."""
    try:
        with unpacked(path) as plain:
            kind = _kind(plain) or ("arff" if re.search(r"\.arff(\.\w+)?$", path.name.lower()) else "text")
            if kind not in _READERS:
                raise InputError(f"It is {kind}. Save the table as CSV or Parquet.")
            reader = _READERS[kind]
            options.check_layout(reader.title, reader.layout_options)
            yield plain, reader
    except InputError, MemoryError:
        raise
    except PermissionError:
        raise InputError(
            "It may not be read. Check its permissions, or close it in other programs."
        ) from None
    except UnicodeError as error:
        raise InputError(f"Its text cannot be decoded ({error}). Give the right --encoding.") from error
    except Exception as error:  # each library has exceptions of its own
        raise InputError(f"It cannot be read ({error}). Save or download it again.") from error


def _kind(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(16)
    return next((kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start)), zip_kind(path))
