"""From a table's target to candidate nominals and candidate anomalies (thesis, section 3.3)."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple, get_args

import numpy as np

from oddsmith.errors import InputError, suggest
from oddsmith.numerics.arrays import Ints, Mask
from oddsmith.parentsets.features import standardise
from oddsmith.parentsets.partition import confusing_partition
from oddsmith.tables.table import Table, Task
from oddsmith.wording import joined

MIN_ROWS = 10
MIN_SIDE_ROWS = 2
MAX_CLASSES = 200  # for the forest; naming the anomaly classes needs none
MAX_CODED_CLASSES = 20  # more whole numbers than this are taken for a quantity
HALVES = ("low", "high")

Anomaly = str | float | Iterable[str | float]


class Labels(NamedTuple):
    y: Ints  # 1 for a candidate anomaly
    task: Task
    anomaly_classes: tuple[str, ...]  # for regression, "low" or "high"
    summary: str


class Classes(NamedTuple):
    """The distinct values of a target, in order."""

    values: np.ndarray
    of_row: Ints

    @property
    def names(self) -> list[str]:
        return [_name(value) for value in self.values.tolist()]

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.of_row)


def label(table: Table, task: Task | None = None, anomaly: Anomaly = (), seed: int = 0) -> Labels:
    """Split the rows in two by their target.

    `task` and `anomaly` override what the source states, and what would be inferred. `anomaly` names
    classes or, for regression, the "low" or "high" half.
    """
    classes = classes_of(table)
    named = anomaly_names(anomaly)
    if not named and task in (None, table.task):
        named = table.anomaly_classes
    task = settle_task(table, classes, task, named)
    if task == "regression":
        chosen, anomaly_classes, which = _split_values(table, classes, named)
    else:
        chosen, anomaly_classes, which = _split_classes(table, classes, named, seed)
    y = chosen[classes.of_row].astype(np.int64)
    count = int(y.sum())
    if min(count, len(y) - count) < MIN_SIDE_ROWS:
        raise InputError(
            f"{table.name}: taking the rows where {_target(table)} is {which} gives {count:,} anomalies and "
            f"{len(y) - count:,} nominals, and at least {MIN_SIDE_ROWS} of each are needed. "
            "Name other classes with --anomaly, or bring more rows."
        )
    summary = (
        f"{task.capitalize()} task: the candidate anomalies are the {count:,} of {len(y):,} rows "
        f"where {_target(table)} is {which}."
    )
    return Labels(y, task, anomaly_classes, summary)


def anomaly_names(anomaly: Anomaly) -> tuple[str, ...]:
    """One value or several, as text."""
    several = isinstance(anomaly, Iterable) and not isinstance(anomaly, str)
    return tuple(map(_name, anomaly if several else [anomaly]))  # type: ignore[arg-type]


def classes_of(table: Table) -> Classes:
    """The target's classes. Refuses a table that cannot be split in two."""
    if table.target is None:
        raise InputError(f"{table.name} has no target. Name the column that holds the labels with --target.")
    if len(table.X) < MIN_ROWS:
        raise InputError(
            f"{table.name} has {len(table.X)} usable rows, and at least {MIN_ROWS} are needed. "
            "`oddsmith inspect` shows whether rows were dropped."
        )
    target = np.asarray(table.target)
    if target.dtype.kind not in "iuf":
        target = target.astype(str)
    classes = Classes(*np.unique(target, return_inverse=True))
    if len(classes.values) < 2:
        raise InputError(
            f"{table.name}: {_target(table)} is {classes.names[0]!r} in every row, and at least two classes "
            "are needed. Choose another column with --target."
        )
    return classes


