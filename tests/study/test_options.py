"""Options are declared once, and none is ignored in silence."""

import inspect

import numpy as np
import pytest

import oddsmith
from oddsmith.cli import app
from oddsmith.detectors.registry import THESIS_DETECTORS
from oddsmith.errors import InputError
from oddsmith.store.database import read_database
from oddsmith.study.options import RunOptions
from oddsmith.study.plan import make_plan
from oddsmith.study.progress import Display
from oddsmith.study.request import gather
from oddsmith.study.settings import settle
from tests.study.small import claims


def plan_of(sources=None, **options):
    request = gather(RunOptions(sources, **{"out": "no-such-study"} | options))
    with read_database(request["out"]) as database:
        return make_plan(request, database, Display(shown=False), scoring=True)


def test_the_function_the_command_and_the_file_take_the_same_options(tmp_path):
    parameters = inspect.signature(oddsmith.run).parameters
    assert not [each for each in parameters.values() if each.kind == each.VAR_KEYWORD]
    assert all(f"\n{name}\n    " in oddsmith.run.__doc__ for name in parameters)
    flags = {name for argument in app["run"].assemble_argument_collection() for name in argument.names}
    for name in parameters.keys() - {"sources", "progress", "report", "detectors"}:
        assert f"--{name.replace('_', '-')}" in flags
    (tmp_path / "study.toml").write_text('keep-scores = true\ntrain_share = 0.7\nfocus = "knn"')
    request = gather(RunOptions(config=tmp_path / "study.toml", train_share=0.6))
    assert (request["keep_scores"], request["train_share"], request["focus"]) == (True, 0.6, ("knn",))


def test_generate_takes_no_option_for_detectors():
    with pytest.raises(InputError, match="generate has no option 'timeout'"):
        oddsmith.generate("concrete", timeout=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"as_is": True, "limit": 3}, "--limit cannot apply"),
        ({"as_is": True, "grid": {"pd": 1}}, "--grid cannot apply"),
        ({"as_is": True, "design": "targeted"}, "--design cannot apply"),
        ({"preset": "one-class", "oracle": "in-sample"}, "--oracle cannot apply"),
        ({"preset": "adbench", "min_size": 20}, "--min-size cannot apply"),
        ({"design": "injected", "oracle": "given"}, "--oracle cannot apply"),
        ({"design": "injected", "setting": "static"}, "takes the setting inductive or clean"),
        ({"scaling": "min-max"}, "--scaling cannot apply"),
        ({"train_share": 0.7}, "--train-share cannot apply"),
        ({"data_dir": "."}, "--data-dir"),
        ({"sheet": "first"}, "sheet"),
        ({"focus": "knnn"}, "Did you mean 'knn'"),
        ({"preset": "standard", "setting": "inductive"}, "static and the clean"),
        ({"preset": "standard", "setting": "clean", "train_share": 0.7}, "frozen"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan_of(claims(), target="kind", **options)


@pytest.mark.parametrize("option", ["seed", "replicates", "limit", "max_size", "min_size"])
def test_the_standard_suite_cannot_be_changed(option):
    with pytest.raises(InputError, match="the standard suite is frozen"):
        plan_of(preset="standard", **{option: 20})


def test_a_parentset_cannot_be_labelled_again():
    parent = oddsmith.Parentset("ready", np.eye(20), np.arange(20) % 2, np.zeros(20))
    for option in ({"anomaly": "1"}, {"drop": "x1"}, {"oracle": "in-sample"}):
        with pytest.raises(InputError, match="Parentset"):
            plan_of(parent, **option)


def test_the_papers_presets_keep_their_detectors_and_read_only_complete_rows_of_numbers():
    frame = claims().assign(shop=["north", "south"] * 200)
    frame.loc[:9, "age"] = np.nan
    thesis, quick = (plan_of(frame, target="kind", preset=preset) for preset in ("thesis", "quick"))
    assert tuple(algorithm.name for algorithm in thesis.algorithms) == THESIS_DETECTORS
    assert thesis.new["table"].shape == (390, 3)
    assert quick.new["table"].shape[0] == 400
    assert plan_of(frame, target="kind", preset="thesis", impute=True).new["table"].shape[0] == 400


def test_the_demo_spreads_few_specs_over_all_bundled_sets():
    demo = plan_of()
    assert len(demo.sources) > 55
    stored = demo.record()
    assert settle({}, stored).limit == demo.settings.limit < 20
    for before in ({}, stored, demo.settings.record(["as-is"])):
        assert settle({"sources": [{"path": "concrete"}]}, before).limit == 120
