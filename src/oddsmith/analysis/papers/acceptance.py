"""Which benchmarks the thesis models: those on which one of its detectors beats chance (section 6.1)."""

from typing import NamedTuple

import pandas as pd

from oddsmith.analysis.selection import Selection
from oddsmith.detectors.registry import THESIS_DETECTORS
from oddsmith.stats.metrics import log_lift, logit_auc
from oddsmith.stats.null import LEVELS, significance
from oddsmith.store.study import Study


class AcceptanceRule(NamedTuple):
    detectors: list[str]  # whose results decide
    of_thesis: bool
    bonferroni: bool

    @property
    def tests(self) -> int:
        """What each level of significance is divided by."""
        return max(len(self.detectors), 1) if self.bonferroni else 1

    @property
    def sentence(self) -> str:
        if not self.detectors:
            return "No detector has a result yet, so no benchmark is accepted."
        correction = f" / {self.tests} (Bonferroni)" if self.bonferroni else ""
        who = (
            "Only the thesis’s detectors count, so the choice cannot favour one that you add."
            if self.of_thesis
            else "No detector of the thesis has a result, so all the study’s detectors count alike, "
            "and the accepted benchmarks are ones that suit them."
        )
        return (
            f"A benchmark is accepted when the best AUC and the best AP of {', '.join(self.detectors)} "
            f"both beat a random ranking at p < {LEVELS[-1]}{correction}. {who} "
            "With very few rows and anomalies, even a perfect ranking cannot pass."
        )


def acceptance_rule(study: Study, bonferroni: bool = False) -> AcceptanceRule:
    """Those of the thesis's ten that have results decide; if there are none, all detectors that have."""
    scored = study.results.loc[study.results["status"] == "ok", "detector"].unique()
    detectors = study.detectors[study.detectors["detector"].isin(scored)]
    of_thesis = detectors[detectors["built_in"].astype(bool) & detectors["detector"].isin(THESIS_DETECTORS)]
    deciding = of_thesis if len(of_thesis) else detectors
    return AcceptanceRule(list(deciding["detector"]), len(of_thesis) > 0, bonferroni)


def observations(selection: Selection, rule: AcceptanceRule) -> pd.DataFrame:
    """One row a result, failures included, with its benchmark's columns and levels.

    `status` is the result's and `benchmark_status` the benchmark's. The added columns are

    - `logit_auc`, `log_lift`: missing where the detector failed;
    - `auc_p`, `ap_p`: the smallest of 0.05, 0.01 and 0.001 at which the result beats chance, or else 1;
    - `best_auc_p`, `best_ap_p`: the same for the best of the rule's detectors, if any has a result;
    - `accepted`: the benchmark's verdict.
    """
    benchmarks = selection.benchmarks.rename(columns={"status": "benchmark_status"})
    results = selection.study.results[["benchmark", "detector", "status", "auc", "ap"]]
    seen = results.merge(benchmarks, on="benchmark")
    scored = seen.loc[seen["status"] == "ok", ["auc", "ap", "scored_rows", "scored_anomalies"]].astype(float)
    n, m = scored["scored_rows"], scored["scored_anomalies"]
    auc_p, ap_p = significance(scored[["auc", "ap"]], m, n, rule.tests).T
    added = {
        "logit_auc": logit_auc(scored["auc"], m, n - m),
        "log_lift": log_lift(scored["ap"], n, m),
        "auc_p": auc_p,
        "ap_p": ap_p,
    }
    seen = seen.join(pd.DataFrame(added, scored.index))
    deciding = seen[["auc_p", "ap_p"]].where(seen["detector"].isin(rule.detectors))
    best = deciding.groupby(seen["benchmark"], sort=False).transform("min").add_prefix("best_")
    return seen.join(best).assign(accepted=(best <= LEVELS[-1]).all(axis=1))
