"""Reading the catalogue's parentsets: the bundled tables, and the large sets as UCI distributes them."""

from collections import defaultdict
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from oddsmith.datasets.catalogue import BUNDLED_FOLDER, CATALOGUE, THESIS_SETS, Entry
from oddsmith.datasets.downloads import contents
from oddsmith.errors import InputError
from oddsmith.tables.cells import Cells, numbered
from oddsmith.wording import counted

NOT_MEASURED = -999  # in particle


def read_entry(name: str, data_dir: str | Path | None = None) -> Cells:
    entry = CATALOGUE[name]
    if name == "synthetic":
        frame = _synthetic(entry)
    elif entry.bundled:
        frame = _bundled(name)
    else:
        frame = pd.concat([parse(name, content) for content in contents(name, data_dir)])
    frame, notes = numbered(frame), []
    if name == "particle":
        unmeasured = (frame == NOT_MEASURED).any(axis=1)
        frame = frame[~unmeasured]
        notes.append(f"Dropped {counted(int(unmeasured.sum()), 'row')} with -999 in place of measurements.")
    if "sample" in entry.bundle:
        notes.append(f"This is a fixed random sample of {entry.rows:,} rows of {entry.title}.")
    categories = frame.columns.drop(entry.target) if entry.categories == "all" else entry.categories
    return Cells(
        frame,
        notes=tuple(notes),
        target=entry.target,
        task=entry.task,
        anomaly_classes=tuple(entry.anomaly_classes),
        not_features=tuple(entry.identifiers),
        curated=True,
        categorical=tuple(categories),
        as_in_thesis=name in THESIS_SETS,
    )


def _bundled(name: str) -> pd.DataFrame:
    entry = CATALOGUE[name]
    kinds: dict[str, type]
    if entry.categories == "all":
        kinds = defaultdict(lambda: str)
    else:
        kinds = defaultdict(lambda: float, dict.fromkeys(entry.categories, str))
    kinds[entry.target] = float if entry.task == "regression" else str
    return pd.read_csv(BUNDLED_FOLDER / f"{name}.csv.xz", dtype=kinds, keep_default_na=False, na_values=[""])


def parse(name: str, content: bytes) -> pd.DataFrame:
    """The rows of one of the files of a set that is downloaded."""
    layout = {"particle": _particle, "gas": _gas}.get(name, _commas)
    try:
        return layout(CATALOGUE[name], content)
    except ValueError as error:
        raise InputError(f"Its file is damaged ({error}). Replace it.") from error


def _commas(entry: Entry, content: bytes) -> pd.DataFrame:
    return pd.DataFrame(np.loadtxt(BytesIO(content), delimiter=",", ndmin=2), columns=entry.column_names)


def _labelled(entry: Entry, X: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X, columns=entry.column_names[:-1]).assign(**{entry.target: classes})


def _particle(entry: Entry, content: bytes) -> pd.DataFrame:
    """No label column: the first line counts the signal rows, which come first, and the background rows."""
    text = BytesIO(content)
    signal, _ = map(int, text.readline().split())
    X = np.loadtxt(text, ndmin=2)
    return _labelled(entry, X, np.where(np.arange(len(X)) < signal, "signal", "background"))


def _gas(entry: Entry, content: bytes) -> pd.DataFrame:
    """LIBSVM's `label 1:value 2:value ...`, with every feature present."""
    cells = np.loadtxt(BytesIO(content.replace(b":", b" ")), ndmin=2)
    frame = pd.DataFrame(cells[:, ::2], columns=entry.column_names)
    return frame.astype({entry.target: int}).astype({entry.target: str})


def _synthetic(entry: Entry) -> pd.DataFrame:
    """Appendix B. The seed is fixed, so that every study has the same control."""
    random, shape = np.random.default_rng(0), (entry.rows // 2, entry.features)
    X = np.vstack([random.standard_normal(shape), random.uniform(-4, 4, shape)])
    return _labelled(entry, X, np.repeat(["gaussian", "uniform"], shape[0]))
