"""Where downloads, prepared parentsets and compiled kernels are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(kind: str) -> Path:
    """The folder for one kind of cached thing. It may not exist yet, and is always safe to delete."""
    return Path(os.environ.get("ODDSMITH_CACHE") or user_cache_path("oddsmith")) / kind
