"""A row of a feature matrix as one value in SIMD registers, for use in compiled code.

Numba cannot tell that arrays do not overlap, so a loop over a row's channels reloads and rechecks everything for
every edge. These values add, subtract and multiply with each other and with scalars.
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
    """A width as a tuple's length, which numba knows when it compiles."""
    return (0,) * channels


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any, lanes: _Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    first = builder.gep(data, [builder.mul(row, row.type(lanes.count))])
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _widened(context: Any, builder: Any, value: Any, value_type: Any, lanes: _Lanes) -> Any:
    if value_type == lanes:
        return value
    scalar = context.cast(builder, value, value_type, lanes.dtype)
    vector = builder.insert_element(context.get_value_type(lanes)(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, lanes.count)(None))


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """Row `row` of a contiguous array, read as rows of this width."""
    lanes = _Lanes(array.dtype, len(width))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], lanes), align=4)

    return (lanes(array, types.intp, width), generate) if array.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments[0], arguments[1], lanes), align=4)

    return (
        (types.none(array, types.intp, lanes), generate) if array.layout == "C" and array.dtype == lanes.dtype else None
    )


@intrinsic  # type: ignore[untyped-decorator]
def zeros_like(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        scalar = context.get_value_type(lanes.dtype)
        name = f"llvm.vector.reduce.fadd.v{lanes.count}f{lanes.dtype.bitwidth}"
        reduce = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(scalar, [scalar, arguments[0].type]), name
        )
        return builder.call(reduce, [scalar(-0.0), arguments[0]], fastmath=["reassoc"])

    return lanes.dtype(lanes), generate


def _elementwise(build: Callable[..., Any]) -> Callable[..., Any]:
    """Types an operation on lanes and scalars, given how to build it from whole vectors."""

    def typed(*operands: Any) -> Any:
        lanes = next(operand for operand in operands if isinstance(operand, _Lanes))

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            pairs = zip(arguments, operands, strict=True)
            return build(builder, *(_widened(context, builder, *pair, lanes) for pair in pairs))

        return lanes(*operands), generate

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
        return implementation if _Lanes in (type(left), type(right)) else None

    for function in operators:
        overload(function, jit_options={"forceinline": True})(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")


@inline
def relu(lanes: Any) -> Any:
    return where_above(lanes, 0, lanes, 0)


@inline
def accumulate(array: Any, row: int, lanes: Any, width: Width) -> None:
    store(array, row, load(array, row, width) + lanes)
