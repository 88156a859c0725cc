"""Labelled tasks to learn from, drawn from real tables or simulated."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from oddsmith.numerics.arrays import Floats, Ints, Mask

Rng = np.random.Generator
Classes = tuple[Floats, Floats]  # the normal rows and the anomalies
SCORED = 48  # rows of each class that a task scores


class Task(NamedTuple):
    """Fit on `reference`, then score `rows`. `own` is a row's place in the reference, or -1 for a new row."""

    reference: Floats
    rows: Floats
    own: Ints
    anomalous: Mask


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def as_labelled(X: Floats, y: Mask, rng: Rng) -> Classes:
    """The table's own classes, often on only some of its columns, and sometimes with their roles swapped."""
    if rng.random() < 0.5 and X.shape[1] > 3:
        X = X[:, rng.permutation(X.shape[1])[: rng.integers(X.shape[1] // 2 + 1, X.shape[1])]]
    swapped = y.sum() >= 300 and rng.random() < 0.25  # one class among several, as clustered anomalies are
    return (X[y], X[~y]) if swapped else (X[~y], X[y])


def hidden_column(X: Floats, y: Mask, rng: Rng) -> Classes:
    """One column is taken out and becomes the label: its rarer values, or one of its tails, are anomalous."""
    column = rng.integers(X.shape[1])
    target, rest = X[:, column], np.delete(X, column, axis=1)
    _, value, counts = np.unique(target, return_inverse=True, return_counts=True)
    if len(counts) <= 12 or counts.max() > 0.5 * len(X):
        common = np.argsort(-counts)[: rng.integers(1, max(min(len(counts), 12) // 2, 1) + 1)]
        normal = np.isin(value, common)
        return rest[normal], rest[~normal]
    longer_tail = np.sign(target.mean() - np.median(target)) or 1
    target = target * longer_tail * (1 if rng.random() < 0.8 else -1)
    share = log_uniform(rng, 0.02, 0.2)
    low, high = np.quantile(target, [1 - share * rng.uniform(1, 2.5), 1 - share])
    return rest[target <= low], rest[target > high]


def damaged(X: Floats, y: Mask, rng: Rng) -> Classes:
    """The table's normal rows, some of which are then changed in one way."""
    normal = rng.permutation(X[~y])
    count = min(len(normal) // 5, 300)
    return _damage(normal[count:], normal[:count].copy(), rng)


def _damage(normal: Floats, rows: Floats, rng: Rng) -> Classes:
    n, d = rows.shape
    spread, middle = normal.std(axis=0), np.median(normal, axis=0)
    width = int(log_uniform(rng, 1, d + 1))
    chosen = np.broadcast_to(rng.permutation(d) < width, (n, d))
    kind = rng.integers(8)
    if kind < 4 and rng.random() < 0.5:  # each row in columns of its own
        chosen = rng.permuted(chosen, axis=1)
    if kind == 0:  # values from other rows, which breaks dependencies
        chosen = chosen | (rng.random((n, d)) < 0.3)
        changed = np.take_along_axis(normal, rng.integers(len(normal), size=(n, d)), axis=0)
    elif kind == 1:  # wider scatter
        changed = middle + (rows - middle) * rng.uniform(1.8, 5)
    elif kind == 2:  # noise
        changed = rows + spread * rng.normal(size=(n, d)) * log_uniform(rng, 1, 6)
    elif kind == 3:  # values from the column's longer tail
        ordered = np.sort(normal, axis=0)
        ordered = np.where(normal.mean(axis=0) >= middle, ordered[::-1], ordered)
        places = (rng.random((n, d)) * len(normal) * log_uniform(rng, 0.01, 0.15)).astype(int)
        changed = np.take_along_axis(ordered, places, axis=0)
    elif kind == 4:  # a shift of varying strength
        side = np.where(normal.mean(axis=0) >= middle, 1, -1) * np.where(rng.random(d) < 0.8, 1, -1)
        strength = log_uniform(rng, 3, 12) / width**0.35 * rng.lognormal(0, rng.uniform(0, 0.6), (n, 1))
        changed = rows + spread * side * rng.uniform(0.3, 1, d) * strength
    elif kind == 5:  # one gross value
        chosen = np.arange(d) == rng.integers(d, size=(n, 1))
        changed = middle + spread * rng.choice([-1, 1, 1], (n, d)) * 5 * np.exp(rng.exponential(0.8, (n, d)))
    else:  # one to three groups, from identical rows to loose ones
        groups = rng.integers(1, 4)
        centres = (
            rows[:groups] + spread * rng.normal(size=(groups, d)) * log_uniform(rng, 4, 15) / width**0.35
        )
        centres = np.where(chosen[0], centres, rows[:groups])
        looseness = rng.choice([0, 0.05, 0.3, 1])
        return normal, centres[rng.integers(groups, size=n)] + looseness * (rows - middle)
    whole = (normal == np.round(normal)).all(axis=0)
    changed = np.where(whole, np.round(changed), changed)
    if rng.random() < 0.7:  # a count or an amount cannot turn negative
        changed = np.where(normal.min(axis=0) >= 0, np.abs(changed), changed)
    changed = np.where(chosen, changed, rows)
    return normal, changed[(changed != rows).any(axis=1)]


def simulated(X: Floats, y: Mask, rng: Rng) -> Classes:
    """A made-up table: clusters on a curved surface, with skewed and rounded columns."""
    n, d = 2400, int(log_uniform(rng, 1, 64 if rng.random() < 0.9 else 400))
    hidden, clusters = rng.integers(1, min(d, 12) + 1), int(log_uniform(rng, 1, 7))
    member = rng.choice(clusters, n, p=rng.dirichlet(np.full(clusters, 4.0)))
    latent = rng.normal(size=(n, hidden)) * rng.lognormal(0, 0.3, (clusters, hidden))[member]
    latent += rng.uniform(0, 3) * rng.normal(size=(clusters, hidden))[member]
    odd_class = rng.random() < 0.4
    if odd_class:
        shift = rng.normal(size=hidden)
        latent[:300] = latent[:300] * log_uniform(rng, 0.5, 2.5) + shift / np.linalg.norm(
            shift
        ) * rng.uniform(2, 7)
    table = latent @ rng.normal(size=(hidden, d)) / np.sqrt(hidden)
    table += rng.uniform(0, 1.5) * np.sin(latent @ rng.normal(size=(hidden, d)) / np.sqrt(hidden))
    table += log_uniform(rng, 0.05, 3) * rng.normal(size=(n, d))
    table /= table[300:].std(axis=0)
    table = np.where(rng.random(d) < rng.uniform(-0.5, 1), np.exp(table * rng.uniform(0.2, 1, d)), table)
    table = np.where(rng.random(d) < rng.uniform(-0.8, 0.8), np.round(table * rng.uniform(0.3, 3, d)), table)
    return (table[300:], table[:300]) if odd_class else _damage(table[300:], table[:300], rng)


def survey(X: Floats, y: Mask, rng: Rng) -> Classes:
    """Made-up measurements of people or things, loosely related, where an outcome follows a noisy risk.

    The practice tables were gathered from the web, and few of them are of this kind.
    """
    n, d, factors = 4000, int(log_uniform(rng, 2, 48)), rng.integers(1, 5)
    loadings = rng.normal(rng.uniform(0, 1.5), 1, (factors, d)) * (rng.random((factors, d)) < 0.6)
    latent = rng.normal(size=(n, factors)) @ loadings * log_uniform(rng, 0.15, 2) + rng.normal(size=(n, d))
    latent /= latent.std(axis=0)
    effects = rng.normal(rng.uniform(0, 1.5), 1, d) * rng.exponential(1, d) ** rng.uniform(0, 2)
    risk = latent @ effects
    risk = risk / risk.std() + log_uniform(rng, 0.15, 1.2) * rng.normal(size=n)
    forms = rng.choice(6, d, p=rng.dirichlet([2, 3, 1, 1, 1.5, 0.7]))
    table = np.column_stack([_measured(x, form, rng) for x, form in zip(latent.T, forms, strict=True)])
    anomalous = risk > np.quantile(risk, 1 - log_uniform(rng, 0.03, 0.35))
    return table[~anomalous], table[anomalous]


def _measured(x: Floats, form: int, rng: Rng) -> Floats:
    """A normal variable as a size, an amount, an amount that is often 0, a count, a flag or a share."""
    skewed = np.exp(x * rng.uniform(0.2, 1.2))
    forms = x, skewed, (skewed - rng.uniform(0.5, 1.5)).clip(min=0), np.floor(skewed * rng.uniform(0.5, 4))
    values = (*forms, 1.0 * (x > rng.uniform(-0.3, 2)), ndtr(x))[form]
    return np.round(values * log_uniform(rng, 5, 1000))


KINDS: dict[str, Callable[[Floats, Mask, Rng], Classes]] = {
    "labelled": as_labelled,
    "hidden": hidden_column,
    "damaged": damaged,
    "simulated": simulated,
    "survey": survey,
}


def with_nuisance(classes: Classes, rng: Rng) -> Classes:
    """Sometimes turn columns into flags, or add columns that say nothing: shuffled copies, or rare flags."""
    X = np.vstack(classes)
    if rng.random() < 0.1:
        cuts = np.array([np.quantile(column, rng.uniform(0.3, 0.98)) for column in classes[0].T])
        X = np.where(rng.random(X.shape[1]) < rng.uniform(0.2, 1), cuts < X, X)
    if rng.random() < 0.1:
        copied = rng.integers(X.shape[1], size=rng.integers(1, min(2 * X.shape[1], 24) + 1))
        X = np.hstack([X, rng.permuted(X[:, copied], axis=0)])
    if rng.random() < 0.08:
        shares = np.exp(rng.uniform(np.log(0.005), np.log(0.5), rng.integers(1, 10)))
        X = np.hstack([X, rng.random((len(X), len(shares))) < shares])
    return X[: len(classes[0])], X[len(classes[0]) :]


def clustered(anomalies: Floats, normal: Floats, rng: Rng) -> Floats:
    """The anomalies nearest to one of them."""
    distance = (np.abs(anomalies - rng.choice(anomalies)) / (normal.std(axis=0) + 1e-12)).sum(axis=1)
    return anomalies[np.argsort(distance)[: max(int(len(anomalies) * rng.uniform(0.1, 0.6)), SCORED)]]


def with_copies(task: Task, clean: bool, rng: Rng) -> Task:
    """A few scored rows are entered again and again. Being repeated says nothing about a row's label."""
    chosen = rng.choice(len(task.rows), int(log_uniform(rng, 2, 16)), replace=False)
    chosen = chosen[~(clean & task.anomalous[chosen])]
    most = max(len(task.reference) // (10 * len(chosen) + 1), 2)
    counts = np.array([log_uniform(rng, 1, min(most, 40)) for _ in chosen], int)
    reference = np.vstack([task.reference, task.rows[chosen].repeat(counts, axis=0)])
    order = rng.permutation(len(reference))
    own = np.where(task.own >= 0, np.argsort(order)[task.own], -1)
    return task._replace(reference=reference[order], own=own)


def split(classes: Classes, size: int, frequency: float, rng: Rng, scored: int = SCORED) -> Task:
    """A reference of about `size` rows, of which the share `frequency` are anomalies, and rows to score.

    Of a contaminated reference its own rows are scored, and new ones where those are too few.
    """
    normal, anomalies = (rng.permutation(rows) for rows in classes)
    normals = min(
        round(size * (1 - frequency)), len(normal) - (0 if frequency else min(scored, len(normal) // 2))
    )
    planted = min(int(np.ceil(normals * frequency / (1 - frequency))), len(anomalies))
    order = rng.permutation(normals + planted)
    reference = np.vstack([normal[:normals], anomalies[:planted]])[order]
    place = np.argsort(order)
    odd = np.arange(min(scored, len(anomalies)))
    # Both classes have the same share of new rows, or being new would give the label away.
    fitted = round(min(scored, normals) * min(planted, len(odd)) / len(odd))
    usual = np.r_[:fitted, normals : min(normals + scored - fitted, len(normal))].astype(int)
    own = np.r_[
        np.where(usual < normals, place[np.minimum(usual, normals - 1)], -1),
        np.where(odd < planted, place[np.minimum(normals + odd, len(place) - 1)], -1),
    ]
    return Task(reference, np.vstack([normal[usual], anomalies[odd]]), own, np.arange(len(own)) >= len(usual))


def draw(kind: str, X: Floats, y: Mask, clean: bool, rng: Rng) -> Task | None:
    """A random task from one table, or None if this draw leaves too few rows."""
    X = X[:, rng.permutation(X.shape[1])[: 64 if rng.random() < 0.5 else None]]
    classes = KINDS[kind](X, y, rng)
    if len(classes[0]) < 200 or len(classes[1]) < 12:
        return None
    if kind in ("labelled", "hidden") and not clean and rng.random() < 0.2:
        classes = classes[0], clustered(classes[1], classes[0], rng)
    size = int(log_uniform(rng, 30, 300) if rng.random() < 0.15 else log_uniform(rng, 300, 3000))
    lowest, highest = (0.005, 0.2) if kind in ("damaged", "simulated") else (0.01, 0.3)
    frequency = 0 if clean else log_uniform(rng, lowest, highest)
    task = split(with_nuisance(classes, rng), min(size, len(classes[0]) - SCORED), frequency, rng)
    return with_copies(task, clean, rng) if rng.random() < 0.3 else task
