"""The standard suite, and draws on another processor."""

import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from oddsmith import InputError, prepare
from oddsmith.parentsets.families import find_families
from oddsmith.sampling import standard
from scripts.freeze_suite import suite_digest


@pytest.fixture(scope="module")
def suite():
    parents = map(prepare, standard.suite_names())
    return {parent: standard.suite_benchmarks(parent, "clean") for parent in parents}


def test_the_suite_has_not_changed():
    assert standard.DIGEST == "3269193e007327916525f387d8fd3c91850535b129c75f137b1f2e850d94624f"
    assert suite_digest() == standard.DIGEST


def test_its_parentsets_are_independent_and_its_levels_are_covered(suite):
    assert len(set(find_families(suite).values())) == 59
    specs = [each.spec for benchmarks in suite.values() for each in benchmarks]
    for dimension, levels in standard.GRID.items():
        counts = Counter(getattr(spec, dimension) for spec in specs)
        assert set(counts) == set(levels) and min(counts.values()) > 0.7 * len(specs) / len(levels)


def test_every_benchmark_meets_its_spec_and_splits_cleanly(suite):
    for parent, benchmarks in suite.items():
        for spec, _, measures, benchmark in benchmarks:
            X, y = parent.X[benchmark.rows], benchmark.y
            nu = np.log(X[y == 0].var(axis=0, ddof=1).sum() / X[y == 1].var(axis=0, ddof=1).sum())
            assert abs(nu - spec.clusteredness) <= 0.1 and nu == pytest.approx(measures["clusteredness"])
            assert abs(benchmark.difficulty[y == 1].mean() - spec.difficulty) <= 0.02
            assert y.sum() >= 15 and abs(y.sum() - spec.frequency * len(y)) <= 0.5
            assert len(np.unique(benchmark.rows)) == len(y) and not y[benchmark.train].any()
            hashes = parent.row_hashes[benchmark.rows]
            assert not np.isin(hashes[benchmark.train], hashes[benchmark.test]).any()


def test_the_settings():
    parent = prepare("wine")
    static, clean = (standard.suite_benchmarks(parent, name)[-1].benchmark for name in ("static", "clean"))
    assert np.array_equal(static.X, clean.X) and len(static.train) == len(static.test) == len(static.y)
    with pytest.raises(InputError, match="static and clean"):
        standard.suite_benchmarks(parent, "inductive")


DRAWS = """
import oddsmith
from oddsmith.numerics.seeds import digest
from oddsmith.sampling import standard

specs = [
    oddsmith.ThesisSpec(2, 1, 1, 4),
    oddsmith.ThesisSpec(3, 2, 0, 0),
    oddsmith.WorkshopSpec("medium", False, 0.05),
    oddsmith.WorkshopSpec("medium", True, 0.05),
    oddsmith.TargetedSpec(0.25, 0.0, 1.5, 0.05),
    oddsmith.InjectedSpec("global"),
]
for name in "abalone", "credit_g", "connect_4":
    parent = oddsmith.prepare(name)
    drawn = [oddsmith.sample(parent, spec, 7, max_size=400, setting="inductive") for spec in specs]
    drawn += [each.benchmark for each in standard.suite_benchmarks(parent, "clean")]
    print(parent.digest, *(digest(each.X, each.y, each.train) for each in drawn))
"""


def test_another_processor_draws_the_same_benchmarks(capsys):
    other = {"OPENBLAS_CORETYPE": "Nehalem", "NUMBA_CPU_NAME": "generic"}
    command = [sys.executable, "-c", DRAWS]
    with subprocess.Popen(command, env=os.environ | other, stdout=subprocess.PIPE, text=True) as process:
        exec(DRAWS, {})
        assert process.communicate()[0] == capsys.readouterr().out
