"""Everything that a run is asked to do, settled and checked."""

from dataclasses import dataclass
from typing import Any

import psutil
from joblib import cpu_count

from oddsmith.detectors.plugins import Entrant
from oddsmith.errors import InputError
from oddsmith.execution.sandbox import Limits
from oddsmith.numerics.seeds import derive_seed
from oddsmith.sampling.specs import AsIsSpec, Spec, balanced
from oddsmith.store.ledger import Ledger
from oddsmith.study.config import REMEMBERED, Config, Source, settle
from oddsmith.study.inputs import Input, entrants_of, read_sources, remember, wanted_sources
from oddsmith.study.work import Rules

LEAST_GIGABYTES = 4


@dataclass(frozen=True)
class Plan:
    config: Config
    sources: list[Source]
    new: list[Input]
    specs: list[Spec]
    entrants: list[Entrant]

    @property
    def rules(self) -> Rules:
        return Rules(*(getattr(self.config, field) for field in Rules._fields))

    @property
    def jobs(self) -> int:
        return self.config.jobs or cpu_count()

    @property
    def limits(self) -> Limits:
        share = psutil.virtual_memory().total / 2**30 / self.jobs
        return Limits(self.config.timeout or None, self.config.memory or max(share, LEAST_GIGABYTES))

    def draws(self, parentset_digest: str, as_is: bool) -> list[tuple[Spec, range]]:
        """The specs asked of one parentset, each with its replicates."""
        if as_is:
            return [(AsIsSpec(), range(1))]
        # Each parentset takes its own part of the grid, so that together they cover more of it.
        seed = derive_seed(self.config.seed, parentset_digest)
        specs = balanced(self.specs, self.config.limit or len(self.specs), seed)
        return [(spec, range(self.config.replicates)) for spec in specs]

    def record(self) -> dict[str, Any]:
        remembered = {key: getattr(self.config, key) for key in REMEMBERED}
        return remembered | {"sources": [remember(source) for source in self.sources]}


def make_plan(said: Config, ledger: Ledger, scoring: bool) -> Plan:
    """Refuse what is wrong before anything is written, the quickest checks first."""
    stored = ledger.config()
    config = settle(said, stored)
    specs = config.specs()
    entrants = entrants_of(config, ledger.detectors())
    if scoring and not entrants:
        raise InputError("With --no-baselines there is no detector to run. Add one with --detector.")
    sources, new = read_sources(wanted_sources(config, stored), config, ledger.parentsets())
    return Plan(config, sources, new, specs, entrants)
