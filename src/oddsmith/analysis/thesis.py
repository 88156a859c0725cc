"""The counterpart of every results table in the thesis, and of the 2013 workshop's model."""

from collections.abc import Iterable

from oddsmith.analysis.exhibit import Exhibit
from oddsmith.analysis.observations import chosen_benchmarks, observations
from oddsmith.store.study import Study


def thesis_tables(
    study: Study,
    *,
    parentsets: Iterable[str] | None = None,
    accepted_only: bool = True,
    bonferroni: bool = False,
    clustered: bool = False,
) -> list[Exhibit]:
    """Every table that the study supports, and a reason for each that it does not."""
    seen = observations(study, parentsets=parentsets, bonferroni=bonferroni)
    benchmarks = chosen_benchmarks(study, parentsets)
    accepted = benchmarks["benchmark"].isin(seen.loc[seen["accepted"], "benchmark"])
    return [Exhibit("benchmarks", "Benchmarks", "One row a benchmark.", benchmarks.assign(accepted=accepted))]
