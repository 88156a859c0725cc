"""Older models in this release: the earlier format, and built-in detectors whose scores have been revised."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.advice.budget import percent, share
from oddsmith.advice.calibration import Calibration, calibrate, folds, held_out_scores
from oddsmith.advice.members import mean_ranks
from oddsmith.advice.model import Model, with_budget
from oddsmith.advice.options import ALERTS
from oddsmith.tables.encoder import Encoder
from oddsmith.wording import joined

# Format 1 kept no labels, but its probe rows hold anomalies three times as often as the table did. With a
# third of the weight, they and the held-out normal rows make up the table's own mix.
PROBE_WEIGHT = 1 / 3


def from_format_1(
    facts: dict[str, Any], arrays: dict[str, np.ndarray], page: Path
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The same model as format 2 holds it."""
    normal, probe, features = arrays["normal"], arrays["probe"], tuple(facts["features"])
    encoder = Encoder.from_format_1(features, facts["units"], arrays.get("fill"), normal, facts["missing"])
    encoder_facts, encoder_arrays = encoder.to_stored()
    held_out = mean_ranks(arrays["references"], arrays["references"])
    calibration = Calibration(held_out, arrays["probe_scores"], PROBE_WEIGHT)
    added_facts = {
        "alerts": _budget(calibration, facts["threshold"], page),
        "frequency": PROBE_WEIGHT,
        "in_time_order": False,
        "members": [described | {"version": 1} for described in facts["members"]],
        "encoder": encoder_facts,
    }
    added_arrays = {
        "normal_novelty": np.ones(len(normal)),
        "held_out_scores": held_out,
        "anomalies": probe,
        "anomaly_novelty": np.ones(len(probe)),
        "anomaly_scores": arrays["probe_scores"],
    }
    return facts | added_facts, arrays | added_arrays | encoder_arrays


def _budget(calibration: Calibration, threshold: float, page: Path) -> float:
    """Format 1 states its budget on its page alone. Without the page, the threshold shows it."""
    text = page.read_text("utf-8", "replace") if page.is_file() else ""
    stated = re.search(r"about ([\d.e-]+%) of rows like these", text)
    if stated:
        return share(stated[1], "The model's budget")
    # Where scores tie at the threshold, any share from none of the tie to all of it may have been meant.
    fewest, most = calibration.share_above(threshold), calibration.share_above(threshold - 1e-12)
    usual = share(ALERTS, "--alerts")
    return float(np.clip(usual, fewest, most)) or 1 / len(calibration.scores)


def recalibrated(model: Model, revised: list[str], made_by: str) -> Model:
    """The model with its ranks and threshold measured again, on its stored rows, for the same budget."""
    normal = model.normal
    pairs = folds(len(normal.X), model.in_time_order, np.random.default_rng(model.members[0].seed))
    parts = ((normal.X[training], normal.take(held_out)) for training, held_out in pairs)
    held_out, novelty = held_out_scores(model.members, parts)
    calibration = calibrate(model.members, held_out, novelty, model.anomalies, model.calibration.frequency)
    note = (
        f"The scores of {joined(revised)} have been revised since oddsmith {made_by} made this model, so its "
        f"threshold was set again for the same budget of {percent(model.alerts)}. Its file is unchanged."
    )
    return with_budget(replace(model, calibration=calibration, notes=(note,)), model.alerts)
