"""The table that reviewers expect: data sets by detectors, as LaTeX floats that each fit a page."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import pandas as pd

from oddsmith.analysis.comparison.by_dataset import DatasetScores, dataset_scores
from oddsmith.analysis.comparison.caveats import BATCH_MARK
from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.options import Metric
from oddsmith.analysis.protocol import protocol
from oddsmith.analysis.selection import Selection
from oddsmith.report.latex import escape
from oddsmith.report.style import short_labels

_PAGE_ROWS, _PAGE_COLUMNS = 64, 30  # more go on to further pages
_INLINE_COLUMNS = 12  # with more, the standard deviation goes under the mean


def dataset_latex(selection: Selection, board: Leaderboard, metric: Metric) -> str:
    found = dataset_scores(board.scores, board.order, metric)
    cells = _cells(found, stacked=len(board.order) > _INLINE_COLUMNS)
    summary = pd.concat([_summary(100 * found.means, max), _summary(found.mean_ranks, min)])
    marks = board.table["batch_dependent"].map({True: BATCH_MARK, False: ""})
    header = pd.Series(short_labels(board.order), board.order) + marks.to_numpy()
    cells.index = pd.Index(short_labels(cells.index, 28))

    row_parts, column_parts = _parts(len(cells), _PAGE_ROWS), _parts(len(header), _PAGE_COLUMNS)
    parts = list(product(column_parts, row_parts))
    caption = _caption(selection, board, found, metric)
    label, floats = f"tab:by-dataset-{metric}", []
    for number, (columns, rows) in enumerate(parts, 1):
        blocks = [cells.iloc[rows, columns]]
        if rows == row_parts[-1]:
            blocks.append(summary.iloc[:, columns])
        title = rf"\caption{{\footnotesize {caption}}}\label{{{label}}}"
        if number > 1:
            title = rf"\caption{{Table~\ref{{{label}}} continued, part {number} of {len(parts)}.}}"
        floats.append("\n".join(_float(title, list(header.iloc[columns]), blocks)))
    # LaTeX holds only a few floats back, so each part is put out before the next.
    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\n\\clearpage\n".join(floats) + "\n"


def _parts(count: int, most: int) -> list[slice]:
    """Slices of about equal length."""
    size = math.ceil(count / math.ceil(count / most))
    return [slice(start, start + size) for start in range(0, count, size)]


def _caption(selection: Selection, board: Leaderboard, found: DatasetScores, metric: Metric) -> str:
    name = "ROC AUC" if metric == "auc" else "Average precision"
    over = "benchmarks" if selection.dimensions else "seeds"
    has_spread = found.sd.notna().any(axis=None)
    spread = f": mean ± standard deviation over each data set’s {over}" if has_spread else ""
    sentences = [f"{name} in percent{spread}, with the best of each row in bold.", protocol(selection)]
    sentences.append("Mean ranks are of the rows’ means.")
    if len(found.means) > 1:
        sentences.append("“By family” counts related data sets once.")
    for grid, points in board.grids.items():
        sentences.append(f"{grid} is the mean of {len(points)} parameter settings.")
    if found.failed.any(axis=None):
        sentences.append("* Includes failures, which count as 0.")
    if board.table["batch_dependent"].any():
        sentences.append(f"{BATCH_MARK} A row’s score depends on the other test rows.")
    return escape(" ".join(sentences))


def _cells(found: DatasetScores, stacked: bool) -> pd.DataFrame:
    def cell(mean: float, sd: float, best: bool, failed: bool) -> str:
        text = _bold(f"{mean:.1f}", best) + (r"\rlap{*}" if failed and stacked else "*" if failed else "")
        if math.isnan(sd):
            return text
        return rf"\{'under' if stacked else 'beside'}sd{{{text}}}{{{sd:.1f}}}"

    mean = (100 * found.mean).round(1)
    frames = mean, 100 * found.sd, mean.eq(mean.max(axis=1), axis=0), found.failed
    rows = zip(*(frame.to_numpy() for frame in frames), strict=True)
    return pd.DataFrame([list(map(cell, *row, strict=True)) for row in rows], mean.index, mean.columns)


def _summary(values: pd.DataFrame, best: Callable[[pd.Series], float]) -> pd.DataFrame:
    def texts(row: pd.Series) -> pd.Series:
        return row.map(lambda value: _bold(f"{value:.1f}", value == best(row)))

    return values.round(1).apply(texts, axis=1)


def _bold(text: str, best: bool) -> str:
    return rf"\textbf{{{text}}}" if best else text


def _float(caption: str, header: Sequence[str], blocks: list[pd.DataFrame]) -> Iterator[str]:
    """The table is set in a box, and then shrunk only if it is wider or taller than the page allows."""
    titles = [escape(name) for name in header]
    if len(header) > _INLINE_COLUMNS:
        titles = [rf"\rotatebox{{90}}{{{title}}}" for title in titles]
    yield r"\begin{table*}[tp]"
    yield r"\centering"
    yield rf"\setbox2\vbox{{{caption}\smallskip}}"
    yield r"\edef\room{\the\dimexpr\textheight-\ht2-\dp2-2\baselineskip}"
    yield r"\unvbox2"
    yield r"\def\besidesd#1#2{#1\,{\scriptsize$\pm$#2}}"
    yield r"\def\undersd#1#2{\vtop{\offinterlineskip\halign{\hfil##\hfil\cr#1\cr"
    yield r"\noalign{\kern1pt}\tiny$\pm$#2\cr\noalign{\kern1.5pt}}}}"
    yield r"\sbox0{\footnotesize\setlength{\tabcolsep}{2.5pt}%"
    yield rf"\begin{{tabular}}{{l{'c' * len(header)}}}"
    yield r"\toprule"
    yield " & ".join(["Data set", *titles]) + r" \\"
    for block in blocks:
        yield r"\midrule"
        for name, *row in block.itertuples(name=None):
            yield " & ".join([escape(name), *row]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}}%"
    yield r"\ifdim\wd0>\textwidth\sbox0{\resizebox{\textwidth}{!}{\usebox0}}\fi"
    yield r"\ifdim\dimexpr\ht0+\dp0>\room\sbox0{\resizebox*{!}{\room}{\usebox0}}\fi"
    yield r"\usebox0"
    yield r"\end{table*}"
