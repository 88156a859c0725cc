"""How often a million plain random rankings exceed oddsmith's 0.999 quantiles. The aim is 1,000 of them."""

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from oddsmith.stats.null import critical_values

DRAWS = 1_000_000
SIZES = [
    (2, 463), (3, 25), (3, 2997), (6, 5994), (10, 90), (13, 160), (25, 40), (20, 1980), (30, 5970),
    (52, 463), (60, 5940), (100, 99_900), (225, 240), (300, 5700), (400, 30), (600, 5400), (1000, 1500),
]  # fmt: skip


@numba.njit
def random_rankings(m, k, draws):
    n, state = m + k, np.uint64(88172645463325252)
    metrics, taken = np.empty((draws, 2)), np.zeros(n // 64 + 1, np.uint64)
    for draw in range(draws):
        for top in range(k, n):  # Floyd's sampling without replacement, from a xorshift generator
            state ^= state << np.uint64(13)
            state ^= state >> np.uint64(7)
            state ^= state << np.uint64(17)
            place = int((state >> np.uint64(11)) * 2.0**-53 * (top + 1))
            if taken[place >> 6] >> np.uint64(place & 63) & np.uint64(1):
                place = top
            taken[place >> 6] |= np.uint64(1) << np.uint64(place & 63)
        found, ahead, precisions = 0, 0, 0.0
        for word in range(len(taken)):
            while taken[word]:
                rank = 64 * word + np.int64(trailing_zeros(taken[word])) + 1
                taken[word] &= taken[word] - np.uint64(1)
                found += 1
                ahead += rank - found
                precisions += found / rank
        metrics[draw] = 1 - ahead / (m * k), precisions / m
    return metrics


if __name__ == "__main__":
    print("| anomalies | nominals | AUC quantile | exceeded | AP quantile | exceeded |\n" + "|---" * 6 + "|")
    for m, k in SIZES:
        auc, ap = quantiles = critical_values(m, k, (0.001,))[:, 0]
        over = (random_rankings(m, k, DRAWS) > quantiles + 1e-12).sum(axis=0)
        print(f"| {m:,} | {k:,} | {auc:.4f} | {over[0]:,} | {ap:.4f} | {over[1]:,} |", flush=True)
