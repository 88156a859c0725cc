from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddsmith.numerics import geometry as module
from oddsmith.numerics.geometry import Geometry
from tests.detectors import twins
from tests.detectors.tables import AWKWARD, TREACHEROUS, blobs


@pytest.mark.parametrize("width", [1, 40])
def test_distinct_rows_keep_their_order(width):
    X = np.zeros((6, width))
    X[:, -1] = [3, 0.0, 3, 1, -0.0, 3]
    points, counts, of_row = Geometry(X).distinct
    assert points[:, -1].tolist() == [3, 0, 1]
    assert counts.tolist() == [3, 2, 1]
    assert_array_equal(points[of_row], X)


@pytest.mark.parametrize("table", AWKWARD | TREACHEROUS)
def test_only_gross_rows_are_giants(table):
    X = (AWKWARD | TREACHEROUS)[table]
    assert Geometry(X).giant_rows.tolist() == (list(range(260, 269)) if table == "heavy outliers" else [])


@given(st.integers(2, 200), st.integers(1, 4), st.integers(0, 1000))
def test_giant_rows_match_their_definition(n, d, seed):
    X = np.round(np.random.default_rng(seed).standard_cauchy((n, d)) ** 3)
    assert_array_equal(Geometry(X).giant_rows, np.flatnonzero(twins.giant_rows(X)))


def test_a_stopwatch_adds_the_shared_work_that_was_used_once_each(monkeypatch):
    clock = SimpleNamespace(now=0)

    def costing(seconds, work):
        def slow(*args):
            clock.now += seconds
            return work(*args)

        return slow

    monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    for seconds, name in [(1, "_distinct"), (10, "Search"), (100, "_giant_rows")]:
        monkeypatch.setattr(module, name, costing(seconds, getattr(module, name)))
    geometry = Geometry(blobs())

    def seconds(*needs):
        with geometry.stopwatch() as watch:
            clock.now += 1000
            for need in needs:
                getattr(geometry, need)
        return watch.seconds

    assert seconds("distinct") == 1001
    assert seconds("search") == 1011
    assert seconds("search", "giant_rows", "distinct", "search") == 1111
    assert seconds("giant_rows") == 1100
    assert seconds() == 1000


@pytest.mark.parametrize("table", AWKWARD)
def test_neighbours_are_the_same_after_a_search_for_more(table):
    alone, shared = Geometry(AWKWARD[table]), Geometry(AWKWARD[table])
    shared.neighbours(20)
    for found, expected in zip(shared.neighbours(3), alone.neighbours(3), strict=True):
        assert_array_equal(found, expected)
