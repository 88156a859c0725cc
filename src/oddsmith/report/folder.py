"""Putting a report's files in a folder that may hold an older report, and files of the user's."""

import hashlib
import json
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from oddsmith.errors import OddsmithError

MANIFEST = ".report.json"  # what the last report wrote, by checksum
_VERSION = 1


def replace_report(folder: Path, files: dict[str, bytes]) -> None:
    """Write `files`, and remove those of the last report that are not among them.

    The last report is not touched until every new file is on the disk under a temporary name.
    A file is ours only if it is as we wrote it. Any other stays, under a new name if it is in the way.
    """
    drafts: list[Path] = []

    def draft(name: str, content: bytes) -> Path:
        path = (folder / name).with_name(f".{os.getpid()}-{len(drafts)}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        drafts.append(path)
        path.write_bytes(content)
        return path

    try:
        ours = _untouched(folder)
        manifest = {"version": _VERSION, "files": {name: _checksum(data) for name, data in files.items()}}
        # While old and new files stand side by side, the manifest knows both, in case of a kill just then.
        interim = draft(MANIFEST, json.dumps(manifest | {"previous": ours}).encode())
        final = draft(MANIFEST, json.dumps(manifest, indent=0).encode())
        written = {name: draft(name, content) for name, content in files.items()}
        interim.replace(folder / MANIFEST)
        for name, path in written.items():
            if name not in ours:
                _set_aside(folder / name, files[name])
            path.replace(folder / name)
        for name in ours.keys() - files.keys():
            (folder / name).unlink()
            with suppress(OSError):  # unless it is empty now
                (folder / name).parent.rmdir()
        final.replace(folder / MANIFEST)
    except OSError as error:
        raise OddsmithError(
            f"Cannot write the report in {folder}: {error.strerror or error}. "
            "Make room or allow writing there, or name another folder."
        ) from None
    finally:
        for path in drafts:
            with suppress(OSError):
                path.unlink()


def _set_aside(path: Path, replacement: bytes) -> None:
    if path.is_dir() or (path.exists() and path.read_bytes() != replacement):
        asides = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
        path.rename(next(aside for aside in asides if not aside.exists()))


def _untouched(folder: Path) -> dict[str, str]:
    """The checksums of the files that are still as a report wrote them."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        written = {*dict(manifest["files"]).items(), *dict(manifest.get("previous", {})).items()}
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return {}
    # Only these places are looked at, so that a foreign manifest cannot name a file outside the report.
    found = [*folder.glob("report.html"), *folder.glob("tables/*"), *folder.glob("figures/*")]
    paths = {path.relative_to(folder).as_posix(): path for path in found if path.is_file()}
    present = {(name, _checksum(paths[name].read_bytes())) for name, _ in written if name in paths}
    return dict(present & written)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
