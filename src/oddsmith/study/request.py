"""What the user asked of a study, checked. Arguments outrank `study.toml`."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from joblib import cpu_count
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from oddsmith.errors import InputError, suggest
from oddsmith.study.options import GenerateOptions, RunOptions
from oddsmith.study.sources import LABELLING, READING, is_named

Request = dict[str, Any]  # `out`, `jobs`, and whichever other options were given

PYTHON_ONLY = {"progress", "report"}
_SOURCE_KEYS = ("path", "name", *LABELLING, *READING)
_DETECTOR_KEYS = ("use", "name", "params", "grid")
_NAME_LISTS = ("anomaly", "focus", "forget", "missing", "keep", "drop")

_TYPES: dict[str, Any] = {field.name: field.type for field in fields(RunOptions)}
_TYPES |= {"name": str, "params": dict[str, Any], "grid": list[dict[str, Any]]}
_TYPES |= dict.fromkeys(["out", "data_dir", "config"], Path)
_BOUNDS = {
    "seed": Field(ge=0, lt=2**63),
    "max_size": Field(ge=10, le=1_000_000),
    "min_size": Field(ge=4),
    "replicates": Field(ge=1, le=1000),
    "limit": Field(ge=0),
    "train_share": Field(gt=0, lt=1),
    "jobs": Field(ge=1, le=1024),
    "timeout": Field(ge=0, le=1e6),
    "memory": Field(gt=0, le=1e6),
}


def gather(options: GenerateOptions) -> Request:
    """The options that were given, each in one form: `sources` and `detectors` are lists of dicts."""
    given = {key: value for key, value in vars(options).items() if key not in PYTHON_ONLY}
    request = _checked(given)
    from_file = _read_toml(request.pop("config")) if "config" in request else {}
    return {"out": Path("study"), "jobs": cpu_count()} | from_file | request


def _checked(values: dict[str, Any]) -> Request:
    return {key: _checked_value(key, value) for key, value in values.items() if _is_given(value)}


def _is_given(value: Any) -> bool:
    return bool(value) if isinstance(value, tuple) else value is not None


def _checked_value(key: str, value: Any) -> Any:
    if key == "sources":
        return [_checked(entry) for entry in _entries(value, _SOURCE_KEYS)]
    if key == "detectors":
        return [_checked_detector(entry) for entry in _entries(value, _DETECTOR_KEYS)]
    if key in _NAME_LISTS:
        return tuple(map(str, _listed(value)))
    if key == "grid":
        value = _listed(value)
    return _validated(key, value, Annotated[_TYPES.get(key, Any), _BOUNDS.get(key)])


def _checked_detector(entry: dict[str, Any]) -> dict[str, Any]:
    grid = _validated("a detector's grid", entry.pop("grid", {}), dict[str, list[Any]])
    return _checked(entry) | {"grid": grid}


def _validated(key: str, value: Any, kind: Any) -> Any:
    adapter = TypeAdapter(kind, config=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))
    try:
        return adapter.validate_python(value)
    except ValidationError as errors:
        raise InputError(f"{key} cannot be {value!r:.60}. {errors.errors()[0]['msg']}.") from None


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _entries(value: Any, keys: tuple[str, ...]) -> list[dict[str, Any]]:
    """From one thing, a list or a {name: thing} dict, where each thing may be a dict of its options."""
    main = keys[0]

    def entry(thing: Any) -> dict[str, Any]:
        if not isinstance(thing, dict):
            return {main: thing}
        thing = _known(thing, keys)
        if thing.get(main) is None:
            raise InputError(f"An entry with {', '.join(thing)} lacks its {main!r}.")
        return thing

    if isinstance(value, dict) and main not in value:
        return [entry(thing) | {"name": name} for name, thing in value.items()]
    return [entry(thing) for thing in _listed(value)]


def _known(values: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    values = {str(key).replace("-", "_"): value for key, value in values.items()}
    for key in values:
        if key not in keys:
            raise InputError(f"There is no option {key!r}. {suggest(key, keys)}")
    return values


def _read_toml(file: Path) -> Request:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the configuration {file}: {error}") from None
    keys = [field.name for field in fields(RunOptions) if field.name not in {"config", *PYTHON_ONLY}]
    try:
        request = _checked(_known(values, keys))
    except InputError as error:
        raise InputError(f"In {file}: {error}") from None

    # Paths in the file count from the file, so that it works from any folder.
    def beside(path: Any) -> Path:
        return file.parent / Path(str(path)).expanduser()

    request |= {key: beside(request[key]) for key in ("out", "data_dir") if key in request}
    for source in request.get("sources", ()):
        if not is_named(source["path"]):
            source["path"] = beside(source["path"])
    for choice in request.get("detectors", ()):
        use = str(choice["use"])
        choice["use"] = re.sub(r"[^=]+\.py(?=:)", lambda path: str(beside(path[0])), use, count=1)
    return request
