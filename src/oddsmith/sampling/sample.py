"""Draw one benchmark from a parentset."""

import numpy as np

from oddsmith.errors import InputError
from oddsmith.numerics.seeds import derive_seed
from oddsmith.sampling.benchmark import Benchmark
from oddsmith.sampling.irrelevance import estimated_columns
from oddsmith.sampling.parentset import Parentset
from oddsmith.sampling.pool import pool_of
from oddsmith.sampling.specs import IRRELEVANCES, AsIsSpec, Spec, ThesisSpec
from oddsmith.sampling.thesis import draw_thesis


def sample(
    parent: Parentset,
    spec: Spec,
    seed: int = 0,
    *,
    replicate: int = 0,
    max_size: int = 6000,
    min_size: int = 50,
) -> Benchmark:
    """A benchmark that meets the spec, or raise `Infeasible` with the reason."""
    rng = np.random.default_rng(derive_seed(seed, parent.digest, spec.key, replicate))
    noise_seed = int(rng.integers(2**31))
    if isinstance(spec, AsIsSpec):
        return Benchmark(parent, rng.permutation(len(parent.y)))
    if not isinstance(spec, ThesisSpec):
        raise InputError(f"The {spec.design} design is not available yet.")
    pool = pool_of(parent)
    places, short = draw_thesis(pool, spec, rng, max_size, min_size)
    columns = estimated_columns(IRRELEVANCES[spec.fi], parent.X.shape[1])
    return Benchmark(parent, rng.permutation(pool.rows[places]), noise_seed, columns, short)
