"""XML, through each of the standard library's ways to read it."""

from draw import BYTES, between, damaged, encoded, flag, joined, mapped, mix, one, options, row, word

DECLARATIONS = [
    "<!ELEMENT a (b, (c | d)*, e?)+>", "<!ELEMENT b (#PCDATA | c)*>", "<!ELEMENT c EMPTY>", "<!ELEMENT d ANY>",
    "<!ELEMENT e ( #PCDATA )>", '<!ATTLIST a x CDATA "d" y (p|q) #IMPLIED>', "<!ATTLIST b x NMTOKENS #FIXED ' 1  2 '>",
    "<!ATTLIST a i ID #REQUIRED n NOTATION (n | m) 'n'>", "<!ATTLIST a xmlns:p CDATA 'urn:d' z CDATA '&e;'>",
    '<!ENTITY e "v">', "<!ENTITY e 'w&#38;#60;\r\n'>", '<!ENTITY m "<b>&e;</b>t">', '<!ENTITY r "&r;">', '<!ENTITY o "<b>">',
    '<!ENTITY x SYSTEM "x.xml">', '<!ENTITY x PUBLIC " p  q " "x.xml">', '<!ENTITY u SYSTEM "u.gif" NDATA n>',
    "<!ENTITY % p \"<!ENTITY e 'pe'>\">", '<!ENTITY % q SYSTEM "q.dtd">', "%p;", "%q;", '<!ENTITY lt "&#38;#60;">',
    '<!NOTATION n SYSTEM "n">', "<!NOTATION m PUBLIC 'm'>", "<!NOTATION k PUBLIC 'k' 'l'>", "<!-- c -->", "<?p d?>", "\n", " ",
]  # fmt: skip
CONTENT = [
    "text", " ", "\n", "\r\n", "\r", "é\U0001f600", "&amp;", "&lt;&gt;&quot;&apos;", "&#65;", "&#x1F600;", "]]", ">", "<b/>",
    "<b x='1'>t</b>", '<b x=" a\t\r\nb&#10; &amp;" y = "é" ></b >', "<![CDATA[<&\r\n]]]>", "<!-- c\r\n -->", "<?p  d ?>", "<?p?>",
    "<p:b xmlns:p='urn:p' p:x='1' x='2'/>", "<b xmlns='urn:b'><c xmlns=''/></b>", "<b xml:lang='en'/>", "<é.-1/>",
]  # fmt: skip
RISKY = [
    "&e;", "&e;", "&m;", "&r;", "&o;", "&x;", "&u;", "<b x='&e;'/>", "<b x='&x;'/>", "<b x='&m;'/>", "<p:b/>", "&#0;", "&#xD800;",
    "<b xmlns:p='u' xmlns:q='u' p:x='' q:x=''/>", "<b xmlns:p=''/>", "<b xmlns:xml='u'/>", "<b xmlns:xmlns='u'/>",
    "<b xmlns='http://www.w3.org/2000/xmlns/'/>", "<b x='' x=''/>", "<b xmlns='a b}'/>",
]  # fmt: skip
PIECES = [
    *"<<>>&;\"'=/!?-[]%#:()|,* \n\ra1x\0\x01\x85\xd7é\u0300\u2070\ufffe\ufeff\U00010000",
    "]]>",
    "--",
    "<a>",
    "</a>",
]
PIECES += ["<?xml ?>", "<![CDATA[", "<!DOCTYPE a>", "xml", "&#"]

declaration = row(
    ["<?xml version="],
    ["'1.0'", '"1.1"'],
    ["", " encoding='utf-8'", ' encoding="UTF-8"'],
    ["", " standalone='yes'", " standalone = 'no' "],
    ["?>", "?>\n"],
)
doctype = mapped(
    "<!DOCTYPE a{}{}>".format,
    one("", "", " SYSTEM 'a.dtd'", ' PUBLIC "-//A//B" "a.dtd"'),
    mix(one(""), *[mapped(" [{}]".format, joined(DECLARATIONS, 4))] * 4),
)
misc = one("", "", "", "\n", "<!--m-->", "<?m?> ")
root = mapped(
    "<a{}>{}</a>".format,
    one("", "", " x='1'", " y=' p '"),
    mix(joined(CONTENT, 4), joined(CONTENT + RISKY, 3)),
)
sound = mapped("{}{}{}{}{}".format, mix(one(""), declaration), misc, mix(one(""), doctype), root, misc)
# A zero among the first two characters would make Expat read the rest as UTF-16.
document = mapped(lambda it: it[:2].replace("\0", "\1") + it[2:], damaged(sound, PIECES))
in_bytes = mix(
    damaged(encoded(sound), BYTES[128::5]),
    damaged(
        mapped(str.encode, sound, word("utf-16 utf-16-le utf-16-be utf-8-sig")),
        [b"\0", b"\0\xd8", b"\xdc\xdc"],
        1,
    ),
    mapped(
        lambda name, body, actual: f"<?xml version='1.0' encoding='{name}'?>{body}".encode(actual, "replace"),
        word(
            "iso-8859-1 us-ascii utf-16 UTF-16LE utf-8 cp1252 koi8-r shift_jis unknown latin1 utf8 cp037 hex"
        ),
        root,
        word("latin-1 latin-1 utf-8 utf-16"),
    ),
)
settings = options(
    namespaces=flag, buffer_text=flag, ordered_attributes=flag, specified_attributes=flag, namespace_prefixes=flag,
    parameters=between(0, 2), default=word("DefaultHandler DefaultHandlerExpand"), handlers=between(0, 2**21),
    places=flag, foreign=one(False, False, True),
)  # fmt: skip
outside = mix(
    damaged(
        joined(
            [*DECLARATIONS, "<![INCLUDE[<!ENTITY e 'i'>]]>", "<![IGNORE[<![ ]]> x]]>", "<!ENTITY e '%p;'>"], 3
        ),
        PIECES,
        1,
    ),
    damaged(
        mapped(str.__add__, one("", "<?xml encoding='utf-8'?>"), joined(CONTENT + RISKY[:5], 3)), PIECES, 1
    ),
)
path = joined(["b", "/", "//", ".", "*", "[@x]", "[1]", "{urn:b}", "c", "[", ".."], 3)

AREAS = {
    "pyexpat": [
        ("expat_events(a, {})", document),
        ("expat_events(a, {})", in_bytes),
        *[("expat_events(a, b)", document, settings)] * 2,
        ("expat_events(a, {'buffer_text': True}, b)", mix(document, in_bytes), between(1, 9)),
        ("expat_events(a, {'parameters': 2, 'outside': b})", sound, outside),
    ],
    "xml": [
        *[("tree(ElementTree.fromstring(a))", document)] * 2,
        ("tree(unless_malformed(ElementTree.fromstring, a))", in_bytes),
        ("ElementTree.tostring(ElementTree.fromstring(a))", sound),
        (
            "[(it, tree(node)) for it, node in ElementTree.iterparse(io.StringIO(a), ['end', 'start-ns', 'comment', 'pi'])]",
            document,
        ),
        ("ElementTree.canonicalize(a, with_comments=b)", document, flag),
        ("[tree(it) for it in ElementTree.fromstring(a).findall(b)]", root, path),
        ("minidom.parseString(a).toxml()", document),
        ("sax_events(a, b)", document, flag),
        (
            "plistlib.loads(a)",
            encoded(damaged(one("<plist><dict><key>a</key><integer>1</integer></dict></plist>"), PIECES)),
        ),
    ],
}
