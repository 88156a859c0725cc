import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from oddsmith.numerics.neighbours import Search
from oddsmith.numerics.reference import ReferenceSet


def rows(kind, n, d, rng):
    return {
        "normal": lambda: rng.normal(size=(n, d)),
        "grid": lambda: rng.integers(4, size=(n, d)) * 1.0,
        "heavy tails": lambda: rng.standard_cauchy(size=(n, d)) ** 3,
        "bad scales": lambda: rng.normal(size=(n, d)) * np.geomspace(1e8, 1e-8, d),
        "far clusters": lambda: rng.normal(size=(n, d)) + 1e5 * rng.integers(3, size=(n, 1)),
        "any size": lambda: rng.normal(size=(n, d)) * 10.0 ** rng.integers(-45, 45, size=(n, 1)),
    }[kind]()


KINDS = ["normal", "grid", "heavy tails", "bad scales", "far clusters", "any size"]


def check(found, queries, points, k):
    D = cdist(queries, points)
    order = np.argsort(D, axis=1, kind="stable")[:, :k]
    assert_array_equal(found.point, order)
    assert_allclose(found.distance, np.take_along_axis(D, order, axis=1), rtol=1e-15)


@pytest.mark.parametrize("kind", KINDS)
@given(n=st.integers(1, 400), d=st.integers(1, 70), k=st.integers(1, 40), seed=st.integers(0, 99))
def test_neighbours_and_ties_are_those_of_float64(kind, n, d, k, seed):
    rng = np.random.default_rng(seed)
    points, new = rows(kind, n, d, rng), rows(kind, 20, d, rng)
    new[0] = 1e40
    search = Search(ReferenceSet(points))
    check(search.among_points(k), points, points, k)
    check(search.nearest(new, k), new, points, k)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("d", "k"), [(1, 3), (3, 150), (9, 7), (20, 4), (16, 30)])
def test_a_deep_tree_prunes_no_neighbour(kind, d, k):
    rng = np.random.default_rng(0)
    points, new = rows(kind, 4500, d, rng), rows(kind, 1100, d, rng)
    search = Search(ReferenceSet(points))
    check(search.among_points(k).part(slice(None, None, 9)), points[::9], points, k)
    found = search.nearest(new, k)
    check(found.part(slice(None, None, 20)), new[::20], points, k)
    assert_array_equal(search.map(lambda _, near: near.point, new, k), found.point)


@pytest.mark.parametrize("kind", KINDS[:-1])
@pytest.mark.parametrize("shape", [(1, 3), (300, 2), (1300, 8), (1100, 70)])
def test_farthest(kind, shape):
    points = rows(kind, *shape, np.random.default_rng(0))
    assert_allclose(ReferenceSet(points).farthest(), cdist(points, points).max(axis=1), rtol=1e-5)
