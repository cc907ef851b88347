"""Text: methods, formatting, Unicode, codecs and regular expressions."""

import encodings
import pkgutil
import unicodedata

from draw import (
    BYTES,
    ODD,
    PLAIN,
    SPACES,
    anything,
    between,
    character,
    damaged,
    data,
    encoded,
    flag,
    imaginary,
    index,
    integer,
    joined,
    list_of,
    mapped,
    mix,
    octets,
    one,
    plain,
    real,
    row,
    small,
    text,
    tuple_of,
    word,
)  # fmt: skip

WITHOUT_ARGUMENTS = """capitalize isalnum isalpha isascii isdigit islower isspace istitle isupper lower lstrip rsplit
    rstrip split splitlines strip swapcase title upper expandtabs"""
OF_STR_ALONE = " casefold isdecimal isidentifier isnumeric isprintable __repr__"
SEARCHES = word("count find index rfind rindex startswith endswith")
WITH_A_PART = word("""partition rpartition removeprefix removesuffix strip lstrip rstrip split rsplit __contains__
    __lt__ __ge__ __add__ count find""")


def methods(whole, part, names, kind):
    return [
        (f"getattr({kind}(a), b)()", whole, word(names)),
        (f"getattr({kind}(a), b)()", whole, word(names)),
        (f"getattr({kind}(a), b)(c)", whole, WITH_A_PART, part),
        (f"getattr({kind}(a), b)(c, d, e)", whole, SEARCHES, part, index, index),
        (f"getattr({kind}(a), b)(c, d)", whole, word("split rsplit"), mix(part, one(None)), small),
        (f"getattr({kind}(a), b)(c, d)", whole, word("center ljust rjust"), between(-1, 14), part),
        (f"getattr({kind}(a), b)(c)", whole, word("zfill expandtabs splitlines __mul__ center"), small),
        (f"{kind}(a).replace(b, c, d)", whole, part, part, small),
        (f"{kind}(a).startswith((b, c), d)", whole, part, part, index),
        (f"{kind}(a)[b:c:d]", whole, index, index, index),
        (f"{kind}(a).join(b)", part, list_of(whole)),
        (f"{kind}(a).translate({kind}.maketrans(b, c))", whole, part, part),
    ]


part = joined(PLAIN + SPACES[:3] + ODD[::4], 2)
spec = damaged(
    row(
        ["", "", "", "<", ">", "^", "=", "*<", "0>", "0=", "é^"],
        ["", "", "", "+", "-", " "],
        [""] * 9 + ["z"],
        ["", "", "", "#"],
        ["", "", "0"],
        ["", "", "1", "8", "13"],
        ["", "", "", ",", "_"],
        ["", "", "", ".0", ".1", ".3", ".17", ".6_", ".,"],
        ["", "", "", *"bcdeEfFgGnosxX%"],
    ),
    [*"0,._#z+ {٣"],
    1,
)
percent = damaged(
    row(
        ["%", "a%"],
        ["", "", *"-+ #0", "-0", "+0", "#0"],
        ["", "", "6", "12"],
        ["", "", ".", ".0", ".3"],
        "diouxXeEfFgGcrsab%",
    ),
    [*"%*(l)hLé", "(a)"],
    1,
)
fields = [
    "{",
    "}",
    "{}",
    "{0}",
    "{1}",
    "{a}",
    "{{",
    "}}",
    "!r",
    "!s",
    "!a",
    "!",
    ":",
    ".real",
    ".",
    "[0]",
    "[a]",
]
fields += ["[", "]", "0", "a", ">4", " ", "{0:{1}}", "{0[0]}", "-1", "٠", "+"]
any_value = mix(integer, real, text, one(None, True, (1, 2), {"a": 1}, b"x", [1]))

PROPERTIES = (
    "category bidirectional combining mirrored east_asian_width decomposition name decimal digit numeric"
)
FORMS = word("NFC NFD NFKC NFKD")
marks = mix(
    character, one(*"a\u0301\u0323\u0327\u1100\u1161\u11a8\u0f73\u0344\u1dc0\u1b05\u1b35\U0002f868\uf951")
)
characters = mapped("".join, list_of(marks, 4))
names = damaged(
    mix(
        mapped(lambda it: unicodedata.name(it, "NBSP"), character),
        mapped(lambda it: unicodedata.name(it, "LF").lower(), character),
        one("KEYCAP DIGIT ONE", "BYTE ORDER MARK", "HANGUL JUNGSEONG O-E", "LATIN CAPITAL LETTER GHA", ""),
    ),
    [*" _-0a"],
    1,
)
labels = [
    *"ab.-ü\u3002ßς\u200d\xad\u05d0\u0627A1 ",
    "xn--",
    "a" * 30,
    "xn--tda",
    "\u1e9e",
    "\u04c0",
    "\u10a0",
]
host = mix(joined(labels), mapped("{}{}.example".format, joined(labels, 1), characters))

