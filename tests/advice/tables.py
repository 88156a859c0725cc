import numpy as np
import pandas as pd


def claims(rows, seed=0, share=0.08):
    """Normal rows lie on a ring and frauds inside it, where a distance from the mean misleads."""
    rng = np.random.default_rng(seed)
    fraud = rng.permutation(rows) < share * rows
    angle = rng.uniform(0, 2 * np.pi, rows)
    radius = np.where(fraud, rng.uniform(0, 0.95, rows), rng.normal(1, 0.05, rows))
    return pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(rows)],
            "amount": 5000 + 1000 * radius * np.cos(angle),
            "age": 40 + 10 * radius * np.sin(angle),
            "noise": rng.normal(size=rows),
            "kind": np.where(fraud, "fraud", "fine"),
        }
    )


RING = """
import numpy as np

def off_ring(training, rows):
    centre, spread = training.mean(axis=0), training.std(axis=0)
    return np.abs(np.linalg.norm(((rows - centre) / spread)[:, :2], axis=1) - 2**0.5)
"""
