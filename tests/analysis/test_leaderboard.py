from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.evidence.coverage import World, simulate
from oddsmith.analysis.comparison import leaderboard as boards
from oddsmith.analysis.comparison import rankings
from oddsmith.analysis.selection import complete_cases, select
from oddsmith.errors import InputError
from oddsmith.stats.paired import estimate, held_out_margin, holm
from tests.analysis.simulated import simulated_study

THREE = {"tmd": 0.0, "knn": 0.4, "mine": 0.3}


def leaderboard(study, parentsets=None, **options):
    return boards.leaderboard(select(study, parentsets), **options)


@pytest.fixture(scope="module")
def study():
    return simulated_study(5, 30, {**THREE, "lof": 0.2})


def failing(study, which):
    results = study.results.copy()
    results.loc[which, ["status", "auc", "ap"]] = "error", np.nan, np.nan
    return replace(study, results=results)


def test_standings_and_tests_match_scipy_on_parentset_means(study):
    board = leaderboard(study)
    wide = study.results.pivot(index=["parentset", "benchmark"], columns="detector", values="auc")
    means = wide.groupby("parentset").mean()
    ranks = pd.DataFrame(stats.rankdata(-wide, axis=1), wide.index, wide.columns).groupby("parentset").mean()
    assert board.order == list(ranks.mean().sort_values().index)
    for row in board.table.itertuples():
        low, high = stats.ttest_1samp(ranks[row.detector], 0).confidence_interval()
        assert (row.rank_low, row.rank_high) == pytest.approx((max(low, 1), min(high, 4)))
        assert row.mean_auc == pytest.approx(means[row.detector].mean())
    tests = [stats.ttest_rel(means[row.detector], means[row.other]) for row in board.pairs.itertuples()]
    assert np.allclose(board.pairs[["low", "high"]], [test.confidence_interval() for test in tests])
    assert np.allclose(board.pairs["p_holm"], multipletests([t.pvalue for t in tests], method="holm")[1])

    wins = rankings.win_rates(board.scores, board.order)
    assert wins.at["knn", "tmd"] == pytest.approx((wide.knn > wide.tmd).groupby("parentset").mean().mean())
    assert np.allclose((wins.sum(axis=1) - 0.5) / 3, board.table["win_rate"])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_matches_its_definition_and_skips_missing(p):
    *adjusted, missing = holm(np.array([*p, np.nan]))
    order = np.argsort(p)
    literal = [min(1, max((len(p) - j) * p[order[j]] for j in range(i + 1))) for i in range(len(p))]
    assert np.allclose(np.array(adjusted)[order], literal)
    assert np.isnan(missing)


def test_units_that_agree_exactly_are_only_equal_signs():
    assert estimate(np.tile([0.1, 0.0], (4, 1))).p.tolist() == [0.125, 1.0]
    always_first = leaderboard(simulated_study(5, 3, {"tmd": 0, "knn": 9})).table
    assert always_first[["rank_low", "rank_high"]].isna().all(axis=None)


@pytest.mark.parametrize("parentsets", [2, 3])
def test_two_or_three_parentsets_give_no_interval_however_well_they_agree(parentsets):
    board = leaderboard(simulated_study(parentsets, 100, THREE, interaction=0, noise=0.01))
    assert board.table.filter(regex="low|high").isna().all(axis=None)
    assert set(board.pairs.verdict) == {"not separated"}


def test_a_family_is_one_unit_in_which_each_member_weighs_the_same():
    study = simulated_study(list("abcdef"), 20, THREE, families={"b": "a", "c": "a"}, infeasible=0.4)
    board = leaderboard(study)
    means = study.results.groupby(["parentset", "detector"]).auc.mean().unstack()
    means = means.groupby(list("aaadef")).mean()
    assert board.table.mean_auc.tolist() == pytest.approx(means.mean()[board.order].tolist())
    for pair in board.pairs.itertuples():
        assert pair.p == pytest.approx(stats.ttest_rel(means[pair.detector], means[pair.other]).pvalue)
        assert pair.wilcoxon_p == pytest.approx(
            stats.wilcoxon(means[pair.detector], means[pair.other]).pvalue
        )
    assert list(rankings.places_without_each_unit(board.scores, board.order).index) == list("adef")