UNUSABLE = {"aliases", "mbcs", "oem", "_win_cp_codecs", "undefined", "charmap"}
ENCODINGS = sorted(it.name for it in pkgutil.iter_modules(encodings.__path__) if it.name not in UNUSABLE)
every_encoding = one(*(name for name in ENCODINGS if not name.endswith("_codec") and name != "rot_13"))
unicode_encoding = word("""utf-8 utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-be utf-7 ascii latin-1 cp1252
    unicode_escape raw_unicode_escape punycode""")
wide_encoding = word(
    "shift_jis cp932 euc_jp euc_kr cp949 gbk gb2312 gb18030 big5 big5hkscs iso2022_jp hz johab"
)
errors = word("""strict strict strict ignore replace backslashreplace surrogateescape surrogatepass xmlcharrefreplace
    namereplace unknown""")
world = joined([*"aZ~\\+-éЖあア漢字한€", *ODD[::3]])
escapes = joined(b"\\,\\,x,u,U,N,{,},DIGIT ONE,00,d8,41,7,8,\n,n,\xe9,0011,+,-".split(b","), 8)


def coded(encoding):
    def draw(chance):
        name = encoding(chance)
        sound = mapped(
            lambda it: it.encode(name, "strict" if name == "idna" else "ignore"),
            plain if name == "idna" else world,
        )
        try:
            return damaged(sound, BYTES)(chance), name
        except UnicodeError:
            return octets(chance), name

    return draw


ATOMS = [
    *"aab.^$|*+?()[]-é\u0130\u017fKß",
    *r"\d \w \s \W \S \D \b \B \A \Z \z \1 \2 [a-z] [^a] [\w-] [A-Z] [^\W\d] \n".split(),
]
ATOMS += r"(a) (b*) (?:a|ab) (?P<n>.) (?P=n) (?=a) (?!b) (?<=a) (?<!b) (?>a*) (?(1)a|b) (a|) (?i:A) (?a:\w)".split()
ATOMS += r"*? +? ?? *+ ++ {2} {1,2} {,2}? {2,}+ (?: \x41 \u0663 \N{DIGIT ONE} [\u0100-\uffff] (a|b)* (.*) (?:(a)|b)".split()
pattern = joined(ATOMS, 5, 1)
flags = one(0, 0, 0, 2, 2, 8, 16, 64, 256, 258, 10)
haystack = mix(joined([*"aaabbA 1\n_"], 8), joined([*"abkKsSiI\u212a", *ODD, *SPACES]))
template = joined([*r"\1 \2 \g<0> \g<n> \g<1 \g<-1> \n \0 \101 \q \\ x é".split(), "\\"], 3)

