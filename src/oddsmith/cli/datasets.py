"""`oddsmith datasets`"""

from pathlib import Path

from cyclopts import App

from oddsmith.cli.terminal import say, show_table
from oddsmith.errors import InputError, suggest
lazy from oddsmith.datasets.adbench import adbench_files
lazy from oddsmith.datasets.catalogue import BUNDLED, CATALOGUE, stated_family
lazy from oddsmith.datasets.downloads import contents, whereabouts

datasets = App(name="datasets", help="List the catalogue's data sets, or fetch some.")


@datasets.default
def _list(*names: str, data_dir: Path | None = None) -> None:
    """List the catalogue's data sets, or fetch some.

    Parameters
    ----------
    names
        Describe only these.
    data_dir
        A folder that already holds the files of the large sets, or their zips.
    """
    _check(names, list(CATALOGUE))
    rows = []
    for name in dict.fromkeys(names or CATALOGUE):
        entry = CATALOGUE[name]
        say(name, "bold")
        for line in entry.description:
            say(f"  {line}")
        say(f"  {entry.citation} Licence: {entry.licence}.", "dim")
        where = whereabouts(name, data_dir)
        rows.append((name, f"{entry.rows:,}", entry.features, entry.task, stated_family(name), where))
    show_table(["name", "rows", "features", "task", "family", "where"], rows, left=(0, 3, 4, 5))
    if not names:
        say(f"{len(BUNDLED)} of the {len(CATALOGUE)} ship with the package. Sets of one family count as one.")
        say("The source `adbench` stands for ADBench's 47 classical files, which are downloaded.")


@datasets.command
def fetch(name: str, /, *more: str, data_dir: Path | None = None) -> None:
    """Download and check data sets, for later use without a network.

    Parameters
    ----------
    name
        A name from the catalogue, "all" for the whole catalogue, or "adbench".
    more
        Further names.
    data_dir
        A folder that already holds some of the files or their zips.
    """
    _check((name, *more), [*CATALOGUE, "adbench", "all"])
    names = [*(CATALOGUE if given == "all" else [given]) for given in (name, *more)]
    failures = []
    for wanted in dict.fromkeys(names):
        try:
            if wanted == "adbench":
                say(f"adbench: ready ({len(adbench_files(data_dir))} files)")
                continue
            if not CATALOGUE[wanted].bundled:
                contents(wanted, data_dir)
            say(f"{wanted}: ready ({whereabouts(wanted, data_dir)})")
        except InputError as error:
            failures.append(f"{wanted}: {error}")
    if failures:
        raise InputError("\n".join(failures))


def _check(names: tuple[str, ...], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"The catalogue has no {name!r}. {suggest(name, known)}")
