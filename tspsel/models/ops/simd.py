"""A row of a feature matrix as one value in SIMD registers, for use in compiled code.

Numba cannot tell that arrays do not overlap, so a loop over a row's channels would reload and recheck everything for
every edge. The vectors defined here avoid that. They support arithmetic with each other and with scalars.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from tspsel.jit import inline

Width = tuple[int, ...]
_FUSABLE = ["contract"]


def width_of(channels: int) -> Width:
    """Encodes a width as the length of a tuple, because numba knows a tuple's length at compile time."""
    return (0,) * channels


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any, vector: _Vector) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    first = builder.gep(data, [builder.mul(row, row.type(vector.count))])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any, vector: _Vector) -> Any:
    if value_type == vector:
        return value
    scalar = context.cast(builder, value, value_type, vector.dtype)
    filled = builder.insert_element(context.get_value_type(vector)(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(filled, filled, ir.VectorType(cgutils.int32_t, vector.count)(None))


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """Row `row` of a contiguous array, read as rows of this width."""
    vector = _Vector(array.dtype, len(width))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], vector), align=4)

    return (vector(array, types.intp, width), generate) if array.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments[0], arguments[1], vector), align=4)

    fits = array.layout == "C" and array.dtype == vector.dtype
    return (types.none(array, types.intp, vector), generate) if fits else None


@intrinsic  # type: ignore[untyped-decorator]
def zeros_like(_: Any, vector: Any) -> Any:
    return vector(vector), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        scalar = context.get_value_type(vector.dtype)
        name = f"llvm.vector.reduce.fadd.v{vector.count}f{vector.dtype.bitwidth}"
        signature = ir.FunctionType(scalar, [scalar, arguments[0].type])
        reduce = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(reduce, [scalar(-0.0), arguments[0]], fastmath=["reassoc"])

    return vector.dtype(vector), generate


def _elementwise(build: Callable[..., Any]) -> Callable[..., Any]:
    """Types an operation on vectors and scalars, given how to build it from whole vectors."""

    def typed(*operands: Any) -> Any:
        vector = next(operand for operand in operands if isinstance(operand, _Vector))

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            pairs = zip(arguments, operands, strict=True)
            return build(builder, *(_broadcast(context, builder, *pair, vector) for pair in pairs))

        return vector(*operands), generate

    return typed


@intrinsic  # type: ignore[untyped-decorator]
def where_above(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    select = _elementwise(lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(">", a, b), yes, no))
    return select(left, right, then, otherwise)


def _define(operators: list[Callable[..., Any]], instruction: str) -> None:
    typed = _elementwise(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FUSABLE))
    apply = intrinsic(lambda _, left, right: typed(left, right))

    def implementation(left: Any, right: Any) -> Any:
        return apply(left, right)

    def choose(left: Any, right: Any) -> Any:
        return implementation if _Vector in (type(left), type(right)) else None

    for function in operators:
        overload(function, jit_options={"forceinline": True})(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")


@inline
def relu(vector: Any) -> Any:
    return where_above(vector, 0, vector, 0)


@inline
def accumulate(array: Any, row: int, vector: Any, width: Width) -> None:
    store(array, row, load(array, row, width) + vector)
