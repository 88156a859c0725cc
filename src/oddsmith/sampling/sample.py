"""Draw one benchmark from a parentset."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np

from oddsmith.errors import InputError, suggest
from oddsmith.numerics.seeds import derive_seed
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.as_is import draw_as_is
from oddsmith.sampling.benchmark import Benchmark, Infeasible
from oddsmith.sampling.designs import DESIGNS, check_setting
from oddsmith.sampling.injected import draw_injected
from oddsmith.sampling.specs import (
    IRRELEVANCES,
    AsIsSpec,
    InjectedSpec,
    Spec,
    TargetedSpec,
    ThesisSpec,
    WorkshopSpec,
)
from oddsmith.sampling.splits import Setting, with_split
from oddsmith.tables.scaling import Scaling
lazy from oddsmith.sampling.irrelevance import estimated_columns, nearest_columns
lazy from oddsmith.sampling.pool import pool_of
lazy from oddsmith.sampling.targeted import draw_targeted
lazy from oddsmith.sampling.thesis import draw_thesis
lazy from oddsmith.sampling.workshop import draw_workshop

ScalingName = Literal["z-scored", "min-max", "none"]


def sample(
    parent: Parentset,
    spec: Spec,
    seed: int = 0,
    *,
    replicate: int = 0,
    max_size: int | None = 6000,
    min_size: int = 50,
    setting: Setting | None = None,
    train_share: float = 0.5,
    scaling: ScalingName | None = None,
    copies_together: bool = True,
) -> Benchmark:
    """Draw a benchmark that meets a spec.

    The same parentset, spec, seed and replicate always give the same benchmark.

    Parameters
    ----------
    parent
        The rows to draw from, as `prepare` gives them.
    spec
        What to ask for: a `TargetedSpec`, `ThesisSpec`, `WorkshopSpec` or `InjectedSpec`.
    seed
        The seed of the draw and of the split.
    replicate
        The number of a further draw with the same seed.
    max_size
        The most rows, or None for no limit.
    min_size
        The fewest rows of a targeted, thesis or workshop benchmark.
    setting
        "static" trains and tests on all rows. "inductive" trains on a share of each class and tests on the
        rest. "clean" trains on a share of the nominals alone. The default is "static", or "inductive" for
        an `InjectedSpec`.
    train_share
        That share. A source that is used as it is, and comes with its own split, keeps that.
    scaling
        How to scale the columns, fitted on the training rows. By default an injected benchmark is
        z-scored, and the others keep the parentset's scale.
    copies_together
        Whether identical rows stay on one side of the split.

    Returns
    -------
    Benchmark

    Raises
    ------
    Infeasible
        If the parentset cannot meet the spec. The message gives the reason.

    Examples
    --------
    >>> parent = oddsmith.prepare("concrete")
    >>> spec = oddsmith.TargetedSpec(difficulty=0.25, frequency=0.05, size=400)
    >>> benchmark = oddsmith.sample(parent, spec, setting="clean")
    >>> benchmark
    <Benchmark of concrete: 400 rows, 20 anomalies, 8 + 0 features>
    >>> int(benchmark.y[benchmark.train].sum()), int(benchmark.y[benchmark.test].sum())
    (0, 20)
    """
    _check_kinds(parent, spec, scaling)
    _check_numbers(replicate, max_size, min_size, train_share)
    design = DESIGNS[spec.design]
    if setting is None and design.settings[0] == "static" and (train_share != 0.5 or not copies_together):
        raise InputError('train_share and copies_together need a split: add setting="inductive" or "clean".')
    setting, scaling_name = setting or design.settings[0], scaling or design.scaling
    check_setting(spec, setting)
    max_size = max_size or 2 * len(parent.y) + min_size

    if isinstance(spec, InjectedSpec):
        draw_seed = derive_seed(seed, parent.seed_key, spec.design, replicate)
        benchmark = draw_injected(parent, spec, draw_seed, max_size, train_share, copies_together)
        # Scaling on the nominals alone, in one order, keeps the test rows the same at every contamination.
        nominals = benchmark.train[benchmark.y[benchmark.train] == 0]
        scaled_on = nominals[np.argsort(benchmark.rows[nominals])]
    else:
        if parent.y.all() or not parent.y.any():
            raise Infeasible("too_few_rows", "The parentset needs both nominals and anomalies.")
        draw_seed = derive_seed(seed, parent.seed_key, spec.key, replicate)
        rng = np.random.default_rng(draw_seed)
        if isinstance(spec, AsIsSpec):
            benchmark = Benchmark(parent, draw_as_is(parent, rng, max_size))
        else:
            benchmark = _draw_by_difficulty(parent, spec, rng, replicate, max_size, min_size)
        split_seed = derive_seed(draw_seed, "split")
        benchmark = with_split(benchmark, setting, split_seed, train_share, copies_together)
        scaled_on = benchmark.train
    if scaling_name == "none":
        return benchmark
    return replace(benchmark, scaling=Scaling.fit(scaling_name, benchmark.X[scaled_on]))


def _draw_by_difficulty(
    parent: Parentset,
    spec: ThesisSpec | WorkshopSpec | TargetedSpec,
    rng: np.random.Generator,
    replicate: int,
    max_size: int,
    min_size: int,
) -> Benchmark:
    if np.isnan(parent.difficulty).any():
        raise InputError(f"{parent.name} has no difficulties, which the {spec.design} design needs.")
    if max_size < min_size:
        raise InputError(
            f"max_size ({max_size}) is below min_size ({min_size}). Raise one or lower the other."
        )
    noise_seed = int(rng.integers(2**31))
    pool = pool_of(parent)
    if isinstance(spec, ThesisSpec):
        places, short = draw_thesis(pool, spec, rng, max_size, min_size)
        columns = estimated_columns(IRRELEVANCES[spec.fi], parent.X.shape[1])
        return Benchmark(parent, rng.permutation(pool.rows[places]), noise_seed, columns, short)
    if isinstance(spec, WorkshopSpec):
        places = draw_workshop(pool, spec, rng, replicate, max_size, min_size)
        return Benchmark(parent, rng.permutation(pool.rows[places]))
    rows = rng.permutation(pool.rows[draw_targeted(pool, spec, rng, max_size, min_size)])
    return Benchmark(parent, rows, noise_seed, nearest_columns(parent, rows, noise_seed, spec.irrelevance))


def _check_kinds(parent: object, spec: object, scaling: str | None) -> None:
    if not isinstance(parent, Parentset):
        raise InputError(f"sample needs a Parentset, not a {type(parent).__name__}. Make one with prepare.")
    if not isinstance(spec, Spec):
        raise InputError(
            f"sample needs a TargetedSpec, ThesisSpec, WorkshopSpec or InjectedSpec, not {spec!r}."
        )
    if scaling not in (None, *get_args(ScalingName)):
        raise InputError(f"There is no scaling {scaling!r}. {suggest(str(scaling), get_args(ScalingName))}")


def _check_numbers(replicate: int, max_size: int | None, min_size: int, train_share: float) -> None:
    counts = [("replicate", replicate, 0), ("min_size", min_size, 0)]
    if max_size is not None:
        counts.append(("max_size", max_size, 4))
    for name, value, least in counts:
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if not isinstance(train_share, Real) or not 0 < train_share < 1:
        raise InputError(f"train_share must be a number between 0 and 1, not {train_share!r}.")
