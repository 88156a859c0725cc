"""`oddsmith run`"""

from typing import Annotated, Any

from cyclopts import Group, Parameter

from oddsmith.cli.options import PLAIN, Reading, StudyOptions, keywords
from oddsmith.cli.status import show_failures
from oddsmith.cli.terminal import say
from oddsmith.wording import counted

DETECTORS = Parameter(group=Group("Detectors", sort_key=2))
FAILED_EVERYWHERE = 3


def run(
    *sources: str,
    options: StudyOptions | None = None,
    detector: Annotated[list[str] | None, DETECTORS, PLAIN] = None,
    baselines: Annotated[bool | None, DETECTORS, Parameter(negative_none=())] = None,
    forget: Annotated[list[str] | None, DETECTORS, PLAIN] = None,
    timeout: Annotated[float | None, DETECTORS, PLAIN] = None,
    memory: Annotated[float | None, DETECTORS, PLAIN] = None,
    retry_failed: Annotated[bool | None, DETECTORS, PLAIN] = None,
    dry_run: Annotated[bool, DETECTORS, PLAIN] = False,
    reading: Reading = None,
) -> int:
    """Build benchmarks, run the detectors on them and write report.html.

    Parameters
    ----------
    sources
        Catalogue names or your own files (default: the preset's).
    detector
        A detector to add: NAME, package.module:Object or file.py:Object; repeat for several.
        Parameters go in brackets, and a list is a grid: 'lof(k=[10,20])'.
    baselines
        Whether to run the built-in detectors too (default: yes).
    forget
        A detector to take out of the study, by its name there; repeat for several.
    timeout
        Seconds that a detector gets for one benchmark (default: 600); 0 for no limit.
    memory
        Gigabytes that a detector may take, on Linux (default: a worker's share of the machine).
    retry_failed
        Compute the failed results again.
    dry_run
        Print the study's size and an estimate of its time, and write nothing.
    """
    request = keywords(sources, options, reading)
    request |= {"detectors": detector, "baselines": baselines, "timeout": timeout, "memory": memory}
    request |= {"retry_failed": retry_failed, "forget": forget}
    return _rehearse(request) if dry_run else _run(request)


def _run(request: dict[str, Any]) -> int:
    from oddsmith.study.run import run

    try:
        study = run(**request, report=False)
    except KeyboardInterrupt:
        say("Stopped. Finished work is kept, and the same command goes on from here.")
        raise

    from oddsmith.analysis.findings import analyze
    from oddsmith.cli.report import show_leaderboard
    from oddsmith.report.write import write_report

    findings = analyze(study)
    show_leaderboard(findings)
    counts = study.progress()
    say(f"{counts['done'].sum():,} results done, {counts['failed'].sum():,} failed.")
    show_failures(study)
    for name, left in counts.loc[counts["left"] > 0, ["detector", "left"]].to_numpy():
        say(f"{name} lacks {counted(left, 'result')}, as this command left it out. Add it, or --forget it.")
    say(f"Report: {write_report(findings, paper=None)}")
    return FAILED_EVERYWHERE if ((counts["done"] == 0) & (counts["failed"] > 0)).any() else 0


def _rehearse(request: dict[str, Any]) -> int:
    from oddsmith.study.estimate import estimate
    from oddsmith.study.progress import duration

    size = estimate(**request)
    say(
        f"{counted(size.parentsets, 'parentset')} and {counted(size.detectors, 'detector')}: up to "
        f"{counted(size.benchmarks, 'benchmark')} and {counted(size.results, 'result')} left to compute."
    )
    if size.results:
        say(
            f"Estimated detector time: {duration(size.seconds)} with {counted(size.jobs, 'job')} "
            "on this machine, less for each spec that proves infeasible."
        )
    return 0
