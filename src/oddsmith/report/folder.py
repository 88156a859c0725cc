"""Putting a report's files in a folder that may hold an older report, and files of the user's."""

import hashlib
import json
from itertools import count
from pathlib import Path

LEDGER = ".report.json"  # what the last report wrote, by checksum
_VERSION = 1


def replace_report(folder: Path, files: dict[str, bytes]) -> None:
    """Write `files`, and remove those of the last report that are not among them.

    A file is ours only if it is as we wrote it. Any other stays, under a new name if it is in the way.
    """
    ours = _untouched(folder)
    for name in ours - files.keys():
        (folder / name).unlink()
        if not any((parent := (folder / name).parent).iterdir()):
            parent.rmdir()
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name not in ours and path.exists() and path.read_bytes() != content:
            asides = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
            path.rename(next(aside for aside in asides if not aside.exists()))
        path.write_bytes(content)
    sums = {name: _checksum(content) for name, content in files.items()}
    (folder / LEDGER).write_text(json.dumps({"version": _VERSION, "files": sums}, indent=0), encoding="utf-8")


def _untouched(folder: Path) -> set[str]:
    try:
        sums = dict(json.loads((folder / LEDGER).read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    # Only these places are looked at, so that a ledger from elsewhere cannot name a file outside the report.
    found = [*folder.glob("report.html"), *folder.glob("tables/*"), *folder.glob("figures/*")]
    names = {path.relative_to(folder).as_posix(): path for path in found if path.is_file()}
    return {name for name in names.keys() & sums if _checksum(names[name].read_bytes()) == sums[name]}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
