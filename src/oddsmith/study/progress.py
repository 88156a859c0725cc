"""How far a stage has come: a bar on a terminal or in a notebook, plain lines in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.text import Text

SECONDS_TO_FIRST_LINE = 1
SECONDS_BETWEEN_LINES = 10

Announce = Callable[[str], None]


@dataclass
class StageProgress:
    total: int
    total_cost: float  # in any unit; it makes the time left honest when pieces differ in size
    outcome: str  # the word for the pieces that went wrong
    done: int = 0
    wrong: int = 0
    cost: float = 0
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        elapsed = time.monotonic() - self.started
        parts = [f"{self.done:,}/{self.total:,}"]
        if self.done == self.total:
            parts.append(f"in {rough_duration(elapsed)}")
        elif self.cost:
            left = elapsed * (self.total_cost / self.cost - 1)
            parts += [f"{self.done / elapsed:.3g}/s", f"{rough_duration(left)} left"]
        if self.wrong:
            parts.append(f"{self.wrong:,} {self.outcome}")
        return "  ".join(parts)


class Display:
    def __init__(self, shown: bool = True) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, quiet=not shown)
        can_redraw = find_spec("ipywidgets") if self._console.is_jupyter else self._console.is_terminal
        self._live = shown and can_redraw

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    @contextmanager
    def step(self, name: str) -> Iterator[Announce]:
        """Work that cannot be counted. Yields a function that takes the name of its next part."""
        if self._live:
            with self._console.status(Text(name)) as status:
                yield lambda text: status.update(Text(text))
        else:
            names = [name]
            with self._logging(lambda: f"{names[-1]} ..."):
                yield names.append

    @contextmanager
    def stage(
        self, name: str, total: int, outcome: str = "failed", total_cost: float | None = None
    ) -> Iterator[Callable[..., None]]:
        """Work that can. Yields `advance(count, wrong=0, cost=count)`."""
        stage = StageProgress(total, total_cost or total, outcome)
        columns = TextColumn(f"{name:<21}"), BarColumn(20), TextColumn("{task.description}")
        bar = Progress(*columns, console=self._console, disable=not total)
        task = bar.add_task(str(stage), total=stage.total_cost)

        def advance(count: int, wrong: int = 0, cost: float | None = None) -> None:
            stage.done += count
            stage.wrong += wrong
            stage.cost += count if cost is None else cost
            bar.update(task, completed=stage.cost, description=str(stage))

        with bar if self._live else self._logging(lambda: f"{name}: {stage}"):
            yield advance
        if total and not self._live:
            self.say(f"{name}: {stage}")

    @contextmanager
    def _logging(self, line: Callable[[], str]) -> Iterator[None]:
        finished = threading.Event()

        def log() -> None:
            seconds = SECONDS_TO_FIRST_LINE
            while not finished.wait(seconds):
                self.say(line())
                seconds = SECONDS_BETWEEN_LINES

        threading.Thread(target=log, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


def rough_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
