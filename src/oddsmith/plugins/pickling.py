"""Pickling a detector for a worker.

cloudpickle sends the code of a script or a notebook by value. It cannot yet send lazy imports, annotations
that only a type checker can evaluate, or all kinds of type parameter.
"""

import io
import pkgutil
import sys
from annotationlib import Format, ForwardRef, call_evaluate_function
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple

import cloudpickle

SUBMODULES = "_cloudpickle_submodules"  # among a pickled function's attributes: what to import with it


def dumps(thing: Any) -> bytes:
    file = io.BytesIO()
    Pickler(file).dump(thing)
    return file.getvalue()


def _reduce_alias(alias: TypeAliasType) -> Any:
    if alias.__module__ != "__main__":
        return alias.__name__
    text = call_evaluate_function(alias.evaluate_value, Format.STRING)
    return partial(TypeAliasType, type_params=alias.__type_params__), (alias.__name__, text)


_TYPE_REDUCERS: dict[type, Any] = {
    TypeAliasType: _reduce_alias,
    ForwardRef: lambda reference: (ForwardRef, (reference.__forward_arg__,)),  # it holds all the globals
    **dict.fromkeys([TypeVar, TypeVarTuple, ParamSpec], lambda each: (type(each), (each.__name__,))),
}


class Pickler(cloudpickle.Pickler):
    dispatch_table = cloudpickle.Pickler.dispatch_table.new_child(_TYPE_REDUCERS)

    def _dynamic_function_reduce(self, function: FunctionType) -> Any:
        """Send a function without its annotations, and with the lazy imports that it uses resolved."""
        bare = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        for name in ("name", "qualname", "module", "doc", "defaults", "kwdefaults", "dict"):
            setattr(bare, f"__{name}__", getattr(function, f"__{name}__"))
        reduction = super()._dynamic_function_reduce(bare)
        _, attributes = reduction[2]
        used = attributes["__globals__"]
        attributes[SUBMODULES] += _submodules(set(_names(function.__code__)), used)
        for name, value in used.items():
            if isinstance(value, LazyImportType):
                used[name] = value.resolve()
        return reduction


def _submodules(names: set[str], used: dict[str, Any]) -> list[Any]:
    """After `import a.b`, code names only a. cloudpickle misses a b that is lazy or in a nested function."""
    found = []
    for module in sorted({*sys.modules, *sys.lazy_modules}):
        package, *parts = module.split(".")
        is_package = isinstance(used.get(package), ModuleType | LazyImportType)
        if is_package and parts and names.issuperset(parts):
            found.append(sys.modules.get(module) or pkgutil.resolve_name(module))
    return [each for each in found if isinstance(each, ModuleType)]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
