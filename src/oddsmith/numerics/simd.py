"""Vectors for kernels: runs of floats that stay in registers.

numba vectorises only an innermost loop, so it cannot hold a tile of sums in registers as a matrix product
must. These values can be held. `+ - * /`, `min` and `max` work element by element and broadcast a plain
number; of two vectors, the more precise decides. `<`, `<=` and `!=` give a uint64 with a bit for each.
They are LLVM's portable vectors, and exist only inside kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from oddsmith.numerics.arrays import Floats

_features = getattr(config, "CPU_FEATURES", None)
# Four float32 vectors of this width fill half of the registers: enough sums in flight to keep the core busy.
WIDE = 64 if "+avx512f" in (get_host_cpu_features() if _features is None else _features) else 16
SHORT = 8
intrinsic: Any = extending.intrinsic  # numba's annotation counts the typing context as an argument


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    """`np.empty`, but starting on a cache line. A load that straddles two lines costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % 64)


def as_panels(X: Floats) -> Floats:
    """The rows in transposed panels of `WIDE`, so that a vector holds one column. Zeros fill the last."""
    whole, left = divmod(len(X), WIDE)
    panels = aligned((whole + bool(left), X.shape[1], WIDE), X.dtype)
    by_row = panels.transpose(0, 2, 1)
    by_row[:whole] = X[: whole * WIDE].reshape(whole, WIDE, X.shape[1])
    by_row[whole:, :left], by_row[whole:, left:] = X[whole * WIDE :], 0
    return panels


class Vector(types.Type):
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    parts = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def loader(count: int) -> Any:
    """`load(array, index)` is the vector from `array[index]` on, for a C-contiguous array and a tuple."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, signature.return_type), align=4)

    return intrinsic(lambda _, array, index: (Vector(array.dtype, count)(array, index), emit))


load = loader(WIDE)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `array[index]` on, rounded to the array's precision."""
    stored = Vector(array.dtype, vector.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = builder.fptrunc(args[2], context.get_value_type(stored))
        builder.store(value, _address(context, builder, signature, args, stored), align=4)

    return types.none(array, index, vector), emit


@intrinsic
def summed(_: Any, vector: Any) -> Any:
    """The sum of a float64 vector's elements, in any order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{vector.count}f64", ir.DoubleType()(0)
        return _call(builder, name, zero.type, [zero, *args], fastmath=("reassoc",))

    return vector.dtype(vector), emit


def _call(builder: Any, name: str, result: Any, args: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **flags)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of `array[index]`, which will be read soon. Any address is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, Vector(array.dtype, 1))
        hints = [ir.IntType(32)(hint) for hint in (0, 2, 1)]  # to read, into the second level, data
        _call(
            builder, "llvm.prefetch.p0", ir.VoidType(), [builder.bitcast(address, cgutils.voidptr_t), *hints]
        )

    return types.none(array, index), emit


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    """A vector of `WIDE` copies of a float."""
    vector = Vector(number, WIDE)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(context, builder, args[0], number, vector)

    return vector(number), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.cttz(*args, cgutils.false_bit)


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(*args)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    vector = context.get_value_type(wanted)
    if isinstance(kind, Vector):
        return builder.fpext(value, vector)
    number = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _binary(function: Callable[..., Any], instruction: Callable[..., Any], result: Any = None) -> None:
    def vector_among(*kinds: Any) -> Any:
        vectors = [kind for kind in kinds if isinstance(kind, Vector)]
        return max(vectors, key=lambda vector: vector.dtype.bitwidth, default=None)

    @type_callable(function)
    def result_type(_: Any) -> Any:
        return lambda a, b: vector_among(a, b) and (result or vector_among(a, b))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, operands = vector_among(*signature.args), zip(args, signature.args, strict=True)
        return instruction(builder, *(_broadcast(context, builder, *each, vector) for each in operands))

    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(emit)


def _comparison(function: Callable[..., Any], sign: str) -> None:
    def as_bits(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(sign, a, b), ir.IntType(a.type.count))
        return builder.zext(bits, ir.IntType(64))

    _binary(function, as_bits, types.uint64)


def _unary(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        return _call(builder, f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}", vector, args)

    return intrinsic(lambda _, vector: (vector(vector), emit))


sqrt, rint = _unary("sqrt"), _unary("rint")
_FUSE = ("contract",)  # a product and a sum may become one instruction
for _function in operator.add, operator.iadd:
    _binary(_function, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
for _function in operator.sub, operator.isub:
    _binary(_function, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_binary(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_binary(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_binary(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_binary(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.ne, "!=")
