"""Choosing a file's reader by its content, since extensions often lie."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from oddsmith.errors import InputError
from oddsmith.tables.arff import read_arff
from oddsmith.tables.cells import Cells, in_parts
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.packing import ZIP, unpacked, zip_kind
from oddsmith.tables.suites import read_folder, read_mat, read_numpy
from oddsmith.tables.text import TextFile
from oddsmith.tables.workbooks import read_workbook

# Each is long enough not to be the start of a header, such as PAR1,PAR2.
_SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {
    "parquet": b"PAR1\x15",
    "mat": (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
    "npz": b"\x93NUMPY",
    "workbook": b"\xd0\xcf\x11\xe0",
}
_UNSUPPORTED: dict[str, bytes | tuple[bytes, ...]] = {
    "a pickle, which could run code when opened": (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
    "JSON": (b'{"', b"[{", b"[\n", b"{\n", b"[\r\n", b"{\r\n"),
    "HTML or XML": (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"),
    "HDF5": b"\x89HDF",
    "an Arrow file": b"ARROW1\0",
    "a database": b"SQLite format",
    "a PDF": b"%PDF-",
}
_LAYOUTS = {  # what each kind of file is called, and the options on layout that apply to it
    "text": ("a text file", ("separator", "decimal", "header", "encoding")),
    "workbook": ("a workbook", ("decimal", "header", "sheet")),
    "arff": ("an ARFF file", ("decimal", "encoding")),
    "parquet": ("a Parquet file", ("decimal",)),
    "npz": ("a NumPy file", ()),
    "mat": ("a MATLAB file", ()),
}
_READERS = ("arff", "python_calamine", "duckdb", "scipy", "zlib", "isal", "igzip", "lzma", "zstd")


def read_file(path: Path, options: ReadOptions, as_typed: bool = False) -> Cells:
    if path.is_dir():
        return read_folder(path, options)
    with _opened(path, options) as (plain, kind):
        return _read(plain, kind, options, as_typed)


def stream_file(path: Path, options: ReadOptions, rows: int) -> Iterator[pd.DataFrame]:
    """Frames of about `rows` rows. Only text and Parquet can be read in parts."""
    with _opened(path, options) as (plain, kind):
        if kind == "text":
            yield from TextFile(plain, options).parts(rows)
        elif kind == "parquet":
            from oddsmith.tables.parquet import stream_parquet

            yield from stream_parquet(plain, rows)
        else:
            yield from in_parts(_read(plain, kind, options).frame, rows)


def _read(path: Path, kind: str, options: ReadOptions, as_typed: bool = False) -> Cells:
    match kind:
        case "parquet":
            from oddsmith.tables.parquet import read_parquet  # DuckDB is slow to import

            return read_parquet(path)
        case "workbook":
            return read_workbook(path, options)
        case "npz":
            return read_numpy(path)
        case "mat":
            return read_mat(path)
        case "arff":
            return read_arff(path, options)
    return TextFile(path, options, hold=as_typed).read()


@contextmanager
def _opened(path: Path, options: ReadOptions) -> Iterator[tuple[Path, str]]:
    """The unpacked file and its kind. Whatever a library says of a damaged file becomes an InputError."""
    try:
        with unpacked(path) as plain:
            kind = _kind(plain, path.name.lower())
            options.check_layout(*_LAYOUTS[kind])
            yield plain, kind
    except InputError, MemoryError:
        raise
    except PermissionError as error:
        problem = "It may not be read. Check its permissions, or close it in other programs."
        raise InputError(problem) from error
    except UnicodeError as error:
        raise InputError(f"Its text cannot be decoded ({error}). Give the right --encoding.") from error
    except Exception as error:
        is_common = isinstance(error, OSError | EOFError | ValueError | LookupError | BadZipFile)
        if not is_common and not any(reader in type(error).__module__ for reader in _READERS):
            raise
        raise InputError(f"It cannot be read ({error}). Save or download it again.") from error


def _kind(path: Path, name: str) -> str:
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(ZIP):
        return zip_kind(path).replace("archive", "text")
    for what, starts in _UNSUPPORTED.items():
        if start.startswith(starts):
            raise InputError(f"It is {what}. Save the table as CSV or Parquet.")
    by_name = "arff" if re.search(r"\.arff(\.\w+)?$", name) else "text"
    return next((kind for kind, starts in _SIGNATURES.items() if start.startswith(starts)), by_name)
