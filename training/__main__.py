"""Rebuild the weights of the detector `auto`. This needs torch.

The data are 525 tables of the public part of OvRBench (MacrOData: Ding, Klüttermann, Wen, Chen and Akoglu,
2026), as in the GitHub repository psorus/Outformer at 99aebce. training/tables.csv names them. Each is a
.npz file, under the name given there, with the rows X and the labels y (1 for an anomaly): the original's
training and test rows together, thinned at random to 4,000, or to 1,500 past 50 columns.
Tables that may share rows with ADBench or with the catalogue are not listed: results are published there.
"""

import argparse
from pathlib import Path

import numpy as np

from oddsmith.detectors.auto.network import WEIGHTS
from training.examples import add_data_arguments, all_examples, practice_tables
from training.fitting import STEPS, fit_network

MEMBERS = 4


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the file to write")
    arguments = parser.parse_args()
    examples = all_examples(practice_tables(arguments.folder), arguments.cache)
    print(f"Fitting {MEMBERS} networks to {len(examples):,} tasks.", flush=True)
    network = fit_network(examples, MEMBERS, STEPS)
    np.savez(arguments.out, **{name: layer.astype(np.float16) for name, layer in network._asdict().items()})


if __name__ == "__main__":
    main()
