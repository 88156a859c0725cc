"""Choosing among the candidates: a trial on few rows drops the clearly worse, and the rest are compared."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oddsmith.advice.calibration import Encoded
from oddsmith.advice.candidates import (
    BASELINES,
    DEFAULT,
    BatchDependenceError,
    Candidate,
    all_candidates,
    family,
)
from oddsmith.advice.members import Fit, Member, mean_ranks, rank, with_novelty
from oddsmith.advice.split import ENOUGH_ANOMALIES, Parts
from oddsmith.errors import InputError
from oddsmith.execution.sandbox import Failure, MachineError
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.stats.metrics import auc
from oddsmith.stats.ranking import Truth, auc_gap
from oddsmith.study.progress import Announce
from oddsmith.tables.encoder import Encoder
from oddsmith.tables.scaling import Scaling
from oddsmith.tables.table import Table

TRIAL_ROWS = 1_000  # to fit on
TRIAL_CLASS_ROWS = 500  # to score
FINALISTS = 12
CLEAR_LOSS = 0.02  # of AUC behind the trial's leader, with 99% confidence
ENSEMBLE_SIZE = 3
EVIDENCE = 0.99  # the level of the interval that must lie above the default's AUC
WORTHWHILE = 0.005  # of AUC
YARDSTICKS = {DEFAULT, *BASELINES.values()}  # they are never dropped

Scores = dict[Candidate, Floats]


class Finalist(NamedTuple):
    name: str
    members: tuple[Candidate, ...]

    def mean_of(self, scores: Scores) -> Floats:
        return np.mean([scores[member] for member in self.members], axis=0)


class Contest:
    """Fits candidates on a table's normal rows, and keeps track of how each fares."""

    def __init__(self, table: Table, parts: Parts, seed: int, fit: Fit, announce: Announce) -> None:
        self._table, self._parts, self._seed, self._fit, self._announce = table, parts, seed, fit, announce
        self._choice_aucs: dict[str, float] = {}  # from the trial, for those that it dropped
        self._failed: dict[str, str] = {}
        self._stopped: dict[str, str] = {}  # detectors that ran out of time or memory, or crashed

    def choose(self, added: Sequence[Algorithm]) -> tuple[Finalist, dict[str, Floats]]:
        """The pick, and the finalists' scores for the report rows: the pick's first, and then by AUC.

        In time order they are fitted again on all that precedes those, as the model will be for new rows.
        """
        fit, choose, report = self._parts
        normal, rows = self._encode(fit.rows, np.append(choose.rows, report.rows))
        candidates = all_candidates(self._table, added)
        if len(normal) > TRIAL_ROWS:
            candidates = self._shortlist(candidates, added, normal[:TRIAL_ROWS], rows)
        both = self._scores("Comparing", candidates, normal, rows, choose.y)
        reported = {candidate: scores[len(choose.y) :] for candidate, scores in both.items()}
        if report.periods is not None:
            normal, rows = self._encode(np.append(fit.rows, choose.rows[choose.y == 0]), report.rows)
            reported = self._scores("Scoring later rows", list(both), normal, rows, report.y)
        choice = {candidate: both[candidate][: len(choose.y)] for candidate in reported}
        aucs = _finalists(choice, choose.y)
        self._choice_aucs |= {finalist.name: value for finalist, value in aucs.items()}
        pick = _pick(aucs, choice, choose.blocked_truth)
        return pick, {finalist.name: finalist.mean_of(reported) for finalist in (pick, *aucs)}

    def with_half(self, pick: Finalist) -> Floats | None:
        """The pick's scores for the report rows when it is fitted on half of its rows, if it takes so few."""
        fit, _, report = self._parts
        normal, rows = self._encode(fit.rows[::2], report.rows)
        try:
            raw = np.array(
                [Member.of(*one, normal, self._seed, self._fit).raw(rows.X) for one in pick.members]
            )
        except InputError:
            return None
        return with_novelty(mean_ranks(raw, raw[:, report.y == 0]), rows.novelty)

    def standings(self, measured: pd.DataFrame) -> pd.DataFrame:
        """The finalists as `measured`, of which the first is the pick, and then the other candidates."""
        rows: dict[Any, dict[Any, Any]] = measured.to_dict("index")
        rows[measured.index[0]]["standing"] = "pick"
        for name, value in self._choice_aucs.items():
            rows.setdefault(name, {"standing": "dropped early"})["choice_auc"] = value
        rows |= {name: {"standing": "failed", "problem": problem} for name, problem in self._failed.items()}
        columns = [
            "candidate",
            "standing",
            "choice_auc",
            "auc",
            "ap",
            "gap",
            "gap_low",
            "gap_high",
            "problem",
        ]
        return pd.DataFrame([{"candidate": name, **row} for name, row in rows.items()], columns=columns)

    def failures(self) -> list[str]:
        problems = {name.rpartition(",")[0]: problem for name, problem in self._failed.items()}
        return [f"{name} failed under at least one scaling: {problem}" for name, problem in problems.items()]

    def _encode(self, fitted: Ints, scored: Ints) -> tuple[Floats, Encoded]:
        training = self._table.take(fitted)
        encoder = Encoder.fit(training)
        return encoder.transform(training, fitted=True), Encoded.of(self._table.take(scored), encoder)

    def _shortlist(
        self, candidates: list[Candidate], added: Sequence[Algorithm], normal: Floats, rows: Encoded
    ) -> list[Candidate]:
        """The yardsticks always stay, and each detector in `added` in its best form."""
        choose = self._parts.choose
        few = np.concatenate([np.flatnonzero(choose.y == side)[:TRIAL_CLASS_ROWS] for side in (0, 1)])
        truth = Truth(choose.y[few], choose.groups[few])
        scores = self._scores("First trial", candidates, normal, rows.take(few), truth.y)
        aucs = {candidate: auc(truth.y, own) for candidate, own in scores.items()}
        order = sorted(aucs, key=lambda candidate: -aucs[candidate])
        self._choice_aucs = {candidate.name: aucs[candidate] for candidate in order}
        kept = {
            candidate
            for candidate in order[:FINALISTS]
            if auc_gap(truth, scores[candidate], scores[order[0]], 0.99).high > -CLEAR_LOSS
        }
        best_forms = {candidate.algorithm.fingerprint: candidate for candidate in reversed(order)}
        kept |= {best_forms[own.fingerprint] for own in added if own.fingerprint in best_forms}
        return [candidate for candidate in candidates if candidate in kept or candidate.name in YARDSTICKS]

    def _scores(
        self, stage: str, candidates: list[Candidate], normal: Floats, rows: Encoded, y: Ints
    ) -> Scores:
        """The scores of each candidate that works, as ranks among the rows that `y` calls normal."""
        found = {}
        for name, alike in groupby(candidates, lambda candidate: candidate.scaling):
            scaling = Scaling.fit(name, normal)
            geometry, scaled = Geometry(scaling.apply(normal)), scaling.apply(rows.X)
            for candidate in alike:
                place = candidates.index(candidate) + 1
                self._announce(f"{stage}: {place} of {len(candidates)}, {candidate.name}")
                raw = self._attempt(candidate, geometry, scaled)
                if raw is not None:
                    found[candidate] = with_novelty(rank(raw, raw[np.flatnonzero(y == 0)]), rows.novelty)
        for name in YARDSTICKS & self._failed.keys():
            raise InputError(f"Even {name} cannot score these rows. {self._failed[name]}")
        return found

    def _attempt(self, candidate: Candidate, training: Geometry, X: Floats) -> Floats | None:
        algorithm = candidate.algorithm
        problem = self._stopped.get(algorithm.name)  # another scaling is not worth another time-out
        if problem is None:
            try:
                return self._fit(algorithm, training, self._seed).decision_function(X)
            except MachineError, BatchDependenceError:
                raise
            except Failure as failure:
                problem = failure.message
                if failure.status != "error":
                    self._stopped[algorithm.name] = problem
            except Exception as error:  # a built-in may refuse these rows
                problem = f"{type(error).__name__}: {error}"
        self._failed[candidate.name] = problem
        return None


