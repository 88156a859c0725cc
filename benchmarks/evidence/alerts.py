"""Whether a model's promises hold on rows that it never saw: for docs/method/advice.md.

python -m benchmarks.evidence.alerts [budget] [coverage]
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from oddsmith import fit, read_table, recommend
from oddsmith.advice.classes import anomaly_labels
from oddsmith.advice.model import with_budget
from oddsmith.datasets.catalogue import CATALOGUE
from oddsmith.stats.ranking import curve
from oddsmith.tables.table import Table

BUDGETS = (0.01, 0.05)
FEWEST_NORMAL = 1_500
SPLITS = 10
HISTORIES = 12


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


def coverage() -> pd.DataFrame:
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
                    "alerts of 10%": np.mean(scores > found.model.threshold),
                }
            )
    return pd.DataFrame(records).groupby("split").mean()


if __name__ == "__main__":
    for measure in (budget, coverage):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(measure.__doc__, measure().round(3).to_string(), sep="\n", end="\n\n")
