"""`oddsmith run`"""

from typing import Annotated, Any

from cyclopts import Parameter

import oddsmith
from oddsmith.cli.options import DETECTORS, PLAIN, Detecting, Reading, Studying, keywords
from oddsmith.cli.report import show_leaderboard
from oddsmith.cli.status import show_failures, show_unfinished
from oddsmith.cli.terminal import say
from oddsmith.study.options import RunOptions
from oddsmith.study.progress import Display, rough_duration
from oddsmith.wording import counted
lazy from oddsmith.study.estimate import estimate

FAILED_EVERYWHERE = 3


def run(
    *sources: str,
    studying: Studying = None,
    detecting: Detecting = None,
    dry_run: Annotated[bool, Parameter(group=DETECTORS), PLAIN] = False,
    reading: Reading = None,
) -> int:
    """Build benchmarks, run the detectors on them and write report.html.

    Parameters
    ----------
    sources
        Catalogue names, your own files, folders of files, or adbench (default: the preset's).
    dry_run
        Print the study's size and an estimate of its time, and write nothing.
    """
    request = keywords(sources, studying, detecting, reading)
    return _estimate(request) if dry_run else _run(request)


def _run(request: dict[str, Any]) -> int:
    try:
        study = oddsmith.run(**request, report=False)
    except KeyboardInterrupt:
        say("Stopped. Finished work is kept, and the same command goes on from here.")
        raise
    with Display().step("Comparing the detectors"):
        findings = oddsmith.analyze(study)
    show_leaderboard(findings)
    counts, shipped = study.progress(), study.results["shipped"]
    of_them = f" {shipped.sum():,} of them came with oddsmith." if shipped.any() else ""
    say(f"{counted(counts['done'].sum(), 'result')} done, {counts['failed'].sum():,} failed.{of_them}")
    show_failures(study.results[~shipped])  # a shipped failure is nothing that the user could mend
    show_unfinished(study)
    with Display().step("Writing the report"):
        page = oddsmith.write_report(findings, paper=None)
    say(f"Report: {page}")
    return FAILED_EVERYWHERE if ((counts["done"] == 0) & (counts["failed"] > 0)).any() else 0


def _estimate(request: dict[str, Any]) -> int:
    size = estimate(RunOptions(**request))
    say(
        f"{counted(size.parentsets, 'data set')} and {counted(size.detectors, 'detector')}: up to "
        f"{counted(size.benchmarks, 'benchmark')} and {counted(size.results, 'result')} left to compute."
    )
    if size.results:
        say(f"Estimated detector time: {rough_duration(size.seconds)} with {counted(size.jobs, 'job')} here.")
    return 0
