import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder that holds `uci/` and `published/`, which are too large or not ours to commit."""
    folder = os.environ.get("ODDSMITH_REFERENCE_DATA")
    if not folder:
        pytest.skip("ODDSMITH_REFERENCE_DATA is not set")
    return Path(folder)
