"""The analysis at the thesis's size: 256,850 simulated results. The peer needs about 4 GB."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import psutil

import oddsmith
from benchmarks.harness import Line, timed
from oddsmith.analysis.model import METRICS, Formula, Model
from oddsmith.analysis.model_data import Cases
from oddsmith.analysis.observations import observations
from oddsmith.analysis.thesis import thesis_tables
from oddsmith.report.write import write_report
from oddsmith.store.study import Study
from tests.analysis.simulated import simulated_study

CASE = "256,850 results"


def run() -> Iterator[Line]:
    yield from null_tests()
    study = thesis_sized()
    sizes = len(study.benchmarks[["rows", "anomalies"]].drop_duplicates())
    yield Line("null tests and transforms", f"{sizes:,} sizes", timed(lambda: observations(study))[0])
    for clustered in (False, True):
        seconds, _ = timed(lambda c=clustered: thesis_tables(study, accepted_only=False, clustered=c))
        yield Line("every table, after that" + ", clustered" * clustered, CASE, seconds)
    yield from whole_report()
    yield second_order(study)


def thesis_sized() -> Study:
    study = simulated_study(20, 1285, rows=6000, infeasible=0)
    benchmarks = study.benchmarks[:25_685]
    results = study.results.merge(benchmarks[["benchmark"]])
    return replace(study, benchmarks=benchmarks, results=results)


def null_tests() -> Iterator[Line]:
    """On real studies. The first pays for everything that later ones find cached."""
    for max_size, limit in ((1000, 60), (6000, 12)):
        with tempfile.TemporaryDirectory() as out:
            options = {"max_size": max_size, "limit": limit, "progress": False, "report": False}
            study = oddsmith.run(["magic.gamma", "abalone"], out=out, jobs=1, **options)
        share = 100 * timed(lambda s=study: observations(s))[0] / study.results["seconds"].sum()
        case = f"{study.results['benchmark'].nunique()} benchmarks of up to {max_size:,} rows"
        yield Line("null tests, of the detectors' time", case, share, target="under 5 %", unit="%")


def whole_report() -> Iterator[Line]:
    """In a fresh process, watched from outside."""
    with tempfile.TemporaryDirectory() as out:
        child = multiprocessing.get_context("spawn").Process(target=report, args=(out,))
        child.start()
        watched, peak, seconds = psutil.Process(child.pid), 0, 0.0
        while child.is_alive():
            peak, seconds = max(peak, watched.memory_info().rss), sum(watched.cpu_times()[:2])
            time.sleep(0.005)
    if child.exitcode:
        raise RuntimeError("The report failed.")
    yield Line("whole report, from a cold start", CASE, seconds)
    yield Line("whole report, peak memory", CASE, peak / 1e9, target="under 1.5 GB", unit="GB")


def report(out: str) -> None:
    write_report(thesis_sized(), out, accepted_only=False)


def second_order(study: Study) -> Line:
    import statsmodels.formula.api as smf

    rows = Cases(study, observations(study), accepted_only=False).shared()
    names = ["detector", "parentset", "difficulty", "clusteredness", "irrelevance", "frequency"]

    def ours() -> Model:
        return Model(rows, METRICS[0], Formula(rows, {name: name for name in names}, pairs=True))

    seconds, model = timed(ours, 3)
    peer_seconds, peer = timed(lambda: smf.ols(f"logit_auc ~ ({' + '.join(names)}) ** 2", rows).fit())
    # The two order their columns differently.
    agrees = np.allclose(np.sort(model.fit.estimate), np.sort(peer.params), rtol=0, atol=1e-6)
    case = f"{len(rows):,} x {len(model.fit.estimate)}"
    return Line("second-order fit", case, seconds, peer_seconds, "statsmodels", "at least 15x", agrees)
