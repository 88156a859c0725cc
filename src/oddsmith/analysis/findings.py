"""Everything that a study shows, as tables and sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import pandas as pd

from oddsmith.analysis import sentences
from oddsmith.analysis.acceptance import judges
from oddsmith.analysis.advantage import varied
from oddsmith.analysis.comparisons import as_is_tables, comparison_tables, feasibility_tables
from oddsmith.analysis.dimensions import Dimension, dimensions
from oddsmith.analysis.exhibit import Exhibit
from oddsmith.analysis.leaderboard import Leaderboard, leaderboard
from oddsmith.analysis.observations import chosen_benchmarks
from oddsmith.analysis.scores import Metric
from oddsmith.analysis.thesis import thesis_tables
from oddsmith.store.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    study: Study
    benchmarks: pd.DataFrame  # those of the chosen parentsets, with their levels
    dimensions: list[Dimension]  # those that vary among the ranked benchmarks
    leaderboard: Leaderboard | None  # None until a detector has been run
    added: list[str]  # the ranked detectors that are not built in, best first
    comparisons: list[Exhibit]
    models: list[Exhibit]  # the papers' tables
    headline: list[str]
    caveats: list[str]
    acceptance: str  # how benchmarks were accepted, and what the verdict was used for

    @property
    def exhibits(self) -> dict[str, Exhibit]:
        return {exhibit.name: exhibit for exhibit in [*self.comparisons, *self.models]}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table that the study supports, under the name of its file in the report."""
        return {name: found.frame for name, found in self.exhibits.items() if found.frame is not None}

    def __repr__(self) -> str:
        return "\n".join([*self.headline, *self.caveats, f"Tables: {', '.join(self.tables)}"])

    def _repr_html_(self) -> str:
        table = ""
        if self.leaderboard:
            table = self.tables["leaderboard"].to_html(index=False, float_format="{:.3f}".format, na_rep="–")
        return (
            f"<p><b>{escape(self.headline[0])}</b> {escape(' '.join(self.headline[1:] + self.caveats))}</p>"
            f"{table}<details><summary>{len(self.tables)} tables in <code>.tables</code></summary>"
            f"{escape(', '.join(self.tables))}</details>"
        )


def analyze(
    study: Study,
    *,
    parentsets: Iterable[str] | None = None,
    metric: Metric = "auc",
    accepted_only: bool = True,
    bonferroni: bool = False,
    clustered: bool = False,
) -> Findings:
    """Compare a study's detectors, and fit the papers' models.

    parentsets: use only these.
    metric: what the leaderboard ranks by, "auc" or "ap". The papers' tables come for both.
    accepted_only: fit the papers' models to the benchmarks on which some detector beats chance.
    bonferroni: correct that test for the number of detectors.
    clustered: give the models' intervals errors that are clustered by benchmark.
    """
    chosen = [parentsets] if isinstance(parentsets, str) else None if parentsets is None else list(parentsets)
    board = leaderboard(study, parentsets=chosen, metric=metric)
    benchmarks = chosen_benchmarks(study, chosen)
    models = thesis_tables(
        study, parentsets=chosen, accepted_only=accepted_only, bonferroni=bonferroni, clustered=clustered
    )
    accepted, filtered = _accepted(models), accepted_only and study.config["design"] != "workshop"
    acceptance = sentences.acceptance(judges(study, bonferroni).sentence, len(accepted), filtered)
    built = list(feasibility_tables(benchmarks))
    if board is None:
        return Findings(
            study, benchmarks, [], None, [], built, models, [sentences.NOTHING_YET], [], acceptance
        )

    moving = varied(board.scores, dimensions(study))
    built_in = set(study.detectors["detector"][study.detectors["built_in"].astype(bool)])
    added = [name for name in board.order if name not in built_in]
    comparisons = [
        *comparison_tables(board, moving, accepted),
        *as_is_tables(study, benchmarks, board.order),
        *built,
    ]
    tables = {exhibit.name: exhibit.frame for exhibit in comparisons if exhibit.frame is not None}
    headline, caveats = sentences.headline(board, added), sentences.caveats(study, benchmarks, board)
    if not board.scores.failed.all(axis=None):
        if moving and (hardest := sentences.hardest(tables["curves"], metric)):
            headline.append(hardest)
        passed = int(board.scores.benchmarks["benchmark"].isin(accepted).sum())
        chance = sentences.above_chance(tables["leaderboard"], passed, len(board.scores))
        (headline if passed else caveats).append(chance)
    return Findings(
        study, benchmarks, moving, board, added, comparisons, models, headline, caveats, acceptance
    )


def _accepted(models: list[Exhibit]) -> pd.Series:
    listing = next(exhibit.frame for exhibit in models if exhibit.name == "benchmarks")
    return pd.Series() if listing is None else listing["benchmark"][listing["accepted"].fillna(False)]
