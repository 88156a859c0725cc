"""How a study's detectors were trained and scored, in the words of the field."""

from oddsmith.analysis.selection import Selection
from oddsmith.wording import counted

_SETTINGS = {
    "static": "Transductive setting (static): each detector scores the same unlabelled rows that it was "
    "fitted on, anomalies included.",
    "inductive": "Unsupervised setting (inductive): each detector is fitted on unlabelled rows, anomalies "
    "included, and scores other rows.",
    "clean": "One-class setting (clean): each detector is fitted on normal rows alone, and scores other "
    "normal rows and the anomalies.",
}


def setting(selection: Selection) -> str:
    return _SETTINGS[selection.study.config["setting"]]


def protocol(selection: Selection) -> str:
    """What a paper's caption must state for the results to be compared with others."""
    sentences = [selection.design.summary, setting(selection), _split(selection), _scaling(selection)]
    built = selection.built
    if len(built):
        whole = built["parentset"].map(selection.parentsets.set_index("parentset")["rows"])
        if selection.dimensions:
            sentences.append(f"Benchmarks have up to {built['rows'].max():,} rows.")
        elif (built["rows"] < whole).any():
            sentences.append(f"Larger data sets are sampled to {built['rows'].max():,} rows.")
        if not selection.design.needs_oracle:
            sentences.append(f"{counted(built['replicate'].nunique(), 'seed')} each.")
    if selection.study.config.get("preset") == "standard":
        sentences.append("The benchmarks follow oddsmith’s standard suite.")
    return " ".join(sentence for sentence in sentences if sentence)


def _scaling(selection: Selection) -> str:
    if selection.design.needs_oracle:
        return "Columns are z-scored over each whole data set."
    scaling = selection.study.config["scaling"]
    return "" if scaling == "none" else f"Columns are scaled ({scaling}) on the training rows."


def _split(selection: Selection) -> str:
    config, parentsets = selection.study.config, selection.parentsets
    if config["setting"] == "static":
        return ""
    own = parentsets["own_split"][parentsets["parentset"].isin(selection.designed["parentset"])]
    if own.all():
        return "Each data set keeps its own train/test split."
    design_adds_anomalies = any(dimension.name == "contamination" for dimension in selection.dimensions)
    rows = "normal rows" if config["setting"] == "clean" or design_adds_anomalies else "rows"
    exception = f", except in {counted(int(own.sum()), 'data set')} with a given split" if own.any() else ""
    return f"Training takes a random {100 * config['train_share']:g}% of the {rows}{exception}."
