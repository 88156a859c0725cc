import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import chisquare

from oddsmith import Benchmark, Parentset, ThesisSpec, sample
from oddsmith.sampling import irrelevance
from tests.sampling import twins


def test_measures_match_their_definitions():
    parent = twins.toy(1200, 500, width=4)
    benchmark = sample(parent, ThesisSpec(pd=2, nc=2, fi=2, rf=4))
    X, y, phi = benchmark.X, benchmark.y, parent.difficulty[benchmark.rows]
    assert benchmark.measures() == pytest.approx(
        {
            "rows": len(y),
            "anomalies": y.sum(),
            "features": 9,
            "difficulty": phi.mean(),
            "anomaly_difficulty": phi[y == 1].mean(),
            "nominal_difficulty": phi[y == 0].mean(),
            "clusteredness": twins.nu(parent, benchmark.rows),
            "irrelevance": pdist(X).sum() / pdist(X[:, :4]).sum(),
            "variance_ratio": X.var(axis=0).sum() / X[:, :4].var(axis=0).sum(),
            "frequency": y.mean(),
        },
        rel=1e-5,
    )
    assert benchmark.feature_names[3:6] == ("x4", "noise..1", "noise..2")


def test_alpha_with_repeated_rows_and_past_the_limit_on_pairs(monkeypatch):
    X = np.random.default_rng(0).standard_t(3, (2500, 8)).round() + 1e4
    exact = pdist(X).sum() / pdist(X[:, :2]).sum()
    assert irrelevance.irrelevance(X, 2) == pytest.approx(exact, rel=1e-4)
    monkeypatch.setattr(irrelevance, "ALL_PAIRS_ROWS", 1000)
    assert 0 < abs(irrelevance.irrelevance(X, 2) / exact - 1) < 2e-3


@pytest.mark.parametrize(
    ("alpha", "width", "added"),
    [(1.0, 8, 0), (1.2, 8, 3), (2.0, 8, 24), (2.0, 3, 9), (1.2, 25, 11), (1.2, 2, 1)],
)
def test_number_of_irrelevant_columns(alpha, width, added):
    assert irrelevance.estimated_columns(alpha, width) == added


def test_noise_is_a_uniform_draw_from_a_whole_column_of_the_parentset():
    cells = np.arange(40.0).reshape(2, 20).T
    parent = Parentset("cells", cells, np.arange(20) % 2, np.zeros(20))
    noise = Benchmark(parent, np.arange(6), noise_seed=1, noise_columns=2000).X[:, 2:].astype(int)
    assert all(len(set(column)) == 6 and len(set(column // 20)) == 1 for column in noise.T)
    for row in noise:
        assert chisquare(np.bincount(row, minlength=40)).pvalue > 1e-3
    assert chisquare(np.bincount((noise[0, 1:] - noise[0, :-1]) % 20)).pvalue > 1e-3


def test_a_stored_recipe_always_gives_the_same_columns():
    """Saved studies hold only the seed: changing these values needs a new study format."""
    parent = Parentset("cells", np.arange(40.0).reshape(2, 20).T, np.arange(20) % 2, np.zeros(20))
    assert Benchmark(parent, np.arange(3), 7, 2).X[:, 2:].tolist() == [[37, 0], [35, 15], [26, 16]]
