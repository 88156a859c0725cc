"""From a labelled table to the detector that suits it, with an honest account of how well it will do."""

from dataclasses import replace

import numpy as np

from oddsmith.advice.budget import share
from oddsmith.advice.candidates import (
    BASELINES,
    named_algorithms,
    require_new_rows,
)
from oddsmith.advice.classes import anomaly_labels
from oddsmith.advice.evaluation import Evaluation
from oddsmith.advice.isolation import Isolation
from oddsmith.advice.options import RecommendRequest
from oddsmith.advice.recommendation import Recommendation
from oddsmith.advice.selection import Contest
from oddsmith.advice.split import split_rows
from oddsmith.advice.storage import claim_folder
from oddsmith.advice.stress import report_pool, stress_table
from oddsmith.advice.training import time_order, train
from oddsmith.datasets.sources import read_source
from oddsmith.errors import InputError
from oddsmith.execution.sandbox import Sandbox
from oddsmith.keywords import keywords_of
from oddsmith.numerics.seeds import derive_seed
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.stats.ranking import Estimate
from oddsmith.study.progress import Display
lazy from oddsmith.advice.page import save_with_page


@keywords_of(RecommendRequest)
def recommend(request: RecommendRequest) -> Recommendation:
    """Pick a detector on some of a labelled table's rows, measure it on others, and make a model of it.

    The pick is `auto`, unless the labels give real evidence for another detector.

    Returns
    -------
    Recommendation
        Printing it gives all that the command says, and `score` takes it as a model.

    Examples
    --------
    >>> rows = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["temp", "flow"])
    >>> rows["kind"] = ["fault"] * 40 + ["ok"] * 160
    >>> rows.loc[rows["kind"] == "fault", "temp"] += 9
    >>> found = oddsmith.recommend(rows, "kind", alerts="20%")
    >>> found.pick, found.anomaly_classes, found.auc.value > 0.99
    ('auto', ('fault',), True)
    """
    budget = share(request.alerts, "--alerts")
    expected = None if request.frequency is None else share(request.frequency, "--frequency")
    folder = None if request.out is None else claim_folder(request.out)
    with Display(request.progress).step("Reading the rows") as announce, Sandbox() as sandbox:
        added = named_algorithms(request.detectors)
        for algorithm in added:
            require_new_rows(algorithm)
        has_limits = (request.timeout, request.memory) != (None, None)
        if has_limits and all(algorithm.built_in for algorithm in added):
            raise InputError("--timeout and --memory limit your own detectors. Add one, or leave them out.")
        fit = Isolation(sandbox, request.timeout, request.memory).fit
        table = read_source(request.source, request.target, request, request.data_dir)
        labels = anomaly_labels(table, request.anomaly)
        y, expected = labels.y, expected or float(labels.y.mean())
        order = time_order(table, request.split, request.seed)
        parts = split_rows(table, y, order, np.random.default_rng(derive_seed(request.seed, "split")))

        seed = derive_seed(request.seed, "recommend")
        contest = Contest(table, parts, seed, fit, announce)
        pick, scores = contest.choose(added)
        model = train(
            pick.name,
            pick.members,
            table,
            y,
            order,
            frequency=expected,
            budget=budget,
            seed=seed,
            fit=fit,
            announce=announce,
        )

        announce("Measuring the pick")
        with_half = contest.with_half(pick) if order is None else None
        evaluation = Evaluation(parts.report, scores[pick.name], with_half, expected, seed)
        recall = evaluation.estimate(lambda curve: curve.recall(expected, budget))
        baselines = {name: scores[candidate] for name, candidate in BASELINES.items()}
        pool = report_pool(table, parts, seed)
        references = baselines | {"supervised": np.where(pool.y == 1, 1 - pool.difficulty, pool.difficulty)}
        found = Recommendation(
            source=table.name,
            labels=labels.summary,
            anomaly_classes=labels.anomalous,
            normal_classes=labels.normal,
            model=replace(model, notes=(*contest.failures(), *model.notes)),
            frequency=expected,
            auc=evaluation.estimate(lambda curve: curve.auc()),
            ap=evaluation.estimate(lambda curve: curve.ap(expected)),
            recall=recall,
            precision=Estimate(*(min(caught * expected / budget, 1.0) for caught in recall)),
            beats_chance=evaluation.beats_chance(scores[pick.name]),
            report_anomalies=len(np.unique(parts.report.groups[parts.report.y == 1])),
            candidates=contest.standings(evaluation.compare(scores)),
            references=evaluation.compare(references).assign(
                beats_chance=list(map(evaluation.beats_chance, references.values()))
            ),
            stress=stress_table(pool, {"pick": scores[pick.name], **baselines}, expected, seed),
            rows={name: table.source_rows[part.rows] for name, part in parts._asdict().items()},
        )
        if folder:
            announce("Drawing the model's page")
            save_with_page(found.model, folder, table.name, found)
    # The sandbox has closed, so from now on a detector of the user's runs in this process.
    members = (one if one.algorithm.built_in else replace(one, fit=Algorithm.fit) for one in model.members)
    return replace(found, model=replace(found.model, members=tuple(members)))
