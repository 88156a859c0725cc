"""The comparison in words. Every sentence is computed, and claims no more than its data show."""

from collections.abc import Mapping, Sequence

import pandas as pd

from oddsmith.analysis.comparison.advantage import BEST_OTHER
from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.comparison.rankings import AHEAD, BEHIND, NOT_SEPARATED, places_without_each_unit
from oddsmith.analysis.comparison.scores import ScoreMatrix
from oddsmith.sampling.dimensions import Dimension
from oddsmith.stats.paired import FEWEST_UNITS
from oddsmith.wording import counted, joined

NOTHING_YET = "No detector has been run on these benchmarks yet."
THIN = 10  # the mean at a level with fewer benchmarks is mostly noise
_LONGEST_LIST = 72  # letters


def headline(
    board: Leaderboard, dimensions: list[Dimension], tables: Mapping[str, pd.DataFrame]
) -> list[str]:
    """The verdict on the focus, or else on the leader; what it rests on; and how far it reaches."""
    scores = board.scores
    if (scores.failed == 1).all(axis=None):
        return ["Every detector failed on every benchmark, so there is no ranking."]
    name, *other_featured = board.featured
    if len(board.order) == 1:
        sentences = [f"{name} is the only detector with results.", _record(board, name)]
    else:
        sentences = [_verdict(board, name), _record(board, name), _rivals(board, name)]
        sentences += [standing(board, other) for other in other_featured]
    if "sensitivity" in tables:
        sentences += [_grid(tables["sensitivity"], own, scores.metric) for own in board.featured]
    if board.focus and len(board.order) > 1:
        sentences += [_levels(board, dimensions, tables["advantage"]), _datasets(scores, name)]
    elif len(board.order) > 1:
        sentences.append(_stability(board))
    if "level-leaders" in tables:
        sentences.append(_panel_leaders(dimensions, tables["level-leaders"], scores.metric))
    if "variance" in tables and not board.focus:
        sentences.append(_hardest(dimensions, tables["variance"], tables["curves"], scores.metric))
    sentences.append(_scope(scores))
    return [sentence for sentence in sentences if sentence]


def ordinal(number: int) -> str:
    special = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{special.get(number % 10, 'th')}"


def _some(names: Sequence[str], word: str = "and") -> str:
    """Names if they make a short list, and otherwise their number."""
    if len(names) == 1 or len(", ".join(names)) <= _LONGEST_LIST:
        return joined(names, word)
    return f"one of {len(names)} others" if word == "or" else f"{len(names)} others"


def _by_verdict(board: Leaderboard, detector: str) -> tuple[list[str], list[str], list[str]]:
    """The detectors that it is ahead of, behind, and not separated from."""
    rivals = board.rivals(detector)
    ahead, behind, close = (rivals["other"][rivals["verdict"] == v] for v in (AHEAD, BEHIND, NOT_SEPARATED))
    return list(ahead), list(behind), list(close)


def _surely(scores: ScoreMatrix) -> str:
    """A lead over data sets is clear. One within a single data set is only consistent there."""
    return "clearly" if scores.unit == "family" else "consistently"


def _verdict(board: Leaderboard, name: str) -> str:
    """The page's title. It names a detector for its place only if a test supports that."""
    scores, count = board.scores, len(board.order)
    ahead, behind, close = _by_verdict(board, name)
    others = f"the other {count - 1} detectors" if count > 2 else joined([*ahead, *behind, *close])
    if (scores.failed[name] == 1).all():
        return f"{name} failed on every benchmark."
    if not scores.tested:
        which = f"{name} from {others}" if board.focus else f"the {count} detectors apart"
        return f"There is too little evidence to tell {which}."
    if not ahead and not behind:
        if board.focus:
            return f"The evidence does not separate {name} from {others}."
        return f"No detector among the {count} is {_surely(scores)} best."
    if len(ahead) == count - 1:
        claim = f"ahead of {others}"
    elif len(behind) == count - 1:
        claim = f"behind {others}"
    elif ahead and behind:
        claim = f"ahead of {len(ahead)} of {others}, and behind {len(behind)}"
    else:
        claim = f"ahead of {len(ahead)} of {others}" if ahead else f"behind {len(behind)} of {others}"
    where = "" if scores.unit == "family" else f"On {scores.parentsets[0]} alone, "
    return f"{where}{name} is {_surely(scores)} {claim}."


