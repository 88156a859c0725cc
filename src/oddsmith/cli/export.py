"""`oddsmith export`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from rich.progress import track

import oddsmith
from oddsmith.cli.options import PLAIN
from oddsmith.cli.terminal import say, stderr
from oddsmith.wording import counted


def export(
    folder: Path,
    /,
    *,
    out: Path,
    format: Literal["csv", "npz", "parquet"] = "csv",
    where: Annotated[tuple[str, ...], PLAIN] = (),
) -> None:
    """Write a study's benchmarks as files, with an index of their specs and measures.

    Parameters
    ----------
    folder
        The study.
    out
        The folder to write to. No file in it is ever replaced.
    format
        csv and parquet have the columns of Emmott's published corpus; npz has X, y, train and test.
    where
        A condition on the index's columns, such as "pd>=2" or "parentset=wine,yeast". May be repeated.
    """
    bar = partial(
        track, description="Writing", console=stderr, transient=True, disable=not stderr.is_terminal
    )
    index = oddsmith.export(folder, out, format, where, progress=bar)
    say(f"Wrote {counted(len(index), 'benchmark')}, listed in {out / 'index.csv'}")
