"""Whether a model's promises hold on rows that it never saw: for docs/method/advice.md.

python -m benchmarks.evidence.alerts [budget] [intervals] [drift]
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from oddsmith import detector, fit, read_table, recommend
from oddsmith.advice.classes import anomaly_labels
from oddsmith.advice.evaluation import Evaluation
from oddsmith.advice.model import with_budget
from oddsmith.advice.split import split_rows
from oddsmith.datasets.catalogue import CATALOGUE
from oddsmith.numerics.copies import copy_groups
from oddsmith.parentsets.labels import label
from oddsmith.stats.ranking import curve
from oddsmith.tables.scaling import Scaling
from oddsmith.tables.table import Table

BUDGETS = (0.01, 0.05)
FEWEST_NORMAL = 1_500
SPLITS = 30
HISTORIES = 12
POPULATIONS = ("letter.rec", "magic.gamma", "opt.digits", "pendigits", "shuttle", "skin", "wave", "wine")
REPEATS = 50


def normal_rows() -> dict[str, pd.DataFrame]:
    """The normal rows of each bundled table that has categories or gaps, and enough rows."""
    found = {}
    for name, entry in CATALOGUE.items():
        table = read_table(name) if entry.bundled else None
        if table and table.anomaly_classes and (table.categories or np.isnan(table.values).any()):
            normal = table.take(anomaly_labels(table).y == 0)
            if len(normal) >= FEWEST_NORMAL:
                found[name] = as_frame(normal)
    return found


def as_frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(table.values, columns=list(table.columns)).drop(columns=list(table.times))
    for name, labels in table.categories.items():
        frame[name] = frame[name].map({float(code): f"is {label}" for code, label in enumerate(labels)})
    return frame.dropna(how="all")


def budget() -> pd.DataFrame:
    """The alerts on half of the normal rows as a multiple of the budget, after `fit` on the other half.

    It gives the mean over the splits, and the standard deviation of one split. "By chance" is that of a
    flawless threshold from so many rows, with the error of counting its alerts on as many.
    """
    records = []
    for name, normal in normal_rows().items():
        for seed in range(SPLITS):
            shuffled = normal.sample(frac=1, random_state=seed)
            model = fit(shuffled[::2], seed=seed)
            scores = model.decision_function(shuffled[1::2])
            for each in BUDGETS:
                alerts = np.mean(scores > with_budget(model, each).threshold)
                records.append(
                    {"table": name, "history": len(scores), "budget": each, "ratio": alerts / each}
                )
    found = pd.DataFrame(records).groupby(["budget", "table", "history"])["ratio"].agg(["mean", "std"])
    found["by chance"] = [np.sqrt(2 * (1 - each) / (each * rows)) for each, _, rows in found.index]
    found["within a fifth"] = (found["mean"] - 1).abs() <= 0.2
    means = found.groupby("budget").mean().assign(table="mean", history=0)
    return pd.concat([found, means.set_index(["table", "history"], append=True)])


def rig(rows: int, seed: int) -> pd.DataFrame:
    """Six sensors that creep and wander, with noise that lingers and faults that last a few rows."""
    rng = np.random.default_rng(seed)
    noise = lfilter([0.6], [1, -0.8], rng.normal(size=(rows, 6)), axis=0)
    creep = np.linspace(0, 1, rows)[:, None] * rng.normal(0, 3, 6)
    X, fault = noise + creep + rng.normal(0, 0.03, (rows, 6)).cumsum(axis=0), np.zeros(rows, bool)
    for start in rng.choice(rows, rows // 60):
        run = slice(start, start + rng.integers(1, 8))
        X[run] += rng.normal(0, 1.6, 6)
        fault[run] = True
    when = pd.date_range("2026-01-01", periods=rows, freq="10min")
    return pd.DataFrame(X).add_prefix("sensor ").assign(when=when, kind=np.where(fault, "fault", "ok"))


def knn_scores(normal: np.ndarray, X: np.ndarray) -> np.ndarray:
    scaling = Scaling.fit("z-scored", normal)
    return detector("knn").fit(scaling.apply(normal)).decision_function(scaling.apply(X))


def judged_intervals(X: np.ndarray, y: np.ndarray, seen: int, in_time_order: bool, seed: int) -> dict:
    """`recommend`'s intervals for knn from the first `seen` rows, against its model's outcome on the rest."""
    history = Table("seen", X[:seen], tuple(map(str, range(X.shape[1]))))
    order = np.arange(seen) if in_time_order else None
    first, choose, report = split_rows(history, y[:seen], order, np.random.default_rng(seed))
    fitted = np.append(first.rows, choose.rows[choose.y == 0]) if in_time_order else first.rows
    pick = knn_scores(X[fitted], X[report.rows])
    with_half = None if in_time_order else knn_scores(X[fitted[::2]], X[report.rows])
    frequency = y[:seen].mean()
    outcome = curve(y[seen:], knn_scores(X[:seen][y[:seen] == 0], X[seen:]))
    evaluation, found = Evaluation(report, pick, with_half, frequency, seed), {}
    for name, measure in {"AUC": lambda each: each.auc(), "AP": lambda each: each.ap(frequency)}.items():
        stated, later = evaluation.estimate(measure), float(measure(outcome))
        found[f"{name} covered"] = stated.low <= later <= stated.high
        found[f"{name} width"] = stated.high - stated.low
        found[f"{name} error"] = later - stated.value
    return found


def intervals() -> pd.DataFrame:
    """How often the intervals cover, over many histories: from large tables, and from drifting rigs.

    The pick is always knn, which is cheap and gains much from more rows. "Needed" is the range that holds
    95% of the AUC's errors.
    """
    records = []
    for name in POPULATIONS:
        table = read_table(name)
        distinct = np.unique(copy_groups(table.X), return_index=True)[1]
        X, y = table.X[distinct], label(table).y[distinct]
        for seed in range(REPEATS):
            rng = np.random.default_rng([1, seed])
            normal, anomalous = (rng.permutation(np.flatnonzero(y == side))[:3_000] for side in (0, 1))
            n = len(normal) // 2
            rows = np.concatenate([normal[:n], anomalous, normal[n:]])
            records.append({"rows": "ordinary"} | judged_intervals(X[rows], y[rows], n + n // 9, False, seed))
    for seed in range(REPEATS * len(POPULATIONS)):
        frame = rig(2_700, 1_000 + seed)
        X, y = frame.filter(like="sensor").to_numpy(), (frame["kind"] == "fault").to_numpy(int)
        records.append({"rows": "drifting"} | judged_intervals(X, y, 2_000, True, seed))
    groups = pd.DataFrame(records).groupby("rows")
    return groups.mean().assign(
        needed=groups["AUC error"].quantile(0.975) - groups["AUC error"].quantile(0.025)
    )


def drift() -> pd.DataFrame:
    """How often the intervals from 2,000 drifting rows cover the outcome on the next 700."""
    records = []
    for seed in range(HISTORIES):
        rows = rig(2_700, seed)
        history, later = rows[:2_000], rows[2_000:]
        y = (later["kind"] == "fault").to_numpy(int)
        for split in ("time", "random"):
            found = recommend(history, "kind", split=split, alerts="10%")
            scores = found.model.decision_function(later)
            outcome = curve(y, scores)
            records.append(
                {
                    "split": split,
                    "AUC covered": found.auc.low <= outcome.auc() <= found.auc.high,
                    "AP covered": found.ap.low <= outcome.ap(found.frequency) <= found.ap.high,
                    "AUC stated": found.auc.value,
                    "AUC later": float(outcome.auc()),
                    "AUC interval": found.auc.high - found.auc.low,
                    "alerts of 10%, next 200 rows": np.mean(scores[:200] > found.model.threshold),
                    "all 700": np.mean(scores > found.model.threshold),
                }
            )
    return pd.DataFrame(records).groupby("split").mean()


if __name__ == "__main__":
    for measure in (budget, intervals, drift):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(measure.__doc__, measure().round(3).to_string(), sep="\n", end="\n\n")
