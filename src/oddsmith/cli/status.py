"""`oddsmith status`"""

from pathlib import Path

lazy import pandas as pd

from oddsmith.cli.terminal import say, show_table
from oddsmith.wording import counted, listed
lazy from oddsmith.store.study import Study, open_study

MOST_SOURCES_LISTED = 20


def status(folder: Path, /) -> None:
    """Show what a study has built and scored, also while it runs.

    Parameters
    ----------
    folder
        The study's folder.
    """
    study = open_study(folder)
    say(repr(study), "bold")
    show_benchmarks(study)
    if len(study.detectors):
        counts = study.progress()
        if study.shipped:
            shipped = study.results.groupby("detector")["shipped"].sum()
            counts["shipped"] = shipped.reindex(counts["detector"], fill_value=0).to_numpy()
        rows = ([name, *(f"{count:,}" for count in numbers)] for name, *numbers in counts.to_numpy())
        show_table(list(counts.columns), rows)
    if study.shipped:
        say(f"Shipped results came with oddsmith, and were computed on {study.shipped['hardware']}.")
    show_failures(study.results)
    show_stale(study)


def show_benchmarks(study: Study) -> None:
    benchmarks = study.benchmarks
    infeasible = benchmarks["status"] == "infeasible"
    counts = benchmarks[["parentset"]].assign(built=~infeasible)
    for title, status in {"smaller than asked": "short", "infeasible": "infeasible"}.items():
        if (benchmarks["status"] == status).any():
            counts[title] = benchmarks["status"] == status
    counts = counts.groupby("parentset").sum()
    rows: list[tuple] = list(counts.itertuples())
    if len(counts) > MOST_SOURCES_LISTED:
        rows = [(f"all {len(counts):,}", *counts.sum())]
    show_table(["data set", *counts.columns], rows)
    for reason, cases in benchmarks[infeasible].groupby("reason"):
        example = cases.iloc[0]
        say(f"{len(cases):,} infeasible ({reason}), such as {example['benchmark']}: {example['detail']}")


def show_failures(results: pd.DataFrame) -> None:
    failed = results[results["status"] != "ok"]
    for (name, kind), cases in failed.groupby(["detector", "status"]):
        example = cases.iloc[0]
        times = counted(len(cases), "time")
        say(f"{name} failed {times} ({kind}), as on {example['benchmark']}: {example['message']}", "red")
    if not failed["shipped"].all():
        say("To try those again, add --retry-failed to the run.")


def show_stale(study: Study) -> None:
    stale = study.results["detector"][study.results["stale"]]
    if len(stale):
        count = counted(len(stale), "result")
        say(f"From an earlier version of {listed(stale.unique())}, and not yet replaced: {count}.", "yellow")


def show_unfinished(study: Study) -> None:
    """After a run: the detectors that it could not or was not asked to bring up to date."""
    counts = study.progress()
    for left, lacking in counts[counts["left"] > 0].groupby("left"):
        say(
            f"Not run on {counted(int(str(left)), 'benchmark')}: {listed(lacking['detector'])}. "
            "Name each with --detector to run it, or with --forget to take it out."
        )
    show_stale(study)
