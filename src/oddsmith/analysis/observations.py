"""The one frame that every table starts from: each result beside its benchmark."""

from collections.abc import Iterable

import pandas as pd

from oddsmith.analysis.acceptance import LEVELS, judges, significance
from oddsmith.analysis.dimensions import with_levels
from oddsmith.errors import InputError, suggest
from oddsmith.stats.metrics import log_lift, logit_auc
from oddsmith.store.study import Study


def observations(
    study: Study, *, parentsets: Iterable[str] | None = None, bonferroni: bool = False
) -> pd.DataFrame:
    """One row a result, failures included, with its benchmark's columns and levels.

    `status` is the result's and `benchmark_status` the benchmark's. The added columns are

    - `logit_auc`, `log_lift`: missing where the detector failed;
    - `auc_p`, `ap_p`: the smallest of 0.05, 0.01 and 0.001 at which the result beats chance, or else 1;
    - `best_auc_p`, `best_ap_p`: the same for the best of the judges, missing where none has a result;
    - `accepted`: the benchmark's verdict. `acceptance.judges(study).sentence` says how it was reached.
    """
    benchmarks = chosen_benchmarks(study, parentsets).rename(columns={"status": "benchmark_status"})
    seen = study.results.drop(columns="parentset").merge(benchmarks, on="benchmark")
    scored = seen.loc[seen["status"] == "ok", ["auc", "ap", "scored_rows", "scored_anomalies"]].astype(float)
    n, m = scored["scored_rows"], scored["scored_anomalies"]
    panel = judges(study, bonferroni)
    p = significance(scored, panel.levels)
    added = {
        "logit_auc": logit_auc(scored["auc"], m, n - m),
        "log_lift": log_lift(scored["ap"], n, m),
        "auc_p": p["auc"],
        "ap_p": p["ap"],
    }
    seen = seen.join(pd.DataFrame(added, scored.index))
    judged = seen[["auc_p", "ap_p"]].where(seen["detector"].isin(panel.names))
    best = judged.groupby(seen["benchmark"], sort=False).transform("min").add_prefix("best_")
    return seen.join(best).assign(accepted=(best <= LEVELS[-1]).all(axis=1))


def chosen_benchmarks(study: Study, parentsets: Iterable[str] | None) -> pd.DataFrame:
    """The benchmarks of these parentsets, or of all, with their levels."""
    benchmarks = with_levels(study)
    if parentsets is None:
        return benchmarks
    names = [parentsets] if isinstance(parentsets, str) else list(parentsets)
    known = list(study.parentsets["parentset"])
    for name in names:
        if name not in known:
            raise InputError(f"The study in {study.folder} has no parentset {name!r}. {suggest(name, known)}")
    return benchmarks[benchmarks["parentset"].isin(names)]
