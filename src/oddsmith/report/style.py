"""What all figures share: colours, labels, a canvas, and the way out to SVG and PDF."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import cycle, zip_longest
from typing import Any, NamedTuple

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

INK, MUTED, FAINT, ACCENT = "#1d2430", "#5b6575", "#dfe3e9", "#33619e"
GREY, BACKGROUND = "#9aa2af", "#ccd1d9"  # for detectors that recede: with a name, and without
FONT_SIZE = 8.5
ROW = 0.21  # inches
PANEL = 4.4  # inches: one column of a paper, half the page on a laptop, and all of it on a phone

# Paul Tol's "muted" scheme for the thesis's ten, and stronger colours for the rest.
_BUILT_IN = {
    "tmd": "#8c8c8c",
    "knn": "#332288",
    "lof": "#44aa99",
    "abod": "#aa4499",
    "egmm": "#999933",
    "rkde": "#cc6677",
    "ocsvm": "#88ccee",
    "svdd": "#ddcc77",
    "loda": "#882255",
    "iforest": "#117733",
    "auto": "#0072b2",
    "dte-np": "#000000",
    "eif": "#e69f00",
}
_ADDED = [
    *("#d55e00", "#ee3377", "#33bbee", "#663333", "#5555ff", "#667700", "#aa7799", "#009e73"),
    *("#9966ff", "#bbcc33", "#ee8866", "#225555", "#ffaabb", "#6699cc", "#997700", "#cc3311"),
]
_SETTINGS: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "oddsmith",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_REFERENCE = re.compile(r'( id="|href="#|url\(#)')
_NEEDLESS = re.compile(r"""(?<=\.\d\d)\d+|font-family:[^;"]*;? ?| transform="rotate\(-?0 [^"]*\"""")


class Picture(NamedTuple):
    name: str  # safe as a file name
    title: str
    figure: Figure

    @property
    def wide(self) -> bool:
        """Whether it needs the page's whole width."""
        return self.figure.get_figwidth() > 1.3 * PANEL


def colours(detectors: Iterable[str]) -> dict[str, str]:
    """A colour for each detector. The built-ins keep theirs, and the first other gets the strongest."""
    spare = cycle(_ADDED)
    return {name: _BUILT_IN.get(name) or next(spare) for name in detectors}


def short_labels(names: Iterable[str], most: int = 44) -> list[str]:
    """Names on one line, with the long ones cut in such a way that no two become equal."""
    whole = ["".join(c if c.isprintable() else " " for c in name) for name in names]
    labels = []
    for name in whole:
        if len(name) <= most:
            labels.append(name)
            continue
        # Variants of one detector differ in a parameter, so show where this one parts from its nearest kin.
        shared = max((_shared_start(name, other) for other in whole if other != name), default=0)
        head, tail = most // 3, most - most // 3 - 2
        start = min(len(name) - tail, shared + 5 - tail if shared >= head else len(name))
        cut = name[: most - 1] if start <= head else f"{name[:head]}…{name[start : start + tail]}"
        if start + tail < len(name):
            cut += "…"
        labels.append(cut)
    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} #{at}" for at, label in enumerate(labels, 1)]


def _shared_start(a: str, b: str) -> int:
    return next(at for at, (x, y) in enumerate(zip_longest(a, b)) if x != y)


def inches(labels: Iterable[str]) -> float:
    """The width of the widest label."""
    return max(map(_points, labels), default=0) / 72


@lru_cache(maxsize=4096)
def _points(label: str) -> float:
    return text_to_path.get_text_width_height_descent(label, FontProperties(size=FONT_SIZE), False)[0]


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. The user's own matplotlib settings are neither used nor changed."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has more fonts than matplotlib
        yield


def canvas(
    height: float,
    width: float = PANEL,
    *,
    left: float = 0.55,
    right: float = 0.15,
    top: float = 0.1,
    bottom: float = 0.45,
) -> tuple[Figure, Axes]:
    """One axes of this height, with margins in inches. Automatic layout would draw everything twice."""
    width, tall = max(width, left + right + 0.5), height + top + bottom
    figure = Figure((width, tall))
    return figure, figure.add_axes((left / width, bottom / tall, 1 - (left + right) / width, height / tall))


def svg(picture: Picture) -> Markup:
    """The figure as an element of a page. Matplotlib has escaped the text in it."""
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    picture.figure.savefig(buffer, format="svg", metadata=no_metadata)
    body = buffer.getvalue().split("<svg ", 1)[1].split(">", 1)[1]
    # Figures share one page, so their ids must differ.
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    body = re.sub(r"<[^>]+>", lambda tag: _compact(tag[0], picture.name), body)
    body = re.sub(r">\s+<", "><", body)
    width, height = picture.figure.get_size_inches() * 72
    opening = '<svg viewBox="0 0 {0:.1f} {1:.1f}" style="--width:{0:.0f}px" role="img" aria-label="{2}">'
    return Markup(opening).format(width, height, picture.title) + Markup(body)


def _compact(tag: str, prefix: str) -> str:
    """A tag with its ids prefixed, and without the digits, spaces and fonts that no screen shows."""
    tag = _REFERENCE.sub(rf"\g<1>{prefix}-", tag)
    return " ".join(_NEEDLESS.sub("", tag).split())


def pdf(picture: Picture) -> bytes:
    buffer = io.BytesIO()
    picture.figure.savefig(buffer, format="pdf", metadata={"Title": picture.title, "CreationDate": None})
    return buffer.getvalue()
