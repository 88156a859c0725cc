"""`oddsmith status`"""

from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.cli.terminal import say, show_table
from oddsmith.wording import counted

if TYPE_CHECKING:
    from oddsmith.store.study import Study


def status(folder: Path, /) -> None:
    """Show what a study has built and scored, also while it runs.

    Parameters
    ----------
    folder
        The study's folder.
    """
    from oddsmith.store.study import open_study

    study = open_study(folder)
    say(repr(study), "bold")
    show_benchmarks(study)
    if len(study.detectors):
        counts = study.progress()
        show_table(
            list(counts.columns),
            ([name, *(f"{n:,}" for n in numbers)] for name, *numbers in counts.to_numpy()),
        )
    show_failures(study)


def show_benchmarks(study: "Study") -> None:
    benchmarks = study.benchmarks
    rows = []
    for name, statuses in benchmarks.groupby("parentset")["status"]:
        rows.append(
            [
                name,
                *((statuses.isin(kinds)).sum() for kinds in (["full", "short"], ["short"], ["infeasible"])),
            ]
        )
    show_table(["parentset", "built", "of them short", "infeasible"], rows)
    for reason, cases in benchmarks[benchmarks["status"] == "infeasible"].groupby("reason"):
        example = cases.iloc[0]
        say(f"{len(cases):,} infeasible ({reason}), such as {example['benchmark']}: {example['detail']}")


def show_failures(study: "Study") -> None:
    failed = study.results[study.results["status"] != "ok"]
    for (name, kind), cases in failed.groupby(["detector", "status"]):
        example = cases.iloc[0]
        times = counted(len(cases), "time")
        say(f"{name} failed {times} ({kind}), as on {example.benchmark}: {example['message']}", "red")
    if len(failed):
        say("To try those again, add --retry-failed to the run.")
