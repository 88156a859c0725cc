"""The counterpart of every results table in the thesis, and of the 2013 workshop's model."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from oddsmith.analysis.acceptance import judges
from oddsmith.analysis.acceptance_tables import acceptance_tables
from oddsmith.analysis.contrasts import Contrasts
from oddsmith.analysis.dimensions import NAMES
from oddsmith.analysis.exhibit import Exhibit, Noted, Unsupported, attempt
from oddsmith.analysis.model import METRICS, Metric
from oddsmith.analysis.model_data import Cases
from oddsmith.analysis.observations import chosen_benchmarks, observations
from oddsmith.analysis.regressions import Regressions
from oddsmith.store.study import Study

_SHARES = (
    "Each term's share of the total variance, after the terms above it. "
    "The F tests treat all results as independent."
)


def thesis_tables(
    study: Study,
    *,
    parentsets: Iterable[str] | None = None,
    accepted_only: bool = True,
    bonferroni: bool = False,
    clustered: bool = False,
) -> list[Exhibit]:
    """Every table that the study supports, and a reason for each that it does not.

    `parentsets` keeps only those. `accepted_only` fits the models to the accepted benchmarks; the workshop's
    design has no such filter. `bonferroni` divides the test's level among its detectors. `clustered` gives
    intervals that allow the results on one benchmark to be correlated.
    """
    design = study.config["design"]
    benchmarks = chosen_benchmarks(study, parentsets)[study.benchmarks.columns]
    chosen = None if parentsets is None else list(benchmarks["parentset"].unique())
    seen = observations(study, parentsets=chosen, bonferroni=bonferroni)
    panel = judges(study, bonferroni)
    cases = Cases(study, seen, accepted_only and design != "workshop")
    accepted = seen.groupby("benchmark")["accepted"].any().reindex(benchmarks["benchmark"], fill_value=False)
    exhibits = [
        Exhibit(
            "benchmarks",
            "Benchmarks",
            f"What was asked of each benchmark and what was measured. {panel.sentence}",
            benchmarks.assign(accepted=accepted.to_numpy(bool)).reset_index(drop=True),
        ),
        attempt(
            "oracle",
            "The oracle's quality (Table D.1)",
            "How well the classifier behind point difficulty separates each parentset's classes. "
            "An in-sample oracle is scored on the rows that it was fitted to, which flatters it.",
            partial(_oracle, study.parentsets, chosen),
        ),
        *acceptance_tables(study, seen, panel),
        attempt(
            "model-data",
            "What the models are fitted to (section 6.2)",
            "Detectors are compared only on benchmarks that all of them scored. As-is benchmarks stay out.",
            cases.counts,
        ),
    ]
    for metric in METRICS:
        exhibits += _model_tables(cases, design, metric, clustered, subset=chosen is not None)
    return exhibits


def _oracle(parentsets: pd.DataFrame, chosen: list[str] | None) -> Noted:
    frame = parentsets[["parentset", "task", "rows", "features", "oracle", "accuracy", "log_loss"]].dropna()
    if chosen is not None:
        frame = frame[frame["parentset"].isin(chosen)]
    if frame.empty:
        raise Unsupported("No parentset has been prepared.")
    return frame, ""


def _model_tables(
    cases: Cases, design: str, metric: Metric, clustered: bool, subset: bool
) -> Iterator[Exhibit]:
    models, contrasts = Regressions(cases, metric, clustered), Contrasts(cases, design, metric, clustered)
    label = metric.label
    errors = "with errors clustered by benchmark" if clustered else "which treats all results as independent"
    intervals = f"A half-width is half of a 99.9% interval, {errors}."
    changes = f"The change in {label} from the reference level, other things equal. {intervals}"
    first_order = metric.table("Table 7.2", "Table 7.3")

    def table(name: str, title: str, source: str, how_to_read: str, build: Callable[[], Noted]) -> Exhibit:
        return attempt(f"{name}-{metric.name}", f"{title}, {label} ({source})", how_to_read, build)

    if design == "workshop":
        yield table(
            "workshop",
            "The workshop's model",
            "2013 slides",
            f"{label} ~ set + algo + diff + freq + cluster, with no acceptance filter. {changes}",
            models.workshop,
        )
    yield table(
        "agnostic-variance",
        "Variance explained without knowing the detector",
        "Table 6.6",
        _SHARES,
        partial(models.shares, "detector-agnostic"),
    )
    yield table(
        "agnostic",
        "Effects of the levels and parentsets",
        "Tables 6.7–6.10 and F.3",
        changes,
        partial(models.coefficients, "detector-agnostic"),
    )
    yield table(
        "model-fit",
        "How well each model fits",
        "Table 7.1",
        "R² is the share of variance explained. Discrete models use the levels, the others the measures.",
        models.fits,
    )
    yield table(
        "first-order",
        "First-order model",
        "Tables 7.20 and 7.21" if subset else first_order,
        f"{changes} A measure's estimate is its slope.",
        partial(models.coefficients, "first-order, continuous"),
    )
    yield table(
        "first-order-variance",
        "Variance explained by the first-order model",
        first_order,
        _SHARES,
        partial(models.shares, "first-order, continuous"),
    )
    yield table(
        "first-order-discrete",
        "First-order model on the levels",
        "Eq. 7.1, Table 7.1",
        changes,
        partial(models.coefficients, "first-order, discrete"),
    )
    if design != "workshop":
        yield table(
            "filter-effect",
            "What the acceptance filter changes",
            "Eq. 7.1",
            "The model on the levels, fitted to the accepted benchmarks and to all. With few anomalies only "
            f"a near-perfect ranking is accepted, so the filter inflates the low frequencies. {intervals}",
            models.filter_effect,
        )
    yield table(
        "second-order",
        "Variance explained by the second-order model",
        metric.table("Table 7.4", "Table G.1"),
        "Sequential shares of the total variance: main effects enter first, then pairs. The group total adds "
        "up a group's rows. The F tests treat all results as independent.",
        models.second_order,
    )
    yield table(
        "detector-parentset",
        "Detector × parentset coefficients",
        metric.table("Table G.2", "Table G.3"),
        "A positive interaction means that a detector's lead over the reference detector is larger here than "
        f"on the reference parentset. Main effects hold where every measure is zero. {intervals}",
        models.detector_parentset,
    )
    yield table(
        "detector-anova",
        "Each detector's own model",
        metric.table("Tables 7.5–7.14", "Tables G.4–G.13"),
        "Sequential shares of the variance in one detector's results. Variances compare across detectors.",
        models.detector_anova,
    )
    yield table(
        "detector-summary",
        "What each detector is sensitive to",
        "Table 7.15",
        f"The mean {label}, that mean transformed back, and the variance that each source explains. "
        "A dimension includes its interaction with the parentset. Less variance means a steadier detector.",
        models.detector_summary,
    )
    for name in cases.levels:
        place = NAMES.index(name)
        yield table(
            f"contrast-{name}",
            f"Low against high {name}",
            metric.table(f"Table 7.{16 + place}", f"Table G.{14 + place}"),
            f"Each detector's {label} at the two ends, other things equal, from a mixed model. "
            f"The half-widths at low and high are for the gap to the reference detector. {intervals}",
            partial(contrasts.table, name),
        )
    yield table(
        "contrast-variance",
        "Variance components of the contrasts",
        metric.table("Tables 7.16–7.19", "Tables G.14–G.17"),
        "The REML variance among the (detector, level) cells, and within them.",
        contrasts.variances,
    )
