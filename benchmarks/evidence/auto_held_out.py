"""`auto` on practice tables that its network has not seen, an ablation, and where it loses: for docs/auto.md.

    python -m benchmarks.evidence.auto_held_out FOLDER

FOLDER and --cache are as for `python -m training`. The tables are split into four folds, and each fold is
scored by a network fitted to the other three.
"""

import re
from argparse import ArgumentParser
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import oddsmith
from benchmarks.evidence.auto_pairs import paired
from oddsmith.detectors.auto.detector import GROSS_WEIGHT
from oddsmith.detectors.auto.network import Network
from oddsmith.stats.metrics import auc
from training import tasks
from training.examples import (
    Example,
    add_data_arguments,
    all_examples,
    input_names,
    practice_tables,
    tasks_of,
)
from training.fitting import STEPS, fit_network

FOLDS = 4
ABLATIONS = {
    "nothing": "^$",
    "the scores of cells": "cell ",
    "both neighbour spaces": "range:|local:",
    "the local space": "local:",
    "the Gaussian distances": "gaussian:",
    "the facts about the table": "table:",
}


def auto(network: Network, task: tasks.Task) -> float:
    """The whole detector, with `network` in place of the shipped one."""
    with patch("oddsmith.detectors.auto.detector.shipped_network", return_value=network):
        fitted = oddsmith.detector("auto").fit(task.reference)
        new = fitted.decision_function(task.rows)
    return 100 * auc(task.anomalous, np.where(task.own >= 0, fitted.decision_scores_[task.own], new))


def from_inputs(network: Network, example: Example, gross_weight: float) -> float:
    """For the ablation, which needs no more than the stored scores."""
    scores = network(example.inputs)[:, 0 if example.clean else 1] + gross_weight * example.grossness
    return 100 * auc(example.anomalous, scores)


def rivals(task: tasks.Task) -> dict[str, float]:
    """DTE-NP on z-scores, leaving a fitted row out of its own neighbours, and the usual isolation forest."""
    scale = np.where(np.ptp(task.reference, axis=0) > 0, task.reference.std(axis=0), 1)
    distances = cdist(task.rows / scale, task.reference / scale)
    distances[task.own >= 0, task.own[task.own >= 0]] = np.inf
    scores = {
        "dte-np": np.partition(distances, 5, axis=1)[:, :5].mean(axis=1),
        "iforest": oddsmith.detector("iforest", subsample=256)
        .fit(task.reference)
        .decision_function(task.rows),
    }
    return {name: 100 * auc(task.anomalous, values) for name, values in scores.items()}


def cross_fitted(examples: list[Example], members: int, steps: int, without: str = "^$") -> list[Network]:
    used = np.array([not re.search(without, name) for name in input_names()])
    others = ([example for example in examples if example.table % FOLDS != fold] for fold in range(FOLDS))
    return [fit_network(training, members, steps, used) for training in others]


def stressed(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, tasks.Task]]:
    """One table under each condition. Unless its name differs, 5% of 1,000 rows are anomalies."""
    noisy = np.hstack([X, rng.permuted(X[:, rng.integers(X.shape[1], size=3 * X.shape[1])], axis=0)])
    normal, anomalies = X[~y], X[y]
    yield "as it is", tasks.split((normal, anomalies), 1000, 0.05, rng)
    yield "1% anomalies", tasks.split((normal, anomalies), 1000, 0.01, rng)
    yield "30% anomalies in 400 rows", tasks.split((normal, anomalies), 400, 0.3, rng)
    yield "60 rows", tasks.split((normal, anomalies), 60, 0.05, rng)
    yield "three irrelevant columns for each real one", tasks.split((noisy[~y], noisy[y]), 1000, 0.05, rng)
    yield (
        "clustered anomalies",
        tasks.split((normal, tasks.clustered(anomalies, normal, rng)), 1000, 0.05, rng),
    )
    yield (
        "5 anomalies, copied 10 times",
        tasks.split((normal, anomalies[:5].repeat(10, axis=0)), 1000, 0.05, rng),
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    arguments = parser.parse_args()
    tables = practice_tables(arguments.folder)
    examples = all_examples(tables, arguments.cache)
    published = [example for example in examples if example.kind == "published"]
    clean = np.array([example.clean for example in published])

    def areas(networks: list[Network], gross_weight: float = GROSS_WEIGHT) -> pd.Series:
        return pd.Series(from_inputs(networks[each.table % FOLDS], each, gross_weight) for each in published)

    networks = cross_fitted(examples, members=1, steps=STEPS)
    held_out = [(number, task) for number in tables for *_, task in tasks_of(number, *tables[number], 0)]
    ours = pd.Series(auto(networks[number % FOLDS], task) for number, task in held_out)
    theirs = pd.DataFrame(rivals(task) for _, task in held_out)
    for setting, rows in ("contaminated", ~clean), ("clean", clean):
        for rival in theirs:
            print(f"| {setting}, {rows.sum()} tables | {rival} | {paired(ours[rows], theirs[rival][rows])} |")

    def show(name: str, values: pd.Series) -> None:
        print(f"| {name} | {values[~clean].mean():.1f} | {values[clean].mean():.1f} |", flush=True)

    for name, pattern in ABLATIONS.items():
        small = cross_fitted(examples, members=1, steps=600, without=pattern)
        show(name, areas(small))
        if name == "nothing":
            show("the term for gross values", areas(small, gross_weight=0))
    scores = sum(not name.startswith("table:") for name in input_names())
    means = [
        100 * auc(each.anomalous, each.inputs[:, :scores].mean(axis=1, dtype=float)) for each in published
    ]
    show("the network: the mean of the scores instead", pd.Series(means))

    records = []
    for number, (X, y) in tables.items():
        if number % (2 * FOLDS) == 0 and y.sum() >= 120:
            for dial, task in stressed(X, y, np.random.default_rng(number)):
                records.append({"dial": dial, "auto": auto(networks[0], task), **rivals(task)})
    for dial, results in pd.DataFrame(records).groupby("dial", sort=False):
        cells = paired(results["auto"], results["iforest"])
        print(f"| {dial}, {len(results)} tables | {results['dte-np'].mean():.1f} | {cells} |")


if __name__ == "__main__":
    main()