def settle_task(table: Table, classes: Classes, asked: Task | None, named: tuple[str, ...]) -> Task:
    """The task asked for, if possible, or else the one that the source, the target or `named` imply."""
    values = classes.values
    numeric = values.dtype.kind in "iuf"
    by_class: Task = "binary" if len(values) == 2 else "multiclass"
    if asked is None:
        if named:
            return "regression" if numeric and _key(named[0]) in HALVES else by_class
        quantity = numeric and len(values) > 2 and (len(values) > MAX_CODED_CLASSES or (values % 1).any())
        return table.task or ("regression" if quantity else by_class)
    if asked not in get_args(Task):
        raise InputError(f"There is no task {asked!r}. {suggest(asked, get_args(Task))}")
    if asked == "regression" and not numeric:
        raise InputError(
            f"{table.name}: regression needs numbers, but {_target(table)} holds text such as "
            f"{classes.names[-1]!r}. Use --task {by_class}."
        )
    if asked == "binary" and len(values) > 2 and not named:
        raise InputError(
            f"{table.name}: {_target(table)} has {len(values):,} classes, not two. "
            "Name the anomalous ones with --anomaly, or use --task multiclass."
        )
    return asked


def _split_values(
    table: Table, classes: Classes, named: tuple[str, ...]
) -> tuple[Mask, tuple[str, ...], str]:
    """Cut at the median. The rows tied there go where the split is more even, or else low."""
    at_most = np.cumsum(classes.sizes)[:-1]
    unevenness = np.abs(2 * at_most - len(table.X))
    cut = np.flatnonzero(unevenness == unevenness.min())[-1]
    high = np.arange(len(classes.values)) > cut
    if not named:
        half = "high" if _anomalous_side(table, classes, high)[-1] else "low"
    elif len(named) == 1 and _key(named[0]) in HALVES:
        half = str(_key(named[0]))
    else:
        raise InputError(
            f"{table.name}: for regression, --anomaly is 'low' or 'high'. "
            "To name values of the target, use --task multiclass."
        )
    threshold = _between(*classes.values[cut : cut + 2].tolist())
    if half == "high":
        return high, (half,), f"above {threshold}"
    return ~high, (half,), f"at most {threshold}"


def _between(low: float, high: float) -> str:
    """A short number that is at least `low` and below `high`, so that it splits the rows as `low` does."""
    rounded = (float(f"{end:.{digits}g}") for digits in range(4, 17) for end in (low, high))
    return _name(low if low % 1 == 0 else next((cut for cut in rounded if low <= cut < high), low))


def _split_classes(
    table: Table, classes: Classes, named: tuple[str, ...], seed: int
) -> tuple[Mask, tuple[str, ...], str]:
    names = classes.names
    if named:
        chosen, why = _named_classes(table, names, named), ""
    elif len(names) == 2:
        chosen, why = _anomalous_side(table, classes, np.array([False, True])), ""
    elif len(names) <= MAX_CLASSES:
        side = confusing_partition(standardise(table), classes.of_row, seed)
        chosen, why = _anomalous_side(table, classes, side), " (the classes most confused with the rest)"
    else:
        raise InputError(
            f"{table.name}: {_target(table)} has {len(names):,} classes, and the limit is {MAX_CLASSES}. "
            "Choose another column with --target, name the anomalous classes with --anomaly, "
            "or use --task regression for a quantity."
        )
    picked = tuple(name for name, taken in zip(names, chosen, strict=True) if taken)
    return chosen, picked, joined(picked, "or") + why


def _named_classes(table: Table, names: list[str], named: tuple[str, ...]) -> Mask:
    keys = [_key(name) for name in names]
    for name in named:
        if _key(name) not in keys:
            raise InputError(f"{table.name}: {_target(table)} is never {name!r}. {suggest(name, names)}")
    wanted = {_key(name) for name in named}
    return np.array([key in wanted for key in keys])


def _anomalous_side(table: Table, classes: Classes, side: Mask) -> Mask:
    """`side` or its complement: the one with fewer rows or, failing that, more variance."""
    rows = side[classes.of_row]
    if 2 * rows.sum() != len(rows):
        return side if 2 * rows.sum() < len(rows) else ~side
    X = standardise(table)
    return side if X[rows].var(axis=0).sum() >= X[~rows].var(axis=0).sum() else ~side


def _target(table: Table) -> str:
    return repr(table.target_name) if table.target_name else "the target"


def _name(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _key(name: str) -> str | Decimal:
    """What two spellings of one class share, whatever their case, spaces or form of number."""
    text = "".join(name.split()).casefold()
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text
