"""Memory for kernels: aligned arrays, raw row addresses and scratch on the stack."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Record = Any  # One element of an array of records. Compiled code reads its fields as attributes.
Address = Any  # A pointer to the first of a run of numbers. It indexes like an array.

LANES = 16  # Row loops take this many rows a step, so row counts are padded to a multiple of it.
_CACHE_LINE = 64


def padded(rows: int) -> int:
    return -(-rows // LANES) * LANES


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float64) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


@intrinsic
def address(_: Any, array: Any, row: Any, column: Any) -> Any:
    """The address of `array[row, column]`: a slice with no shape to build or check."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(signature.args[0])(context, builder, args[0])
        return cgutils.get_item_pointer(context, builder, signature.args[0], view, args[1:])

    return types.CPointer(array.dtype)(array, types.intp, types.intp), generate


@intrinsic(prefer_literal=True)
def on_stack(_: Any, length: Any, kind: Any) -> Any:
    """An unset array of constant length that lives until the calling function returns."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(kind.dtype, 1, "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        data = cgutils.alloca_once(builder, element, size=length.literal_value)
        data.align = 8
        size = context.get_abi_sizeof(element)
        array = context.make_array(array_type)(context, builder)
        shape, strides, itemsize = (
            context.get_constant(types.intp, n) for n in (length.literal_value, size, size)
        )
        populate_array(array, data, [shape], [strides], itemsize, meminfo=None)
        return array._getvalue()

    return array_type(length, kind), generate
