"""Choosing among the candidates: a trial on few rows drops the clearly worse, and the rest are compared."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from oddsmith.advice.activity import Announce
from oddsmith.advice.calibration import Encoded
from oddsmith.advice.candidates import BASELINES, DEFAULT, BatchDependenceError, Candidate
from oddsmith.advice.members import FitAndScore, rank, with_novelty
from oddsmith.advice.split import ENOUGH_ANOMALIES
from oddsmith.errors import InputError
from oddsmith.execution.sandbox import Failure, MachineError
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.stats.metrics import auc
from oddsmith.stats.ranking import Truth, auc_gap
from oddsmith.tables.scaling import Scaling

TRIAL_ROWS = 1_000  # to fit on
TRIAL_CLASS_ROWS = 500  # to score
FINALISTS = 12
CLEAR_LOSS = 0.02  # of AUC behind the trial's leader, with 99% confidence
ENSEMBLE_SIZE = 3
EVIDENCE = 0.99  # the level of the interval that must lie above the default's AUC
WORTHWHILE = 0.005  # of AUC


class Finalist(NamedTuple):
    name: str
    members: tuple[Candidate, ...]
    choice_scores: Floats
    choice_auc: float


class CandidateScorer:
    """Fits candidates on normal rows, and keeps track of those that drop out or fail."""

    def __init__(self, seed: int, run: FitAndScore, announce: Announce) -> None:
        self._seed, self._run, self._announce = seed, run, announce
        self.dropped: dict[str, float] = {}  # with their AUC in the trial
        self.failed: dict[str, str] = {}
        self._stopped: dict[str, str] = {}  # detectors that ran out of time or memory, or crashed

    def shortlist(
        self,
        candidates: Sequence[Candidate],
        added: Collection[str],
        normal: Floats,
        rows: Encoded,
        truth: Truth,
    ) -> list[Candidate]:
        """The default and the baselines always stay, and each detector in `added` in its best form."""
        if len(normal) <= TRIAL_ROWS:
            return list(candidates)
        few = np.concatenate([np.flatnonzero(truth.y == side)[:TRIAL_CLASS_ROWS] for side in (0, 1)])
        truth = Truth(truth.y[few], truth.groups[few])
        scores = self.scores("First trial", candidates, normal[:TRIAL_ROWS], rows.take(few), truth.y == 0)
        aucs = {candidate: auc(truth.y, own) for candidate, own in scores.items()}
        order = sorted(aucs, key=lambda candidate: -aucs[candidate])
        kept = {
            candidate
            for candidate in order[:FINALISTS]
            if auc_gap(truth, scores[candidate], scores[order[0]], 0.99).high > -CLEAR_LOSS
        }
        kept |= {candidate for candidate in order if candidate.name in (DEFAULT, *BASELINES.values())}
        best_forms = {candidate.algorithm.fingerprint: candidate for candidate in reversed(order)}
        kept |= {best_forms[fingerprint] for fingerprint in added if fingerprint in best_forms}
        self.dropped = {candidate.name: aucs[candidate] for candidate in order if candidate not in kept}
        return [candidate for candidate in candidates if candidate in kept]

    def scores(
        self,
        stage: str,
        candidates: Sequence[Candidate],
        normal: Floats,
        rows: Encoded,
        reference: np.ndarray,
    ) -> dict[Candidate, Floats]:
        """The scores of each candidate that works, as ranks among the `reference` rows."""
        found = {}
        for name, alike in groupby(candidates, lambda candidate: candidate.scaling):
            scaling = Scaling.fit(name, normal)
            geometry, scaled = Geometry(scaling.apply(normal)), scaling.apply(rows.X)
            for candidate in alike:
                self._announce(
                    f"{stage}: {candidates.index(candidate) + 1} of {len(candidates)}, {candidate.name}"
                )
                raw = self._attempt(candidate, geometry, scaled)
                if raw is not None:
                    found[candidate] = with_novelty(rank(raw, raw[reference]), rows.novelty)
        for name in {DEFAULT, *BASELINES.values()} & self.failed.keys():
            raise InputError(f"Even {name} cannot score these rows. {self.failed[name]}")
        return found

    def _attempt(self, candidate: Candidate, training: Geometry, X: Floats) -> Floats | None:
        algorithm = candidate.algorithm
        problem = self._stopped.get(algorithm.name)  # another scaling is not worth another time-out
        if problem is None:
            try:
                return self._run(algorithm, training, X, self._seed)
            except MachineError, BatchDependenceError:
                raise
            except Failure as failure:
                problem = failure.message
                if failure.status != "error":
                    self._stopped[algorithm.name] = problem
            except Exception as error:  # a built-in may refuse these rows
                problem = f"{type(error).__name__}: {error}"
        self.failed[candidate.name] = problem
        return None


def finalists(scores: dict[Candidate, Floats], truth: Truth) -> list[Finalist]:
    """Each candidate and an ensemble of the best few detectors: the pick first, then by AUC."""
    singles = [Finalist(one.name, (one,), own, auc(truth.y, own)) for one, own in scores.items()]
    best_forms: dict[str, Candidate] = {}
    for finalist in sorted(singles, key=lambda finalist: -finalist.choice_auc):
        best_forms.setdefault(finalist.members[0].family, finalist.members[0])
    members = tuple(best_forms.values())[:ENSEMBLE_SIZE]
    mean = np.mean([scores[member] for member in members], axis=0)
    name = f"ensemble of {' + '.join(member.algorithm.name for member in members)}"
    ensemble = Finalist(name, members, mean, auc(truth.y, mean))
    ordered = sorted([*singles, ensemble], key=lambda finalist: -finalist.choice_auc)
    pick = _pick(ordered, truth)
    return [pick, *(finalist for finalist in ordered if finalist is not pick)]


def _pick(ordered: list[Finalist], truth: Truth) -> Finalist:
    """The default, unless the labels give real evidence for another. The best of many may just be lucky."""
    default = next(finalist for finalist in ordered if finalist.name == DEFAULT)
    if len(np.unique(truth.groups[truth.y == 1])) < ENOUGH_ANOMALIES:
        return default
    for rival in ordered:
        if rival.choice_auc < max(default.choice_auc + WORTHWHILE, 0.5):
            break
        if auc_gap(truth, rival.choice_scores, default.choice_scores, EVIDENCE).low > 0:
            return rival
    return default
