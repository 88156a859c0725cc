"""What a column holds."""

import numpy as np
import pandas as pd

from oddsmith.numerics.arrays import Floats
from oddsmith.sources.options import ReadOptions


def numbers(series: pd.Series, options: ReadOptions) -> Floats:
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)
