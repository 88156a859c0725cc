"""Detectors as text, such as `lof(k=20)` or `mine=detector.py:score`."""

import ast
import re
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from oddsmith.detectors.registry import BUILT_IN
from oddsmith.errors import InputError, suggest
from oddsmith.plugins.adapters import looks_like_detector
from oddsmith.plugins.loading import import_module, run_file
from oddsmith.plugins.pyod_models import PYOD_MODELS

_PATTERN = re.compile(
    r"""(?:(?P<name>[^=:(/\\]+)=)?  # mine=
    (?P<place>.*?\.py:[\w.]+|[^(]+?)  # a folder's name may hold brackets
    \s*(?:\((?P<params>.*)\))?""",
    re.VERBOSE | re.DOTALL,
)
_FORMS = "Give a name from `oddsmith detectors`, file.py:Object or package.module:Object, as in 'lof(k=20)'."


class DetectorText(NamedTuple):
    name: str  # empty unless the text starts with NAME=
    place: str
    params: dict[str, Any]


def parse(text: str) -> DetectorText:
    parts = _PATTERN.fullmatch(text.strip())
    if not parts:
        raise InputError(f"Cannot read the detector {text!r}. {_FORMS}")
    params = _parse_params(parts["params"] or "", text)
    return DetectorText((parts["name"] or "").strip(), parts["place"].strip(), params)


def home_of(reference: str | None) -> str:
    """The file or module in a reference; empty for a short name or a Python object."""
    parts = _PATTERN.fullmatch(reference or "")
    return parts["place"].rpartition(":")[0] if parts else ""


def with_params(stem: str, params: dict[str, Any]) -> str:
    return f"{stem}({', '.join(f'{key}={value!r}' for key, value in params.items())})" if params else stem


def locate(place: str) -> tuple[Any, str]:
    """The object that the text names (a short name stays a name), and that text without any folder."""
    home, colon, attribute = place.rpartition(":")
    if not colon:
        name = _short_name(place)
        return name, name
    from_file = home.endswith(".py")
    if from_file and not Path(home).expanduser().is_file():
        raise InputError(f"Cannot load detector {place}: there is no file {home}.")
    try:
        module = run_file(Path(home).expanduser().resolve()) if from_file else import_module(home)
        found = _attribute(module, attribute, home)  # which may be imported lazily
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {home} for detector {place}: {type(error).__name__}: {error}"
        ) from None
    if not looks_like_detector(found):
        raise InputError(
            f"{place} cannot be a detector: it is {found!r:.60}, which has no fit and cannot be called."
        )
    return found, f"{Path(home).name}:{attribute}"


def _attribute(module: ModuleType, dotted_name: str, home: str) -> Any:
    try:
        return attrgetter(dotted_name)(module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if looks_like_detector(value)]
        raise InputError(f"{home} has no {dotted_name!r}. {suggest(dotted_name, names)}") from None


def _short_name(word: str) -> str:
    names = [*BUILT_IN, *PYOD_MODELS]
    for name in names:
        if _letters(name) == _letters(word):
            return name
    if "." in word:
        meant = f"{word}:NAME" if word.endswith(".py") else ":".join(word.rsplit(".", 1))
        raise InputError(f"A colon goes before the detector's own name, as in {meant}.")
    raise InputError(f"There is no detector {word!r}. {suggest(word, names)} {_FORMS}")


def _letters(name: str) -> str:
    """`DeepSVDD`, `deep_svdd` and `deep-svdd` are one name."""
    return re.sub("[-_]", "", name.lower())


def _parse_params(text: str, whole: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"f({text})", mode="eval").body
        if not isinstance(call, ast.Call) or call.args or not all(keyword.arg for keyword in call.keywords):
            raise ValueError
        return {
            str(keyword.arg): ast.literal_eval(_BareWords().visit(keyword.value)) for keyword in call.keywords
        }
    except SyntaxError, ValueError, TypeError:
        raise InputError(
            f"Cannot read the parameters of {whole!r}. Write name=value, or name=[a, b] for a grid."
        ) from None


class _BareWords(ast.NodeTransformer):
    """Reads `method=mean` as text, since shells eat quotes."""

    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant({"true": True, "false": False}.get(node.id, node.id))
