"""What a reader must know before trusting the leaderboard: what it left out, merged or counted against."""

import pandas as pd

from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.selection import Selection
from oddsmith.wording import counted, listed

BATCH_MARK = "†"


def caveats(selection: Selection, board: Leaderboard) -> list[str]:
    notes = [
        _families(board),
        *_left_out(selection, board),
        _grids(board),
        _failures(board),
        _batch_dependent(board),
        _stale(selection, board),
        _reversed(board),
        _chance(board),
    ]
    return [note for note in notes if note]


def related(board: Leaderboard) -> list[list[str]]:
    """The data sets of each family that has several."""
    families = board.scores.benchmarks.groupby("family", sort=False)["parentset"].unique()
    return [list(members) for members in families if len(members) > 1]


def _families(board: Leaderboard) -> str:
    families, benchmarks = related(board), board.scores.benchmarks
    if not families:
        return ""
    example = "such as " if len(families) > 1 else "here "
    return (
        "Data sets that share rows or an origin are one piece of evidence "
        f"({example}{listed(families[0], 3)}), "
        f"so these {benchmarks['parentset'].nunique():,} count as {benchmarks['family'].nunique():,}."
    )


def _left_out(selection: Selection, board: Leaderboard) -> list[str]:
    notes = []
    built = selection.built
    waiting = built[~built["benchmark"].isin(board.scores.benchmarks["benchmark"])]
    if len(waiting):
        notes.append(_waiting(selection, board, waiting))
    with_benchmarks = set(built["parentset"])
    unbuilt = [name for name in selection.designed["parentset"].unique() if name not in with_benchmarks]
    if unbuilt:
        notes.append(f"No benchmark could be built from {listed(unbuilt, 5)}.")
    whole = selection.benchmarks["parentset"][selection.benchmarks["design"] != selection.design.name]
    if len(whole):
        notes.append(f"Listed apart and not ranked, being of another design: {listed(whole.unique(), 5)}.")
    unranked = [name for name in selection.study.detectors["detector"] if name not in board.points.detectors]
    if unranked:
        notes.append(f"Not ranked, for lack of results: {listed(unranked)}.")
    return notes


def _waiting(selection: Selection, board: Leaderboard, waiting: pd.DataFrame) -> str:
    results = selection.study.results
    done = results["detector"][results["benchmark"].isin(waiting["benchmark"])].value_counts()
    behind = [name for name in board.points.detectors if done.get(name, 0) < len(waiting)]
    note = f"Left out: {counted(len(waiting), 'benchmark')} not yet run with {listed(behind, 4)}."
    absent = [name for name in waiting["parentset"].unique() if name not in board.scores.parentsets]
    if absent and len(done):
        note += f" That is all of {listed(absent, 4)}; "
        note += "`oddsmith report --parentset NAME` compares the other detectors there."
    return note


def _grids(board: Leaderboard) -> str:
    """Those that the headline does not describe."""
    names = [name for name in board.grids if name not in board.featured]
    return f"Ranked by the mean over a grid of parameter settings: {listed(names)}." if names else ""


def _failures(board: Leaderboard) -> str:
    failures = board.points.failed.sum().astype(int).sort_values(ascending=False, kind="stable")
    counts = [f"{name} failed on {count:,}" for name, count in failures.items() if count]
    if not counts:
        return ""
    more = f", and {len(counts) - 3} more failed on some" if len(counts) > 3 else ""
    return (
        f"Of {counted(len(board.scores), 'benchmark')}, {', '.join(counts[:3])}{more}. "
        "A failure counts as AUC and AP 0."
    )


def _batch_dependent(board: Leaderboard) -> str:
    names = list(board.table["detector"][board.table["batch_dependent"]])
    if not names:
        return ""
    return (
        f"{BATCH_MARK} Batch-dependent: {listed(names)}. A row’s score depends on the other test rows, which "
        "the remaining detectors do not see, so the comparison is not like for like."
    )


def _stale(selection: Selection, board: Leaderboard) -> str:
    results = selection.study.results
    ranked = results["benchmark"].isin(board.scores.benchmarks["benchmark"])
    names = results["detector"][results["stale"] & ranked].unique()
    if not len(names):
        return ""
    return f"Some results come from an earlier version of {listed(names)}. Run the study again to renew them."


def _reversed(board: Leaderboard) -> str:
    """A focus that is clearly worse than chance most likely has the sign of its scores the wrong way."""
    table = board.table
    worse = table["detector"].isin(board.focus) & (table["auc_high"] < 0.5) & (table["failures"] == 0)
    if not worse.any():
        return ""
    names = listed(table["detector"][worse])
    return f"Clearly worse than a random ranking: {names}. Check that a higher score means more anomalous."


def _chance(board: Leaderboard) -> str:
    """Said only where the AUCs on the same screen bear it out."""
    best = board.table.nlargest(1, "mean_auc").iloc[0]
    if best["mean_auc"] >= 0.6 or best["auc_low"] > 0.5 or best["failures"] == len(board.scores):
        return ""
    return f"Even the best mean AUC, {best['mean_auc']:.3f}, is not shown to beat a random ranking’s 0.5."
