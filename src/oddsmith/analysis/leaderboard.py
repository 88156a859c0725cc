"""A study's detectors in order, on benchmarks that were chosen without a look at any score."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from oddsmith.analysis.observations import chosen_benchmarks
from oddsmith.analysis.rankings import paired_tests, standings
from oddsmith.analysis.scores import Metric, Scores, common_scores
from oddsmith.errors import InputError, suggest
from oddsmith.store.study import Study


@dataclass(frozen=True, eq=False)
class Leaderboard:
    scores: Scores
    table: pd.DataFrame  # a row a detector, best first
    pairs: pd.DataFrame  # a row a pair of detectors

    @property
    def order(self) -> list[str]:
        return list(self.table["detector"])


def leaderboard(
    study: Study, *, parentsets: Iterable[str] | None = None, metric: Metric = "auc"
) -> Leaderboard | None:
    """Rank the detectors by `metric`, or return None if none has been run yet.

    Rejected benchmarks count too: those accepted are the ones where the accepting detectors were lucky.
    As-is benchmarks count only when the study has no others.
    """
    if metric not in ("auc", "ap"):
        raise InputError(f"There is no metric {metric!r}. {suggest(str(metric), ['auc', 'ap'])}")
    benchmarks = chosen_benchmarks(study, parentsets)
    benchmarks = benchmarks[benchmarks["benchmark"].isin(study.results["benchmark"].unique())]
    if benchmarks.empty:
        return None
    designed = benchmarks[benchmarks["design"] != "as-is"]
    scores = common_scores(benchmarks if designed.empty else designed, study.results, metric)
    table = standings(scores)
    return Leaderboard(scores, table, paired_tests(scores, list(table["detector"])))
