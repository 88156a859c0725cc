"""The report that ends every run, on simulated studies. bench_analysis has the thesis's size and memory."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Line, timed
from oddsmith import analyze, write_report
from oddsmith.analysis.leaderboard import leaderboard
from tests.analysis.simulated import EFFECTS, simulated_study

IMPORT = "import time, oddsmith.report.write; print(time.process_time())"


def run() -> Iterator[Line]:
    yield Line("imports", "a fresh process", float(subprocess.check_output([sys.executable, "-c", IMPORT])))
    many = EFFECTS | {f"mine{number}": number / 30 for number in range(15)}
    for study in (simulated_study(7, 48, rows=600), simulated_study(20, 120, many)):
        case = f"{len(study.detectors)} detectors, {len(study.results):,} results"
        yield Line("leaderboard alone", case, timed(partial(leaderboard, study))[0])
        seconds, findings = timed(partial(analyze, study))
        yield Line("analyze", case, seconds)
        for what, paper in (("page and CSV", False), ("page, CSV, LaTeX and PDF", True)):
            with tempfile.TemporaryDirectory() as out:
                yield Line(what, case, timed(partial(write_report, findings, out, paper=paper))[0])
