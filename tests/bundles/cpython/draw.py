"""Ways to draw an argument. Each is a function of a seeded `random.Random`."""

import math
import struct


def one(*values):
    return lambda chance: chance.choice(values)


def word(words):
    return one(*words.split())


def mix(*draws):
    return lambda chance: chance.choice(draws)(chance)


def between(low, high):
    return lambda chance: chance.randint(low, high)


def list_of(draw, most=5, least=0):
    return lambda chance: [draw(chance) for _ in range(chance.randint(least, most))]


def tuple_of(*draws):
    return lambda chance: tuple(draw(chance) for draw in draws)


def mapped(function, *draws):
    return lambda chance: function(*(draw(chance) for draw in draws))


def joined(pieces, most=6, least=0):
    return mapped(pieces[0][:0].join, list_of(one(*pieces), most, least))


def row(*columns):
    """One piece from each column, in order."""
    return lambda chance: "".join(chance.choice(column) for column in columns)


def options(**draws):
    """Keyword arguments, each of which is given one time in three."""
    return lambda chance: {name: draw(chance) for name, draw in draws.items() if chance.random() < 1 / 3}


def damaged(sound, pieces, most=2):
    """A sound input with up to `most` cuts, insertions and replacements."""

    def draw(chance):
        data = sound(chance)
        for _ in range(chance.randint(0, most)):
            at, piece = chance.randint(0, len(data)), chance.choice(pieces)
            rest = data[at + chance.choice([0, 0, 0, 1, 1, 1, 2, 5, len(data)]) :]
            data = data[:at] + (piece if chance.random() < 0.7 else piece[:0]) + rest
        return data

    return draw


def encoded(draw, encoding="utf-8"):
    return mapped(lambda text: text.encode(encoding, "surrogatepass"), draw)


BYTES = [bytes([byte]) for byte in range(256)]
SPACES = [*" \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u2028\u2029\u3000\u200b", "\r\n"]
ODD = [
    *"\0\x7f\xad\xb2\xb5\xbd\xdf\xe9\xff\u0130\u0131\u0149\u017f\u01c5\u0301\u0345\u03a3\u03c2\u0378\u05d0"
]
ODD += [*"\u0663\u1e9e\u1f88\u2160\u212a\u4e94\uac00\ufb01\ufeff\uff11\ufffd\uffff\U00010400\U0001f600"]
ODD += ["\ud800", "\udc80", "\udfff", "\U0010ffff"]
PLAIN = [*"aabbABzZ0019_-+.,:'\"\\%{}/", "ab", "  "]

flag = one(False, True)
small = between(-4, 9)
index = mix(small, small, small, one(None, 100, -100, 2**40, -(2**40), 2**70, -(2**70)))
integer = mix(
    small,
    between(-300, 300),
    mapped(
        lambda power, step, sign: sign * (2**power + step),
        one(7, 8, 15, 16, 31, 32, 53, 63, 64, 100, 1024),
        between(-2, 2),
        one(1, 1, -1),
    ),
    between(-(10**20), 10**20),
)
real = mix(
    one(0.0, -0.0, 0.5, 1.0, -1.0, 1.5, 2.5, 0.1, 2.675, 1e15, 1e16, 1e22, 1e23, 1e-4, 1e-5, 1e308, 5e-324),
    one(math.inf, -math.inf, math.nan, 9.5, 99.995, 999999.5, 65520.0, 3.5e38, 710.0, -2.0, 3.0),
    lambda chance: round(chance.uniform(-1000, 1000), chance.randint(0, 5)),
    lambda chance: chance.uniform(-2, 2),
    lambda chance: struct.unpack("d", chance.randbytes(8))[0],
)
imaginary = mapped(complex, real, real)
number = mix(integer, real, real, flag)
plain = joined(PLAIN)
text = mix(plain, joined(PLAIN + SPACES), joined(PLAIN + SPACES + ODD, 8), joined(ODD, 3))
octets = mix(encoded(plain), encoded(text), joined(BYTES, 9))
character = mix(
    mapped(chr, between(0, 0x24F)),
    mapped(chr, between(0, 0x33FF)),
    mapped(chr, between(0, 0xFFFF)),
    mapped(chr, between(0x10000, 0x1FFFF)),
    mapped(chr, between(0, 0x10FFFF)),
    one(*ODD),
)


def data(chance, depth=3):
    """What JSON could hold, and a little more."""
    if depth == 0 or chance.random() < 0.5:
        return mix(one(None), flag, integer, real, text)(chance)
    items = [data(chance, depth - 1) for _ in range(chance.randint(0, 3))]
    keys = mix(plain, plain, text, small, one(None, True, 1.5, (1,)))
    return chance.choice([items, tuple(items), {keys(chance): item for item in items}])


anything = mix(
    small,
    small,
    text,
    octets,
    one(None, True, False, 0.5, -2.0, math.nan, math.inf, 1j, 300, 2**70, -(2**70)),
    one((), [], {}, (1, 2), [3, 1, 2], ["a", "b"], {"a": 1}, [("a", 1)], [b"a"], range(3), bytearray(b"ab")),
)
