"""Past `max_rows` a detector learns from a sample, says so, and still scores every row."""

import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import spearmanr

from oddsmith import InputError, detector
from oddsmith.detectors.subsampling import SubsampleWarning
from tests.detectors.tables import blobs


@pytest.mark.parametrize("name", ["lof", "abod", "rkde", "ocsvm", "svdd"])
def test_a_sample_is_announced_and_hides_no_anomaly(name):
    X = blobs(3000)
    X[:10] = 12 * np.vstack([np.eye(5), -np.eye(5)])
    X[-50:] = X[100:150]
    with pytest.warns(SubsampleWarning, match=f"{name} learns from a random 1,500 of the 3,000 rows"):
        sampled = detector(name, max_rows=1500).fit(X)
    scores = sampled.decision_scores_
    assert sampled.fitted_rows_ == 1500
    assert (scores[:10] > np.quantile(scores, 0.98)).all()
    assert_array_equal(scores[-50:], scores[100:150])
    assert spearmanr(scores, detector(name).fit(X).decision_scores_).statistic > 0.75


@pytest.mark.parametrize("name", ["lof", "abod"])
def test_a_given_k_needs_no_sample(name):
    with warnings.catch_warnings(action="error"):
        assert detector(name, k=5, max_rows=100).fit(blobs(300)).fitted_rows_ == 300


@pytest.mark.parametrize("name", ["knn", "lof", "abod", "ocsvm", "svdd"])
def test_no_square_matrix_is_held(name):
    X = blobs(8500, 64)
    detector(name).fit(X[:50])
    tracemalloc.start()
    detector(name).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * len(X) ** 2  # half of one in float32


def test_lists_that_cannot_fit_in_memory_are_refused():
    with pytest.raises(InputError, match="Lower k"):
        detector("knn", k=30_000).fit(blobs(40_000, 1))
