import numpy as np
import pytest
from scipy.spatial.distance import cdist

from oddsmith import Infeasible, Parentset, WorkshopSpec, sample
from tests.sampling import twins

PARENT = twins.toy(400, 600)
BUCKETS = {"easy": 1, "medium": 2, "hard": 3, "very hard": 4}


def bucket(name):
    low, high = twins.RANGES[BUCKETS[name]]
    return np.flatnonzero((PARENT.y == 1) & (low <= PARENT.difficulty) & (PARENT.difficulty < high))


def literal(rows, first, count, clustered):
    distances = cdist(PARENT.X[rows], PARENT.X[rows])
    picked = np.argsort(distances[first])[:count].tolist() if clustered else [first]
    while len(picked) < count:
        picked.append(distances[picked].min(axis=0).argmax())
    return set(rows[picked])


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("name", BUCKETS)
def test_anomalies_are_a_literal_facility_location_from_some_first_row(name, clustered):
    benchmark = sample(PARENT, WorkshopSpec(name, clustered, 0.05))
    assert np.bincount(benchmark.y).tolist() == [360, 19]
    anomalies, rows = set(benchmark.rows[benchmark.y == 1]), bucket(name)
    firsts = np.flatnonzero(np.isin(rows, list(anomalies)))
    assert any(literal(rows, first, 19, clustered) == anomalies for first in firsts)
    assert (benchmark.measures()["clusteredness"] > 0) == clustered


def test_a_small_bucket_gives_fewer_replicates():
    spec, enough = WorkshopSpec("hard", True, 0.05), len(bucket("hard")) // 19
    built = [sample(PARENT, spec, replicate=replicate) for replicate in range(enough)]
    assert len({frozenset(b.rows[b.y == 1]) for b in built}) > 1
    with pytest.raises(Infeasible, match=f"enough for {enough}"):
        sample(PARENT, spec, replicate=enough)


@pytest.mark.parametrize("clustered", [False, True])
def test_no_row_is_picked_twice_among_copies(clustered):
    copies = Parentset("copies", np.sign(PARENT.X[:, :1]), PARENT.y, PARENT.difficulty)
    assert len(set(sample(copies, WorkshopSpec("easy", clustered, 0.1)).rows)) == 400
