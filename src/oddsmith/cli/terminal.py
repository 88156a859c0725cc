"""Printing. Markup is off, so that users' names and values stay text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str = "", style: str | None = None) -> None:
    stdout.print(text, style=style, soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)) -> None:
    """Print rows under a header, with the columns at `left` set flush left and the others flush right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, title in enumerate(header):
        table.add_column(title, justify="left" if place in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    stdout.print(table)
