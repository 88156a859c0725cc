"""`recommend` against rivals that get the same rows and labels: for docs/method/advice.md.

It runs on 16 of the thesis's parentsets, and on any files of other suites that are named as arguments.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from oddsmith import Table, detector, read_table, recommend
from oddsmith.datasets.catalogue import THESIS_SETS
from oddsmith.numerics.copies import copy_groups
from oddsmith.parentsets.labels import label
from oddsmith.stats.metrics import auc
from oddsmith.stats.ranking import curve

NAMES = sorted(set(THESIS_SETS) - {"synthetic", "gas", "particle", "yearp"})
SEEN_NOMINALS, UNSEEN_ROWS, SHUFFLED_ROWS = 3_600, 2_000, 300  # UNSEEN_ROWS is for each class
DRAWS = 4  # of each set's rows


def divide(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows to see, at most a tenth of them anomalies, and rows to judge by. No copies cross over."""
    groups, order = copy_groups(X), rng.permutation(len(y))
    visible = (rng.permutation(groups.max() + 1) % 2 == 0)[groups]
    nominals, anomalies, *hidden = (
        order[((visible == half) & (y == side))[order]] for half in (True, False) for side in (0, 1)
    )
    nominals = nominals[:SEEN_NOMINALS]
    seen = np.concatenate([nominals, anomalies[: len(nominals) // 9]])
    return rng.permutation(seen), np.concatenate([rows[:UNSEEN_ROWS] for rows in hidden])


def peer_scores(normal: np.ndarray, X: np.ndarray) -> dict[str, np.ndarray]:
    """scikit-learn's detectors, fitted on z-scored normal rows."""
    scaler = StandardScaler().fit(normal)
    normal, X = scaler.transform(normal), scaler.transform(X)
    models = {
        "forest": IsolationForest(random_state=0),
        "lof": LocalOutlierFactor(novelty=True),
        "ocsvm": OneClassSVM(),
        "mixture": GaussianMixture(4, reg_covar=1e-3, random_state=0),
    }
    scores = {name: -model.fit(normal).score_samples(X) for name, model in models.items()}
    return scores | {"knn": NearestNeighbors(n_neighbors=5).fit(normal).kneighbors(X)[0].mean(axis=1)}


def best_peer(X: np.ndarray, y: np.ndarray) -> str:
    """The peer that the labels choose: fitted on 70% of the normal rows, and judged on all other rows."""
    fitted = np.flatnonzero(y == 0)[: int(0.7 * (y == 0).sum())]
    scores = peer_scores(X[fitted], np.delete(X, fitted, axis=0))
    return max(scores, key=lambda name: auc(np.delete(y, fitted), scores[name]))


def trial(source: str, seed: int) -> dict[str, object]:
    table, rng = read_table(source), np.random.default_rng(seed)
    labels = label(table).y
    seen, unseen = divide(table.X, labels, rng)
    X, y, new, truth = table.X[seen], labels[seen], table.X[unseen], labels[unseen]
    found = recommend(Table(table.name, X, table.feature_names, y), anomaly=1)
    outcome, peers = curve(truth, found.model.decision_function(new)), peer_scores(X[y == 0], new)
    classifier = RandomForestClassifier(random_state=0).fit(X, y)
    noise = Table(table.name, X[:SHUFFLED_ROWS], table.feature_names, rng.permutation(y[:SHUFFLED_ROWS]))
    shuffled = recommend(noise, anomaly=1)
    print(f"{table.name}: {found.pick}", file=sys.stderr)
    return {
        "set": table.name,
        "anomalies": y.sum(),
        "pick": outcome.auc(),
        "auto": auc(truth, detector("auto").fit(X[y == 0]).decision_function(new)),
        "best peer": auc(truth, peers[best_peer(X, y)]),
        **{name: auc(truth, scores) for name, scores in peers.items()},
        "supervised": auc(truth, classifier.predict_proba(new)[:, 1]),
        "kept auto": found.pick == "auto",
        "AUC covered": found.auc.low <= outcome.auc() <= found.auc.high,
        "AP covered": found.ap.low <= outcome.ap(found.frequency) <= found.ap.high,
        "shuffled beats chance": shuffled.beats_chance,
        "shuffled kept auto": shuffled.pick == "auto",
    }


if __name__ == "__main__":
    trials = [trial(source, seed) for source in (*NAMES, *sys.argv[1:]) for seed in range(DRAWS)]
    results = pd.DataFrame(trials).set_index("set").astype(float).groupby("set").mean()
    results.loc["mean"] = results.mean()
    print(results.round(3).to_string())
