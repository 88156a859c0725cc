"""Two groups of classes that are hard to tell apart (thesis, Appendix C)."""

import numpy as np
lazy from sklearn.tree import DecisionTreeClassifier

from oddsmith.numerics.arrays import Floats, Ints, Mask

TREES = 500
FOREST_ROWS = 10_000  # about as many rows as the forest sees
CLASS_ROWS = 50  # a class keeps this many of them, however small its share


def confusing_partition(X: Floats, classes: Ints, seed: int) -> Mask:
    """Each class's side. `classes` numbers the rows' classes from 0."""
    confusion = class_confusion(X, classes, np.random.default_rng(seed))
    return two_colour(confusion + confusion.T)


def class_confusion(X: Floats, classes: Ints, rng: np.random.Generator) -> Floats:
    """Cell (j, k) sums, over the rows of class j, a random forest's out-of-bag probability of class k."""
    sizes = np.bincount(classes)
    quotas = np.minimum(sizes, np.maximum(sizes * FOREST_ROWS // len(X), CLASS_ROWS))
    parts = [rng.choice(np.flatnonzero(classes == j), quota, replace=False) for j, quota in enumerate(quotas)]
    rows = np.concatenate(parts)
    probabilities = _out_of_bag(X[rows].astype(np.float32), classes[rows], rng)
    return np.add.reduceat(probabilities, np.cumsum(quotas) - quotas) * (sizes / quotas)[:, None]


def _out_of_bag(X: Floats, classes: Ints, rng: np.random.Generator) -> Floats:
    """Each tree votes and is dropped: a whole forest of many classes would take gigabytes."""
    votes = np.zeros((len(X), classes.max() + 1))
    for _ in range(TREES):
        bag = np.bincount(rng.integers(len(X), size=len(X)), minlength=len(X))
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=int(rng.integers(2**31)))
        tree.fit(X, classes, sample_weight=bag.astype(float), check_input=False)
        votes[bag == 0] += tree.predict_proba(X[bag == 0], check_input=False)
    return votes / votes.sum(axis=1, keepdims=True)


def two_colour(weights: Floats) -> Mask:
    """Colour a maximum spanning tree of the complete graph so that neighbours differ.

    Prim's algorithm, since SciPy's reads a zero weight as no edge. Ties go to the earlier class.
    """
    colour = np.zeros(len(weights), bool)
    joined = np.arange(len(weights)) == 0
    while not joined.all():
        crossing = np.where(joined[:, None] & ~joined, weights, -np.inf)
        old, new = np.unravel_index(crossing.argmax(), crossing.shape)
        joined[new], colour[new] = True, not colour[old]
    return colour
