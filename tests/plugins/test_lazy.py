"""Detectors that use lazy imports, deferred annotations and type parameters."""

import subprocess
import sys

import numpy as np
import pytest

from oddsmith.errors import InputError
from oddsmith.execution.isolated import IsolatedFit
from oddsmith.execution.limits import UNLIMITED
from oddsmith.execution.sandbox import Sandbox
from oddsmith.plugins.algorithm import resolve

X = np.arange(12.0).reshape(4, 3)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A folder to import from, which leaves nothing behind in this process."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    lazy = set(sys.lazy_modules)
    yield
    sys.lazy_modules.intersection_update(lazy)
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__spec__", "")):
            del sys.modules[name]


@pytest.fixture(params=["file", "notebook"])
def define(request, save):
    def in_a_file(source):
        return resolve(f"{save(source, 'lazy_mine.py')}:mine")[0]

    return in_a_file if request.param == "file" else in_a_notebook


def in_a_notebook(source):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return resolve(cell["mine"])[0]


def scores_in_a_worker(algorithm, seeds=(0,)):
    with Sandbox() as sandbox:
        fits = (IsolatedFit(sandbox, algorithm, X, seed, UNLIMITED) for seed in seeds)
        return [fit.decision_function(X).tolist() for fit in fits]


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("lazy import lab.part", "lab.part.pick(X)"),
        ("lazy import lab.part\nlazy import lab.other", "lab.part.pick(X)"),
        ("lazy import lab.part as part", "(lambda: part.pick(X))()"),
        ("lazy import lab.part", "(lambda: lab.part.pick(X))()"),
        ("import lab.part", "(lambda: lab.part.pick(X))()"),
        ("lazy from lab import part", "part.pick(X)"),
        ("lazy from lab.part import pick", "pick(X)"),
        ("lazy import lab.other", "lab.other.pick(X)"),
        ("__lazy_modules__ = ['lab.part']\nfrom lab.part import pick", "pick(X)"),
    ],
)
def test_a_lazily_imported_helper_is_watched_and_sent(statement, call, define, save):
    save("", "lab/__init__.py")
    save("lazy from .part import pick", "lab/other.py")
    save("def pick(X): return X[:, 0]", "lab/part.py")
    source = f"{statement}\ndef mine(X): return {call}"
    first, again = define(source), define(source)
    save("def pick(X): return X[:, 2]", "lab/part.py")
    assert first.fingerprint == again.fingerprint != define(source).fingerprint
    assert scores_in_a_worker(first) == [X[:, 0].tolist()]


TYPED = """
from dataclasses import dataclass
from typing import TYPE_CHECKING
lazy import absent_package
if TYPE_CHECKING:
    from pandas import DataFrame
type Rows[T] = list[T] | list[Rows[T]] | DataFrame

def column[T: DataFrame, *Ts, **P](X: Rows[T], place: absent_package.Place) -> Unwritten:
    return X[:, place]

@dataclass
class mine[T: DataFrame, *Ts, **P]:
    place: Rows[int] = {}
    frame: DataFrame | None = None
    def fit(self, X: DataFrame) -> mine[T]: return self
    def decision_function(self, X: absent_package.Array): return column(X, self.place)
"""


def test_annotations_need_not_be_evaluable(define):
    first = define(TYPED.format(1))
    assert scores_in_a_worker(first) == [X[:, 1].tolist()]
    assert first.full_parameters() == {"place": 1, "frame": None}
    assert first.fingerprint == define(TYPED.format(1)).fingerprint != define(TYPED.format(2)).fingerprint


def test_a_function_with_such_annotations_takes_parameters(save):
    file = save("def mine(X: Frame, place: Place = 0): return X[:, place]", "lazy_mine.py")
    assert resolve(f"{file}:mine(place=2)")[0].fit(X).decision_scores_.tolist() == X[:, 2].tolist()


def test_moving_an_annotated_class_or_reading_its_annotations_is_no_edit():
    source = "class mine:\n k: int = 1\n def fit(self, X): pass\n"
    sources = source, f"\n\n{source}", f"{source}mine.__annotations__"
    assert len({in_a_notebook(source).fingerprint for source in sources}) == 1


def test_what_a_lazy_helper_draws_on_import_does_not_depend_on_the_first_benchmark(define, save):
    save("import numpy\nWEIGHTS = numpy.random.rand(3)", "drawn.py")
    save("lazy import drawn\ndef score(X): return X @ drawn.WEIGHTS", "between.py")
    algorithm = define("lazy import between\ndef mine(X): return between.score(X)")
    here = algorithm.fit(X, 3).decision_scores_.tolist()
    assert scores_in_a_worker(algorithm, [1]) == scores_in_a_worker(algorithm, [2]) == [here]


@pytest.mark.parametrize("home", ["lazy_net.py", "site-packages/lazy_net.py"])
def test_a_lazily_imported_torch_is_seeded_from_the_first_fit(home, save):
    pytest.importorskip("torch")
    file = save("lazy from torch import rand\ndef score(X): return rand(len(X))", home)
    script = """import numpy as np
from oddsmith.plugins.algorithm import resolve
lazy import lazy_net
(algorithm,) = resolve(lambda X: lazy_net.score(X))
for seed in 1, 1, 2: print(algorithm.fit(np.ones((4, 2)), seed).decision_scores_)"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=file.parent, text=True)
    first, again, other = printed.splitlines()
    assert first == again != other


def test_a_missing_lazy_import_is_named(define):
    with pytest.raises(InputError, match="absent_package"):
        define("lazy from absent_package import mine as other\nmine = lambda X: other(X)")


def test_a_detector_that_is_itself_a_missing_lazy_import_is_named(save):
    with pytest.raises(InputError, match=r"Cannot import.*absent_package"):
        resolve(f"{save('lazy from absent_package import mine', 'lazy_mine.py')}:mine")


def test_a_relative_import_that_fails_hides_no_later_import(save):
    save("try: from .. import k\nexcept ImportError: import k\ndef mine(X): pass", "lab/__init__.py")
    fingerprints = set()
    for value in 1, 2:
        save(f"K = {value}", "k.py")
        fingerprints.add(resolve("lab:mine")[0].fingerprint)
    assert len(fingerprints) == 2


def test_a_librarys_submodule_that_loads_on_first_use_is_no_edit():
    script = """import numpy as np
from oddsmith.plugins.algorithm import resolve
def mine(X): return np.polynomial.polynomial.polyval(X[:, 0], [1, 2])
before = resolve(mine)[0].fingerprint
mine(np.ones((2, 2)))
assert resolve(mine)[0].fingerprint == before"""
    subprocess.run([sys.executable, "-c", script], check=True)
