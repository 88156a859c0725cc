"""The data of a run: found, read, named and checked against the study before any work starts."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.datasets.adbench import adbench_files
from oddsmith.datasets.catalogue import CATALOGUE
from oddsmith.datasets.sources import read_source
from oddsmith.detectors.registry import BUILT_IN
from oddsmith.errors import InputError
from oddsmith.numerics.seeds import digest
from oddsmith.parentsets.parentset import Parentset
from oddsmith.plugins.pyod_models import PYOD_MODELS
from oddsmith.sampling import standard
from oddsmith.store.paths import path_from_study
from oddsmith.study.presets import PRESETS
from oddsmith.study.progress import Display
from oddsmith.study.settings import AS_IS, DRAWN, SUITE, Settings, flag
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.table import Table
lazy from oddsmith.parentsets.prepare import prepare

LABELLING = ("target", "task", "anomaly", "as_is")
READING = tuple(option.name for option in fields(ReadOptions))
FROM_THE_SUITE = f"standard suite {standard.VERSION}"
DATA_SUFFIXES = {
    ".csv",
    ".tsv",
    ".data",
    ".npz",
    ".npy",
    ".mat",
    ".arff",
    ".parquet",
    ".xlsx",
    ".xls",
    ".ods",
}
MOST_BYTES_HELD = 2**28  # past this, a file that has been checked is let go, and read again in its turn

Stored = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Source:
    path: Any  # or a catalogue name, a frame, a Table or a Parentset
    name: str = ""  # until it is read, unless the user gave one
    kind: str = DRAWN
    options: Mapping[str, Any] = field(default_factory=dict)  # for reading and labelling

    @property
    def origin(self) -> str:
        """Where it came from, without the folders of this machine."""
        if self.kind == SUITE:
            return FROM_THE_SUITE
        return Path(self.path).name if isinstance(self.path, str | os.PathLike) else type(self.path).__name__

    def record(self, folder: Path) -> dict[str, Any]:
        """Enough to read it again, should the run stop before its parentset is stored."""
        path = self.path if is_named(self.path) else None
        if _is_path(self.path):
            path = path_from_study(self.path, folder)
        options = {key: value for key, value in self.options.items() if isinstance(value, str | int | tuple)}
        return {"path": path, "name": self.name, "as_is": self.kind == AS_IS, "kind": self.kind, **options}


class NewSource(NamedTuple):
    """A source that the study does not hold yet."""

    source: Source
    digest: str
    load: Callable[[], Table | Parentset]
    shape: tuple[int, ...]
    has_labels: bool
    has_own_split: bool


def is_named(path: Any) -> bool:
    """Whether it is one of the package's own names, and so no path."""
    return isinstance(path, str) and (path in CATALOGUE or path == "adbench")


