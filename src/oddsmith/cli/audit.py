"""`oddsmith audit`"""

from pathlib import Path
from typing import Annotated, Any

import oddsmith
from oddsmith.cli.options import PLAIN, Reading, given
from oddsmith.cli.terminal import say, show_table
from oddsmith.errors import InputError
from oddsmith.study.progress import Display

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
    data_dir: Path | None = None,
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
        The class of the anomalies; repeat for several. Needed where the classes leave it open.
    test
        A test file, whose rows are looked for in the file audited.
    out
        A new .csv or .json file for all the findings.
    seed
        For the difficulties, the randomised detectors and the sample of a large file.
    data_dir
        A folder that already holds the catalogue's files.
    """

    def tell(file: str, verdict: str) -> None:
        say(f"{file}: {verdict}")

    options: dict[str, Any] = {"anomaly": anomaly, "seed": seed, "data_dir": data_dir, **given(reading)}
    with Display().step("Auditing"):
        table = oddsmith.audit(files, target, test=test, out=out, on_verdict=tell, **options)
    done = table[table["error"] == ""].to_dict("records")
    if done:
        show_table(
            ["file", *(name.removeprefix("anomaly_") for name in _SHOWN)],
            ([Path(row["file"]).name, *(_SHOWN[n].format(row[n]) for n in _SHOWN)] for row in done),
        )
    for row in done:
        say(f"{Path(row['file']).name}: {row['labels']} {row['notes']}".strip(), "dim")
    if len(done) < len(table):
        raise InputError(f"{len(table) - len(done)} of {len(table)} files could not be audited; see above.")
