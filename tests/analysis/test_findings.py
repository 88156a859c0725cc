from dataclasses import replace

import numpy as np
import pytest

from oddsmith import analyze
from oddsmith.analysis.advantage import advantages, curves
from oddsmith.analysis.dimensions import dimensions
from oddsmith.analysis.leaderboard import leaderboard
from oddsmith.analysis.sentences import hardest, headline, strengths
from tests.analysis.simulated import simulated_study

EQUAL = {"tmd": 0.0, "knn": 0.0, "lof": 0.0, "mine": 0.0}


def said(study):
    return " ".join(headline(leaderboard(study), ["mine"]))


def test_a_planted_strength_is_found_and_said():
    study = simulated_study(10, 60, EQUAL, interaction=0.02)
    clustered = study.benchmarks.benchmark[study.benchmarks.nc == 2]
    mine, there = study.results.detector == "mine", study.results.benchmark.isin(clustered)
    study.results.loc[mine, "auc"] **= np.where(there[mine], 0.5, 1.25)
    board = leaderboard(study)
    table = advantages(board.scores, board.order, dimensions(study)).query("detector == 'mine'")

    verdicts = table.query("against == 'best other' and dimension == 'clusteredness'").verdict
    assert list(verdicts) == ["behind", "behind", "ahead"]
    means = study.results[there].groupby(["detector", "parentset"]).auc.mean().groupby("detector").mean()
    rows = table[table.level.str.startswith("nc2")].set_index("against")
    assert rows.opponent["best other"] == means.drop("mine").idxmax()
    assert np.allclose(rows.advantage, means["mine"] - means[rows.opponent])
    assert "clearly ahead of the best other at clusteredness nc2 (clustered)" in " ".join(
        strengths(table, "auc")
    )


def test_many_equal_rivals_do_not_make_a_detector_look_bad():
    study = simulated_study(8, 40, {f"d{i}": 0.0 for i in range(20)}, interaction=0)
    board = leaderboard(study)
    table = advantages(board.scores, board.order, dimensions(study))
    best_on_each = board.scores.auc.rsub(board.scores.auc.max(axis=1), axis=0).mean(axis=None)
    assert table.query("dimension == 'overall'").advantage.mean() > -best_on_each / 8
    assert (table.verdict != "not separated").groupby(table.detector).any().mean() <= 0.1


def test_curves_are_not_fooled_by_which_parentsets_reach_a_level():
    study = simulated_study(["easy", "hard"], 100, {"knn": 0.0}, infeasible=0)
    joined = study.results.merge(study.benchmarks[["benchmark", "pd"]])
    joined["auc"] = np.where(joined.parentset == "easy", 0.9, 0.6) - 0.02 * joined.pd.astype(float)
    results = joined[(joined.parentset == "hard") | (joined.pd < 3)].drop(columns="pd")
    table = curves(leaderboard(replace(study, results=results)).scores, ["knn"], dimensions(study))
    assert np.allclose(table.query("dimension == 'difficulty'").auc, 0.75 - 0.02 * np.arange(5), atol=1e-3)
    assert "from 0.75 at difficulty pd0 (any) to 0.67 at difficulty pd4" in hardest(table, "auc")
    assert not hardest(table.assign(benchmarks=9), "auc")


def test_sentences_claim_what_the_evidence_allows():
    clear = said(simulated_study(12, 20, {**EQUAL, "mine": 1.5}))
    assert clear.startswith("mine ranks first of 4 detectors.")
    assert "clearly ahead of every other" in clear
    assert "stays first whichever parentset" in clear
    assert "clearly" not in said(simulated_study(12, 20, EQUAL))
    assert "With only 3 parentsets" in said(simulated_study(3, 20, EQUAL))
    alone = said(simulated_study(["claims"], 40, {**EQUAL, "knn": 1.5}))
    assert "clearly ahead of every other" in alone
    assert "the rows of claims alone" in alone
    assert "It is clearly behind knn" in alone


def test_acceptance_does_not_move_the_leaderboard_or_follow_an_added_detector():
    study = simulated_study(3, 30, {"tmd": -1.5, "knn": -1.3, "mine": 3.0})
    findings, unfiltered = analyze(study), analyze(study, accepted_only=False)
    without = analyze(replace(study, results=study.results.query("detector != 'mine'")))
    accepted = findings.tables["benchmarks"].accepted
    assert 0 < accepted.sum() < len(findings.leaderboard.scores) / 2
    assert accepted.equals(without.tables["benchmarks"].accepted)
    assert findings.tables["leaderboard"].equals(unfiltered.tables["leaderboard"])
    assert f"accepts {accepted.sum()} of the" in findings.headline[-1]
    assert without.caveats == ["Not ranked, for lack of results: mine."]


def test_as_is_tables_hold_the_plain_scores():
    study = simulated_study(2, 6, EQUAL, as_is=True)
    whole = study.results.merge(study.benchmarks.query("design == 'as-is'").benchmark)
    tables = analyze(study).tables
    for row in whole.itertuples():
        for metric in ("auc", "ap"):
            found = tables[f"as-is-{metric}"].set_index("file").at[row.parentset, row.detector]
            assert found == pytest.approx(getattr(row, metric))
