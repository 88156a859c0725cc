"""Pages from templates. Everything is escaped unless it is Markup."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from oddsmith import __version__
from oddsmith.report.cells import cells, duration, number
from oddsmith.report.style import svg
from oddsmith.wording import counted


def render(template: str, **values: Any) -> str:
    """Fill a file of templates/. Call it inside `house_style()` if the page has pictures."""
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("oddsmith.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__)
    environment.filters.update(cells=cells, counted=counted, duration=duration, number=number, svg=svg)
    return environment
