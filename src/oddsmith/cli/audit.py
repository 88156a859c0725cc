"""`oddsmith audit`"""

from pathlib import Path
from typing import Annotated

from oddsmith.cli.options import PLAIN, Reading
from oddsmith.cli.terminal import say, show_table
from oddsmith.errors import InputError

_SHOWN = {
    "rows": "{:,}",
    "features": "{:,}",
    "frequency": "{:.2%}",
    "anomaly_difficulty": "{:.2f}",
    "clusteredness": "{:+.2f}",
}


def audit(
    *files: str,
    target: str | None = None,
    anomaly: Annotated[tuple[str, ...], PLAIN] = (),
    test: Path | None = None,
    out: Path | None = None,
    seed: int = 0,
    reading: Reading = None,
) -> None:
    """Is an existing labelled benchmark sound? Gives one line of verdict for each file.

    Parameters
    ----------
    files
        Labelled tables, or files of ADBench, ODDS, DAMI, Emmott or Pevny.
    target
        The column of labels. Other suites' files need none.
    anomaly
        The class of the anomalies; repeat for several. The rarer class by default.
    test
        A test file, whose rows are looked for in the file audited.
    out
        A new .csv or .json file for all the findings.
    seed
        For the oracle, the randomised detectors and the sample of a large file.
    """
    from oddsmith.study.audit import audit

    def tell(file: str, verdict: str) -> None:
        say(f"{file}: {verdict}")

    options = vars(reading) if reading else {}
    table = audit(files, target, test=test, anomaly=anomaly, seed=seed, out=out, on_verdict=tell, **options)
    done = table[table["error"] == ""].to_dict("records")
    if done:
        show_table(
            ["file", *(name.removeprefix("anomaly_") for name in _SHOWN)],
            ([Path(row["file"]).name, *(_SHOWN[n].format(row[n]) for n in _SHOWN)] for row in done),
        )
    if len(done) < len(table):
        raise InputError(f"{len(table) - len(done)} of {len(table)} files could not be audited; see above.")
