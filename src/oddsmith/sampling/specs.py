"""What can be asked of a benchmark: one kind of spec for each design, and grids of them."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import product
from numbers import Real
from typing import Any, ClassVar, get_args

import numpy as np

from oddsmith.errors import InputError, suggest

# The thesis's levels (section 3.5), by number. A range of difficulty is closed on the left.
DIFFICULTY_RANGES = ((0.0, math.inf), (0.0, 1 / 6), (1 / 6, 1 / 3), (1 / 3, 1 / 2), (1 / 2, math.inf))
CLUSTEREDNESS_SIGNS = (0, -1, 1)
IRRELEVANCES = (1.0, 1.2, 1.5, 2.0)
FREQUENCIES = (None, 0.001, 0.005, 0.01, 0.05, 0.1)
BUCKETS = ("easy", "medium", "hard", "very hard")  # the workshop's names for the ranges 1 to 4
DIFFICULTY_TOLERANCE = 0.02  # in the targeted design
CLUSTEREDNESS_TOLERANCE = 0.1
KINDS = ("real", "local", "global", "dependency", "cluster")  # of injected anomalies

Asked = dict[str, str | float | None]  # columns of `Study.benchmarks`
_NUMBERS = ("asked_difficulty", "asked_clusteredness", "asked_irrelevance", "asked_frequency")
_NOTHING_ASKED: Asked = dict.fromkeys(("pd", "nc", "fi", "rf", *_NUMBERS))


@dataclass(frozen=True)
class ThesisSpec:
    """A level of each of the thesis's four problem dimensions. Level 0 leaves one to the data.

    Parameters
    ----------
    pd
        Point difficulty. Levels 1 to 4 put the mean of all rows under 1/6, 1/3 or 1/2, or above that.
    nc
        Clusteredness: 1 for scattered anomalies and 2 for clustered ones.
    fi
        Feature irrelevance. Levels 1 to 3 add columns of noise that lengthen distances about 1.2, 1.5
        or 2 times.
    rf
        Relative frequency. At levels 1 to 5, the anomalies are 0.1%, 0.5%, 1%, 5% or 10% of the rows.

    Examples
    --------
    >>> oddsmith.ThesisSpec(pd=2, nc=1, rf=4).key
    'pd2-nc1-fi0-rf4'
    """

    design: ClassVar[str] = "thesis"
    pd: int = 0
    nc: int = 0
    fi: int = 0
    rf: int = 0

    def __post_init__(self) -> None:
        _settle_choices(self)

    @property
    def key(self) -> str:
        return f"pd{self.pd}-nc{self.nc}-fi{self.fi}-rf{self.rf}"

    def asked(self) -> Asked:
        numbers = {"asked_irrelevance": IRRELEVANCES[self.fi], "asked_frequency": FREQUENCIES[self.rf]}
        return _NOTHING_ASKED | vars(self) | numbers


@dataclass(frozen=True)
class WorkshopSpec:
    """The 2013 design: anomalies from one bucket of difficulty, picked close together or far apart.

    Parameters
    ----------
    difficulty
        "easy", "medium", "hard" or "very hard".
    clustered
        Whether the anomalies are picked close together.
    frequency
        The anomalies' share of the rows: 0.001, 0.005, 0.01, 0.05 or 0.1.

    Examples
    --------
    >>> oddsmith.WorkshopSpec("hard", clustered=True).key
    'hard-clustered-f0.01'
    """

    design: ClassVar[str] = "workshop"
    difficulty: str = "easy"
    clustered: bool = False
    frequency: float = 0.01

    def __post_init__(self) -> None:
        if isinstance(self.difficulty, str):
            object.__setattr__(self, "difficulty", self.difficulty.replace("_", " ").replace("-", " "))
        _settle_choices(self)

    @property
    def pd(self) -> int:
        return 1 + BUCKETS.index(self.difficulty)

    @property
    def key(self) -> str:
        spread = "clustered" if self.clustered else "scattered"
        return f"{self.difficulty.replace(' ', '-')}-{spread}-f{self.frequency}"

    def asked(self) -> Asked:
        return ThesisSpec(self.pd, 1 + self.clustered, 0, FREQUENCIES.index(self.frequency)).asked()


@dataclass(frozen=True)
class TargetedSpec:
    """Numbers to hit. None, or "free" where a file cannot say None, leaves one to the data.

    Parameters
    ----------
    difficulty
        The anomalies' mean point difficulty, from 0 to 1, met within 0.02.
    clusteredness
        log(nominal variance / anomaly variance), met within 0.1. Above 0, the anomalies are the tighter.
    irrelevance
        The factor by which added columns of noise lengthen distances, met within 3% or one column.
    frequency
        The anomalies' share of the rows, met to the nearest row.
    size
        The number of rows. It overrides `max_size` and `min_size`.

    Examples
    --------
    >>> oddsmith.TargetedSpec(difficulty=0.25, frequency=0.05).key
    'd0.25_i1.0_f0.05'
    """

    design: ClassVar[str] = "targeted"
    difficulty: float | None = None
    clusteredness: float | None = None
    irrelevance: float = 1.0
    frequency: float = 0.01
    size: int | None = None

    def __post_init__(self) -> None:
        _settle_number(self, "difficulty", 0, 1, free=True)
        _settle_number(self, "clusteredness", -20, 20, free=True)
        _settle_number(self, "irrelevance", 1, 20)
        _settle_number(self, "frequency", 1e-6, 0.5)
        _settle_number(self, "size", 4, 10**9, free=True, whole=True)

    @property
    def key(self) -> str:
        values = zip("dcifn", astuple(self), strict=True)
        return "_".join(f"{letter}{value}" for letter, value in values if value is not None)

    def asked(self) -> Asked:
        return _NOTHING_ASKED | {name: getattr(self, name.removeprefix("asked_")) for name in _NUMBERS}


@dataclass(frozen=True)
class AsIsSpec:
    """The parentset with its own anomalies: for a file that is already a benchmark."""

    design: ClassVar[str] = "as-is"
    key: ClassVar[str] = "as-is"

    def asked(self) -> Asked:
        return dict(_NOTHING_ASKED)


@dataclass(frozen=True)
class InjectedSpec:
    """Real nominals with anomalies of a chosen kind, split into training and test rows.

    Parameters
    ----------
    kind
        "real" for the source's own anomalies, or a synthetic kind: "local", "global", "dependency" or
        "cluster".
    strength
        How far synthetic anomalies depart from the nominals. 1 is ADBench's setting, and less is harder.
        Real anomalies always have strength 1.
    contamination
        The anomalies' share of the training rows, before they are copied. A tenth of the test rows are
        anomalies, whatever this is.
    copies
        How many times each of the training anomalies occurs.

    Examples
    --------
    >>> oddsmith.InjectedSpec("global", strength=0.5, contamination=0).key
    'global_s0.5_c0.0_x1'
    """

    design: ClassVar[str] = "injected"
    kind: str = "local"
    strength: float = 1.0
    contamination: float = 0.05
    copies: int = 1

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"There is no kind of anomaly {self.kind!r}. {suggest(str(self.kind), KINDS)}")
        _settle_number(self, "strength", 0.001, 100)
        _settle_number(self, "contamination", 0, 0.5)
        _settle_number(self, "copies", 1, 100, whole=True)
        if self.kind == "real":
            object.__setattr__(self, "strength", 1.0)

    @property
    def key(self) -> str:
        return f"{self.kind}_s{self.strength}_c{self.contamination}_x{self.copies}"

    def asked(self) -> Asked:
        return _NOTHING_ASKED | {f"asked_{name}": value for name, value in vars(self).items()}


Spec = ThesisSpec | WorkshopSpec | TargetedSpec | AsIsSpec | InjectedSpec

_SPECS = {kind.design: kind for kind in get_args(Spec)}
_GRIDS: dict[str, dict[str, Sequence[Any]]] = {
    "thesis": {"pd": range(5), "nc": range(3), "fi": range(4), "rf": range(6)},
    "workshop": {"difficulty": BUCKETS, "clustered": (False, True), "frequency": FREQUENCIES[1:]},
    "targeted": {
        "difficulty": (0.1, 0.25, 0.42, 0.6),
        "clusteredness": (-0.7, 0.0, 0.7, 1.4),
        "irrelevance": IRRELEVANCES,
        "frequency": FREQUENCIES[1:],
        "size": (None,),
    },
    "as-is": {},
    "injected": {"kind": KINDS, "strength": (1,), "contamination": (0.05,), "copies": (1,)},
}
MAX_SPECS = 100_000


def grid(design: str, **values: Any) -> list[Spec]:
    """Every combination of a design's default values. A keyword gives one field's value or values."""
    if design not in _GRIDS:
        raise InputError(f"There is no design {design!r}. {suggest(str(design), _GRIDS)}")
    lists = dict(_GRIDS[design])
    for name, given in values.items():
        if name not in lists:
            raise InputError(f"The {design} design has no field {name!r}. {suggest(name, lists)}")
        lists[name] = list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]
        if not lists[name]:
            raise InputError(f"The list of values for {name} is empty. Give one, or leave {name} out.")
    count = math.prod(map(len, lists.values()))
    if count > MAX_SPECS:
        raise InputError(f"The grid has {count:,} specs and the limit is {MAX_SPECS:,}. Give fewer values.")
    return list(dict.fromkeys(_SPECS[design](*chosen) for chosen in product(*lists.values())))


def balanced(specs: Sequence[Spec], count: int, seed: int) -> list[Spec]:
    """`count` of one grid's specs, using each level, and then each pair of levels, as evenly as it can.

    They are picked one at a time, so a larger count keeps the specs of a smaller one.
    """
    if count >= len(specs):
        return list(specs)
    shuffled = [specs[place] for place in np.random.default_rng(seed).permutation(len(specs))]
    levels = np.array([[repr(value) for value in astuple(spec)] for spec in shuffled])
    levels = np.unique(levels, return_inverse=True)[1].reshape(levels.shape)
    shared_levels, shared_pairs = np.zeros((2, len(specs)))
    picked = []
    for _ in range(count):
        least_used = np.flatnonzero(shared_levels == shared_levels.min())
        place = least_used[shared_pairs[least_used].argmin()]
        picked.append(shuffled[place])
        in_common = (levels == levels[place]).sum(axis=1)
        shared_levels += in_common
        shared_pairs += in_common * (in_common - 1)
        shared_levels[place] = np.inf
    return picked


# Each field is stored in one form (2, never 2.0 or np.int64(2)), because keys and seeds are made from it.


def _settle_choices(spec: ThesisSpec | WorkshopSpec) -> None:
    for name, choices in _GRIDS[spec.design].items():
        value = getattr(spec, name)
        if not np.isscalar(value) or value not in choices:
            raise InputError(
                f"In the {spec.design} design, {name} must be one of {', '.join(map(repr, choices))}, "
                f"not {value!r}. The targeted design takes any number."
            )
        object.__setattr__(spec, name, choices[choices.index(value)])


def _settle_number(
    spec: Spec, name: str, low: float, high: float, free: bool = False, whole: bool = False
) -> None:
    value: Any = getattr(spec, name)
    if free and (value is None or str(value) == "free"):
        settled = None
    elif isinstance(value, Real) and low <= float(value) <= high and not (whole and value % 1):
        settled = round(value) if whole else float(f"{value + 0.0:.12g}")  # a sweep's 0.1 + 0.2 is 0.3
    else:
        number = "a whole number" if whole else "a number"
        otherwise = ' or "free"' if free else ""
        raise InputError(
            f"In the {spec.design} design, {name} must be {number} from {low:,} to {high:,}{otherwise}, "
            f"not {value!r}."
        )
    object.__setattr__(spec, name, settled)
