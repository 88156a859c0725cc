"""The parts of `auto`, each beside a slow and literal twin."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from oddsmith.detectors.auto.bulk import Bulk
from oddsmith.detectors.auto.columns import Marginals
from oddsmith.detectors.auto.gaussian import Gaussian
from oddsmith.detectors.auto.neighbours import CORE_GROUP_SIZE, GROUP_SIZES, Space
from oddsmith.detectors.auto.pooling import Pooling
from tests.detectors.tables import blobs, ratings


def mean_to_groups(distances, size):
    groups = max(len(distances) // size, 1)
    nearest = np.array([distances[group::groups].min() for group in range(groups)])
    return nearest[np.isfinite(nearest)].mean()


@pytest.mark.parametrize("points", [blobs(300, 7), ratings(200), blobs(9, 1)])
def test_the_search_agrees_with_all_pairwise_distances(points):
    points = np.round(points * 64) / 64  # so that float32 sums are exact, and ties are real
    core = np.arange(len(points)) % 4 > 0
    near, distance, to_groups = Space(points, core, np.zeros(len(points))).own_surroundings
    pairs = cdist(points, points, "cityblock") + np.diag(np.full(len(points), np.inf))
    k = min(20, len(points) - 1)
    assert_array_equal(near, np.argsort(pairs, axis=1, kind="stable")[:, :k])
    assert_array_equal(distance, np.sort(pairs, axis=1)[:, :k])
    for row, found in zip(pairs, to_groups, strict=True):
        to_core = np.where(core, row, np.inf)
        expected = [mean_to_groups(row, size) for size in GROUP_SIZES]
        assert_allclose(
            found, [*expected, mean_to_groups(to_core, CORE_GROUP_SIZE), to_core.min()], rtol=1e-6
        )


@pytest.mark.parametrize("X", [blobs(90, 2), ratings(90)])
def test_cells_agree_with_counting(X):
    marginals = Marginals(X[:60])
    Z, fitted = marginals.standardise(X), np.arange(90) < 60
    cells = marginals.cells(Z, fitted)
    for (row, column), z in np.ndenumerate(Z):
        others = Z[fitted & (np.arange(90) != row), column]
        copies = (others == z).sum()
        rank = ((others < z).sum() + copies / 2 + 0.5) / (len(others) + 1)
        found = [cells[name][row, column] for name in ("side", "rarity", "gap")]
        expected = [rank / (1 - rank), 60 / (copies + 0.5), np.abs(others - z).min() + 1e-3]
        assert_allclose(found, np.log(expected), atol=1e-4)


def test_a_step_is_seen_where_the_density_falls_at_once():
    rng = np.random.default_rng(0)
    thinned = np.r_[rng.uniform(0, 1, 1800), rng.uniform(1, 3, 200)]
    marginals = Marginals(np.column_stack([thinned, rng.exponential(size=2000)]))
    step = marginals.cells(marginals.standardise(np.array([[0.9, 1], [1.1, 4]])), np.zeros(2, bool))["step"]
    assert step[1, 0] > 2
    assert max(step[0, 0], *step[:, 1]) < 1


def test_excess_is_counted_in_ranges_of_the_bulk():
    values = np.r_[np.linspace(0, 10, 101), 40, 40, 1e8][:, None]
    bulk = Bulk.of(values)
    assert_allclose(np.expm1(bulk.excess(np.array([[5], [-5], [40]]), np.zeros(3, bool))), [[0], [0.5], [3]])
    assert_allclose(np.expm1(bulk.excess(np.array([[10.0]]), np.ones(1, bool))), 0.1 / 9.9, rtol=1e-5)
    assert_allclose(np.expm1(bulk.excess(np.array([[40.0]]), np.ones(1, bool))), 3)  # it set no range


def test_a_gaussian_leaves_a_row_out_as_a_refit_would():
    X = blobs(30, 4)
    gaussian, centred = Gaussian(X, np.ones(30), ridge=0.1), X - X.mean(axis=0)
    for row, found in enumerate(gaussian.log_distance(X, np.ones(30))):
        others = np.delete(centred, row, axis=0)
        square = centred[row] @ np.linalg.solve(others.T @ others / 30 + 0.1 * np.eye(4), centred[row])
        assert_allclose(found, 0.5 * np.log(square + 0.1))


def test_residuals_are_those_of_least_squares():
    X = blobs(50, 4)
    others = np.column_stack([np.ones(50), X[:, 1:]])
    errors = X[:, 0] - others @ np.linalg.lstsq(others, X[:, 0])[0]
    assert_allclose(Gaussian(X, np.ones(50), ridge=0).residuals(X, np.zeros(50))[:, 0], errors / errors.std())


def test_pooling_agrees_with_numpy():
    cells = blobs(80).astype(np.float32)
    pooling = Pooling(cells)
    centred = cells - cells.mean(axis=0)
    standard = centred / (cells.std(axis=0) + 0.1)
    energy = np.sqrt((standard.clip(min=0) ** 2).mean(axis=1) + 0.01)
    expected = [centred.mean(axis=1), energy, centred.max(axis=1), standard.max(axis=1)]
    assert_allclose(list(pooling.pool(cells).values()), expected, atol=1e-5)
