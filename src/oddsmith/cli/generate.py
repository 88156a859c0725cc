"""`oddsmith generate`"""

from oddsmith.cli.options import Reading, StudyOptions, keywords
from oddsmith.cli.status import show_benchmarks
from oddsmith.cli.terminal import say


def generate(*sources: str, options: StudyOptions | None = None, reading: Reading = None) -> None:
    """Build a study's benchmarks, and stop before the detectors.

    Parameters
    ----------
    sources
        Catalogue names or your own files (default: the preset's).
    """
    from oddsmith.study.run import generate

    study = generate(**keywords(sources, options, reading))
    show_benchmarks(study)
    say(f"Next: oddsmith run --out {study.folder}")
