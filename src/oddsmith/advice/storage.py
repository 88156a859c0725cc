"""A model's file.

It holds data only: the encoder, the normal rows, the scalings and the detectors' names and parameters.
Loading fits the detectors again from the stored seed, and checks that they rank the probe rows as they did.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith import __version__
from oddsmith.advice.calibration import Calibration, Encoded
from oddsmith.advice.candidates import family
from oddsmith.advice.members import Member, ranks_under
from oddsmith.advice.migration import from_format_1, recalibrated
from oddsmith.advice.model import Model
from oddsmith.detectors.registry import BUILT_IN
from oddsmith.errors import InputError
from oddsmith.numerics.archive import DAMAGE, read_archive, write_archive
from oddsmith.numerics.arrays import Floats
from oddsmith.plugins.algorithm import Algorithm, resolve
from oddsmith.tables.encoder import Encoder
from oddsmith.tables.scaling import Scaling

FILE, PAGE = "model.npz", "report.html"
FORMAT, FORMAT_1 = "model 2", "model 1"
PROBE_ROWS = 50  # of each of two kinds
ROUNDING = 0.05  # the mean change in the probe's ranks that other hardware may cause
UNCHANGED = 0.02  # the largest change in them under which a revised detector keeps its old threshold


def claim_folder(out: str | Path) -> Path:
    """Refuse now, rather than after the work, a place where the model would replace something else."""
    folder = Path(out).expanduser()
    taken = (folder / FILE).exists() or (folder / PAGE).exists()
    if folder.is_file() or (taken and not _is_model(folder / FILE)):
        raise InputError(f"{folder} holds something other than a model. Choose another --out.")
    return folder


def write_model(model: Model, path: Path) -> None:
    encoder_facts, encoder_arrays = model.encoder.to_stored()
    probe = _probe(model.normal.X)
    facts = {
        "oddsmith": __version__,
        "name": model.name,
        "threshold": model.threshold,
        "alerts": model.alerts,
        "frequency": model.calibration.frequency,
        "in_time_order": model.in_time_order,
        "seed": model.members[0].seed,
        "members": [_describe(member) for member in model.members],
        "encoder": encoder_facts,
    }
    arrays = {
        "normal": model.normal.X,
        "normal_novelty": model.normal.novelty,
        "held_out_scores": model.calibration.normal,
        "anomalies": model.anomalies.X,
        "anomaly_novelty": model.anomalies.novelty,
        "anomaly_scores": model.calibration.anomalous,
        "probe": probe,
        "probe_scores": ranks_under(model.members, probe),
        "scalings": np.array([member.scaling[1:] for member in model.members]),
        "references": np.array([member.reference for member in model.members]),
    }
    write_archive(path, FORMAT, facts, arrays | encoder_arrays)


def load_model(folder: str | Path, plugins: Sequence[Algorithm] = ()) -> Model:
    """Nothing that the file names is imported: a detector that is not built in must be in `plugins`."""
    path = Path(folder).expanduser()
    path = path if path.is_file() else path / FILE
    if not path.is_file():
        raise InputError(
            f"There is no model in {folder}. Make one with `oddsmith fit` or `oddsmith recommend`."
        )
    facts, arrays = read_archive(path, FORMAT, FORMAT_1)
    if "encoder" not in facts:
        facts, arrays = from_format_1(facts, arrays, path.with_name(PAGE))
    model = _assemble(facts, arrays, [_find(described, plugins, folder) for described in facts["members"]])

    change = np.abs(ranks_under(model.members, arrays["probe"]) - arrays["probe_scores"])
    revised = [
        described["name"]
        for described in facts["members"]
        if "built_in" in described and described["version"] != BUILT_IN[described["built_in"]].version
    ]
    # Where the old scores tied, ranks among them cannot show a change.
    tied = model.calibration.share_above(model.threshold) < model.alerts / 2
    if revised and (change.max() > UNCHANGED or tied):
        return recalibrated(model, revised, facts["oddsmith"])
    if change.mean() > ROUNDING:
        raise InputError(
            f"{facts['name']} no longer gives the scores that the threshold in {folder} was set for "
            f"(by oddsmith {facts['oddsmith']}). Restore the detector's code, or make the model again."
        )
    return model


def _assemble(facts: dict[str, Any], arrays: dict[str, np.ndarray], algorithms: list[Algorithm]) -> Model:
    stored = zip(algorithms, facts["members"], arrays["scalings"], arrays["references"], strict=True)
    members = tuple(
        Member(algorithm, Scaling(described["scaling"], *scaling), arrays["normal"], facts["seed"], reference)
        for algorithm, described, scaling, reference in stored
    )
    return Model(
        name=facts["name"],
        threshold=facts["threshold"],
        alerts=facts["alerts"],
        notes=(),
        members=members,
        encoder=Encoder.from_stored(facts["encoder"], arrays),
        calibration=Calibration(arrays["held_out_scores"], arrays["anomaly_scores"], facts["frequency"]),
        normal=Encoded(arrays["normal"], arrays["normal_novelty"]),
        in_time_order=facts["in_time_order"],
        anomalies=Encoded(arrays["anomalies"], arrays["anomaly_novelty"]),
    )


def _probe(normal: Floats) -> Floats:
    """Rows between two normal ones, and rows whose cells come from many: ordinary ones and odd ones."""
    rng = np.random.default_rng(0)
    first, second = rng.choice(normal, (2, PROBE_ROWS))
    return np.vstack([0.9 * first + 0.1 * second, rng.permuted(first, axis=0)])


def _is_model(path: Path) -> bool:
    """Whether oddsmith wrote this file as a model, in any version of the format."""
    try:
        with path.open("rb") as file:
            return {"header", "normal", "probe"} <= np.lib.npyio.NpzFile(file).keys()
    except DAMAGE:
        return False


def _describe(member: Member) -> dict[str, Any]:
    algorithm = member.algorithm
    described = {"name": algorithm.name, "reference": algorithm.reference, "scaling": member.scaling.name}
    if not algorithm.built_in:
        return described
    name, params = family(algorithm), algorithm.unpickle()[1]
    return described | {"built_in": name, "version": BUILT_IN[name].version, "params": params}


def _find(described: dict[str, Any], plugins: Sequence[Algorithm], folder: str | Path) -> Algorithm:
    if "built_in" in described:
        if described["built_in"] not in BUILT_IN:
            raise InputError(
                f"The model in {folder} uses {described['name']!r}, which this version of oddsmith lacks, "
                "and a model never loads code. Use the version that wrote it."
            )
        return resolve(described["built_in"], described["name"], described["params"])[0]
    for algorithm in plugins:
        if algorithm.name == described["name"] or algorithm.reference == (described["reference"] or ""):
            return algorithm
    raise InputError(
        f"The model in {folder} uses your own detector {described['name']!r}, and a model never loads code. "
        "Pass the same --detector that made the model (in Python, detector=...)."
    )