AREAS = {
    "str": [
        *methods(text, part, WITHOUT_ARGUMENTS + OF_STR_ALONE, "str"),
        ("a.translate({97: b, 48: c})", text, anything, anything),
    ],
    "bytes": [
        *methods(octets, encoded(part), WITHOUT_ARGUMENTS + " hex __repr__", "bytes"),
        *methods(octets, encoded(part), WITHOUT_ARGUMENTS + " hex __repr__", "bytearray"),
        ("[getattr(a, it)() for it in b]", joined(BYTES, 2), one(WITHOUT_ARGUMENTS.split())),
        ("bytes.fromhex(a)", joined([*"0aFg", "00", "7f", "ab", *SPACES[:7], "٣"])),
        ("bytes.fromhex(a)", encoded(joined([*"0aFg", "00", "7f", "ab", *SPACES[:7]]))),
        ("a.hex(b, c)", octets, one(":", b"-", "", "ab", "é"), small),
        ("a.translate(None, b)", octets, octets),
        ("a.find(b), b in a", octets, integer),
    ],
    "format": [
        ("format(a, b)", integer, spec),
        ("format(a, b)", real, spec),
        ("format(a, b)", real, spec),
        ("format(a, b)", mix(text, flag, imaginary, one(None)), spec),
        ("a % (b,)", percent, any_value),
        ("a % b", percent, any_value),
        ("a % (b,)", encoded(percent), mix(integer, real, octets, text)),
        ("'%*.*f|%*s' % (a, b, c, a, b)", small, small, real),
        ("a.format(b, c, a=b)", joined(fields), any_value, small),
        ("a.format_map({'a': b})", joined(fields), any_value),
        ("list(string.Formatter().parse(a))", joined(fields)),
        ("string.Formatter().format(a, b, c, a=b)", joined(fields), any_value, small),
        ("repr(a), str(a), ascii(a)", data),
    ],
    "unicodedata": [
        *((f"unicodedata.{name}(a)", character) for name in PROPERTIES.split()),
        *((f"unicodedata.ucd_3_2_0.{name}(a)", character) for name in PROPERTIES.split()),
        ("unicodedata.normalize(a, b), unicodedata.is_normalized(a, b)", FORMS, characters),
        ("unicodedata.ucd_3_2_0.normalize(a, b)", FORMS, characters),
        ("unicodedata.ucd_3_2_0.is_normalized(a, b)", FORMS, characters),
        ("unicodedata.lookup(a)", names),
        ("unicodedata.lookup(a)", encoded(names)),
        ("unicodedata.ucd_3_2_0.lookup(a)", names),
        ("getattr(a, b)()", character, word(WITHOUT_ARGUMENTS + OF_STR_ALONE)),
        ("a.lower(), a.upper(), a.title(), a.casefold(), a.swapcase()", character),
        (
            r"[bool(re.match(it, a)) for it in (r'\w', r'\d', r'\s', '(?i)' + re.escape(a.upper()))]",
            character,
        ),
    ],
    "idna": [
        ("a.encode('idna')", host),
        ("a.encode('idna').decode('idna')", host),
        (
            "a.decode('idna')",
            damaged(one(b"xn--bcher-kva.example", b"xn--r8jz45g.xn--zckzah"), BYTES[32:130]),
        ),
        ("encodings.idna.nameprep(a)", characters),
        ("[getattr(stringprep, it)(a) for it in dir(stringprep) if '_table_' in it]", character),
        ("urllib.parse.urlsplit('//' + a).hostname", host),
    ],
    "codecs": [
        ("a.encode(b, c)", text, unicode_encoding, errors),
        ("a.encode(b, c)", world, every_encoding, errors),
        ("a.encode(b)", character, wide_encoding),
        ("a[0].decode(a[1], b)", coded(unicode_encoding), errors),
        ("a[0].decode(a[1], b)", coded(every_encoding), errors),
        ("a[0].decode(a[1], b)", coded(wide_encoding), errors),
        ("a.decode(b, c)", escapes, word("unicode_escape raw_unicode_escape utf-7"), errors),
        ("codecs.escape_decode(a, b)", escapes, word("strict ignore replace")),
        (
            "list(codecs.iterdecode(pieces(a[0], b), a[1]))",
            coded(mix(unicode_encoding, wide_encoding)),
            between(1, 3),
        ),
        ("list(codecs.iterencode(a, b))", world, mix(unicode_encoding, wide_encoding)),
        (
            "codecs.lookup(a).name",
            damaged(word("UTF-8 latin1 US-ASCII u8 ISO_8859-1:1987 hex"), [*" -_.é\0"]),
        ),
        ("a.decode(b)", octets, word("hex rot13 UTF8 unknown")),
        ("codecs.decode(a, b)", octets, word("hex base64 quopri uu zlib")),
    ],
    "re": [
        ("matched(re.search(a, b, c))", pattern, haystack, flags),
        ("matched(re.fullmatch(a, b, c))", pattern, haystack, flags),
        ("matched(re.compile(a).match(b, c, d))", pattern, haystack, small, small),
        ("matched(re.compile(a).search(b, c, d))", pattern, haystack, small, small),
        ("[matched(it) for it in re.finditer(a, b, c)]", pattern, haystack, flags),
        ("re.findall(a, b, flags=c), re.split(a, b, flags=c)", pattern, haystack, flags),
        ("re.subn(a, b, c, count=d)", pattern, template, haystack, between(-1, 2)),
        ("re.findall(a, b, c)", encoded(pattern), encoded(haystack), mix(flags, one(4, 6))),
        ("re.match('(?P<n>a)(b)?', 'a').expand(a)", template),
        (
            "getattr(re.match('(?P<n>a)(b)?', 'a'), a)(b)",
            word("group span start __getitem__"),
            mix(anything, one("n")),
        ),
        ("repr(re.compile(a, b)), repr(re.match(a, c))", pattern, flags, haystack),
        ("re.match(a, b)", one("a", b"a", 1), mix(anything, tuple_of(plain))),
    ],
}
