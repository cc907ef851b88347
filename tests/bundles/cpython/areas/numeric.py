"""Numbers: reading them, arithmetic, and the modules of mathematics."""

from draw import (
    SPACES,
    between,
    damaged,
    encoded,
    flag,
    imaginary,
    integer,
    joined,
    list_of,
    mapped,
    mix,
    number,
    octets,
    one,
    real,
    row,
    small,
    word,
)  # fmt: skip

PIECES = [*"0011279__..eE+-xXbojJafn()\0٣１²", "inf", "nan", "infinity", "0x", "e5", "\ud800", *SPACES[:12]]
sound = mix(
    mapped(repr, integer),
    mapped(repr, real),
    mapped(hex, integer),
    word("1_000 0b11 0o17 1e1_0 (1+2j) 1-j NaN"),
)
numeral = mix(joined(PIECES, 4), damaged(sound, PIECES))
base = one(0, 0, 2, 8, 10, 16, 16, 36, 1, 37, 3)
OPERATORS = word("add sub mul truediv floordiv mod lt le eq ne gt")
UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh degrees erf erfc exp exp2 expm1 fabs floor frexp gamma
    isfinite isinf isnan lgamma log log10 log1p log2 modf radians sin sinh sqrt tan tanh trunc ulp"""
OF_COMPLEX = "acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log log10 phase polar sin sinh sqrt tan tanh"
decimal_text = damaged(
    word("1.50 -0 1E+3 0.001 123456789.987654321 NaN sNaN12 -Infinity 1e-30 2.5"), PIECES, 1
)
decimal_spec = row(
    ["", ">", "*^", "="],
    ["", "+"],
    ["", "z"],
    ["", "0"],
    ["", "9"],
    ["", ",", "_"],
    ["", ".2"],
    ["", *"eEfFgG%n"],
)
long_digits = one(4299, 4300, 4301, 5000)

AREAS = {
    "number-parsing": [
        ("int(a)", numeral),
        ("int(a)", encoded(numeral)),
        ("int(a, b)", numeral, base),
        ("int(a, b)", encoded(numeral), base),
        ("float(a)", numeral),
        ("float(a)", encoded(numeral)),
        ("complex(a)", numeral),
        ("float.fromhex(a)", damaged(mapped(float.hex, real), [*PIECES, "p", "p-1074", "8" * 14])),
        ("fractions.Fraction(a[:9])", damaged(word("1/3 -1.5 2e3 1_0/4"), [*"0_./ +-٣"])),
        ("int(a * b, c) % 1000", word("0 7 1_ ٣"), long_digits, one(10, 0, 16, 9)),
        ("len(a.format(10 ** b))", word("{} {:d} {:,} {!r} {:x} {:n} {:>9}"), long_digits),
        ("len(a % 10 ** b)", one("%d", "%s", "%r", "%x", "%5i", b"%d", b"%a"), long_digits),
        ("len(f'{10 ** a}'), len(repr([10 ** a]))", long_digits),
        ("len(f'{10 ** a:d}')", long_digits),
        ("json.loads('7' * a) % 10", long_digits),
        ("len(json.dumps(10 ** a))", long_digits),
        ("ast.literal_eval('7' * a) % 10", long_digits),
    ],
    "arithmetic": [
        ("getattr(operator, a)(b, c)", OPERATORS, number, number),
        ("getattr(operator, a)(b, c)", OPERATORS, mix(imaginary, number), imaginary),
        ("getattr(operator, a)(b, c)", word("and_ or_ xor"), integer, integer),
        ("a << b, a >> b", integer, between(-1, 80)),
        ("divmod(a, b)", number, number),
        ("close(a ** b)", number, mix(small, real)),
        ("close(a ** b) if cmath.isfinite(a) else 0", imaginary, mix(small, one(0.5, 1j))),
        ("pow(a, b, c)", integer, integer, integer),
        ("round(a, b)", number, mix(small, between(-30, 30), one(None, 400, -400))),
        ("int(a), float(a), abs(a), -a, bool(a)", number),
        ("repr(a), a.hex(), a.is_integer(), a.as_integer_ratio()", real),
        ("repr(a), close(abs(a)), a.conjugate()", imaginary),
        ("a.bit_length(), a.bit_count(), bin(a), oct(a), hex(a), ~a", integer),
        ("a.to_bytes(b, c, signed=d)", integer, small, word("big little other"), flag),
        ("int.from_bytes(a, b, signed=c)", octets, word("big little"), flag),
        ("sum(a), min(a), max(a)", list_of(number)),
        (
            "hash(a) == hash(int(a)), hash(a) == hash(fractions.Fraction(a)), hash(a) == hash(decimal.Decimal(a))",
            number,
        ),
    ],
    "math": [
        *[("close(getattr(math, a)(b))", word(UNARY), number)] * 4,
        (
            "close(getattr(math, a)(b, c))",
            word("atan2 copysign fmod hypot log nextafter pow remainder"),
            number,
            number,
        ),
        ("getattr(math, a)(b, c)", word("gcd lcm ldexp"), number, integer),
        ("getattr(math, a)(b, c)", word("comb perm"), between(-1, 90), between(-1, 90)),
        ("math.isqrt(a), math.factorial(b)", integer, between(-1, 40)),
        ("math.fsum(a), math.prod(a)", list_of(number)),
        ("close(math.sumprod(a, b)), close(math.dist(a, b))", list_of(number, 2, 2), list_of(number, 2, 1)),
        ("math.isclose(a, b, rel_tol=c, abs_tol=d)", real, real, real, real),
        ("math.fma(a, b, c)", real, real, real),
        *[("close(getattr(cmath, a)(b))", word(OF_COMPLEX), mix(imaginary, number))] * 2,
        ("close(cmath.rect(a, b))", real, real),
        ("close(statistics.NormalDist().inv_cdf(a))", real),
    ],
    "decimal": [
        ("decimal.Decimal(a)", mix(decimal_text, numeral, number)),
        (
            "decimal.Decimal(a)",
            word("1e999999999999999999 1e1000000000000000000 1e-1999999999999999998 0e99999999999999999999"),
        ),
        ("decimal.getcontext().create_decimal(a)", decimal_text),
        (
            "getattr(operator, a)(decimal.Decimal(b), decimal.Decimal(c))",
            OPERATORS,
            decimal_text,
            decimal_text,
        ),
        (
            "decimal.Decimal(a).quantize(decimal.Decimal('.01'), b)",
            decimal_text,
            word("ROUND_HALF_UP ROUND_DOWN other"),
        ),
        ("format(decimal.Decimal(a), b)", word("1.50 -0.001 1E+3 12345.678 NaN -Infinity"), decimal_spec),
        ("decimal.Decimal(a).as_tuple(), decimal.Decimal(a).normalize()", decimal_text),
        (
            "decimal.Decimal(a)",
            one(None, b"1", (0, (1, 2), -1), (2, (1,), 0), (0, (10,), 0), [0, [], "F"], ()),
        ),
    ],
    "random": [
        (
            "(it := random.Random(a)).random(), it.getrandbits(b), it.randrange(10 ** 20)",
            mix(integer, octets, word("a é")),
            between(-1, 130),
        ),
        ("random.Random(a).sample(range(50), b), random.Random(a).randbytes(b)", integer, small),
    ],
}
