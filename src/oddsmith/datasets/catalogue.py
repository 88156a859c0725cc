"""The parentsets that are known by name, as `catalogue.toml` describes them."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from oddsmith.tables.options import Task
from oddsmith.wording import joined

BUNDLED_FOLDER = Path(__file__).with_name("bundled")
SAMPLE_SEED = 0

# Frozen: the thesis preset must not grow with the catalogue.
THESIS_SETS = (
    "synthetic", "magic.gamma", "particle", "skin", "spambase", "fault", "gas", "imgseg", "landsat",
    "letter.rec", "opt.digits", "pageb", "shuttle", "wave", "yeast", "abalone", "comm.and.crime", "concrete",
    "wine", "yearp",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Entry:
    title: str
    about: str  # what a row is
    anomalous: str  # what counts as an anomaly
    credit: str
    licence: str = "CC BY 4.0, unconfirmed"  # UCI's default, unless it was seen stated for this set
    doi: str = ""
    copied_from: str = ""  # the public copy that was used, if not UCI's own files
    changes: str = ""  # how it differs from the original, beyond being a sample
    origin: Literal["observed", "simulated", "enumerated"] = "observed"
    family: str = ""  # shared by related sets; by default the set's own name
    task: Task
    rows: int
    features: int  # with categories encoded and constants dropped
    target: str
    anomaly_classes: Sequence[str] = ()  # for regression, "low" or "high"
    categories: Sequence[str] | Literal["all"] = ()  # the columns of categories
    identifiers: Sequence[str] = ()  # the columns that are no measurements
    archive: str = ""  # the zip's path at UCI, for a set that is too large to bundle
    columns: str = ""  # the names for files without a header; "x:3" stands for x1 x2 x3
    files: Mapping[str, str] = field(default_factory=dict)  # the source's files and their SHA-256, if known
    bundle: Mapping[str, Any] = field(default_factory=dict)  # for scripts/bundle.py

    @property
    def bundled(self) -> bool:
        return not self.archive

    @property
    def description(self) -> list[str]:
        origin = "" if self.origin == "observed" else f" ({self.origin})"
        rule = f" ({self.target} is {joined(self.anomaly_classes, 'or')})" if self.anomaly_classes else ""
        lines = [f"{self.about}{origin}.", f"Anomalous: {self.anomalous}{rule}."]
        if "sample" in self.bundle:
            lines.append(f"A random sample of {self.rows:,} rows, with seed {SAMPLE_SEED}.")
        if self.changes:
            lines.append(f"{self.changes}.")
        return lines

    @property
    def citation(self) -> str:
        if not self.files:
            return f"{self.credit}. {self.title}."
        doi = f", doi:10.24432/{self.doi}" if self.doi else ""
        copy = f", as copied in {self.copied_from}" if self.copied_from else ""
        return f"{self.credit}. {self.title}. UCI Machine Learning Repository{doi}{copy}."

    @property
    def column_names(self) -> list[str]:
        names = []
        for word in self.columns.split():
            stem, _, count = word.partition(":")
            names += [f"{stem}{number + 1}" for number in range(int(count))] if count else [stem]
        return names


def _read(file: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(file).read_text("utf-8"))


CATALOGUE = {name: Entry(**keys) for name, keys in _read("catalogue.toml").items()}
BUNDLED = tuple(name for name, entry in CATALOGUE.items() if entry.bundled)
ADBENCH: dict[str, dict[str, str]] = _read("adbench.toml")


def stated_family(name: str) -> str | None:
    """The family of one of the catalogue's or ADBench's data sets."""
    if name in CATALOGUE:
        return CATALOGUE[name].family or name
    return ADBENCH.get(name, {}).get("family")
