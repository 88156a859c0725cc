"""The built-in detectors by name. Each is imported only when it is asked for."""

from importlib import import_module
from typing import Any, NamedTuple

lazy import pandas as pd
lazy from numpy.typing import ArrayLike

from oddsmith.errors import InputError, suggest
lazy from oddsmith.detectors.base import Detector, as_matrix
lazy from oddsmith.numerics.geometry import Geometry


class BuiltIn(NamedTuple):
    """What is known of a built-in detector without importing it."""

    name: str
    place: str  # module:Class, under oddsmith.detectors
    version: int  # raised whenever its scores change beyond rounding, which marks stored results as stale
    summary: str

    def load(self) -> type[Detector]:
        module, _, class_name = self.place.partition(":")
        return getattr(import_module(f"oddsmith.detectors.{module}"), class_name)


_RECORDS = (
    BuiltIn("tmd", "tmd:TMD", 2, "distance from the mean: the control that a detector must beat"),
    BuiltIn("knn", "knn:KNN", 1, "distance to the k-th nearest row"),
    BuiltIn("lof", "lof:LOF", 2, "local outlier factor: how much denser a row's neighbours are"),
    BuiltIn("abod", "abod:ABOD", 2, "how little the angles to a row's neighbours vary"),
    BuiltIn("egmm", "egmm.ensemble:EGMM", 2, "density in an ensemble of Gaussian mixtures"),
    BuiltIn("rkde", "rkde:RKDE", 1, "robust kernel density estimate"),
    BuiltIn("ocsvm", "svm.ocsvm:OCSVM", 2, "one-class support vector machine"),
    BuiltIn("svdd", "svm.svdd:SVDD", 2, "support vector data description: distance from a ball's centre"),
    BuiltIn("loda", "loda:LODA", 2, "histograms of sparse random projections"),
    BuiltIn("iforest", "iforest:IForest", 1, "isolation forest: how few random splits isolate a row"),
    BuiltIn("eif", "eif:EIF", 1, "extended isolation forest, whose splits are slanted"),
    BuiltIn("dte-np", "dte_np:DTENP", 1, "mean distance to the k nearest rows"),
    BuiltIn("auto", "auto:Auto", 3, "the default: many cheap scores, combined by a small trained network"),
)
BUILT_IN = {record.name: record for record in _RECORDS}

# Frozen: the thesis's preset, its acceptance test and the audit's verdicts rest on exactly these.
THESIS_DETECTORS = ("tmd", "knn", "lof", "abod", "egmm", "rkde", "ocsvm", "svdd", "loda", "iforest")


def detector(name: str = "auto", **params: Any) -> Detector:
    """An unfitted built-in detector.

    Parameters
    ----------
    name
        One of the names that `oddsmith detectors` lists, such as "iforest". The default needs no
        parameter and no scaling, and alone accepts categories and gaps.
    **params
        That detector's own parameters, which `help(type(detector(name)))` describes. The rest keep their
        defaults, which for the thesis's ten detectors are the thesis's.

    Examples
    --------
    >>> oddsmith.detector("knn", k=2).fit([[0.0], [1.0], [2.0], [9.0]]).decision_scores_
    array([2., 1., 2., 8.])
    """
    if name not in BUILT_IN:
        raise InputError(f"There is no built-in detector {name!r}. {suggest(str(name), BUILT_IN)}")
    made = BUILT_IN[name].load()()
    known = vars(made)  # a constructor sets only the parameters, and `get_params` is slow
    for parameter, value in params.items():
        if parameter not in known:
            remedy = suggest(parameter, known) if known else "It takes none."
            raise InputError(f"{name} has no parameter {parameter!r}. {remedy}")
        setattr(made, parameter, value)
    return made


def score_all(X: ArrayLike, seed: int = 0) -> pd.DataFrame:
    """The scores of the thesis's ten detectors, a column each. Work that they share is done once.

    Parameters
    ----------
    X
        Rows of finite numbers. They are not rescaled, so put the columns on one scale first.
    seed
        For the detectors that draw random numbers.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).normal(size=(99, 4)), [[8, -8, 8, 8]]])
    >>> oddsmith.score_all(X)[["knn", "iforest"]].idxmax().to_dict()
    {'knn': 99, 'iforest': 99}
    """
    geometry = Geometry(as_matrix(X))
    scores = {}
    for name in dict.fromkeys(["lof", *THESIS_DETECTORS]):  # its lists of neighbours serve the others
        made = detector(name)
        if hasattr(made, "random_state"):
            made.random_state = seed
        scores[name] = made.fit(geometry).decision_scores_
    return pd.DataFrame(scores, X.index if isinstance(X, pd.DataFrame) else None, list(THESIS_DETECTORS))
