"""The options that the package declares for its functions, as the commands take them."""

from dataclasses import field, fields, make_dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from oddsmith.analysis.options import AnalysisOptions
from oddsmith.errors import InputError
from oddsmith.keywords import field_docs
from oddsmith.study import options as declared
from oddsmith.tables.options import ReadOptions

PLAIN = Parameter(negative=(), show_default=False)
SPREAD = Parameter(name="*", negative=(), show_default=False)
_READING = Parameter(name="*", negative_iterable=(), negative_none=(), show_default=False)
Reading = Annotated[ReadOptions | None, _READING, Parameter(group=Group("Reading your files", sort_key=9))]

# Python takes objects for these, and the command line only words. A list is an option that may be repeated.
_AS_WORDS: dict[str, Any] = {
    **dict.fromkeys(["out", "config", "data_dir"], Path | None),
    **dict.fromkeys(["target", "scheduler"], str | None),
    **dict.fromkeys(["anomaly", "grid", "detectors", "focus", "forget", "parentsets"], list[str] | None),
}
_SPELLINGS = {
    "detectors": Parameter(name="--detector"),
    "baselines": Parameter(negative="--no-baselines"),
    "keep_scores": Parameter(negative="--no-keep-scores"),
    "parentsets": Parameter(name="--parentset"),
    "metric": Parameter(show_default=True),
    "accepted_only": Parameter(negative="--all-benchmarks", show_default=True),
}


def _for_the_command(options: Any, group: Group, consume_multiple: bool = False) -> Any:
    docs, entries = field_docs(options), []
    for option in fields(options):
        kind, help = _AS_WORDS.get(option.name, option.type), docs[option.name]
        if kind == list[str] | None:
            help += " Repeat for several."
        shared = Parameter(help=help, consume_multiple=consume_multiple)
        described = Annotated[kind, PLAIN, shared, _SPELLINGS.get(option.name, Parameter())]  # type: ignore[valid-type]
        entries.append((option.name, described, field(default=option.default)))
    made = make_dataclass(options.__name__, entries, kw_only=True, namespace={"__module__": __name__})
    return Annotated[made | None, Parameter(name="*", group=group)]


DETECTORS = Group("Detectors", sort_key=2)
Studying: Any = _for_the_command(declared.StudyOptions, Group("Study", sort_key=1))
Detecting: Any = _for_the_command(declared.DetectorOptions, DETECTORS)
Analysing: Any = _for_the_command(AnalysisOptions, Group("Analysis", sort_key=1), consume_multiple=True)


def given(*groups: object) -> dict[str, Any]:
    """The fields of the groups of options that the user touched, as keywords."""
    return {**vars(group) for group in groups if group}


def keywords(sources: tuple[str, ...], *groups: object) -> dict[str, Any]:
    """The same request as arguments of `oddsmith.run`."""
    options = given(*groups)
    grid: dict[str, list[Any]] = {}
    for name, values in map(_grid_field, options.get("grid") or ()):
        grid.setdefault(name, []).extend(values)
    return options | {"sources": list(sources) or None, "grid": grid or None}


def _grid_field(text: str) -> tuple[str, list[Any]]:
    name, equals, values = text.partition("=")
    if not equals:
        raise InputError(f"Write --grid as NAME=VALUE,VALUE, for example pd=1,3, not {text!r}.")
    return name.strip(), [_value(word.strip()) for word in values.split(",")]


def _value(word: str) -> Any:
    try:
        return float(word)
    except ValueError:
        return {"true": True, "false": False}.get(word.lower(), word)
