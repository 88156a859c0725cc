"""Weka's ARFF, with the marks of DAMI's benchmarks."""

import re
from pathlib import Path

import arff
import pandas as pd

from oddsmith.tables.cells import Cells, column_names, numbered
from oddsmith.tables.options import ReadOptions, check_size
from oddsmith.tables.suites import as_suite
from oddsmith.tables.text import encoding_of

_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I | re.M)
_WEIGHT = re.compile(r",[ \t]*\{[\d.]+\}[ \t]*$", re.M)


def read_arff(path: Path, options: ReadOptions) -> Cells:
    text = path.read_text(options.encoding or encoding_of(path.read_bytes())).removeprefix("\ufeff")
    declared = _ATTRIBUTE.findall(text)
    names = column_names(name.strip("'\"").replace("\\'", "'") for name, _ in declared)
    text, weights = _WEIGHT.subn("", _ATTRIBUTE.sub(_simplified, text))
    content = arff.loads(text)
    check_size(len(content["data"]), len(names))
    kinds = zip(names, content["attributes"], strict=True)
    nominal = {name: kind for name, (_, kind) in kinds if isinstance(kind, list)}
    frame = numbered(pd.DataFrame(content["data"], columns=names))
    notes = ("Ignored the rows' weights.",) if weights else ()
    cells = Cells(frame, notes, categorical=tuple(nominal))
    for name, labels in nominal.items():
        if name.lower() == "outlier" and {label.lower() for label in labels} == {"yes", "no"}:
            ids = tuple(other for other in names if other.lower() == "id")
            return as_suite(cells, name, max(labels, key=str.lower), not_features=ids)
    return cells


def _simplified(attribute: re.Match[str]) -> str:
    """liac-arff refuses dates, ranges and some quoted names, and cuts the fractions off integers."""
    kind = attribute[2].strip()
    if kind.startswith("{"):
        kind = "{" + kind[1:].rpartition("}")[0].strip() + "}"
    else:
        kind = "numeric" if kind.lower().startswith(("numeric", "real", "integer")) else "string"
    return f"@attribute a{attribute.start()} {kind}"
