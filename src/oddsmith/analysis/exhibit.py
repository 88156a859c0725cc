"""One table of the report, or the reason why the study cannot support it."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

Noted = tuple[pd.DataFrame, str]  # a table, and a note on it that is particular to this study


@dataclass(frozen=True, eq=False)
class Exhibit:
    name: str  # safe as a file name
    title: str
    how_to_read: str
    frame: pd.DataFrame | None
    reason: str = ""  # a plain sentence, when there is no frame


class Unsupported(Exception):
    """The study is too small for a table. The message is the sentence shown in its place."""


def attempt(name: str, title: str, how_to_read: str, build: Callable[[], Noted]) -> Exhibit:
    """The exhibit of what `build` gives, or of its reason if it raises Unsupported."""
    try:
        frame, note = build()
    except Unsupported as reason:
        return Exhibit(name, title, how_to_read, None, str(reason))
    return Exhibit(name, title, f"{how_to_read} {note}".strip(), frame.reset_index(drop=True))
