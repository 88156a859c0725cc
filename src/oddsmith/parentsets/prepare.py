"""Any source in, a Parentset out."""

from dataclasses import dataclass

from oddsmith.datasets.sources import ReadArguments, read_source
from oddsmith.keywords import keywords_of
from oddsmith.parentsets.build import OracleName, make_parentset
from oddsmith.parentsets.labels import Anomaly
from oddsmith.parentsets.parentset import Parentset
from oddsmith.tables.table import Task


@dataclass(frozen=True, kw_only=True)
class _PrepareArguments(ReadArguments):
    oracle: OracleName | None = "held-out"
    """The classifier whose probability of the wrong class is a row's difficulty. "held-out" has not seen
    the row that it rates. "in-sample", the thesis's, has. "given" reads `difficulty_column`. None rates
    nothing and leaves the columns in their own units, which is all that an `InjectedSpec` needs."""
    task: Task | None = None
    """Whether the target has two classes or more, or is a quantity. By default it is inferred."""
    anomaly: Anomaly = ()
    """The anomalous classes, or for regression "low" or "high". By default, the smaller side of the split."""
    seed: int = 0
    """The seed of the oracle, and of the split of many classes into two groups. It does not affect a
    bundled set, whose labels and difficulties ship with the package."""


@keywords_of(_PrepareArguments)
def prepare(given: _PrepareArguments) -> Parentset:
    """Read a labelled table, split its rows into nominals and anomalies, and rate each row's difficulty.

    Returns
    -------
    Parentset

    Examples
    --------
    >>> parent = oddsmith.prepare("wine")
    >>> print(parent.about["labels"])
    Regression task: the candidate anomalies are the 2,384 of 6,497 rows where 'quality' is at most 5.
    """
    table = read_source(given.source, given.target, given, given.data_dir)
    return make_parentset(table, oracle=given.oracle, task=given.task, anomaly=given.anomaly, seed=given.seed)
