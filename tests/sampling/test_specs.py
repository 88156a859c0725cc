import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import InputError, TargetedSpec, ThesisSpec, WorkshopSpec
from oddsmith.sampling.specs import balanced, grid


@pytest.mark.parametrize(
    ("design", "count"), [("thesis", 360), ("workshop", 40), ("targeted", 320), ("as-is", 1)]
)
def test_default_grids_have_distinct_keys_that_suit_any_file_system(design, count):
    specs = grid(design)
    assert len({spec.key for spec in specs}) == len(specs) == count
    assert all(re.fullmatch(r"[a-z0-9._-]+", spec.key) and spec.design == design for spec in specs)
    assert specs[0].asked().keys() == ThesisSpec().asked().keys()


def test_equal_values_give_one_spec_and_one_key():
    assert ThesisSpec(np.int64(2), 1.0, 0, 3).key == "pd2-nc1-fi0-rf3"
    assert WorkshopSpec("very_hard", 1, np.float64(0.05)).key == "very-hard-clustered-f0.05"
    specs = grid(
        "targeted", difficulty=[0.3, 0.1 + 0.2], clusteredness=[-0.0, "free"], irrelevance=2, frequency=0.1
    )
    assert [spec.key for spec in specs] == ["d0.3_c0.0_i2.0_f0.1", "d0.3_i2.0_f0.1"]


def test_asked_gives_levels_and_numbers():
    assert list(ThesisSpec(2, 1, 3, 0).asked().values()) == [2, 1, 3, 0, None, None, 2.0, None]
    assert list(WorkshopSpec("hard", True, 0.005).asked().values()) == [3, 2, 0, 2, None, None, 1.0, 0.005]
    assert list(TargetedSpec(0.25, 0.7, 1.5, 0.02).asked().values()) == [None] * 4 + [0.25, 0.7, 1.5, 0.02]


@pytest.mark.parametrize(
    ("design", "values", "named"),
    [
        ("thesis", {"pd": 5}, "pd must be one of 0, 1, 2, 3, 4"),
        ("thesis", {"rf": 0.01}, "rf must be"),
        ("thesis", {"nc": None}, "nc must be"),
        ("thesis", {"fi": []}, "fi is empty"),
        ("workshop", {"difficulty": 2}, "'very hard'"),
        ("workshop", {"clustered": "no"}, "clustered must be"),
        ("workshop", {"frequency": 0.02}, "frequency must be"),
        ("targeted", {"difficulty": 1.5}, "difficulty must be a number from 0 to 1"),
        ("targeted", {"clusteredness": float("nan")}, "clusteredness must be"),
        ("targeted", {"irrelevance": 0.5}, "irrelevance must be"),
        ("targeted", {"frequency": "1%"}, "frequency must be"),
        ("targeted", {"size": 100.5}, "size must be a whole number"),
        ("targeted", {"dificulty": 0.1}, "Did you mean 'difficulty'"),
        ("targeted", {"size": range(100, 1000)}, "limit"),
        ("theses", {}, "Did you mean 'thesis'"),
    ],
)
def test_bad_values_are_refused_by_name(design, values, named):
    with pytest.raises(InputError, match=named):
        grid(design, **values)


@given(st.integers(1, 150), st.integers(0, 100))
def test_balanced_parts_are_nested_and_use_levels_evenly(count, seed):
    specs = grid("thesis")
    part = balanced(specs, count, seed)
    assert len(set(part)) == count
    assert set(part) < set(balanced(specs, count + 7, seed))
    for name, levels in {"pd": 5, "nc": 3, "fi": 4, "rf": 6}.items():
        used = Counter(getattr(spec, name) for spec in part)
        assert len(used) == min(count, levels)
        assert max(used.values()) - min(used.values()) <= 2


def test_balanced_parts_do_not_tie_one_dimension_to_another():
    part = balanced(grid("thesis"), 60, seed=0)
    assert (
        np.abs(np.corrcoef([[s.pd, s.nc, s.fi, s.rf] for s in part], rowvar=False) - np.eye(4)).max() < 0.15
    )
    assert part != balanced(grid("thesis"), 60, seed=1)