def _finalists(scores: Scores, y: Ints) -> dict[Finalist, float]:
    """The AUC of each candidate and of an ensemble of the best few detectors, from the highest down."""
    aucs = {Finalist(one.name, (one,)): auc(y, own) for one, own in scores.items()}
    best_forms: dict[str, Candidate] = {}
    for _, (candidate,) in sorted(aucs, key=lambda finalist: -aucs[finalist]):
        best_forms.setdefault(family(candidate.algorithm), candidate)
    members = tuple(best_forms.values())[:ENSEMBLE_SIZE]
    ensemble = Finalist(f"ensemble of {' + '.join(member.algorithm.name for member in members)}", members)
    aucs[ensemble] = auc(y, ensemble.mean_of(scores))
    return dict(sorted(aucs.items(), key=lambda item: -item[1]))


def _pick(aucs: dict[Finalist, float], scores: Scores, truth: Truth) -> Finalist:
    """The default, unless the labels give real evidence for another. The best of many may just be lucky."""
    default = next(finalist for finalist in aucs if finalist.name == DEFAULT)
    if len(np.unique(truth.groups[truth.y == 1])) < ENOUGH_ANOMALIES:
        return default
    for rival, value in aucs.items():
        if value < max(aucs[default] + WORTHWHILE, 0.5):
            break
        if auc_gap(truth, rival.mean_of(scores), default.mean_of(scores), EVIDENCE).low > 0:
            return rival
    return default
