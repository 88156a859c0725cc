"""The findings in words. Every sentence is computed, and claims no more than its test shows."""

from collections.abc import Sequence

import pandas as pd

from oddsmith.analysis.advantage import BEST_OTHER, OVERALL
from oddsmith.analysis.leaderboard import Leaderboard
from oddsmith.analysis.rankings import against, leaders, places_without_each_parentset
from oddsmith.analysis.scores import Scores
from oddsmith.store.study import Study
from oddsmith.wording import counted, joined

NOTHING_YET = "No detector has been run on these benchmarks yet."
SETTINGS = {
    "static": "each detector scores the rows that it was fitted on, anomalies included",
    "inductive": "each detector is fitted on some rows, anomalies included, and scores the others",
    "clean": "each detector is fitted on nominal rows alone, and scores rows that it has not seen",
}
THIN = 10  # the mean at a level with fewer benchmarks is mostly noise
_FEW = 6  # with fewer parentsets, even a detector that wins on all of them fails a sign test


def _some(names: Sequence[str], word: str = "and") -> str:
    """Detectors by name if that is short, and otherwise by number."""
    brief = len(names) == 1 or sum(len(name) + 2 for name in names) <= 44
    return joined(names, word) if brief else f"{'one of ' * (word == 'or')}{len(names)} detectors"


def headline(board: Leaderboard, added: Sequence[str]) -> list[str]:
    """Who leads, how surely, where the `added` detectors stand, and how far the claim reaches."""
    scores, first = board.scores, leaders(board.table)
    if scores.failed.all(axis=None):
        return ["Every detector failed on every benchmark, so there is no ranking."]
    if len(board.order) == 1:
        return [f"{first[0]} is the only detector with results.", f"It has {_record(board, first[0])}."]
    opening = f"{_some(first)} {'ranks first' if len(first) == 1 else 'share first place'}"
    sentences = [
        f"{opening} of {len(board.order)} detectors.",
        f"{'It' if len(first) == 1 else first[0]} has {_record(board, first[0])}.",
        _separation(board, first[0]),
        _stability(board),
        *(standing(board, name) for name in added[:2] if name != first[0]),
        _scope(scores),
    ]
    return [sentence for sentence in sentences if sentence]


def standing(board: Leaderboard, detector: str) -> str:
    place = board.table.set_index("detector")["place"][detector]
    return f"{detector} takes place {place} of {len(board.order)}. {_separation(board, detector)}".strip()


def _record(board: Leaderboard, detector: str) -> str:
    scores, row = board.scores, board.table.set_index("detector").loc[detector]
    rank = f"a mean rank of {row['mean_rank']:.1f} and " if len(board.order) > 1 else ""
    return (
        f"{rank}a mean {scores.metric.upper()} of {row[f'mean_{scores.metric}']:.3f} on "
        f"{counted(len(scores), 'benchmark')} from {counted(len(scores.parentsets), 'parentset')}"
    )


def _separation(board: Leaderboard, detector: str) -> str:
    if len(board.scores) == 1:
        return ""
    ahead, behind, close = (against(board.pairs, detector, v) for v in ("ahead", "behind", "not separated"))
    if not ahead and not behind:
        scores, pairs = board.scores, len(board.pairs)
        evidence = counted(scores.benchmarks[scores.unit].nunique(), scores.unit)
        burden = f" and {pairs} pairs to test" if pairs > 1 else ""
        return f"With {evidence}{burden}, the evidence does not separate it from any other detector."
    if not close and not behind:
        return "It is clearly ahead of every other detector."
    clear = [f"{word} {_some(names)}" for word, names in [("ahead of", ahead), ("behind", behind)] if names]
    doubt = f"; the evidence does not separate it from {_some(close)}" if close else ""
    return f"It is clearly {', and '.join(clear)}{doubt}."


def _stability(board: Leaderboard) -> str:
    if len(board.scores.parentsets) < 2:
        return ""
    leader, places = board.order[0], places_without_each_parentset(board.scores, board.order)
    lost = places[places[leader] > 1]
    if lost.empty:
        return "It stays first whichever parentset is left out."
    heirs = list(lost.idxmin(axis=1).unique())
    if len(lost) == 1:
        return f"Without the parentset {lost.index[0]}, {heirs[0]} would lead."
    cases = f"{len(lost)} cases of {len(places)}"
    return f"Leaving out one parentset hands the lead to {_some(heirs, 'or')} in {cases}."


def _scope(scores: Scores) -> str:
    count = len(scores.parentsets)
    if len(scores) == 1:
        return "One benchmark gives no intervals and no tests: the order may be chance."
    if count == 1:
        return (
            f"With one parentset, this holds for the rows of {scores.parentsets[0]} alone and says nothing "
            f"about other data: intervals and tests count its {scores.unit}s."
        )
    if count < _FEW:
        return (
            f"With only {count} parentsets, just a large and steady difference can be shown to hold on other "
            "data. More parentsets would narrow the intervals; more replicates hardly would."
        )
    return ""


