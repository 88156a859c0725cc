import numpy as np
import pandas as pd
import pytest

from tests.parentsets.twins import table_of


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and the folder in it that parentsets go to."""
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "parentsets"


@pytest.fixture
def published(reference_data):
    """One of Emmott's labelled parentsets, as a table whose target is 1 for his anomalies."""

    def read(name):
        path = reference_data / "published" / "parentsets" / name
        if name.endswith(".npz"):
            with np.load(path) as file:
                return table_of(file["X"], file["y"])
        frame = pd.read_csv(f"{path}.diff.csv")
        y = (frame["ground.truth"] == "anomaly").to_numpy(int)
        return table_of(frame.iloc[:, 6:], y, difficulty=frame["diff.score"].to_numpy())

    return read
