"""Finding files that are not bundled: in the user's folder, in the cache, or by download."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

lazy import pooch
lazy from rich.console import Console
lazy from rich.progress import BarColumn, DownloadColumn, Progress

from oddsmith.cache import cache_folder
from oddsmith.datasets.catalogue import CATALOGUE, Entry
from oddsmith.errors import InputError
from oddsmith.tables.options import check_unpacked

UCI = "https://archive.ics.uci.edu/static/public"
RETRIES = 2


def download(url: str, path: Path, sha256: str | None = None) -> Path:
    """Fetch a zip, unless `path` holds it already. An error names the cause alone, not the remedy."""

    def transfer(url: str, draft: str, files: pooch.Pooch) -> None:
        console, columns = Console(stderr=True), (f"Downloading {path.name}", BarColumn(), DownloadColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            pooch.HTTPDownloader(_Bar(progress), chunk_size=2**16)(url, draft, files)
        if not (sha256 or is_zipfile(draft)):
            raise ValueError("it is no zip file")  # which pooch takes for a failed transfer

    if not is_zipfile(path):
        path.unlink(missing_ok=True)
    pooch.get_logger().setLevel("WARNING")
    files = pooch.Pooch(path.parent, "", {path.name: sha256}, {path.name: url}, retry_if_failed=RETRIES)
    try:
        return Path(files.fetch(path.name, downloader=transfer))
    except ValueError as error:
        raise InputError("its checksum differs" if "SHA256" in str(error) else str(error)) from error
    except OSError as error:
        offline = type(error).__name__ in ("ConnectionError", "ConnectTimeout", "ProxyError")  # very wordy
        raise InputError("no connection" if offline else str(error).rstrip(".")) from error


class _Bar:
    """A progress display with the methods that pooch calls."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.task, self.total = progress, progress.add_task(""), 0

    def update(self, size: int) -> None:
        self.progress.update(self.task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self.progress.reset(self.task)

    close = reset


def locate(data_dir: str | Path, folders: Iterable[str], files: Iterable[str]) -> Path | None:
    """The first of the files that is in the user's data folder, or in one of these folders within it."""
    root = Path(data_dir).expanduser()
    if not root.is_dir():
        raise InputError(f"--data-dir {data_dir} is not a folder.")
    paths = (root / folder / file for folder in (*folders, "") for file in files)
    return next((path for path in paths if path.is_file()), None)


def checked(content: bytes, sha256: str | None, place: str | Path) -> bytes:
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{place} is only a part of the published file, or another: its checksum differs.")
    return content


def contents(name: str, data_dir: str | Path | None = None) -> list[bytes]:
    """The checked bytes of each of the files of one of UCI's large sets, downloaded first if need be."""
    entry = CATALOGUE[name]
    found = _in_data_dir(name, data_dir)
    if found and found[0].suffix == ".zip":
        return list(_from_zip(entry, found[0]))
    if found:
        return [_checked_file(entry, path.name, path.read_bytes(), path) for path in found]
    url = f"{os.environ.get('ODDSMITH_UCI_URL', UCI).rstrip('/')}/{entry.archive}"
    try:
        # The checksums on record are those of the files inside.
        return list(_from_zip(entry, download(url, _cached(entry))))
    except InputError as error:
        _cached(entry).unlink(missing_ok=True)
        lacking = [file for file in entry.files if not _locate(name, data_dir, file)]
        folder = Path(data_dir) / name if data_dir else "a folder given as --data-dir"
        raise InputError(
            f"The download failed ({str(error).rstrip('.')}). Try again, or fetch {url} some other way and "
            f"save it as {_cached(entry)}, or put that zip or its {', '.join(lacking)} in {folder}."
        ) from error


def whereabouts(name: str, data_dir: str | Path | None = None) -> str:
    """Where an entry would be read from, without opening it."""
    entry = CATALOGUE[name]
    if entry.bundled:
        return "bundled"
    if _in_data_dir(name, data_dir):
        return "data folder"
    return "cached" if _cached(entry).is_file() else "to download"


def _checked_file(entry: Entry, file: str, content: bytes, place: str | Path) -> bytes:
    if not entry.files[file]:  # particle has no checksum on record, so its lines are counted
        rows = content.rstrip().count(b"\n")
        if rows != entry.rows:
            raise InputError(
                f"{place} is only a part of the published file: {rows:,} rows of {entry.rows:,}."
            )
    return checked(content, entry.files[file], place)


def _cached(entry: Entry) -> Path:
    return cache_folder("downloads") / Path(entry.archive).name


def _in_data_dir(name: str, data_dir: str | Path | None) -> list[Path]:
    """All of an entry's files, or else its zip, or else nothing."""
    entry = CATALOGUE[name]
    files = [_locate(name, data_dir, file) for file in entry.files]
    if not all(files):
        archive = Path(entry.archive).name
        spellings = archive, archive.replace("+", " "), archive.replace("+", "%2B"), f"{name}.zip"
        files = [_locate(name, data_dir, *spellings)]
    return [file for file in files if file]


def _locate(name: str, data_dir: str | Path | None, *files: str) -> Path | None:
    if data_dir is None:
        return None
    unpacked = Path(CATALOGUE[name].archive).stem
    return locate(data_dir, [name, f"{name}/Dataset", unpacked, f"{unpacked}/Dataset", "Dataset"], files)


def _from_zip(entry: Entry, path: Path) -> Iterator[bytes]:
    try:
        with ZipFile(path) as archive:
            inside = {Path(member.filename).name: member for member in archive.infolist()}
            for file in entry.files:
                if file not in inside:
                    raise InputError(f"{path.name} does not hold {file}.")
                check_unpacked(inside[file].file_size, inside[file].compress_size)
                yield _checked_file(entry, file, archive.read(inside[file]), f"{file} in {path.name}")
    except (BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path.name} is not a whole zip file ({error}).") from error
