"""Anyone's detector behind one interface: fit, training scores, scores for new rows, higher is stranger."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.seeds import derive_seed
lazy from oddsmith.numerics.geometry import Geometry

SEED_NAMES = ("random_state", "seed", "random_seed")
Scorer = Callable[[Floats], Any]


@dataclass(eq=False, repr=False)
class Fitted:
    """A fitted detector. It is given copies, and whatever it returns is checked."""

    X: Floats
    score_training: Scorer
    score_new: Scorer
    context: Callable[[], AbstractContextManager[None]]

    @cached_property
    def decision_scores_(self) -> Floats:
        with self.context():
            return _checked(self.score_training, self.X)

    def decision_function(self, X: Floats) -> Floats:
        with self.context():
            return _checked(self.score_new, X)


def looks_like_detector(thing: Any) -> bool:
    return callable(thing) or hasattr(thing, "fit")


def instantiate(target: Any, params: dict[str, Any], seed: int, n_features: int) -> Any:
    """The estimator or function that `target` and `params` describe, seeded. May change `target`."""
    if hasattr(target, "fit") and not inspect.isclass(target):
        return _configured(target, params, seed)
    accepted = _signature(target)
    seeds = {
        name: _mixed(seed, params.get(name, accepted[name].default))
        for name in SEED_NAMES
        if name in accepted
    }
    if not inspect.isclass(target):
        return partial(_with_seed_attributes(target, seed), **params | seeds)
    needs_width = "n_features" in accepted and accepted["n_features"].default is inspect.Parameter.empty
    width = {"n_features": n_features} if needs_width else {}
    made = target(**width | params | seeds)
    if seeds or not hasattr(made, "get_params"):
        return made
    return _configured(made, {}, seed)  # its seeds may belong to an estimator inside it


def parameters(target: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Every parameter, defaults included. Seeds that were left open are not among them."""
    if inspect.isclass(target) or not hasattr(target, "fit"):
        defaults = {name: p.default for name, p in _signature(target).items() if p.default is not p.empty}
    elif hasattr(target, "get_params"):
        defaults = target.get_params()
    else:
        defaults = {name: value for name, value in getattr(target, "__dict__", {}).items() if name[0] != "_"}
    return {name: value for name, value in defaults.items() if not (_is_seed(name) and not value)} | params


def fault(model: Any) -> str | None:
    """Why `model` cannot be a detector, as far as can be told without running it."""
    if not hasattr(model, "fit"):
        return "a function must be f(X) or f(training_rows, new_rows)" if _row_arguments(model) > 2 else None
    final = _split_pipeline(model)[1]
    if _row_arguments(final.fit) > 1:
        return "its fit needs labels, and detectors are given none"
    return None


def scores_new_rows(model: Any) -> bool:
    if not hasattr(model, "fit"):
        return _row_arguments(model) == 2
    final = _split_pipeline(model)[1]
    return any(hasattr(type(final), name) for name in ("decision_function", "score_samples"))


def fit(model: Any, training: Floats | Geometry) -> tuple[Scorer, Scorer]:
    """Fit the model. Returns what scores its training rows, and what scores new rows."""
    if type(model).__module__.startswith("oddsmith."):  # only our own code is trusted with shared work
        model.fit(training)
        return lambda _: model.decision_scores_, model.decision_function
    X = np.array(training if isinstance(training, np.ndarray) else training.X, dtype=np.float64, order="C")
    if hasattr(model, "fit"):
        return _fit_estimator(model, X)
    if _row_arguments(model) == 1:
        return model, model

    def score(rows: Floats) -> Any:
        return model(X.copy(), rows)

    return score, score


def _configured(estimator: Any, params: dict[str, Any], seed: int) -> Any:
    if not hasattr(estimator, "get_params"):
        if params:
            raise TypeError("an instance without set_params takes no parameters; give its class")
        return _with_seed_attributes(estimator, seed)
    if params:
        estimator.set_params(**params)
    seeds = {name: _mixed(seed, theirs) for name, theirs in estimator.get_params().items() if _is_seed(name)}
    if seeds:
        estimator.set_params(**seeds)
    return estimator


def _fit_estimator(model: Any, X: Floats) -> tuple[Scorer, Scorer]:
    steps, final = _split_pipeline(model)
    if getattr(final, "novelty", None) is False:
        final.novelty = True  # scikit-learn's LOF scores new rows only in this mode; its training scores stay
    features = X.copy()
    for step in steps:
        features = step.fit_transform(features)
    final.fit(features)

    def score(rows: Floats) -> Any:
        for step in steps:
            rows = step.transform(rows)
        # scikit-learn's scores are lower for stranger rows; PyOD's, and anyone else's, are higher.
        if hasattr(final, "score_samples") and not hasattr(final, "decision_scores_"):
            return -np.asarray(final.score_samples(rows))
        if not hasattr(final, "decision_function"):
            raise InputError(
                "After fit it has none of decision_scores_, decision_function and score_samples."
            )
        if _inherits(final, "sklearn.base.OutlierMixin") and not hasattr(final, "decision_scores_"):
            return -np.asarray(final.decision_function(rows))
        return final.decision_function(rows)

    if hasattr(final, "decision_scores_"):
        return lambda _: final.decision_scores_, score
    if hasattr(final, "negative_outlier_factor_"):
        return lambda _: -final.negative_outlier_factor_, score
    return score, score


def _checked(scorer: Scorer, X: Floats) -> Floats:
    answer = scorer(X.copy())
    if answer is None:
        raise InputError("It returned None instead of scores.")
    scores = np.asarray(answer, dtype=np.float64)
    if scores.shape not in ((len(X),), (len(X), 1)):
        raise InputError(
            f"It returned scores of shape {scores.shape} for {len(X)} rows; one a row is needed."
        )
    bad = np.count_nonzero(~np.isfinite(scores))
    if bad:
        raise InputError(f"{bad} of its {len(X)} scores are NaN or infinite.")
    return scores.ravel()


def _split_pipeline(model: Any) -> tuple[list[Any], Any]:
    if not _inherits(model, "sklearn.pipeline.Pipeline"):
        return [], model
    *steps, last = (step for _, step in model.steps if step not in (None, "passthrough"))
    inner, final = _split_pipeline(last)
    return steps + inner, final


def _inherits(model: Any, dotted_name: str) -> bool:
    """`isinstance` without the seconds that importing the library would take."""
    return any(f"{kind.__module__}.{kind.__name__}" == dotted_name for kind in type(model).__mro__)


def _signature(function: Any) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function, annotation_format=Format.STRING).parameters)
    except ValueError:  # compiled code may have no signature
        return {}


def _row_arguments(function: Any) -> int:
    """How many positional arguments a call needs; at least the one for the rows."""
    needed = [
        p for p in _signature(function).values() if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
    ]
    return max(1, len(needed))


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] in SEED_NAMES  # scikit-learn writes step__random_state


def _mixed(seed: int, theirs: Any) -> int:
    """The benchmark's seed, mixed with the user's if they chose one, so that a grid of seeds varies."""
    return derive_seed(seed, int(theirs)) if isinstance(theirs, int | np.integer) and theirs else seed


def _with_seed_attributes(target: Any, seed: int) -> Any:
    for name in () if inspect.isroutine(target) else SEED_NAMES:
        theirs = getattr(target, name, "")
        if isinstance(theirs, int | np.integer | None):
            with suppress(AttributeError):  # a read-only field keeps the user's seed
                object.__setattr__(target, name, _mixed(seed, theirs))  # a dataclass may be frozen
    return target
