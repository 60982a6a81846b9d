import numpy as np
import pytest

from semgp.logic import TruthTable
from semgp.logic.specification import Specification
from semgp.logic.synthesis.constructors import Constructors
from semgp.logic.synthesis.diagram import ordered_diagram
from semgp.logic.synthesis.structure.operations import word_operations
from semgp.logic.synthesis.structure.orders import good_order


def bits(values, which):
    return (np.asarray(values, np.int64)[:, None] >> np.array(which) & 1).astype(np.int8)


def on_words(widths, function, which):
    rows, shifts = np.arange(1 << sum(widths)), np.cumsum([0, *widths[:-1]])
    operands = (
        rows >> shift & (1 << width) - 1 for shift, width in zip(shifts, widths, strict=True)
    )
    return bits(function(*operands), which)


def disguised(values):
    """The table with its inputs and outputs shuffled and negated."""
    rng, count = np.random.default_rng(0), len(values).bit_length() - 1
    inputs = bits(np.arange(len(values)), rng.permutation(count)) ^ rng.integers(2, size=count)
    outputs = np.where(values < 0, -1, values ^ rng.integers(2, size=values.shape[1]))
    return TruthTable(inputs, rng.permutation(outputs, axis=1)).shuffled(rng)


def starts(table):
    specification = Specification.of(table)
    found = Constructors(table, specification).structured(bool)
    assert not any(len(specification.wrong_rows(netlist)) for netlist in found)
    return found


def signed(word, width):
    return word - (word >> width - 1 << width)


def quotient(a, b, by_zero):
    return np.where(b, a // np.maximum(b, 1), by_zero)


def remainder(a, b, by_zero):
    return np.where(b, a % np.maximum(b, 1), by_zero)


OPERATIONS = {
    "top of a sum": ((6, 6), lambda a, b: a + b, [4, 5, 6], 26),
    "difference": ((6, 5), lambda a, b: a - b, range(7), 28),
    "sum with a carry": ((5, 5, 1), lambda a, b, c: a + b + c, range(6), 25),
    "saturating sum": ((6, 6), lambda a, b: np.minimum(a + b, 63), range(6), 33),
    "odd bits of a product": ((6, 6), lambda a, b: a * b, range(1, 12, 2), 170),
    "signed product": ((5, 6), lambda a, b: signed(a, 5) * signed(b, 6), range(11), 150),
    "multiply and add": ((4, 4, 4), lambda a, b, c: a * b + c, range(8), 95),
    "square": ((11,), lambda a: a * a, range(8, 22), 300),
    "root": ((13,), lambda a: np.sqrt(a), range(7), 140),
    "quotient": ((7, 5), lambda a, b: quotient(a, b, 0), range(7), 140),
    "quotient, all ones": ((6, 6), lambda a, b: quotient(a, b, 63), range(6), 115),
    "remainder": ((6, 6), lambda a, b: remainder(a, b, a), range(6), 120),
    "wide remainder": ((8, 4), lambda a, b: remainder(a, b, 0), range(4), 165),
    "by a constant": ((12,), lambda a: a // 10 * 16 + a % 10, range(13), 160),
    "multiple": ((10,), lambda a: 11 * a, range(14), 90),
    "sorted pair": ((6, 6), lambda a, b: np.minimum(a, b) << 6 | np.maximum(a, b), range(12), 50),
    "distance": ((6, 6), lambda a, b: abs(a - b), range(6), 48),
    "unused input": ((1, 5, 5), lambda _, a, b: a * b, range(10), 115),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_arithmetic_is_found_in_any_order_and_polarity(name):
    *function, most_gates = OPERATIONS[name]
    assert starts(disguised(on_words(*function)))[0].size <= most_gates


def test_a_divisor_of_zero_may_be_a_dont_care():
    values = on_words((6, 6), lambda a, b: quotient(a, b, 0), range(6))
    values[:64] = -1
    assert starts(disguised(values))[0].size <= 115


def test_an_output_that_is_not_arithmetic_is_added_to_those_that_are():
    values = on_words((5, 5), lambda a, b: a * b << 1 | (a * b > 300), range(11))
    assert starts(disguised(values))[0].size <= 140


def test_a_near_miss_is_not_taken_for_arithmetic():
    values = on_words((5, 5), lambda a, b: a * b, [5])
    values[123] ^= 1
    assert word_operations(values, bool) is None


@pytest.mark.parametrize("code", [lambda k: k, lambda k: k ^ k >> 1, lambda k: (1 << k) - 1])
def test_steps_of_a_weighted_sum_are_built_from_adders(code):
    def neuron(a, b, c):
        return code(np.clip(0.61 * a - 0.37 * b + 0.23 * c + 0.4, 0, 7).astype(int))

    values = on_words((4, 4, 4), neuron, range(code(7).bit_length()))
    assert (
        starts(disguised(values))[0].size < 0.6 * ordered_diagram(values, good_order(values)).size
    )


def test_each_output_may_have_a_sum_of_its_own():
    weights = np.random.default_rng(0).choice([-4, -2, -1, 1, 2, 4], (13, 3))
    values = (bits(np.arange(1 << 13), range(13)) @ weights > weights.sum(axis=0) / 2).astype(int)
    assert starts(disguised(values))[0].size <= 190


def test_a_threshold_is_found_in_a_sample_of_a_wide_table():
    rng = np.random.default_rng(0)
    inputs, weights = rng.integers(2, size=(3000, 24)), rng.choice([-4, -1, 1, 2, 3], 24)
    table = TruthTable(inputs, inputs @ weights > weights.sum() / 2).shuffled(rng)
    assert starts(table)[0].size <= 170


def test_the_order_of_a_diagram_keeps_related_inputs_together():
    values = on_words((7, 7), lambda a, b: (a & b) > 0, [0])
    assert ordered_diagram(values, good_order(values)).size <= 25


def test_a_random_table_has_no_structure():
    assert starts(disguised(np.random.default_rng(0).integers(2, size=(1024, 3)))) == []


@pytest.mark.parametrize("inputs", [1, 2, 3, 6, 7])
def test_odd_tables_give_only_exact_circuits(inputs):
    rng, rows = np.random.default_rng(inputs), np.arange(1 << inputs)
    for column in (0 * rows, 0 * rows - 1, rows & 1, rows == 1, rng.integers(-1, 2, len(rows))):
        table = disguised(column.astype(np.int8)[:, None])
        for kept in (len(table), 3 * len(table) // 4, 2, 1):
            starts(table.select(np.arange(kept)))


def test_the_starts_repeat_and_a_stopped_search_is_not_remembered():
    table = disguised(on_words((3, 3, 3), lambda a, b, c: (5 * a + 3 * b + 7 * c) // 14, range(3)))
    ways = Constructors(table, Specification.of(table))
    assert ways.structured(lambda: True) == []
    found = ways.structured(bool)
    assert found
    assert [each.gates.tolist() for each in found] == [
        each.gates.tolist() for each in starts(table)
    ]
