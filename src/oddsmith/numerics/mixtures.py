"""Gaussian mixtures with full covariances, fitted to weighted rows by EM."""

import math
from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.lanes import DOUBLES, FLOATS, load, rint, sqrt, store

RIDGE = 1e-4
TOLERANCE = 1e-3
MOST_ROUNDS = 100
GRAIN = 2.0**-14
EMPTY = 1e-3
CHUNK = 48


class Rows:
    def __init__(self, Z: Floats) -> None:
        self.n, self.d = n, _ = Z.shape
        self.double = np.zeros((n, _round_up(self.d + 1, DOUBLES)))
        self.double[:, 0] = 1
        self.double[:, 1 : self.d + 1] = Z.clip(-1e12, 1e12)
        self.single = self.double[:, : _round_up(self.d + 1, 4)].astype(np.float32)
        self.all_panels = self.panels(np.resize(np.arange(n), _round_up(n, FLOATS)))

    def panels(self, rows: Ints) -> Floats:
        return (
            self.single.take(rows, axis=0).reshape(-1, FLOATS, self.single.shape[1]).transpose(0, 2, 1).copy()
        )


class Mixture(NamedTuple):
    factors: Floats
    peaks: Floats
    rounds: int

    def log_density(self, rows: Rows) -> Floats:
        k, n = len(self.peaks), len(rows.all_panels) * FLOATS
        joint, density = np.empty((k, n), np.float32), np.empty(n, np.float32)
        _log_joint(rows.all_panels, self.factors, self.peaks, np.ones(k, bool), joint)
        _responsibilities(joint, np.empty_like(joint), density)
        return density[: len(rows.double)]


def fit_mixture(data: Rows, counts: Ints, starts: Ints) -> Mixture:
    k, (_, D), width = len(starts), data.double.shape, data.single.shape[1]
    drawn = np.flatnonzero(counts)
    rows = np.resize(drawn, _round_up(len(drawn), FLOATS))
    weights = counts[rows].astype(np.float32)
    weights[len(drawn) :] = 0
    total = float(counts.sum())
    panels = data.panels(rows)
    means = data.double[starts]
    closeness = (means @ data.double.T).take(rows, axis=1) - 0.5 * (means**2).sum(axis=1, keepdims=True)
    joint = ((closeness - closeness.max(axis=0)) / RIDGE).astype(np.float32)
    R, counted, density = np.empty_like(joint), np.zeros_like(joint), np.empty_like(weights)
    moments, changed = np.zeros((k, D, D)), np.ones(k, bool)
    factors, peaks = np.zeros((k, width * (width + 4) // 8, 4), np.float32), np.full(k, -1e30)
    before = -np.inf
    for rounds in range(MOST_ROUNDS):
        if rounds:
            _log_joint(panels, factors, peaks, changed, joint)
        _responsibilities(joint, R, density)
        _update_moments(data.double, rows, weights, R, counted, rounds > 0, moments, changed)
        _factorise(moments, data.d, total, changed, factors, peaks)
        likelihood = float(density @ weights) / total if rounds else -np.inf
        if k == 1 or abs(likelihood - before) < TOLERANCE:
            break
        before = likelihood
    return Mixture(factors, peaks, rounds)


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


@kernel
def _log_joint(panels: Floats, factors: Floats, peaks: Floats, changed: Mask, joint: Floats) -> None:
    width = panels.shape[1]
    y = np.empty((width, FLOATS), np.float32)
    for c in range(len(peaks)):
        if not changed[c]:
            continue
        for p in range(len(panels)):
            q = load(panels, (p, 0, 0)) * 0
            for block in range(width // 4):
                a = 4 * block
                L = factors[c, 2 * block * (block + 1) :]
                y0, y1 = load(panels, (p, a, 0)), load(panels, (p, a + 1, 0))
                y2, y3 = load(panels, (p, a + 2, 0)), load(panels, (p, a + 3, 0))
                for b in range(a):
                    earlier = load(y, (b, 0))
                    y0 -= L[b, 0] * earlier
                    y1 -= L[b, 1] * earlier
                    y2 -= L[b, 2] * earlier
                    y3 -= L[b, 3] * earlier
                y1 = y1 - L[a, 1] * y0
                y2 = y2 - L[a, 2] * y0 - L[a + 1, 2] * y1
                y3 = y3 - L[a, 3] * y0 - L[a + 1, 3] * y1 - L[a + 2, 3] * y2
                q += L[a, 0] * y0 * y0 + L[a + 1, 1] * y1 * y1 + L[a + 2, 2] * y2 * y2 + L[a + 3, 3] * y3 * y3
                store(y, (a, 0), y0)
                store(y, (a + 1, 0), y1)
                store(y, (a + 2, 0), y2)
                store(y, (a + 3, 0), y3)
            store(joint, (c, p * FLOATS), peaks[c] - 0.5 * q)


@kernel
def _responsibilities(joint: Floats, R: Floats, density: Floats) -> None:
    k, n = joint.shape
    for i in range(0, n, FLOATS):
        top = load(joint, (0, i))
        for c in range(1, k):
            top = max(top, load(joint, (c, i)))
        total = top * 0
        for c in range(k):
            x = max(load(joint, (c, i)) - top, -24) * (1 / 32)
            e = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
            for _ in range(5):
                e = e * e
            total += e
            store(R, (c, i), total)
        scale, below = (1 / GRAIN) / total, top * 0
        for c in range(k):
            upto = rint(load(R, (c, i)) * scale) * GRAIN
            store(R, (c, i), upto - below)
            below = upto
        root = sqrt(sqrt(total))
        s = (root - 1) / (root + 1)
        t = s * s
        store(density, (i,), top + 8 * s * (1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9))))))


