"""Finding a catalogue entry's files: in the package, in the user's folder, in the cache, or at UCI."""

import lzma
from pathlib import Path

import ncompress

from oddsmith.errors import InputError
from oddsmith.sources.catalogue import CATALOGUE


def contents(name: str, data_dir: str | Path | None = None) -> list[bytes]:
    entry = CATALOGUE[name]
    if entry.bundled:
        return [
            lzma.decompress((Path(__file__).parent / "bundled" / f"{f}.xz").read_bytes()) for f in entry.files
        ]
    found = []
    for file in entry.files:
        path = Path(data_dir or ".") / name / file
        if path.exists():
            found.append(path.read_bytes())
        elif Path(f"{path}.Z").exists():
            found.append(ncompress.decompress(Path(f"{path}.Z").read_bytes()))
        else:
            raise InputError(f"{name} needs {path}.")
    return found
