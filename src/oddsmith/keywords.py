"""Give a function the fields of a dataclass as its keywords, for `help()`, editors and type checkers."""

import ast
import inspect
from collections.abc import Callable
from functools import cache, wraps
from itertools import pairwise
from textwrap import indent
from typing import Any

from oddsmith.errors import InputError, suggest


def keywords_of[**Keywords, Options, Value](
    options: Callable[Keywords, Options],
) -> Callable[[Callable[[Options], Value]], Callable[Keywords, Value]]:
    """Turn `function(options)` into a function of the options' fields.

    Its docstring gains a Parameters section, from the fields' own docstrings, before its first section.
    """
    signature, docs = inspect.signature(options), field_docs(options)
    entries = "".join(f"{name}\n{indent(docs[name], '    ')}\n" for name in signature.parameters)

    def decorate(function: Callable[[Options], Value]) -> Callable[Keywords, Value]:
        @wraps(function)
        def call(*args: Keywords.args, **keywords: Keywords.kwargs) -> Value:
            for name in keywords.keys() - signature.parameters.keys():
                raise InputError(f"{function.__name__} has no option {name!r}. {suggest(name, docs)}")
            return function(options(*args, **keywords))

        returned = function.__annotations__["return"]
        prose, underline, sections = (inspect.getdoc(function) or "").partition("\n---")
        prose, _, first_title = prose.rpartition("\n")
        described: Any = call
        described.__doc__ = f"{prose}\nParameters\n----------\n{entries}\n{first_title}{underline}{sections}"
        described.__signature__ = signature.replace(return_annotation=returned)
        described.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        described.__annotations__["return"] = returned
        return call

    return decorate


@cache
def field_docs(options: Any) -> dict[str, str]:
    """The string under each field of a dataclass, inherited fields included."""
    docs: dict[str, str] = {}
    for base in reversed(options.__bases__):
        if base is not object:
            docs |= field_docs(base)
    definition: Any = ast.parse(inspect.getsource(options)).body[0]
    for field, below in pairwise(definition.body):
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
            docs[ast.unparse(field.target)] = inspect.cleandoc(ast.literal_eval(below.value))
    return docs
