"""`oddsmith generate`"""

import shlex

import oddsmith
from oddsmith.cli.options import Reading, Studying, keywords
from oddsmith.cli.status import show_benchmarks
from oddsmith.cli.terminal import say


def generate(*sources: str, studying: Studying = None, reading: Reading = None) -> None:
    """Build a study's benchmarks, and stop before the detectors.

    Parameters
    ----------
    sources
        Catalogue names, your own files, folders of files, or adbench (default: the preset's).
    """
    study = oddsmith.generate(**keywords(sources, studying, reading))
    show_benchmarks(study)
    say(f"Next: oddsmith run --out {shlex.quote(str(study.folder))}")