@kernel
def _add_products(S: Floats, a: int, A: Floats, B: Floats, depth: int) -> None:
    for b in range(a - a % DOUBLES, len(S), DOUBLES):
        s0, s1, s2, s3 = load(S, (a, b)), load(S, (a + 1, b)), load(S, (a + 2, b)), load(S, (a + 3, b))
        for i in range(depth):
            right = load(B, (i, b))
            s0 += A[i, a] * right
            s1 += A[i, a + 1] * right
            s2 += A[i, a + 2] * right
            s3 += A[i, a + 3] * right
        store(S, (a, b), s0)
        store(S, (a + 1, b), s1)
        store(S, (a + 2, b), s2)
        store(S, (a + 3, b), s3)


@kernel
def _update_moments(
    Z: Floats,
    rows: Ints,
    weights: Floats,
    R: Floats,
    counted: Floats,
    balanced: bool,
    moments: Floats,
    changed: Mask,
) -> None:
    k, n = R.shape
    D = Z.shape[1]
    moved, sizes = np.empty((k, n), np.uint32), np.empty(k, np.int64)
    busiest = 0
    for c in range(k):
        m = np.uint64(0)
        for i in range(n):
            moved[c, m] = i
            m += np.uint64(R[c, i] != counted[c, i])
        sizes[c], changed[c] = m, m > 0
        if sizes[c] > sizes[busiest]:
            busiest = c
    A, B, change = np.empty((CHUNK, D)), np.empty((CHUNK, D)), np.empty((D, D))
    for c in range(k):
        if (balanced and c == busiest) or not changed[c]:
            continue
        for a in range(D):
            for b in range(a - a % DOUBLES, D):
                change[a, b] = 0
        for start in range(0, sizes[c], CHUNK):
            depth = min(CHUNK, sizes[c] - start)
            for m in range(depth):
                i = moved[c, start + m]
                gain = np.float64(weights[i]) * (R[c, i] - counted[c, i])
                for b in range(0, D, DOUBLES):
                    z = load(Z, (rows[i], b))
                    store(A, (m, b), z)
                    store(B, (m, b), gain * z)
            for a in range(0, D, 4):
                _add_products(change, a, A, B, depth)
        for a in range(D):
            for b in range(a - a % DOUBLES, D, DOUBLES):
                store(moments, (c, a, b), load(moments, (c, a, b)) + load(change, (a, b)))
                if balanced:
                    store(moments, (busiest, a, b), load(moments, (busiest, a, b)) - load(change, (a, b)))
    for c in range(k):
        for i in range(0, n, FLOATS):
            store(counted, (c, i), load(R, (c, i)))


@kernel
def _factorise(moments: Floats, d: int, total: float, changed: Mask, factors: Floats, peaks: Floats) -> None:
    D = moments.shape[1]
    V, U = np.empty((D, D)), np.empty((D, D))
    for c in range(len(moments)):
        N = moments[c, 0, 0]
        if N < EMPTY:
            peaks[c] = -1e30
        if N < EMPTY or not changed[c]:
            continue
        peaks[c] = math.log(N / total)
        t = 0
        for a in range(0, d + 1, 4):
            first = a - a % DOUBLES
            for i in range(a, a + 4):
                for b in range(first, D, DOUBLES):
                    store(V, (i, b), load(moments, (c, i, b)) * (1 / N))
                V[i, i] += RIDGE if i else 0
            _add_products(V, a, U, V, a)
            for i in range(a, a + 4):
                for b in range(first, D, DOUBLES):
                    v = load(V, (i, b))
                    for j in range(a, i):
                        v += U[j, i] * load(V, (j, b))
                    store(V, (i, b), v)
                precision = 1 / V[i, i]
                for b in range(first, D, DOUBLES):
                    store(U, (i, b), load(V, (i, b)) * -precision)
                for j in range(i):
                    factors[c, t + j, i - a] = -U[j, i]
                if 0 < i <= d:
                    factors[c, t + i, i - a] = precision
                    peaks[c] += 0.5 * math.log(precision / (2 * math.pi))
            t += a + 4
