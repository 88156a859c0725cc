"""The source `adbench`: the classical files of ADBench (Han et al., 2022)."""

import os
import warnings
from pathlib import Path

from oddsmith.cache import cache_folder
from oddsmith.datasets.catalogue import ADBENCH
from oddsmith.datasets.downloads import checked, download, locate
from oddsmith.errors import InputError
from oddsmith.wording import listed

COMMIT = "3dac8221081e190f157d78e93bfa8867f90d0965"
URL = f"https://raw.githubusercontent.com/Minqi824/ADBench/{COMMIT}/adbench/datasets/Classical"
_FOLDERS = ("adbench", "Classical", "adbench/datasets/Classical")


def adbench_files(data_dir: str | Path | None = None) -> list[Path]:
    """The 47 files, checked, and downloaded if need be; or with a `data_dir`, those that it holds."""
    if data_dir is None:
        return [_downloaded(name) for name in ADBENCH]
    paths = {name: locate(data_dir, _FOLDERS, [f"{name}.npz"]) for name in ADBENCH}
    found = [path for path in paths.values() if path]
    if not found:
        raise InputError(
            f"{data_dir} holds none of ADBench's files, such as 6_cardio.npz. "
            "Give their folder, or leave --data-dir out to download them."
        )
    for path in found:
        checked(path.read_bytes(), ADBENCH[path.stem].get("sha256"), path)
    absent = [name for name, path in paths.items() if not path]
    if absent:
        warnings.warn(
            f"{data_dir} holds {len(found)} of ADBench's {len(ADBENCH)} files. Left out: {listed(absent)}.",
            stacklevel=2,
        )
    return found


def _downloaded(name: str) -> Path:
    url = f"{os.environ.get('ODDSMITH_ADBENCH_URL', URL).rstrip('/')}/{name}.npz"
    path = cache_folder("downloads") / "adbench" / f"{name}.npz"
    try:
        return download(url, path, ADBENCH[name].get("sha256"))
    except InputError as error:
        raise InputError(
            f"The download of {url} failed ({error}). Try again, or put ADBench's files in a folder and "
            "give it as --data-dir."
        ) from error
