"""Draw the standard suite, and print its digest: python scripts/freeze_suite.py

No detector has a say. Any change to the result needs a new VERSION and DIGEST in sampling/standard.py,
and new shipped results.
"""

from functools import cache

import numpy as np

from oddsmith import Benchmark, Infeasible, Parentset, TargetedSpec, prepare, sample
from oddsmith.datasets.catalogue import BUNDLED
from oddsmith.numerics.archive import write_archive
from oddsmith.numerics.copies import copy_groups
from oddsmith.numerics.seeds import derive_seed, digest
from oddsmith.sampling import standard
from oddsmith.sampling.specs import balanced, grid

FEWEST_ANOMALIES = 15  # that differ from each other
FEWEST_TRAINING_ROWS = 100
MOST_COLUMNS = 128  # with irrelevant ones; a wider parentset gets none


def usable(parent: Parentset, spec: TargetedSpec) -> Benchmark | None:
    try:
        benchmark = sample(parent, spec, max_size=standard.MAX_SIZE, setting="clean")
    except Infeasible:
        return None
    anomalies = parent.X[benchmark.rows[benchmark.y == 1]]
    too_wide = benchmark.noise_columns and parent.X.shape[1] + benchmark.noise_columns > MOST_COLUMNS
    too_few = (
        copy_groups(anomalies).max() + 1 < FEWEST_ANOMALIES or len(benchmark.train) < FEWEST_TRAINING_ROWS
    )
    return None if too_wide or too_few else benchmark


def choose(parent: Parentset) -> dict[TargetedSpec, Benchmark]:
    """A balanced choice among the specs within the parentset's reach."""
    draw = cache(lambda spec: usable(parent, spec))
    within_reach = [
        spec
        for spec in grid("targeted", **standard.GRID)
        if draw(TargetedSpec(spec.difficulty, spec.clusteredness, 1, spec.frequency))
        and (spec.irrelevance == 1 or draw(TargetedSpec(irrelevance=spec.irrelevance, frequency=0.1)))
    ]
    while True:
        chosen = balanced(within_reach, standard.SPECS_EACH, derive_seed(parent.seed_key))
        if all(map(draw, chosen)):
            return {spec: draw(spec) for spec in within_reach if spec in chosen}
        within_reach = [spec for spec in within_reach if spec not in chosen or draw(spec)]


def suite_digest() -> str:
    """A SHA-256 of all that detectors meet in the suite, to compare with `standard.DIGEST`."""
    digests = [
        digest(name, each.spec.key, each.seed, each.benchmark.X, each.benchmark.y, each.benchmark.held_out)
        for name in standard.suite_names()
        for each in standard.suite_benchmarks(prepare(name), "clean")
    ]
    return digest(*digests)


def main() -> None:
    facts, arrays = {}, {}
    for name in BUNDLED:
        if name == "synthetic":
            continue
        parent = prepare(name)
        chosen = choose(parent)
        print(name, len(chosen), flush=True)
        facts[name] = [
            {
                "spec": vars(spec),
                "seed": derive_seed(parent.seed_key, spec.key, "detectors"),
                "noise_seed": benchmark.noise_seed,
                "noise_columns": benchmark.noise_columns,
                "measures": benchmark.measures(),
            }
            for spec, benchmark in chosen.items()
        ]
        rows = np.concatenate([benchmark.rows for benchmark in chosen.values()])
        arrays[f"{name} rows"] = rows.astype(np.min_scalar_type(len(parent.y)))
        arrays[f"{name} held out"] = np.packbits(np.concatenate([each.held_out for each in chosen.values()]))
    write_archive(standard.FILE, standard.FORMAT, facts, arrays)
    print(suite_digest())


if __name__ == "__main__":
    main()
