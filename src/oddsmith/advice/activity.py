"""What is being done, shown only once it has taken a while."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

SECONDS_TO_FIRST_LINE = 1.0
SECONDS_BETWEEN_LINES = 5.0  # in a log; a terminal has one line that is redrawn

Announce = Callable[[str], None]


@contextmanager
def activity(first: str, shown: bool) -> Iterator[Announce]:
    """Yields a function that takes the text for the next step."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    if not shown:
        yield lambda text: None
    elif console.is_terminal:
        with console.status(Text(first)) as status:
            yield lambda text: status.update(Text(text))
    else:
        steps, finished = [first], threading.Event()

        def log() -> None:
            wait = SECONDS_TO_FIRST_LINE
            while not finished.wait(wait):
                console.print(f"{steps[-1]} ...", soft_wrap=True)
                wait = SECONDS_BETWEEN_LINES

        threading.Thread(target=log, daemon=True).start()
        try:
            yield steps.append
        finally:
            finished.set()
