import copy
import itertools
import math
import numbers
import operator
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from teralimb import Engine, Integer, gcd, isqrt

generator = random.Random(1)
# On both sides of a limb, of the longest brief operation, and of where values join an engine.
MAGNITUDES = [0, 1, 2, 7, 2**61 - 1, 2**61, 2**64 - 1, 2**64, 2**131072 - 1, 2**131072] + [
    generator.getrandbits(bits) for bits in (200, 33_000, 140_000)
]
VALUES = MAGNITUDES + [-x for x in MAGNITUDES[1:]]
LONG = generator.getrandbits(140_000)


def outcome(function, *arguments):
    """The type and value of the result, with Integers as ints, or the type of the exception."""
    try:
        result = function(*arguments)
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error)
    parts = result if isinstance(result, tuple) else (result,)
    parts = [int(part) if isinstance(part, Integer) else part for part in parts]
    # Hexadecimal, so that a failure can be printed.
    return [hex(part) if type(part) is int else repr(part) for part in parts]


@pytest.mark.parametrize(
    "name",
    ["add", "sub", "mul", "truediv", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge"],
)
def test_operators_agree_with_int(name):
    operation = getattr(operator, name)
    for a, b in itertools.product(VALUES, repeat=2):
        assert outcome(operation, Integer(a), Integer(b)) == outcome(operation, a, b)


def test_division_floors(backend):
    for a, b in itertools.product(VALUES, filter(None, VALUES)):
        quotient, remainder = divmod(Integer(a), Integer(b))
        assert (int(quotient), int(remainder)) == divmod(a, b)
        assert (Integer(a) // b, a % Integer(b)) == (quotient, remainder)


@pytest.mark.parametrize(
    "operation",
    [getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv", "mod")]
    + [getattr(operator, name) for name in ("lshift", "rshift", "and_", "or_", "xor")]
    + [operator.eq, operator.lt, operator.ge, divmod, pow],
)
def test_other_types_mix_on_either_side_as_with_int(operation):
    others = [0, 3, -5, True, 0.0, 2.5, -7.0, math.inf, math.nan, 1j, None]
    for a, other in itertools.product([0, 1, -1, 3, -7, 70], others):
        assert outcome(operation, Integer(a), other) == outcome(operation, a, other)
        assert outcome(operation, other, Integer(a)) == outcome(operation, other, a)


def test_results_stay_integers():
    x = Integer(7)
    for result in (x + 1, 1 - x, 2**x, 1 << x, x % True, x * np.int8(3), np.int64(2) * x, ~x):
        assert type(result) is Integer


def test_comparisons_with_other_numbers_are_exact():
    assert Integer(2**53 + 1) > float(2**53)
    assert Integer(2**1023) == 2.0**1023
    assert -math.inf < Integer(-LONG) < -1e308 < 1e308 < Integer(LONG) < math.inf
    assert Fraction(5, 2) < Integer(3) == Decimal(3)
    assert Integer(3) + Fraction(1, 2) == Fraction(7, 2)
    assert Integer(3) != "3"


@pytest.mark.parametrize(
    "function",
    [
        *(operator.neg, operator.pos, operator.invert, abs, bool, hash, int, float, hex, round),
        *(math.floor, math.ceil, math.trunc, copy.copy, copy.deepcopy),
        *map(operator.methodcaller, ["bit_length", "bit_count", "conjugate", "as_integer_ratio"]),
        operator.attrgetter("real", "imag", "numerator", "denominator"),
    ],
)
def test_functions_of_one_number_agree_with_int(function):
    for x in VALUES:
        assert outcome(function, Integer(x)) == outcome(function, x)


def test_serves_as_an_index_and_a_key():
    assert "abc"[Integer(-1)] == "c"
    assert [0] * Integer(2) == [0, 0]
    assert {LONG: "found"}[Integer(LONG)] == "found"
    assert isinstance(Integer(), numbers.Integral)


def test_shifts_agree_with_int():
    for x, count in itertools.product(VALUES, [-1, 0, 1, 64, 131_071, 200_000]):
        for shift in (operator.lshift, operator.rshift):
            assert outcome(shift, Integer(x), count) == outcome(shift, x, count)
    assert (Integer(LONG) >> 2**70, Integer(-LONG) >> 2**70, Integer(0) << 2**70) == (0, -1, 0)


def test_powers_agree_with_int():
    assert int(Integer(-3) ** 200_001) == (-3) ** 200_001
    assert [Integer(x) ** (2**70 + odd) for x in (0, 1, -1) for odd in (0, 1)] == [
        0,
        0,
        1,
        1,
        1,
        -1,
    ]
    for arguments in itertools.product([0, 1, 6, -7, 2**200 + 1], [0, 5, -1, -3], [0, 1, 9, -10]):
        assert outcome(pow, *map(Integer, arguments)) == outcome(pow, *arguments)
    assert int(pow(Integer(-LONG - 5), 3, -LONG)) == pow(-5, 3, -LONG)


def test_a_long_modular_power_obeys_fermat():
    prime = 2**9689 - 1
    assert pow(Integer(3), prime + 4, prime) == 3**5


@pytest.mark.parametrize("operation", [operator.lshift, operator.pow])
@pytest.mark.parametrize("count", [2**60, 2**64, 2**200])
def test_a_result_that_could_never_fit_is_a_memory_error(operation, count):
    with pytest.raises(MemoryError, match="would take"):
        operation(Integer(3), count)


def test_rounds_halves_to_even():
    for x, digits in itertools.product(range(-260, 260, 5), [1, -1, -2, -3]):
        assert round(Integer(x), digits) == round(x, digits)


def test_roots_and_divisors_agree_with_math():
    for x in VALUES:
        assert outcome(isqrt, x) == outcome(math.isqrt, x)
        assert int(gcd(Integer(x * 12), -LONG * 18)) == math.gcd(x * 12, LONG * 18)


def test_takes_the_arguments_of_int():
    texts = ["12", " -1_000\n", "+7", "0x1F", "010", "", "1__0", "z", "\u0663", b"12", "1.0"]
    for text, base in itertools.product(texts, [(), (0,), (2,), (10,), (16,), (36,), (1,)]):
        assert outcome(Integer, text, *base) == outcome(int, text, *base)
    for arguments in [(), (2.9,), (math.nan,), (math.inf,), (None,), (1, 10), (np.uint64(5),)]:
        assert outcome(Integer, *arguments) == outcome(int, *arguments)


def test_long_text_is_read_as_int_would_without_its_limit(unlimited_digits):
    digits = "1234567890" * 500
    forms = ["{}", " -{}\n", "+00{}", "1_{}", "_{}", "{}_", "1__{}", "{} 1", "{}x", "0x{}", "--{}"]
    for form, base in itertools.product(forms, [0, 10, 16]):
        text = form.format(digits)
        assert outcome(Integer, text, base) == unlimited_digits(outcome, int, text, base)


def test_decimal_text_has_no_limit(backend, unlimited_digits):
    text = unlimited_digits(str, -LONG)
    assert str(Integer(-LONG)) == f"{Integer(-LONG)}" == text
    assert int(Integer(text)) == -LONG


def test_formats_agree_with_int(unlimited_digits):
    pieces = [["", "<", ",^", "0=", "*>"], ["", "+"], ["", "0"], ["", "7000"], ["", ",", "_"]]
    forms = ["".join(parts) for parts in itertools.product(*pieces)]
    for form in [*forms, "d", " #d", "n", ",n", "#x", "_b", "e", ".2d", "s"]:
        for x in (-1234567, -(7**5200), 7**5200):
            assert outcome(format, Integer(x), form) == unlimited_digits(outcome, format, x, form)


def test_repr_is_brief():
    assert repr(Integer(-12)) == "Integer(-12)"
    assert repr(Integer(-1) << 10**6) == "<negative Integer of 1000001 bits>"


def test_bytes_agree_with_int():
    for data, order, signed in itertools.product(
        [b"", b"\x01\xff", b"\xff" * 20_001, bytearray(b"\x80\x00"), [1, 2]],
        ["little", "big"],
        [False, True],
    ):
        x = Integer.from_bytes(data, order, signed=signed)
        assert int(x) == int.from_bytes(data, order, signed=signed)
        assert x.to_bytes(len(data), order, signed=signed) == bytes(data)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_by_public_names(protocol):
    for x in VALUES:
        pickled = pickle.dumps(Integer(x), protocol)
        assert b"teralimb._" not in pickled
        assert type(pickle.loads(pickled)) is Integer
        assert pickle.loads(pickled) == x


def test_values_beyond_the_budget_need_scratch(tmp_path):
    bits = 2**26
    with Engine(memory="4M", scratch=tmp_path, backend="cpu"):
        x = (Integer(1) << bits) - 1
    # It keeps the engine that made it.
    assert int(x * x) == (1 << 2 * bits) - (2 << bits) + 1
    with Engine(memory="4M", scratch=[], backend="cpu"), pytest.raises(MemoryError):
        Integer(1) << bits
