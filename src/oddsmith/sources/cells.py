"""What every reader returns: the cells under their header, and what the format says about them."""

from dataclasses import dataclass

import pandas as pd

from oddsmith.parentsets.table import Task


@dataclass(frozen=True, eq=False)
class Cells:
    frame: pd.DataFrame  # columns have distinct text names
    notes: tuple[str, ...] = ()
    target: str | None = None  # the column that the format names as the label
    task: Task | None = None
    anomaly_classes: tuple[str, ...] = ()
    difficulty: str | None = None  # the column of point difficulties
    not_features: tuple[str, ...] = ()  # the format's bookkeeping columns
    curated: bool = False  # a published data set, whose other columns are known to be features
