"""The `oddsmith` command: arguments, progress and messages, with no logic of its own."""

import sys
import warnings
from importlib import import_module
from io import TextIOWrapper

from cyclopts import App
from rich.text import Text

from oddsmith import __version__
from oddsmith.cli.terminal import stderr
from oddsmith.errors import OddsmithError

app = App(
    name="oddsmith", version=__version__, help="Which anomaly detector works, and on what kind of problem?"
)

COMMANDS = [
    "run",
    "generate",
    "status",
    "verify",
    "report",
    "export",
    "inspect",
    "datasets",
    "detectors",
    "audit",
    "fit",
    "recommend",
    "score",
]
for order, name in enumerate(COMMANDS):
    app.command(getattr(import_module(f"oddsmith.cli.{name}"), name), name=name)
    app[name].sort_key = order


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"  # without our file and line
    if isinstance(sys.stdout, TextIOWrapper):  # a file or pipe on Windows has no Δ, nor most users' names
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(sys.argv[1:])
    except (OddsmithError, OSError) as error:
        stderr.print(Text.assemble(("Error: ", "bold red"), str(error)), soft_wrap=True)
        sys.exit(1)
