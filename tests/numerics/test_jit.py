"""The kernel cache is used when it is sound, and never fails a call when it is not."""

import errno
import sys
from importlib import import_module
from pathlib import Path

import pytest

import oddsmith
from oddsmith.numerics import jit

OUTER = """from oddsmith.inner import inner
from oddsmith.numerics.jit import kernel

@kernel
def outer(x):
    return inner(x)
"""
INNER = """from oddsmith.numerics.jit import kernel
lazy from oddsmith.outer import outer

@kernel(inline="always")
def inner(x):
    return x + {}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import two modules of kernels afresh, as a new process would. Gives outer(1), and if it was cached."""
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(oddsmith, "__path__", [*oddsmith.__path__, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def call(step=1, outer=OUTER):
        (tmp_path / "outer.py").write_text(outer)
        (tmp_path / "inner.py").write_text(INNER.format(step))
        jit._source_digest.cache_clear()
        outer = import_module("oddsmith.outer").outer
        answer = outer(1)
        del sys.modules["oddsmith.outer"], sys.modules["oddsmith.inner"]
        return answer, bool(outer.stats.cache_hits)

    return call


@pytest.mark.parametrize("outer", [OUTER, f"lazy {OUTER}\ninner"], ids=["eager", "lazy"])
def test_a_change_in_another_file_compiles_again(run, outer):
    assert [run(1, outer), run(1, outer), run(5, outer)] == [(2, False), (2, True), (6, False)]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes(8) + b[908:]]
)
def test_a_damaged_file_is_replaced(run, tmp_path, damage):
    run()
    [file] = (tmp_path / "cache/kernels").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(2, False), (2, True)]


def test_a_cache_that_cannot_be_made_is_done_without(run, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert [run(), run()] == [(2, False), (2, False)]


def test_a_full_disk_leaves_nothing_behind(run, tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert run() == (2, False)
    assert not list((tmp_path / "cache/kernels").iterdir())
