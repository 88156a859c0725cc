"""Which anomaly detector works, and on what kind of problem?"""

# Each name loads on first use, so that `import oddsmith` costs milliseconds.
lazy from oddsmith.advice.fit import fit
lazy from oddsmith.advice.model import Model
lazy from oddsmith.advice.recommend import recommend
lazy from oddsmith.advice.recommendation import Recommendation
lazy from oddsmith.advice.score import score
lazy from oddsmith.advice.summary import ScoreSummary
lazy from oddsmith.analysis.findings import Findings, analyze
lazy from oddsmith.datasets.sources import read_table
lazy from oddsmith.detectors.registry import detector, score_all
lazy from oddsmith.errors import InputError, OddsmithError
lazy from oddsmith.parentsets.parentset import Parentset
lazy from oddsmith.parentsets.prepare import prepare
lazy from oddsmith.plugins.check import check_detector
lazy from oddsmith.report.write import write_report
lazy from oddsmith.sampling.benchmark import Benchmark, Infeasible
lazy from oddsmith.sampling.sample import sample
lazy from oddsmith.sampling.specs import InjectedSpec, TargetedSpec, ThesisSpec, WorkshopSpec
lazy from oddsmith.store.export import export
lazy from oddsmith.store.study import Study, open_study
lazy from oddsmith.study.audit import audit
lazy from oddsmith.study.run import generate, run
lazy from oddsmith.study.verify import verify
lazy from oddsmith.tables.table import Table

__version__ = "0.2.0"

__all__ = [
    "Benchmark",
    "Findings",
    "Infeasible",
    "InjectedSpec",
    "InputError",
    "Model",
    "OddsmithError",
    "Parentset",
    "Recommendation",
    "ScoreSummary",
    "Study",
    "Table",
    "TargetedSpec",
    "ThesisSpec",
    "WorkshopSpec",
    "analyze",
    "audit",
    "check_detector",
    "detector",
    "export",
    "fit",
    "generate",
    "open_study",
    "prepare",
    "read_table",
    "recommend",
    "run",
    "sample",
    "score",
    "score_all",
    "verify",
    "write_report",
]
