"""Compressed files, unpacked within a limit."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from xopen import xopen
lazy import ncompress

from oddsmith.errors import InputError
from oddsmith.tables.options import check_unpacked
from oddsmith.wording import listed

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".z")
ARCHIVE = "a zip archive"


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The path itself or, for a compressed file or a pipe, a temporary plain copy."""
    with ExitStack() as stack:
        # Opened under no name, so that xopen goes by the content.
        file = stack.enter_context(open(os.open(path, os.O_RDONLY), "rb"))  # noqa: PTH123
        is_z = file.peek().startswith(b"\x1f\x9d")  # Unix compress, which xopen does not know
        is_archive = path.is_file() and zip_kind(path) == ARCHIVE
        content = stack.enter_context(_only_member(file) if is_archive else xopen(file, "rb", threads=0))
        if content is not file or is_z or not path.is_file():
            plain = Path(stack.enter_context(TemporaryDirectory())) / "unpacked"
            copy: Any = ncompress.decompress if is_z else shutil.copyfileobj
            with plain.open("wb") as out:
                copy(content, _Limited(out, path.stat().st_size if path.is_file() else 2**40))
            path = plain
        yield path


def zip_kind(path: Path) -> str | None:
    """A zip may be a "workbook", a file of "numpy" or a plain archive. None for any other file."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return None
        names = [member.filename for member in _members(ZipFile(file))]
    if "[Content_Types].xml" in names or "content.xml" in names:
        return "workbook"
    return "numpy" if all(name.endswith(".npy") for name in names) else ARCHIVE


def _members(archive: ZipFile) -> list[ZipInfo]:
    """The files of a zip, without folders and macOS's hidden files."""
    found = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(("._", ".DS_Store"))
    ]
    check_unpacked(sum(member.file_size for member in found), sum(member.compress_size for member in found))
    return found


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = ZipFile(file)
    names = [member.filename for member in _members(archive)]
    if len(names) != 1:
        raise InputError(f"It holds several files ({listed(names)}). Unpack it and name one.")
    return archive.open(names[0])


class _Limited(NamedTuple):
    """A file being unpacked into, which refuses to grow past the limit."""

    file: IO[bytes]
    packed_size: int

    def write(self, block: bytes) -> int:
        check_unpacked(self.file.tell() + len(block), self.packed_size)
        return self.file.write(block)