def _is_path(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and not is_named(path)


def stored_kind(parentset: Mapping[str, Any]) -> str:
    if parentset["source"] == FROM_THE_SUITE:
        return SUITE
    return AS_IS if parentset["as_is"] else DRAWN


def wanted_sources(
    request: Mapping[str, Any], settings: Settings, stored: Mapping[str, Any], parentsets: Stored
) -> list[Source]:
    """The sources named; with none, the last run's, or else the preset's."""
    shared = {key: request[key] for key in (*LABELLING, *READING) if key in request}
    entries = request.get("sources")
    if not entries and stored.get("preset") == settings.preset:
        unfinished = any(entry["name"] not in parentsets for entry in stored["sources"])
        if not (settings.preset_sources and (shared or unfinished)):
            for option in shared:
                raise InputError(f"{flag(option)} says how to take a source, but none is named. Name one.")
            return _remembered(request, stored, parentsets)
    entries = entries or [{"path": name} for name in PRESETS[settings.preset].sources]
    if "data_dir" in request and not any(is_named(entry["path"]) for entry in entries):
        raise InputError("--data-dir is where catalogue sets and `adbench` are found, but none is named.")
    entries = [each for entry in entries for each in _expanded(entry, request.get("data_dir"))]
    sources = _with_shared_options(entries, shared, settings)
    return _with_the_suite(sources, parentsets) if settings.preset == "standard" else sources


def read_sources(
    sources: list[Source], request: Mapping[str, Any], parentsets: Stored, display: Display
) -> tuple[dict[str, Source], dict[str, NewSource]]:
    """Every source under its name in the study, and those that are new to it."""
    named = {source.name: source for source in sources if source.path is None and source.name in parentsets}
    unread = [source for source in sources if source.path is not None or source.name not in parentsets]
    stems = Counter(Path(source.path).stem for source in unread if isinstance(source.path, str | os.PathLike))
    stems.update(named.keys())
    new: dict[str, NewSource] = {}
    bytes_held = 0
    with display.stage("Reading data", len(unread)) as advance:
        for source in unread:
            load = cache(partial(_read, source, request.get("data_dir")))
            data = load()
            name = _name(source, data.name, stems, parentsets)
            content = _digest(data, source)
            _refuse_other_data(name, content, data, parentsets, request["out"])
            if name in new and new[name].digest != content:
                raise InputError(
                    f"Two different sources are both called {name!r}. Give each a name of its own."
                )
            named[name] = replace(source, name=name)
            if name not in parentsets:
                if bytes_held < MOST_BYTES_HELD:
                    bytes_held += data.X.nbytes
                else:
                    load.cache_clear()
                has_labels = isinstance(data, Parentset) or data.target is not None
                split = data.held_out if isinstance(data, Parentset) else data.in_training
                new[name] = NewSource(named[name], content, load, data.X.shape, has_labels, split is not None)
            advance(1)
    return named, new


def _remembered(request: Mapping[str, Any], stored: Mapping[str, Any], parentsets: Stored) -> list[Source]:
    """The last run's sources, and all of the study's if it is asked to grow. Stored ones need no file."""
    growing = bool(request.keys() & {"replicates", "limit", "grid"})
    last = {entry["name"]: entry for entry in stored["sources"]}
    kept = [name for name in parentsets if growing or name in last]
    sources = [Source(None, name, stored_kind(parentsets[name])) for name in kept]
    for name, entry in last.items():
        if name not in parentsets:
            path = entry["path"]
            if path is not None and not is_named(path):
                path = request["out"] / path
            options = {key: entry[key] for key in (*LABELLING, *READING) if entry.get(key) is not None}
            sources.append(Source(path, name, entry.get("kind", AS_IS if entry["as_is"] else DRAWN), options))
    return sources


def _expanded(entry: dict[str, Any], data_dir: Path | None) -> list[dict[str, Any]]:
    """`adbench` and a folder of files each stand for many sources."""
    path = entry["path"]
    if isinstance(path, str) and path == "adbench":
        files = adbench_files(data_dir)
    elif _is_path(path) and Path(path).expanduser().is_dir() and not _is_source(Path(path).expanduser()):
        files = _files_in(Path(path).expanduser())
    elif _is_path(path) and _names_a_detector(str(path)):
        raise InputError(f"{path} is a detector, not a source of data. Put --detector before each detector.")
    else:
        return [entry]
    if "name" in entry:
        raise InputError(f"{path} holds many sources, so it cannot have the one name {entry['name']!r}.")
    return [entry | {"path": file} for file in files]


def _names_a_detector(text: str) -> bool:
    return not Path(text).exists() and (".py:" in text or text in BUILT_IN or text in PYOD_MODELS)


def _is_source(path: Path) -> bool:
    if path.is_dir():
        return (path / "normal.txt").is_file()  # with that file, it is one set of Pevny's
    return not DATA_SUFFIXES.isdisjoint(map(str.lower, path.suffixes))


def _files_in(folder: Path) -> list[Path]:
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    files = list(filter(_is_source, visible))
    if not files:
        inner = [path for path in visible if path.is_dir()]
        remedy = f"Name a folder inside it, such as {inner[0]}." if inner else "Name the files themselves."
        raise InputError(f"{folder} holds no file that ends in {', '.join(sorted(DATA_SUFFIXES))}. {remedy}")
    return files


def _with_shared_options(
    entries: list[dict[str, Any]], shared: Mapping[str, Any], settings: Settings
) -> list[Source]:
    """A shared option goes to the sources that can take it. A source's own options outrank it."""
    any_of_the_users = not all(is_named(entry["path"]) for entry in entries)
    if "target" in shared and not any_of_the_users:
        raise InputError(
            "--target names a column of your own file, but no file was given. Add the file's name."
        )
    sources = []
    for entry in entries:
        path, options = entry["path"], dict(shared)
        if is_named(path) and any_of_the_users:
            options = {key: value for key, value in shared.items() if key not in ("target", *READING)}
        if isinstance(path, Parentset) and not all(isinstance(each["path"], Parentset) for each in entries):
            options = {key: value for key, value in shared.items() if key == "as_is"}
        options |= {key: value for key, value in entry.items() if key not in ("path", "name")}
        kind = AS_IS if options.pop("as_is", settings.all_as_is) else DRAWN
        if isinstance(path, Parentset) and options:
            raise InputError(
                f"{next(iter(options))} cannot apply to {path.name}, which is already a Parentset."
            )
        if settings.numeric_only and not (is_named(path) or isinstance(path, Parentset)):
            options = {"one_hot": False, "impute": False} | options
        sources.append(Source(path, entry.get("name", ""), kind, options))
    if not sources and shared:
        raise InputError(
            f"{flag(next(iter(shared)))} cannot apply here, because the standard suite is frozen."
        )
    return sources


def _with_the_suite(sources: list[Source], parentsets: Stored) -> list[Source]:
    """Names from the suite pick a part of it. Other sources join the whole, or the part that is stored."""
    names = standard.suite_names()

    def in_suite(source: Source) -> bool:
        return is_named(source.path) and source.path in names and source == Source(source.path)

    stored = [name for name, row in parentsets.items() if stored_kind(row) == SUITE]
    part = [source.path for source in sources if in_suite(source)] or stored or names
    others = [source for source in sources if not in_suite(source)]
    return [Source(None if name in stored else name, name, SUITE) for name in part] + others


def _read(source: Source, data_dir: Path | None) -> Table | Parentset:
    if source.path is None:
        raise InputError(
            f"The last run stopped before it had stored {source.name!r}. Name that source again."
        )
    if source.kind == SUITE:
        return prepare(source.path)
    if isinstance(source.path, Parentset):
        return source.path
    reading = ReadOptions(**{key: value for key, value in source.options.items() if key in READING})
    data_dir = data_dir if is_named(source.path) else None
    return read_source(source.path, source.options.get("target"), reading, data_dir)


def _name(source: Source, own_name: str, stems: Mapping[str, int], parentsets: Stored) -> str:
    name = source.name or own_name
    if not source.name and _is_path(source.path) and stems[Path(source.path).stem] > 1:
        name = "-".join(Path(source.path).resolve().parts[-2:])
    if name in parentsets and bool(parentsets[name]["as_is"]) != (source.kind == AS_IS):
        name += "-as-is" if source.kind == AS_IS else "-sampled"
    return name


def _digest(data: Table | Parentset, source: Source) -> str:
    if isinstance(data, Parentset):
        return data.digest
    target = data.target
    if target is not None and target.dtype.hasobject:
        target = target.astype(str)
    split = [] if data.in_training is None else [data.in_training]
    labelling = [source.options.get("task"), *sorted(source.options.get("anomaly", ()))]
    return digest(data.X, target, data.difficulty, *labelling, *split)


def _refuse_other_data(
    name: str, content: str, data: Table | Parentset, parentsets: Stored, folder: Path
) -> None:
    stored = parentsets.get(name)
    if stored and stored["source_digest"] != content:
        raise InputError(
            f"The study in {folder} holds a parentset {name!r} with other data, target or labels "
            f"({stored['rows']:,} rows and {stored['features']} features there, "
            f"{len(data.X):,} and {data.X.shape[1]} here). "
            "Use another --out, or give the new file another name."
        )
