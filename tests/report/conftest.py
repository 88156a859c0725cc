import pytest

from oddsmith import analyze, write_report
from tests.report.studies import hostile


@pytest.fixture(scope="package")
def findings():
    return analyze(hostile())


@pytest.fixture(scope="package")
def folder(findings, tmp_path_factory):
    """The whole report of a study with hostile names."""
    return write_report(findings, tmp_path_factory.mktemp("report")).parent