def _place(board: Leaderboard, name: str) -> str:
    place = board.row(name)["place"]
    shared = "joint " if (board.table["place"] == place).sum() > 1 else ""
    return f"{name} comes {shared}{ordinal(place)} of {len(board.order)}"


def _record(board: Leaderboard, name: str) -> str:
    scores, row = board.scores, board.row(name)
    mean = (
        f"a mean {scores.metric.upper()} of {row[f'mean_{scores.metric}']:.3f} on "
        f"{counted(len(scores), 'benchmark')} from {counted(len(scores.parentsets), 'data set')}"
    )
    return f"{_place(board, name)} by mean rank, with {mean}." if len(board.order) > 1 else f"It has {mean}."


def standing(board: Leaderboard, name: str) -> str:
    return f"{_place(board, name)}. {_rivals(board, name, in_full=True)}".strip()


def _rivals(board: Leaderboard, name: str, in_full: bool = False) -> str:
    """Whom it beats and loses to. Unless `in_full`, nothing that the title has said already."""
    scores = board.scores
    if not scores.tested:
        return ""
    ahead, behind, close = _by_verdict(board, name)
    if not ahead and not behind:
        return f"With {counted(scores.units, scores.unit_noun)}, no gap to another detector is beyond chance."
    sides = {"behind": behind, "ahead of": ahead}
    if not in_full:
        # The title has the counts, so a side is worth a sentence only if it can name a few detectors.
        most = min(3, len(board.order) - 2)
        sides = {side: names for side, names in sides.items() if len(names) <= most}
    clear = [f"{side} {_some(names)}" for side, names in sides.items() if names]
    sentences = [f"It is {_surely(scores)} {', and '.join(clear)}."] if clear else []
    if close:
        sentences.append(f"The evidence does not separate it from {_some(close)}.")
    return " ".join(sentences)


def _grid(sensitivity: pd.DataFrame, name: str, metric: str) -> str:
    points = sensitivity[sensitivity["detector"] == name].sort_values(metric).to_dict("records")
    if not points:
        return ""
    worst, best = (f"{point[metric]:.3f} ({point['parameters']})" for point in (points[0], points[-1]))
    return (
        f"{name} counts as the mean of its {len(points)} parameter settings, whose mean {metric.upper()} "
        f"runs from {worst} to {best}."
    )


def _levels(board: Leaderboard, dimensions: list[Dimension], advantage: pd.DataFrame) -> str:
    """The kinds of problem on which the first focus places best and worst."""
    name = board.focus[0]
    titles = {dimension.name: dimension.title.lower() for dimension in dimensions}
    set_levels = {(each.name, label) for each in dimensions for label in each.set_labels}
    own = advantage[(advantage["detector"] == name) & (advantage["against"] == BEST_OTHER)]
    own = own[own["benchmarks"] >= THIN].sort_values(["place", "advantage"], ascending=[True, False])
    rows = [row for row in own.to_dict("records") if (row["dimension"], row["level"]) in set_levels]
    if len(rows) < 2:
        return ""
    ends = rows[0], rows[-1]
    best, worst = (f"{ordinal(row['place'])} ({titles[row['dimension']]}: {row['level']})" for row in ends)
    measure = f"By mean {board.scores.metric.upper()}"
    if rows[0]["place"] == rows[-1]["place"]:
        return f"{measure}, {name} is {ordinal(rows[0]['place'])} on each of {len(rows)} kinds of problem."
    return f"{measure} on each kind of problem, {name} is at best {best} and at worst {worst}."


