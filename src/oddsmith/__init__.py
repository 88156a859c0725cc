"""Which anomaly detector works, and on what kind of problem?"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that `import oddsmith` costs milliseconds.
_HOMES = {
    "InputError": "errors",
    "OddsmithError": "errors",
    "Table": "parentsets.table",
    "read_table": "sources.tables",
    "Parentset": "sampling.parentset",
    "prepare": "sources.prepare",
    "Benchmark": "sampling.benchmark",
    "Infeasible": "sampling.benchmark",
    "ThesisSpec": "sampling.specs",
    "WorkshopSpec": "sampling.specs",
    "TargetedSpec": "sampling.specs",
    "sample": "sampling.sample",
    "detector": "detectors.registry",
    "score_all": "detectors.registry",
    "check_detector": "detectors.check",
    "run": "study.run",
    "generate": "study.run",
    "Study": "store.study",
    "open_study": "store.study",
    "export": "store.export",
    "analyze": "analysis.findings",
    "write_report": "report.write",
    "audit": "study.audit",
    "recommend": "study.recommend",
    "score": "study.score",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
    return getattr(import_module(f"oddsmith.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