def test_a_focus_is_corrected_for_its_own_comparisons():
    study = simulated_study(8, 10, {**THREE, "lof": 0.2, "abod": 0.9})
    means = study.results.groupby(["parentset", "detector"]).auc.mean().unstack()
    rivals = leaderboard(study).rivals("mine")
    tests = [stats.ttest_rel(means["mine"], means[other]) for other in rivals.other]
    assert np.allclose(rivals[["low", "high"]], [test.confidence_interval() for test in tests])
    assert np.allclose(rivals.p_holm, multipletests([test.pvalue for test in tests], method="holm")[1])
    assert (rivals.p_holm < leaderboard(study, focus=[]).rivals("mine").p_holm).any()


def test_the_focus_is_as_asked_or_as_run_or_the_users_own(study):
    as_run = replace(study, config=study.config | {"focus": ["lof"]})
    assert leaderboard(study).focus == ["mine"]
    assert leaderboard(as_run).focus == ["lof"]
    assert leaderboard(as_run, focus=["tmd", "knn"]).focus == ["tmd", "knn"]
    with pytest.raises(InputError, match=r"no detector 'mien'\. Did you mean 'mine'"):
        leaderboard(study, focus="mien")


def test_a_grid_is_one_detector_and_gains_nothing_from_its_luckiest_point():
    points = {f"knn(k={k})": 0.0 for k in range(30)}
    study = simulated_study(6, 5, {"knn": 0.0, "tmd": 0.0, **points}, interaction=0.4)
    board = leaderboard(study)
    assert (sorted(board.order), board.focus) == (["knn", "knn (grid)", "tmd"], ["knn (grid)"])
    means = study.results.groupby(["parentset", "detector"]).auc.mean().unstack().mean()[list(points)]
    assert board.row("knn (grid)").mean_auc == pytest.approx(means.mean())
    assert leaderboard(study, focus="knn(k=3)").focus == ["knn (grid)"]


def test_shipped_times_never_mix_with_local_ones(study):
    results = study.results.assign(shipped=study.results.detector != "mine")
    board = leaderboard(replace(study, results=results))
    assert list(board.table.detector[board.table.median_seconds.notna()]) == ["mine"]

    results["shipped"] &= results.parentset != "set01"
    results["seconds"] = np.select([results.shipped, results.parentset == "set01"], [100, 1], 5)
    board = leaderboard(replace(study, results=results))
    assert set(board.table.median_seconds) == {1}
    assert board.times.groupby("measured").median_seconds.max().to_dict() == {
        "in this study": 1,
        "shipped": 100,
    }


def test_the_held_out_margin_has_no_winners_curse():
    draws = np.random.default_rng(0).normal(size=(4000, 6, 10))
    plain = draws[:, :, 0].mean() - draws[:, :, 1:].mean(axis=1).max(axis=1).mean()
    assert plain < -0.5
    assert np.mean([held_out_margin(d[:, 0], d[:, 1:]) for d in draws]) == pytest.approx(0, abs=0.04)
    assert held_out_margin(np.array([5, 5]), np.array([[1, 3], [2, 4]])) == 1.5


def test_intervals_cover_and_equal_detectors_stay_together():
    rates = simulate(World(12), 150)
    for covered in (rates.rank_covered, rates.auc_covered, rates.difference_covered):
        assert 0.93 <= covered <= 0.97
    assert rates.margin_covered >= 0.95
    assert max(rates.false_difference, rates.false_margin) <= 0.05
    assert 0.04 <= rates.false_before_holm <= 0.06


def test_the_simulation_catches_counting_benchmarks():
    rates = simulate(World(6, pooled=True), 20)
    assert rates.rank_covered < 0.8
    assert rates.false_difference > 0.5


@pytest.mark.parametrize("parentsets", [1, 4])
def test_repeating_benchmarks_adds_no_evidence(parentsets):
    once = simulated_study(parentsets, 12, THREE)

    def repeated(frame):
        return pd.concat(
            [frame.assign(benchmark=frame.benchmark + f"-{i}") for i in range(20)], ignore_index=True
        )

    often = replace(once, benchmarks=repeated(once.benchmarks), results=repeated(once.results))
    pd.testing.assert_frame_equal(leaderboard(often).pairs, leaderboard(once).pairs)
    assert leaderboard(once).scores.unit == ("spec" if parentsets == 1 else "family")


