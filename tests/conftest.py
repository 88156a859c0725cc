import os
import socket
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from oddsmith.cache import cache_folder
from oddsmith.execution import sandbox
from oddsmith.execution.pool import LocalPool

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_downloads():
    """A closed port of this machine stands in for UCI and GitHub."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        for name in ("ODDSMITH_UCI_URL", "ODDSMITH_ADBENCH_URL"):
            patch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def idle_workers():
    idle = []
    yield idle
    for worker in idle:
        worker.stop()


@pytest.fixture(autouse=True)
def warm_workers(idle_workers, monkeypatch):
    """Hand a finished study's workers to the next, since starting one takes longer than a small study.

    A test gets new workers once it has its own cache, or has named a detector's file, which changes the path.
    """
    start, close, path, cache = sandbox._Worker, LocalPool.__exit__, sys.path, cache_folder("")
    monkeypatch.setattr(sys, "path", list(path))

    def is_as_usual():
        return (sys.path, cache_folder("")) == (path, cache)

    def take():
        return idle_workers.pop() if idle_workers and is_as_usual() else start()

    def give_back(pool, error, *details):
        for each in pool._sandboxes:
            if each._worker and not each._worker.stopped and not error and is_as_usual():
                each._worker._kept.clear()
                idle_workers.append(each._worker)
                each._worker = None
        close(pool, error, *details)

    monkeypatch.setattr(sandbox, "_Worker", take)
    monkeypatch.setattr(LocalPool, "__exit__", give_back)


@pytest.fixture(scope="session")
def reference_data():
    """The folder that holds `uci/` and `published/`, which are too large or not ours to commit."""
    folder = os.environ.get("ODDSMITH_REFERENCE_DATA")
    if not folder and os.environ.get("CI"):
        pytest.fail("ODDSMITH_REFERENCE_DATA is not set, and CI must run the tests that need it")
    if not folder:
        pytest.skip("ODDSMITH_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture
def save(tmp_path):
    def write(content, name="claims.csv", encoding="utf-8"):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
