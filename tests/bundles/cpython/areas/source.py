"""Python source: tokens, syntax trees and compilation. None of it is run."""

from draw import BYTES, damaged, encoded, joined, mapped, mix, one, word

STATEMENTS = [
    "x = 1\n", "y: int = 0x1F + 1_0.5e-3j  # note\n", "s = 'a\\n' \"b\" r'\\d'\n", "b = b'\\x00' Rb'a'\n", 't = """a\nb"""\n',
    "def f(a, /, b=1, *c, d, **e) -> None:\n    return a\n", "class A(B, k=1):\n\tpass\n", "\n", "  # alone\n", "\f\n",
    "if a:\n    b\nelif c:\n    if d:\n        e\nelse:\n    f\n", "for i in a, b:\n  continue\n", "while a: break\n",
    "try:\n    a\nexcept (A, B) as e:\n    raise C from e\nfinally:\n    del a\n", "with a as b, c: pass\n",
    "import a.b as c\n", "from . import (a,\n    b)\n", "x = [a for a in b if c]; y = {1: 2, **z}\n", "x = a \\\n    + b\n",
    "f'{a!r:>{w}} {{b}} {c=}'\n", "f\"{a['k']:.2f}\\N{DIGIT ONE}\" rf'\\{x}'\n", 'f"""a\n{b\n}c"""\n', "t'{a} b'\n",
    "lambda a, *b: (c := a @ b) ** -1\n", "a[1:2, ...] >>= ~b // c\n", "async def g():\n    await a\n    yield b\n",
    "match a:\n    case [1, *b] | {'k': b} if b: pass\n    case A(x=1): pass\n", "type T[U: int] = list[U]\n", "é = ℌ\r\n",
    "@d\ndef h[T](): global g\n", "assert a is not b != c, 'm'\n", "print(*a, k=1, **b)\n", "x = 1if a else 0o7\n",
]  # fmt: skip
PIECES = [
    *"'\"\\\n\n\t ()[]{}:=,.#!$?`019_ejxfb*@;<>-\r\f\0\x01é€\xa0\ufeff",
    '"""',
    "    ",
    "\\\n",
    "<>",
    "f'",
    "not ",
    "*a",
    "yield ",
]
PIECES += [
    "return ",
    "await ",
    "None",
    "__debug__",
    " as ",
    " in ",
    "lambda",
    "\\x",
    "\\N{",
    ":=",
    "nonlocal a\n",
]
program = damaged(joined(STATEMENTS, 2, 1), PIECES)
soup = joined(PIECES, 6)
literal = damaged(
    word("[1,-2.5,'a'] {'a':(1,),2:{3}} 1+2j b'a\\x00' '\\u00e9\\101' 0b1_0 set() None '\\ud800' 1e400"),
    PIECES,
)
coding = one(
    b"", b"\xef\xbb\xbf", b"# coding: latin-1\n", b"#!x\n# -*- coding: cp1252 -*-\n", b"# coding: none\n"
)
in_bytes = mapped(bytes.__add__, coding, damaged(encoded(joined(STATEMENTS, 2)), BYTES[128::9], 1))

AREAS = {
    "tokenize": [
        *[("tokens(tokenize.generate_tokens(io.StringIO(a).readline))", program)] * 3,
        ("tokens(tokenize.generate_tokens(io.StringIO(a).readline))", soup),
        ("tokens(tokenize.generate_tokens(iter(a.splitlines()).__next__))", program),
        ("tokens(tokenize.tokenize(io.BytesIO(a).readline))", in_bytes),
        ("lines_read(a)", program),
    ],
    "ast": [
        *[("parsed(a, False)", program)] * 2,
        ("parsed(a, True)", program),
        ("parsed(a, False)", mix(soup, in_bytes)),
        ("compiles(a, 'exec')", program),
        ("compiles(a, b)", mix(program, soup, literal), word("eval single")),
        ("evaluated(a)", literal),
        ("ast.unparse(ast.parse(a))", joined(STATEMENTS, 2)),
        ("sorted(symtable.symtable(a, 'f', 'exec').get_identifiers())", joined(STATEMENTS, 2)),
    ],
}
