import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from oddsmith.detectors.svm.solver import solve
from oddsmith.numerics.distances import rbf, squared_distances
from oddsmith.numerics.gram import Gram, KernelSum, StoredGram
from oddsmith.numerics.reference import ReferenceSet
from tests.detectors import twins
from tests.detectors.tables import TREACHEROUS, blobs, new_rows

TABLES = TREACHEROUS | {"many": blobs(1100), "wide": blobs(200, 70)}


def test_plain_blocks():
    A, B = blobs(30), blobs(20, seed=1)
    assert_allclose(squared_distances(A, B), cdist(A, B, "sqeuclidean"))
    assert_allclose(rbf(A, B, 1.7), twins.rbf(A, B, 1.7))
    assert squared_distances(A, A).min() >= 0
    assert rbf(A.astype("f4"), B.astype("f4"), 1.7).dtype == "f4"


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("sigma", [1e-9, 0.3, 5, 1e6])
def test_sums_are_right_to_five_digits(table, sigma):
    X, rng = TABLES[table], np.random.default_rng(0)
    w = rng.random(len(X)) * (rng.random(len(X)) < 0.7)
    gram, K = Gram(ReferenceSet(X), sigma), twins.rbf(X, X, sigma)
    assert_allclose(gram.matrix()[:, : len(X)], K, atol=3e-5)
    assert_allclose(gram.times(w), K @ w, rtol=1e-5, atol=3e-5)
    direct, measured_first = StoredGram(ReferenceSet(X)), StoredGram(ReferenceSet(X))
    measured_first.measure()
    for stored in direct, measured_first:
        stored.fill(sigma)
        assert_allclose(stored.times(w), K @ w, rtol=1e-5, atol=3e-5)
    exponents = cdist(new_rows(X), X, "sqeuclidean") / (-2 * sigma**2)
    assert_allclose(KernelSum(X, w, sigma).log(new_rows(X)), logsumexp(exponents, 1, w), rtol=1e-6, atol=2e-5)


@pytest.mark.parametrize("table", TABLES)
def test_a_nearest_distance_is_right_to_five_digits_or_unsure(table):
    X = TABLES[table]
    nearest, found = np.sort(cdist(X, X), axis=1)[:, 1], StoredGram(ReferenceSet(X)).measure()
    assert_allclose(found[~np.isnan(found)], nearest[~np.isnan(found)], rtol=3e-5)


def test_a_wide_table_has_no_unsure_nearest_distance():
    assert not np.isnan(StoredGram(ReferenceSet(blobs(columns=30))).measure()).any()


def test_a_wide_kernel_keeps_the_digits_of_one_minus_k():
    X = blobs()
    expected = -np.expm1(cdist(X, X, "sqeuclidean") / -2e10).sum(axis=1)
    assert_allclose(len(X) - Gram(ReferenceSet(X), 1e5).times(np.ones(len(X))), expected, rtol=1e-4)


@pytest.mark.filterwarnings("error")
def test_the_solver_converges_on_points_crowded_along_a_line():
    X, caps = blobs(4000, 1), np.full(4000, 1 / 2000)
    a, Ka, _ = solve(ReferenceSet(X), 0.15, caps, 3e-7)
    assert Ka[a > 0].max() - Ka[a < caps].min() <= 3e-7


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("sigma", [0.2, 3, 100])
def test_the_one_class_solution_meets_the_optimality_conditions(table, sigma):
    X = TABLES[table]
    caps = np.random.default_rng(0).integers(1, 4, len(X)) / (0.4 * len(X))
    a, _, rho = solve(ReferenceSet(X), sigma, caps, 1e-6)
    Ka = twins.rbf(X, X, sigma) @ a
    assert a.sum() == pytest.approx(1)
    assert ((a >= 0) & (a <= caps)).all()
    assert Ka[a > 0].max() - 2e-6 < rho < Ka[a < caps].min() + 2e-6
