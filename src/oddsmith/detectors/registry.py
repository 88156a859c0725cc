"""The built-in detectors by name. Each is imported only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddsmith.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from oddsmith.detectors.base import Detector

_CLASSES = ("TMD", "KNN", "LOF", "ABOD", "EGMM", "RKDE", "OCSVM", "SVDD", "LODA", "IForest")
BUILT_IN = tuple(name.lower() for name in _CLASSES)


def detector(name: str, **params: Any) -> "Detector":
    """An unfitted built-in detector, with the thesis's parameters except for those given.

    >>> detector("lof", k=20)
    LOF(k=20)
    """
    if name not in BUILT_IN:
        raise InputError(f"There is no built-in detector {name!r}. {suggest(str(name), BUILT_IN)}")
    made = getattr(import_module(f"oddsmith.detectors.{name}"), _CLASSES[BUILT_IN.index(name)])()
    known = made.get_params()
    for parameter in params:
        if parameter not in known:
            remedy = suggest(parameter, known) if known else "It takes none."
            raise InputError(f"{name} has no parameter {parameter!r}. {remedy}")
    return made.set_params(**params)


def score_all(X: "ArrayLike", seed: int = 0) -> "pd.DataFrame":
    """The ten detectors' scores for the rows of `X`, a column each. Work that they share is done once."""
    import pandas as pd

    from oddsmith.detectors.base import as_matrix
    from oddsmith.numerics.geometry import Geometry

    geometry = Geometry(as_matrix(X))
    scores = {}
    for name in BUILT_IN:
        made = detector(name)
        if "random_state" in made.get_params():
            made.set_params(random_state=seed)
        scores[name] = made.fit(geometry).decision_scores_
    return pd.DataFrame(scores, index=X.index if isinstance(X, pd.DataFrame) else None)
