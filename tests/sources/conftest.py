import socket

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """An empty cache, and a closed port of this machine in place of UCI."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
    monkeypatch.setenv("ODDSMITH_UCI_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("oddsmith.sources.downloads._PAUSES", (0, 0, 0))


@pytest.fixture
def clean():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "amount": random.lognormal(7, 1, 60).round(2),
            "ratio": random.normal(size=60).round(3),
            "visits": random.integers(0, 3000, 60),
            "kind": random.choice(["fraud", "normal", "normal"], 60),
        }
    )


@pytest.fixture
def assert_clean(clean):
    def check(table):
        np.testing.assert_array_equal(table.X, clean.iloc[:, :3].to_numpy())
        assert table.target.tolist() == clean["kind"].tolist()

    return check


@pytest.fixture
def save(tmp_path):
    def write(content, name="claims.csv", encoding="utf-8"):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
