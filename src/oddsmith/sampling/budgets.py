"""How many rows of each class a benchmark gets (thesis section 4.1).

The arithmetic is in exact fractions: in floating point the ceiling is wrong for one size in thirty.
"""

import math
from fractions import Fraction

from oddsmith.sampling.benchmark import Infeasible

USABLE = Fraction(9, 10)  # the thesis's lambda: leaving rows out keeps replicates apart


def anomalies_for(nominals: int, frequency: float) -> int:
    rho = Fraction(str(frequency))
    return max(2, math.ceil(rho * nominals / (1 - rho)))


def nominals_for(anomalies: int, frequency: float) -> int:
    """The most nominals that need no more than these anomalies."""
    rho = Fraction(str(frequency))
    return math.floor(anomalies * (1 - rho) / rho)


def budgets(sizes: tuple[int, int], frequency: float, max_size: int, min_size: int) -> tuple[int, int]:
    """Eq. 4.1 for a parentset with these numbers of nominals and anomalies."""
    usable_nominals, usable_anomalies = (math.floor(USABLE * size) for size in sizes)
    c_n = min(math.floor(max_size * (1 - Fraction(str(frequency)))), max_size - 2, usable_nominals)
    if frequency:
        c_n = min(c_n, nominals_for(usable_anomalies, frequency))
    c_a = anomalies_for(c_n, frequency)
    if c_n < 2 or c_a > usable_anomalies or c_n + c_a < min_size:
        raise Infeasible(
            "too_few_rows",
            f"The parentset's {sizes[0]:,} nominals and {sizes[1]:,} anomalies cannot fill {min_size} rows "
            "at this frequency, with two of each class and a tenth of each left out.",
        )
    return c_n, c_a


def nearest_counts(
    sizes: tuple[int, int], frequency: float, size: int | None, max_size: int, min_size: int
) -> tuple[int, int]:
    """Nominals and anomalies at this frequency to the nearest row: `size` in all, or as many as allowed."""
    rho = Fraction(str(frequency))
    k_most, m_most = (count if size else math.floor(USABLE * count) for count in sizes)
    largest = math.floor(min(k_most / (1 - rho), m_most / rho))
    n = size or min(max_size, largest)
    m = math.floor(rho * n + Fraction(1, 2))
    if (n < min_size and not size) or n - m > k_most or m > m_most:
        raise Infeasible(
            "too_few_rows",
            f"At frequency {frequency} the parentset gives up to {largest:,} rows, not {size or min_size:,}.",
        )
    if min(m, n - m) < 2:
        raise Infeasible(
            "frequency_unreachable",
            f"Frequency {frequency} is out of reach. With two of each class, {n:,} rows give "
            f"{2 / max(n, 4):.2g} to {min(0.5, m_most / max(n, 4)):.2g}.",
        )
    return n - m, m
