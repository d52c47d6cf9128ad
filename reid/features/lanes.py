"""A Numba type that holds LANES float32 numbers and does arithmetic on all of them at once.

Numba vectorises simple inner loops by itself, but cannot run a whole algorithm on many small
problems side by side. With this type the algorithm is written once, as if for one problem:

    table = in_lanes(array)          # C-contiguous float32
    table[i, j] = sqrt(table[i, j]) * 2

`table[i, j]` is the LANES numbers that start at `array[i, j]`, or at `array[i, j, 0]` if the array
has a further axis. Indices are neither checked nor wrapped. LLVM maps the type to whatever
vector registers the processor has. The functions here work only inside compiled code.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from reid.features.compiled import fast_kernel

LANES = 32
CACHE_LINE = 64  # bytes; a load that straddles two lines costs double

type Lanes = Any  # for annotations: one value of LANES numbers
type LaneArray = Any  # and an array of such values

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSE = ("contract",)


class _LanesType(types.Type):
    pass


class _LaneArrayType(types.Type):
    def __init__(self, array: types.Array) -> None:
        self.array = array
        super().__init__(f"LaneArray({array})")


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
register_model(_LaneArrayType)(lambda manager, kind: models.ArrayModel(manager, kind.array))


@intrinsic
def in_lanes(_: Any, array: Any) -> Any:
    """View a C-contiguous float32 array as an array of lanes."""

    def view(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, array, arguments[0])
        return arguments[0]

    suitable = array.dtype == types.float32 and array.layout == "C"
    return (_LaneArrayType(array)(array), view) if suitable else None


@fast_kernel
def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float32 array of shape (rows, columns, LANES) that starts on a cache line."""
    size = rows * columns * LANES
    memory = np.zeros(size + CACHE_LINE // 4, np.float32)
    start = -np.int64(memory.ctypes.data) % CACHE_LINE // 4
    return memory[start : start + size].reshape(rows, columns, LANES)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(number), lambda context, builder, _, values: _vector(
        context, builder, number, values[0]
    )


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def add_up(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = ir.Constant(ir.FloatType(), 0)
        return _call(builder, "vector.reduce.fadd", zero, arguments[0], fastmath=("reassoc",))

    return types.float32(_LANES), add_up


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(ir.Constant(_VECTOR, None), number, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    return builder.shuffle_vector(first, first, everywhere)


def _call(builder: Any, name: str, *values: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=fastmath)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kind = signature.args[0].array, signature.args[1]
    given = zip(cgutils.unpack_tuple(builder, arguments[1]), index_kind, strict=True)
    index = [context.cast(builder, value, its_kind, types.intp) for value, its_kind in given]
    index += [context.get_constant(types.intp, 0)] * (kind.ndim - len(index))
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@type_callable(operator.getitem)
def _type_load(_: Any) -> Any:
    return lambda array, index: _LANES if isinstance(array, _LaneArrayType) else None


@lower_builtin(operator.getitem, _LaneArrayType, types.BaseTuple)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=4)


@type_callable(operator.setitem)
def _type_store(_: Any) -> Any:
    return lambda array, index, value: types.none if isinstance(array, _LaneArrayType) else None


@lower_builtin(operator.setitem, _LaneArrayType, types.BaseTuple, types.Any)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = _vector(context, builder, signature.args[2], arguments[2])
    builder.store(value, _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


def _define(function: Callable[..., Any], operands: int, emit: Callable[..., Any]) -> None:
    """Extend a Python function to lanes; a plain number among its operands goes in every lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(signature.args, arguments, strict=True)
        return emit(builder, *(_vector(context, builder, kind, value) for kind, value in given))

    if operands == 1:
        type_callable(function)(lambda _: lambda x: _LANES if x == _LANES else None)
        lower_builtin(function, _LANES)(lower)
    else:
        type_callable(function)(lambda _: lambda x, y: _LANES if _LANES in (x, y) else None)
        for kinds in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
            lower_builtin(function, *kinds)(lower)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, x, y: getattr(builder, name)(x, y, flags=_FUSE)


def _routine(name: str) -> Callable[..., Any]:
    return lambda builder, *values: _call(builder, name, *values)


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), 2, _instruction(_opcode))
    _define(getattr(operator, f"i{_name}"), 2, _instruction(_opcode))
_define(math.sqrt, 1, _routine("sqrt"))
_define(math.log, 1, _routine("log"))
_define(math.copysign, 2, _routine("copysign"))
_define(max, 2, _routine("maxnum"))