@pytest.mark.parametrize("seed", range(5))
def test_failing_never_improves_a_standing(study, seed):
    rng, results = np.random.default_rng(seed), study.results
    before = failing(study, (results.detector != "mine") & (rng.random(len(results)) < 0.1 * seed))
    own = results.auc.where(results.detector == "mine")
    after = failing(before, own <= own.quantile(rng.uniform(0.02, 0.6)))
    old, new = (leaderboard(s).table.set_index("detector").loc["mine"] for s in (before, after))
    assert new.failures > 0
    assert new.place >= old.place
    assert new.mean_rank >= old.mean_rank
    assert new.mean_auc < old.mean_auc
    assert new.mean_ap < old.mean_ap


def test_a_failure_ranks_below_an_auc_of_zero(study):
    broken = failing(study, study.results.detector == "knn")
    broken.results.loc[broken.results.detector == "tmd", "auc"] = 0.0
    assert leaderboard(broken).table.set_index("detector").mean_rank[["tmd", "knn"]].tolist() == [3, 4]


def test_results_still_to_come_are_not_failures():
    study = simulated_study(3, 40, {**THREE, "late": 1.0}, missing={"knn": 0.2, "late": 0.9})
    board = leaderboard(study)
    assert set(board.order) == set(THREE)
    assert len(board.scores) == (study.results.detector == "knn").sum()
    assert board.table.failures.sum() == 0


def test_as_is_benchmarks_rank_only_when_alone():
    both = simulated_study(3, 10, THREE, as_is=True)
    assert set(leaderboard(both).scores.benchmarks.design) == {"thesis"}
    assert len(leaderboard(simulated_study(3, 0, THREE, as_is=True)).scores) == 3


def test_leaving_a_parentset_out_is_the_leaderboard_of_the_rest():
    study = simulated_study(4, 10, interaction=0.5)
    board, names = leaderboard(study), set(study.parentsets.parentset)
    places = rankings.places_without_each_unit(board.scores, board.order)
    assert places.nunique().max() > 1
    for name in names:
        rest = leaderboard(study, parentsets=names - {name}).table
        assert places.loc[name].to_dict() == dict(zip(rest.detector, rest.place, strict=True))


def test_cliques_are_the_longest_runs_with_no_separated_pair():
    pairs = pd.DataFrame([("a", "c"), ("a", "e"), ("d", "e")], columns=["detector", "other"])
    assert rankings.cliques(pairs, list("abcde")) == [(0, 1), (1, 3)]


def test_the_metric_decides_the_order(study):
    results = study.results.assign(ap=1 - study.results.auc)
    reversed_study = replace(study, results=results)
    assert leaderboard(reversed_study, metric="ap").order == leaderboard(reversed_study).order[::-1]
    with pytest.raises(InputError, match="Did you mean 'auc'"):
        leaderboard(study, metric="AUC")


def test_the_leader_on_each_parentset_is_that_of_its_own_leaderboard():
    study = simulated_study(3, 30, interaction=0.5)
    for row in rankings.parentset_leaders(leaderboard(study).scores, drawn=True).itertuples():
        alone = leaderboard(study, parentsets=row.parentset)
        rivals = alone.rivals(alone.order[0])
        assert (row.leader, row.ahead_of) == (alone.order[0], (rivals.verdict == "ahead").sum())
        assert row.not_ahead_of == ", ".join(rivals.other[rivals.verdict != "ahead"])


def test_a_detector_that_would_cost_half_of_the_benchmarks_takes_no_other_with_it():
    # The second and third have opposite ends of the study. The fourth has less, but all within the second's.
    benchmark = np.arange(100)
    scored = np.column_stack([benchmark < 100, benchmark < 60, benchmark >= 45, benchmark < 52])
    common, compared = complete_cases(scored)
    assert compared.tolist() == [True, True, False, True]
    assert np.array_equal(common, benchmark < 52)
