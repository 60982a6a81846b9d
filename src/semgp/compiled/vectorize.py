"""Row loops written as plain arithmetic and compiled to SIMD instructions.

    @vectorized(returns=1)
    def dot(a: Row, b: Row, count: Lanes) -> Lanes:
        total = Sum(a)
        for i in steps(count):
            total.add(a[i], b[i])
        return total.result()

The body runs once, while a kernel that calls it is being compiled. `steps` and `cases` become a
loop and a switch; any other Python loop is unrolled. Unlike a loop left to LLVM's vectoriser, the
result is always SIMD, adds in a fixed order, and takes milliseconds to compile.
"""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import LANES

REGISTER_BYTES = 64 if binding.get_host_cpu_features().get("avx512f") else 32


class Step(NamedTuple):
    offset: Any
    width: int


class Row:
    """The numbers at an address, read and written a step at a time."""

    def __init__(self, builder: ir.IRBuilder, pointer: Any, element: ir.Type, size: int) -> None:
        self.builder = builder
        self.element = element
        self.register_width = REGISTER_BYTES // size
        self._pointer = pointer

    def __getitem__(self, step: Step) -> Lanes:
        return Lanes(self.builder, self.builder.load(self._at(step), align=1))

    def __setitem__(self, step: Step, lanes: Lanes) -> None:
        is_narrower = self.element == ir.FloatType()
        stored = lanes.cast("fptrunc", self.element) if is_narrower else lanes
        self.builder.store(stored.value, self._at(step), align=1)

    def prefetch(self, start: Lanes, step: Step) -> None:
        """Ask for a number, counted from `start`, to be in the second-level cache soon."""
        builder, option = self.builder, ir.IntType(32)
        pointer = builder.gep(self._pointer, [builder.add(start.value, step.offset)])
        signature = ir.FunctionType(ir.VoidType(), [pointer.type, option, option, option])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", (), signature)
        for_reading, second_level, of_data = option(0), option(2), option(1)
        builder.call(function, [pointer, for_reading, second_level, of_data])

    def _at(self, step: Step) -> Any:
        vector = ir.VectorType(self.element, step.width)
        start = self.builder.gep(self._pointer, [step.offset])
        return self.builder.bitcast(start, vector.as_pointer())


class Sum:
    """A running sum of products, in the precision of the given row."""

    def __init__(self, row: Row, width: int = LANES) -> None:
        self._builder = row.builder
        self._cell = cgutils.alloca_once_value(row.builder, ir.VectorType(row.element, width)(None))

    def add(self, a: Lanes, b: Lanes) -> None:
        self.set(a.fma(b, self.lanes()))

    def result(self) -> Lanes:
        return self.lanes().fold("fadd").cast("fpext", ir.DoubleType())

    def lanes(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._cell))

    def set(self, lanes: Lanes) -> None:
        self._builder.store(lanes.value, self._cell)


def steps(count: Lanes, width: int = LANES) -> Iterator[Step]:
    """A loop over `count` rows. The rows must be padded to a multiple of the width."""
    index = count.value.type
    with cgutils.for_range_slice(count.builder, index(0), count.value, index(width)) as (offset, _):
        yield Step(offset, width)


def step_at(offset: Lanes, width: int) -> Step:
    return Step(offset.value, width)


def cases[Case](code: Lanes, table: Mapping[Any, Case]) -> Iterator[Case]:
    """A switch: the body runs for the table's entry under the given code."""
    builder = code.builder
    end = builder.append_basic_block()
    switch = builder.switch(code.value, end)
    for key, entry in table.items():
        block = builder.append_basic_block()
        switch.add_case(code.value.type(int(key)), block)
        builder.position_at_end(block)
        yield entry
        builder.branch(end)
    builder.position_at_end(end)


class Outcome:
    """A number that is set inside `cases` and read after it."""

    def __init__(self, code: Lanes) -> None:
        self._builder = code.builder
        self._cell = cgutils.alloca_once_value(code.builder, ir.DoubleType()(0))

    def set(self, number: Lanes) -> None:
        self._builder.store(number.value, self._cell)

    def get(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._cell))


def vectorized(
    returns: int = 0, integers: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function of `Row`s and `Lanes` callable from kernels, with addresses and numbers.

    `returns` is how many floats, or `integers`, it returns. Tuples of arguments arrive as tuples.
    """
    number = types.int64 if integers else types.float64
    result = {0: types.none, 1: number}.get(returns, types.UniTuple(number, returns))

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            wrap = functools.partial(_wrap, context, builder)
            out = function(*map(wrap, signature.args, args, strict=True))
            if returns == 0:
                return context.get_dummy_value()
            if returns == 1:
                return out.value
            return context.make_tuple(builder, result, [each.value for each in out])

        @functools.wraps(function)
        def declare(_: Any, *argument_types: Any) -> Any:
            return result(*argument_types), generate

        typing_context = inspect.Parameter("_", inspect.Parameter.POSITIONAL_ONLY)
        parameters = [typing_context, *inspect.signature(function).parameters.values()]
        declare.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return intrinsic(declare)  # type: ignore[no-any-return]

    return decorate


def _wrap(context: Any, builder: ir.IRBuilder, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.CPointer):
        element = context.get_data_type(kind.dtype)
        return Row(builder, value, element, context.get_abi_sizeof(element))
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        wrapped = [_wrap(context, builder, *part) for part in parts]
        return kind.instance_class(*wrapped) if hasattr(kind, "instance_class") else wrapped
    return Lanes(builder, value)
