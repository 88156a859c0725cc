"""One table of the report, or the reason why the study cannot support it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Exhibit:
    name: str  # safe as a file name
    title: str
    how_to_read: str
    frame: pd.DataFrame | None
    reason: str = ""  # a plain sentence, when there is no frame


class Unsupported(Exception):
    """The study is too small for a table. The message is the sentence shown in its place."""
