"""How often the benchmarks pass the test against chance (thesis, Tables 6.1-6.5, F.1 and F.2)."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from oddsmith.analysis.acceptance import LEVELS, Judges
from oddsmith.analysis.dimensions import NAMES, dimensions
from oddsmith.analysis.exhibit import Exhibit, Noted, Unsupported, attempt
from oddsmith.store.study import Study

_RATES = "The share of benchmarks on which the best detector beats a random ranking: in AUC, in AP, in both."


def acceptance_tables(study: Study, seen: pd.DataFrame, panel: Judges) -> Iterator[Exhibit]:
    seen = seen[(seen["design"] != "as-is") & seen["best_auc_p"].notna()]
    tested = seen.drop_duplicates("benchmark")

    def by_level() -> Noted:
        rates = {f"p < {level}": _passes(tested, "best_", level).mean() for level in LEVELS}
        frame = pd.DataFrame(rates).T.reset_index(names="significance")
        frame.insert(1, "benchmarks", len(tested))
        return frame, panel.sentence

    def by(column: str, name: str, labels: dict[str, str]) -> Noted:
        groups = _passes(tested, "best_").groupby(tested[column], sort=name != "parentset")
        frame = groups.mean().rename(index=labels)
        frame.insert(0, "benchmarks", groups.size().to_numpy())
        return frame.reset_index(names=name).astype({name: str}), ""

    def by_detector() -> Noted:
        accepted = _passes(seen, "best_")
        if not accepted["both"].any():
            raise Unsupported("No benchmark was accepted.")
        rates = _passes(seen, "").astype(float).where(accepted).groupby(seen["detector"]).mean()
        return rates.reindex(study.detectors["detector"]).dropna().reset_index(), ""

    yield attempt("acceptance", "Acceptance by significance level (Table 6.1)", _RATES, by_level)
    for dimension in dimensions(study):
        yield attempt(
            f"acceptance-{dimension.name}",
            f"Acceptance by {dimension.name} (Table 6.{2 + NAMES.index(dimension.name)})",
            _RATES,
            partial(by, dimension.level, "level", dimension.labels),
        )
    title = "Acceptance by parentset (Table F.1)"
    yield attempt("acceptance-parentset", title, _RATES, partial(by, "parentset", "parentset", {}))
    yield attempt(
        "acceptance-detector",
        "How often each detector beats chance (Table F.2)",
        "Of the benchmarks accepted in that metric on which the detector was run, the share on which it "
        "beats a random ranking by itself. A failure counts as not beating it.",
        by_detector,
    )


def _passes(seen: pd.DataFrame, prefix: str, level: float = LEVELS[-1]) -> pd.DataFrame:
    if seen.empty:
        raise Unsupported("No generated benchmark has a result.")
    auc, ap = seen[f"{prefix}auc_p"] <= level, seen[f"{prefix}ap_p"] <= level
    return pd.DataFrame({"auc": auc, "ap": ap, "both": auc & ap})
