"""Short vectors of int16 that compiled code keeps in registers, to treat all ghosts or landmarks at once.

LLVM makes each operation from whatever instructions the machine has. ``+``, ``-``, ``minimum`` and ``where`` work
lane by lane, and an integer on the right stands for itself in every lane. ``<``, ``<=`` and ``>`` give the lanes in
which they hold, as the bits of an integer. A ``count`` of lanes must be a constant. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import lower_builtin, models, register_model, type_callable

from sourcepick.core.compiled import inline

intrinsic: Any = extending.intrinsic  # whose annotations count the typing context as an argument


class Vector(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"Vector({count})")
        self.count = count

    def of(self, bits: int) -> ir.VectorType:
        return ir.VectorType(ir.IntType(bits), self.count)


register_model(Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.of(16)))


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    zeros, value = vector.of(16)(None), context.cast(builder, value, kind, types.int16)
    first = builder.insert_element(zeros, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, zeros, vector.of(32)(None))


def _address(context: Any, builder: Any, array: Any, kind: Any, vector: Vector) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, vector.of(16).as_pointer())


def _reduce(builder: Any, name: str, values: Any) -> Any:
    lane = values.type.element
    name = f"llvm.vector.reduce.{name}.v{values.type.count}{lane}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(lane, [values.type]), name)
    return builder.sext(builder.call(function, [values]), cgutils.intp_t)


@intrinsic(prefer_literal=True)
def full(typing_context: Any, count: Any, value: Any) -> Any:
    """A vector with ``value`` in every lane."""
    vector = Vector(count.literal_value)

    def fill(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _spread(context, builder, given[1], value, vector)

    return vector(count, value), fill


@intrinsic(prefer_literal=True)
def load(typing_context: Any, array: Any, count: Any, block: Any) -> Any:
    """``array[block * count : (block + 1) * count]``"""
    vector = Vector(count.literal_value)

    def read(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        blocks = _address(context, builder, given[0], array, vector)
        return builder.load(builder.gep(blocks, [given[2]]), align=2)

    return vector(array, count, types.intp), read


@intrinsic
def store(typing_context: Any, array: Any, vector: Any, block: Any) -> Any:
    """The reverse of ``load``."""

    def write(context: Any, builder: Any, signature: Any, given: Any) -> None:
        blocks = _address(context, builder, given[0], array, vector)
        builder.store(given[1], builder.gep(blocks, [given[2]]), align=2)

    return types.none(array, vector, types.intp), write


@intrinsic
def where(typing_context: Any, lanes: Any, vector: Any, otherwise: Any) -> Any:
    """``vector`` in these lanes, given as bits, and ``otherwise`` in the rest."""

    def select(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        chosen = builder.bitcast(builder.trunc(given[0], ir.IntType(vector.count)), vector.of(1))
        return builder.select(chosen, given[1], _spread(context, builder, given[2], otherwise, vector))

    return vector(types.int64, vector, otherwise), select


@intrinsic
def least(typing_context: Any, vector: Any) -> Any:
    """The least of the lanes, none of which may be negative."""
    return types.intp(vector), lambda context, builder, _, given: _reduce(builder, "umin", given[0])


@intrinsic(prefer_literal=True)
def sum_of_squares(typing_context: Any, vector: Any, count: Any) -> Any:
    """Of the first ``count`` lanes."""
    wide = Vector(count.literal_value).of(32)

    def total(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = builder.sext(builder.shuffle_vector(given[0], given[0], wide([*range(wide.count)])), wide)
        return _reduce(builder, "add", builder.mul(values, values))

    return types.intp(vector, count), total


@inline
def lowest_bit(bits: int) -> Any:
    """The first of a set of lanes, or of anything else that is given as bits."""
    return np.uint64(numbers.trailing_zeros(bits))  # type: ignore[call-arg]


@intrinsic
def rarely(typing_context: Any, condition: Any) -> Any:
    """The condition, with a hint to keep the registers for the case that it is false."""

    def expect(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = arguments[0].type
        hint = builder.module.declare_intrinsic("llvm.expect", [bit], ir.FunctionType(bit, [bit, bit]))
        return builder.call(hint, [arguments[0], bit(0)])

    return types.boolean(types.boolean), expect


def minimum(vector: Any, other: Any) -> Any:
    """The lesser in each lane. Like the rest, it exists only in compiled code."""


def _define(function: Callable, instructions: Callable[[Any, Any, Any], Any], result: Any = None) -> None:
    """Teach numba a function of a vector and another, or an integer. Its result is a vector unless given."""

    def typer(left: Any, right: Any) -> Any:
        return (result or left) if isinstance(left, Vector) else None

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, kind = signature.args
        return instructions(builder, given[0], _spread(context, builder, given[1], kind, vector))

    type_callable(function)(lambda context: typer)
    lower_builtin(function, Vector, types.Any)(lower)


def _compare(sign: str) -> Callable[[Any, Any, Any], Any]:
    def instructions(builder: Any, left: Any, right: Any) -> Any:
        lanes = builder.bitcast(builder.icmp_signed(sign, left, right), ir.IntType(left.type.count))
        return builder.zext(lanes, ir.IntType(64))

    return instructions


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(
    minimum, lambda builder, left, right: builder.select(builder.icmp_signed("<", left, right), left, right)
)
_define(operator.lt, _compare("<"), types.int64)
_define(operator.le, _compare("<="), types.int64)
_define(operator.gt, _compare(">"), types.int64)
