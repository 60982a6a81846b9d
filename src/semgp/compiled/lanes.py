"""SIMD values. Arithmetic on `Lanes` computes nothing: it writes the instructions that will."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

type Number = Lanes | float


def _binary(instruction: str, *prefix: str, swap: bool = False) -> Callable[..., Lanes]:
    def method(self: Lanes, other: Number) -> Lanes:
        operands = self._matched(other)
        emit = getattr(self.builder, instruction)
        return Lanes(self.builder, emit(*prefix, *(operands[::-1] if swap else operands)))

    return method


class Lanes:
    """A register of numbers, or a single one, which then spreads to fit the other operand."""

    def __init__(self, builder: ir.IRBuilder, value: Any) -> None:
        self.builder = builder
        self.value = value

    __add__ = __radd__ = _binary("fadd")
    __mul__ = __rmul__ = _binary("fmul")
    __sub__, __rsub__ = _binary("fsub"), _binary("fsub", swap=True)
    __truediv__, __rtruediv__ = _binary("fdiv"), _binary("fdiv", swap=True)
    __lt__, __le__ = _binary("fcmp_ordered", "<"), _binary("fcmp_ordered", "<=")
    __gt__, __ge__ = _binary("fcmp_ordered", ">"), _binary("fcmp_ordered", ">=")
    equals = _binary("fcmp_ordered", "==")
    __and__, __or__, __xor__ = _binary("and_"), _binary("or_"), _binary("xor")
    __lshift__, __rshift__ = _binary("shl"), _binary("ashr")
    add_integer, subtract_integer = _binary("add"), _binary("sub")

    def __neg__(self) -> Lanes:
        return Lanes(self.builder, self.builder.fneg(self.value))

    def __invert__(self) -> Lanes:
        return self ^ -1

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def is_nan(self) -> Lanes:
        return ~self.equals(self)

    def fma(self, factor: Number, term: Number) -> Lanes:
        """`self * factor + term`, in one instruction where the processor has it."""
        return self.call("fmuladd", factor, term)

    def replace(self, condition: Lanes, other: Number) -> Lanes:
        """These lanes, but `other` where the condition holds."""
        kept, replacement = self._matched(other)
        return Lanes(self.builder, self.builder.select(condition.value, replacement, kept))

    def at_least(self, bound: Number) -> Lanes:
        return self.replace(self < bound, bound)

    def at_most(self, bound: Number) -> Lanes:
        return self.replace(self > bound, bound)

    def mend(self, condition: Lanes, slow: Callable[[], Lanes]) -> Lanes:
        """Like `replace`, for rare cases: `slow` runs only if some lane needs it."""
        builder, before = self.builder, self.builder.block
        with builder.if_then(condition.any_bit().is_odd().value, likely=False):
            mended = self.replace(condition, slow())
            inside = builder.block
        merged = builder.phi(self.value.type)
        merged.add_incoming(self.value, before)
        merged.add_incoming(mended.value, inside)
        return Lanes(builder, merged)

    def call(self, name: str, *others: Number) -> Lanes:
        """One of LLVM's intrinsics."""
        operands = self._matched(*others)
        kind = operands[0].type
        suffix = getattr(kind, "element", kind).intrinsic_name
        if isinstance(kind, ir.VectorType):
            suffix = f"v{kind.count}{suffix}"
        signature = ir.FunctionType(kind, [kind] * len(operands))
        function = self.builder.module.declare_intrinsic(f"llvm.{name}.{suffix}", (), signature)
        return Lanes(self.builder, self.builder.call(function, operands))

    def call_library(self, name: str) -> Lanes:
        """A function of the C maths library, called on one lane at a time."""
        builder, double = self.builder, ir.DoubleType()
        function = builder.module.declare_intrinsic(name, (), ir.FunctionType(double, [double]))
        if self.width == 1:
            return Lanes(builder, builder.call(function, [self.value]))
        results = self.value
        for lane in map(ir.IntType(32), range(self.width)):
            result = builder.call(function, [builder.extract_element(self.value, lane)])
            results = builder.insert_element(results, result, lane)
        return Lanes(builder, results)

    def like(self, number: Any) -> Lanes:
        """The number in every lane, or a list with one for each."""
        return Lanes(self.builder, self._matched(number)[1])

    def as_bits(self) -> Lanes:
        return self.cast("bitcast", ir.IntType(64))

    def as_floats(self) -> Lanes:
        return self.cast("bitcast", ir.DoubleType())

    def is_odd(self) -> Lanes:
        return self.cast("trunc", ir.IntType(1))

    def cast(self, instruction: str, element: ir.Type) -> Lanes:
        kind = ir.VectorType(element, self.width) if self.width > 1 else element
        return Lanes(self.builder, getattr(self.builder, instruction)(self.value, kind))

    def fold(self, instruction: str) -> Lanes:
        """Combine the lanes into one number, in a fixed order."""
        value, index = self.value, ir.IntType(32)
        while (half := value.type.count // 2) > 0:
            masks = (ir.VectorType(index, half)(list(range(k, k + half))) for k in (0, half))
            halves = (self.builder.shuffle_vector(value, value, mask) for mask in masks)
            value = getattr(self.builder, instruction)(*halves)
        return Lanes(self.builder, self.builder.extract_element(value, index(0)))

    def any_bit(self) -> Lanes:
        """The integer 1 if any lane has a bit set, and otherwise 0."""
        builder = self.builder
        is_set = builder.icmp_unsigned("!=", self.value, self.value.type(None))
        flags = builder.bitcast(is_set, ir.IntType(self.width))
        found = builder.icmp_unsigned("!=", flags, flags.type(0))
        return Lanes(builder, builder.zext(found, ir.IntType(64)))

    def rotate(self, places: Number) -> Lanes:
        return self.call("fshl", self, places)

    @property
    def width(self) -> int:
        return int(getattr(self.value.type, "count", 1))

    def _matched(self, *others: Number) -> list[Any]:
        """These lanes and the other operands, all with the type of the widest."""
        operands = (self, *others)
        widest = max((x for x in operands if isinstance(x, Lanes)), key=lambda x: x.width)
        return [widest._spread(x) for x in operands]

    def _spread(self, number: Number) -> Any:
        kind = self.value.type
        if not isinstance(number, Lanes):
            is_one_for_all = self.width > 1 and not isinstance(number, list)
            return kind([number] * self.width if is_one_for_all else number)
        if number.width == self.width:
            return number.value
        index = ir.IntType(32)
        first = self.builder.insert_element(kind(ir.Undefined), number.value, index(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(index, self.width)(None))
