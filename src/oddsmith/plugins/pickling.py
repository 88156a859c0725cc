"""Pickling a detector for a worker.

cloudpickle sends the code of a script or a notebook by value. It cannot yet send lazy imports, annotations
that only a type checker can evaluate, or all kinds of type parameter.
"""

import io
import pkgutil
import sys
from annotationlib import Format, ForwardRef, call_evaluate_function
from functools import partial
from types import FunctionType, LazyImportType
from typing import Any, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple

import cloudpickle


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
        _, attributes = super()._dynamic_function_reduce(bare)[2]
        _resolve_lazy_imports(function, used=attributes["__globals__"])
        return super()._dynamic_function_reduce(bare)


def _resolve_lazy_imports(function: FunctionType, used: dict[str, Any]) -> None:
    for module in list(sys.lazy_modules):  # resolving the name a, after `lazy import a.b`, leaves b lazy
        package, *parts = module.split(".")
        if package in used and parts and set(parts) <= set(function.__code__.co_names):
            pkgutil.resolve_name(module)
    for name, value in used.items():
        if isinstance(value, LazyImportType):
            function.__globals__[name] = value.resolve()