def gaps_to_median(scores: ScoreMatrix, name: str) -> pd.Series:
    """On each data set, a detector's mean score less the median of the others', lowest first."""
    means = scores.score.groupby(scores.benchmarks["parentset"]).mean()
    return (means[name] - means.drop(columns=name).median(axis=1)).sort_values(kind="stable")


def _datasets(scores: ScoreMatrix, name: str) -> str:
    gaps = gaps_to_median(scores, name)
    if scores.unit != "family" or gaps.iloc[-1] - gaps.iloc[0] < 0.001:
        return ""
    worst, best = (f"{gaps.index[at]} ({gaps.iloc[at]:+z.3f})".replace("(-", "(−") for at in (0, -1))
    metric = scores.metric.upper()
    return f"Against the median rival’s {metric}, {name} does best on {best} and worst on {worst}."


def _stability(board: Leaderboard) -> str:
    if board.scores.unit != "family" or (board.table["place"] == 1).sum() > 1:
        return ""
    leader, places = board.order[0], places_without_each_unit(board.scores, board.order)
    lost = places[places[leader] > 1]
    if lost.empty:
        return f"{leader} keeps the best mean rank whichever data set is left out."
    firsts = list(lost.idxmin(axis=1).unique())
    if len(lost) == 1:
        return f"Without the data set {lost.index[0]}, {firsts[0]} would come first."
    return f"Leaving out one data set puts {_some(firsts, 'or')} first in {len(lost)} cases of {len(places)}."


def _panel_leaders(dimensions: list[Dimension], leaders: pd.DataFrame, metric: str) -> str:
    """Who does best at each level of the dimension that divides the curves, such as the kind of anomaly."""
    dividing = {dimension.panels for dimension in dimensions}
    for dimension in dimensions:
        if dimension.name in dividing:
            rows = leaders[leaders["dimension"] == dimension.name]
            best = [f"{row.leader} on {row.level}" for row in rows.itertuples()]
            return f"The highest mean {metric.upper()} by {dimension.title.lower()}: {joined(best)}."
    return ""


def _hardest(dimensions: list[Dimension], variance: pd.DataFrame, curves: pd.DataFrame, metric: str) -> str:
    """The dimension that explains most of the variance, if its effect is beyond chance."""
    shares = variance.set_index("source")
    dimension = max(dimensions, key=lambda each: shares["share"][each.name])
    rows = curves[(curves["dimension"] == dimension.name) & curves["level"].isin(dimension.set_labels)]
    means = rows[rows["benchmarks"] >= THIN].groupby("level")[metric].mean().sort_values()
    if len(means) < 2 or not shares["p"][dimension.name] < 0.001:
        return ""
    meaning = dimension.meaning.partition(":")[0].rstrip(".")
    subject = f"{dimension.name} ({meaning[0].lower()}{meaning[1:]})"
    if len(dimensions) > 1:
        subject = f"Of the {len(dimensions)} things varied, {subject} matters most here"
    else:
        subject = f"Here, {subject} matters"
    best, worst = (str(means.index[end]).partition(" (")[0] for end in (-1, 0))
    return (
        f"{subject}: the detectors’ mean {metric.upper()} falls from {means.iloc[-1]:.2f} at "
        f"“{best}” to {means.iloc[0]:.2f} at “{worst}”."
    )


def _scope(scores: ScoreMatrix) -> str:
    evidence = counted(scores.units, scores.unit_noun)
    if not scores.tested:
        return (
            f"Intervals and tests need {FEWEST_UNITS} or more {scores.unit_noun}s, and there "
            f"{'is 1' if scores.units == 1 else f'are {scores.units}'}. The order describes these benchmarks "
            "and may not hold on others."
        )
    if scores.unit != "family":
        return f"This says nothing about other data: intervals and tests count {evidence} on these rows."
    return ""
