"""Tables whose cells the page colours. As HTML they are far smaller and quicker than a picture."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from oddsmith.analysis.comparison.by_dataset import dataset_scores
from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.comparison.sentences import gaps_to_median

MOST_DATASETS = 80  # with more, only the extremes are shown
EXTREMES = 15
_STEPS = 4  # of blue and of red, as in style.css


class ShadedTable(NamedTuple):
    columns: list[str]
    blocks: list[list[tuple[str, list[tuple[str, str]]]]]  # of rows: a label, then each cell's text and class


def dataset_shades(means: pd.DataFrame) -> np.ndarray:
    """Each score's gap to its row's median, from -1 to 1."""
    gaps = means.sub(means.median(axis=1), axis=0).to_numpy()
    return (gaps / max(0.02, float(np.quantile(np.abs(gaps), 0.95)))).clip(-1, 1)


def dataset_table(board: Leaderboard) -> ShadedTable:
    found = dataset_scores(board.scores, board.order, board.scores.metric)
    percent = (100 * found.mean).round(1)
    best = percent.eq(percent.max(axis=1), axis=0).to_numpy()
    rows = _rows(percent, dataset_shades(found.mean), best, "{:.1f}")
    blocks = [rows]
    if len(rows) > MOST_DATASETS and len(board.order) > 1:
        ascending = percent.index.get_indexer(gaps_to_median(board.scores, board.featured[0]).index)
        ranked = [rows[at] for at in ascending[::-1]]
        blocks = [ranked[:EXTREMES], ranked[-EXTREMES:]]
    summary = 100 * found.means
    plain = np.zeros(summary.shape)
    return ShadedTable(board.order, [*blocks, _rows(summary, plain, plain > 0, "{:.1f}")])


def win_table(wins: pd.DataFrame) -> ShadedTable:
    plain = np.zeros(wins.shape, bool)
    return ShadedTable(list(wins.columns), [_rows(100 * wins, 2 * wins.to_numpy() - 1, plain, "{:.0f}")])


def _rows(
    values: pd.DataFrame, shades: np.ndarray, bold: np.ndarray, form: str
) -> list[tuple[str, list[tuple[str, str]]]]:
    def cell(value: float, shade: float, best: bool) -> tuple[str, str]:
        step = round(_STEPS * shade)
        return form.format(value), f"s{step} best" if best else f"s{step}"

    rows = zip(values.index, values.to_numpy(), shades, bold, strict=True)
    return [(str(label), list(map(cell, *row, strict=True))) for label, *row in rows]
