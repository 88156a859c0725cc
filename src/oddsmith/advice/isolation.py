"""Other people's detectors run in a sandbox, as in a study, so that none can hang or crash a comparison."""

from oddsmith.advice.candidates import BatchDependenceError
from oddsmith.errors import InputError
from oddsmith.execution.isolated import IsolatedFit, loaded
from oddsmith.execution.limits import Limits, default_gigabytes
from oddsmith.execution.sandbox import Sandbox
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.plugins.adapters import Fitted
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.plugins.batch import depends_on_batch

TIMEOUT = 600.0


class Isolation:
    def __init__(self, sandbox: Sandbox, timeout: float | None, memory: float | None) -> None:
        for option, value in (("--timeout", timeout), ("--memory", memory)):
            if value is not None and not value > 0:
                raise InputError(f"{option} must be above 0, and cannot be {value!r}.")
        self._sandbox = sandbox
        self._limits = Limits(timeout or TIMEOUT, memory or default_gigabytes(1))
        self._checked: set[str] = set()

    def fit(self, algorithm: Algorithm, training: Floats | Geometry, seed: int) -> Fitted | IsolatedFit:
        """Built-in detectors are fitted here, and all others in the sandbox."""
        if algorithm.built_in:
            return algorithm.fit(training, seed)
        X = training.X if isinstance(training, Geometry) else training
        fitted = IsolatedFit(self._sandbox, algorithm, X, seed, self._limits)
        if algorithm.fingerprint not in self._checked:
            if self._sandbox.call(depends_on_batch, loaded(algorithm), X, limits=self._limits):
                raise BatchDependenceError(algorithm)
            self._checked.add(algorithm.fingerprint)
        return fitted