def strengths(advantage: pd.DataFrame, metric: str) -> list[str]:
    """What one detector's rows of the advantage table show."""
    levels = advantage[advantage["dimension"] != OVERALL].sort_values("advantage", ascending=False)
    by_opponent: dict[str, list[dict]] = {opponent: [] for opponent in advantage["against"]}
    for row in levels.to_dict("records"):
        by_opponent[row["against"]].append(row)
    if levels.empty:
        return []
    best, worst = (_margin(by_opponent[BEST_OTHER][at], metric) for at in (0, -1))
    sentences, level_with = [f"It compares best at {best}, and worst at {worst}."], []
    for opponent, rows in by_opponent.items():
        name = "the best other" if opponent == BEST_OTHER else opponent
        ahead, behind = ([_level(row) for row in rows if row["verdict"] == v] for v in ("ahead", "behind"))
        sides = [("ahead of", ahead), ("behind", behind[::-1])]
        if clear := [f"{word} {name} at {_where(at, len(rows))}" for word, at in sides if at]:
            sentences.append(f"It is clearly {', and '.join(clear)}.")
        else:
            level_with.append(name)
    if level_with:
        sentences.append(f"At no single level does the evidence separate it from {joined(level_with, 'or')}.")
    return sentences


def _level(row: dict) -> str:
    code, _, words = row["level"].rpartition(": ")
    level = f"{code} ({words})" if code else words if words[-1].isdigit() else f"“{words}”"
    return f"{row['dimension']} {level}"


def _margin(row: dict, metric: str) -> str:
    side = "above" if row["advantage"] > 0 else "below"
    return f"{_level(row)}, {abs(row['advantage']):.3f} {metric.upper()} {side} {row['opponent']}"


def _where(levels: list[str], total: int) -> str:
    if len(levels) == total:
        return "every level"
    return joined(levels) if len(levels) < 3 else f"{len(levels)} of {total} levels, most of all {levels[0]}"


def caveats(study: Study, benchmarks: pd.DataFrame, board: Leaderboard) -> list[str]:
    """What the leaderboard had to leave out or count against a detector."""
    scores, notes = board.scores, []
    built = benchmarks[benchmarks["status"] != "infeasible"]
    as_is = (scores.benchmarks["design"] == "as-is").all()
    if waiting := (built if as_is else built[built["design"] != "as-is"]).shape[0] - len(scores):
        notes.append(
            f"The study is unfinished: the comparison leaves out {counted(waiting, 'benchmark')} "
            "that some detector has not been run on."
        )
    if unranked := [name for name in study.detectors["detector"] if name not in board.order]:
        notes.append(f"Not ranked, for lack of results: {joined(unranked)}.")
    failing = board.table[board.table["failures"] > 0].sort_values("failures", ascending=False)
    if len(failing):
        counts = [f"{row.detector} failed on {row.failures:,}" for row in failing.itertuples()]
        notes.append(
            f"Of {counted(len(scores), 'benchmark')}, {', '.join(counts[:3])}"
            f"{f', and {len(counts) - 3} more failed on some' if len(counts) > 3 else ''}. "
            "A failure takes last place, with AUC and AP 0."
        )
    return notes


def hardest(curves: pd.DataFrame, metric: str) -> str:
    """The dimension along which the detectors' mean score moves most, if its levels are not too thin."""
    curves = curves[curves["benchmarks"] >= THIN]
    curves = curves[curves.groupby("dimension")["level"].transform("nunique") > 1]
    if curves.empty:
        return ""
    means = curves.groupby(["dimension", "level"], sort=False, as_index=False)[[metric]].mean()
    dimension = means.groupby("dimension")[metric].agg(lambda score: score.max() - score.min()).idxmax()
    worst, *_, best = means[means["dimension"] == dimension].sort_values(metric).to_dict("records")
    if round(best[metric], 2) == round(worst[metric], 2):
        return f"No dimension moves the detectors’ mean {metric.upper()}."
    most = ", more than along any other dimension" * (means["dimension"].nunique() > 1)
    return (
        f"The detectors’ mean {metric.upper()} falls from {best[metric]:.2f} at {_level(best)} "
        f"to {worst[metric]:.2f} at {_level(worst)}{most}."
    )


def above_chance(table: pd.DataFrame, accepted: int, total: int) -> str:
    """How many of the ranked benchmarks are accepted, and who leads on those."""
    if not accepted:
        return "The thesis’s test against chance accepts no benchmark, so these scores may mean little."
    if accepted == total:
        return "The thesis’s test against chance accepts every benchmark."
    first = list(table["detector"][table["place_if_accepted_only"] == 1])
    lead = f"; on those alone, {_some(first)} {'leads' if len(first) == 1 else 'lead'}" * (len(table) > 1)
    return f"The thesis’s test against chance accepts {accepted:,} of the {total:,} benchmarks{lead}."


def acceptance(rule: str, accepted: int, accepted_only: bool) -> str:
    used = "only those" if accepted_only else "the rejected ones too"
    return f"{rule} That accepts {counted(accepted, 'benchmark')}, and the thesis’s models use {used}."
