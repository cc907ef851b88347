"""Bytes: packing, digests, compression, addresses and streams."""

import base64
import binascii
import bz2
import gzip
import lzma
import marshal
import pickle
import zlib

from draw import (
    BYTES,
    anything,
    between,
    damaged,
    data,
    encoded,
    flag,
    integer,
    joined,
    list_of,
    mapped,
    mix,
    number,
    octets,
    one,
    options,
    plain,
    real,
    row,
    small,
    text,
    tuple_of,
    word,
)  # fmt: skip

ORDERS = ["<", ">", "!", "="]
layout = mix(
    row(ORDERS, ["", "", "", "1", "2", "3"], "xcbB?hHiIlLqQefdspFD"), row(["", "@"], "cbB?hHiIlLqQnNefd")
)
layouts = damaged(
    mapped(str.__add__, one(*ORDERS), joined([*"xcbB?hHiIlqefdsp", "2", "3s", " "], 4)), [*"<1 \0zé\t"], 1
)
noise = [*BYTES[32:127:7], b"=", b"=", b"==", b"\n", b"\r\n", b" ", b"\xff", b"-", b"_", b"\0", b"A"]
payload = mix(octets, mapped(bytes.__mul__, octets, between(0, 40)))
DIGESTS = word("md5 sha1 sha224 sha256 sha384 sha512 sha3_224 sha3_256 sha3_384 sha3_512 blake2b blake2s")
ANY_DIGEST = mix(
    DIGESTS, word("SHA256 sha-256 SHA-1 sha512_256 sha512_224 sm3 ripemd160 md4 sha3-256 blake2b512 none")
)
quoted = joined(
    [
        b"=",
        b"=3D",
        b"=e9",
        b"=\n",
        b"=\r\n",
        b"\n",
        b"\r\n",
        b"\r",
        b" ",
        b"\t",
        b"_",
        b".",
        b"a" * 38,
        b"\xe9",
        b"=g",
    ]
)
ipv4 = damaged(
    word("1.2.3.4 255.255.255.255 0.0.0.0 127.1 0x7f.1 010.1.1.1 4294967295 1.2.65535"), [*"019.x \n\0a-+٣"]
)
ipv6 = damaged(
    word("::1 :: 2001:db8::ff00:42:8329 1:2:3:4:5:6:7:8 ::ffff:1.2.3.4 1:2:3:4:5:6:7:: fe80::1%1"),
    [*"0f:.g \0", "::"],
)
address = mapped(b"".join, list_of(one(b"\0\0", b"\0\0", b"\0\1", b"\xff\xff", b"\x12\x34"), 8, 8))


def broken(pack, pieces=BYTES, source=payload):
    return damaged(mapped(pack, source), pieces)


def steps(chunk):
    return list_of(
        mix(
            tuple_of(word("read readline readlines truncate seek"), small),
            tuple_of(word("read readline tell getvalue __next__ truncate readlines flush")),
            tuple_of(one("write"), chunk),
            tuple_of(one("seek"), small, between(0, 3)),
        ),
        6,
    )


lines = joined([*"ab\n\ré", "\r\n", "\U0001f600"], 8)
newline = one(None, "", "\n", "\r", "\r\n", "x")

AREAS = {
    "struct": [
        ("struct.pack(a, b)", layout, mix(number, integer, octets, anything)),
        ("struct.pack(a, b)", row(ORDERS, "efd"), real),
        ("struct.pack(a, *b)", layouts, list_of(mix(small, small, octets), 3)),
        ("struct.calcsize(a)", layouts),
        ("struct.unpack_from(a, b, c)", layouts, payload, small),
        ("struct.unpack(a, (b * 50)[:struct.calcsize(a)])", layout, octets),
        ("list(struct.iter_unpack(a, b))", layout, octets),
        (
            "(it := array.array(a, b)), it.tobytes()",
            one(*"bBhHiIqQfdz"),
            mix(list_of(number, 2), octets, text),
        ),
        ("memoryview(a).cast(b).tolist()", octets, one(*"bBchHiIqQfde?z")),
        ("memoryview(a)[b:c:d].tobytes()", octets, small, small, small),
    ],
    "binascii": [
        ("binascii.a2b_base64(a, strict_mode=b)", broken(base64.b64encode, noise, octets), flag),
        ("binascii.a2b_base64(a, strict_mode=b)", joined([b"A", b"QQ", b"=", b"=", b"\n", b"/"], 8), flag),
        ("base64.b64decode(a.decode('latin-1'), validate=b)", broken(base64.b64encode, noise, octets), flag),
        ("base64.urlsafe_b64decode(a)", broken(base64.urlsafe_b64encode, noise, octets)),
        ("base64.b32decode(a)", broken(base64.b32encode, noise, octets)),
        ("base64.b16decode(a)", broken(base64.b16encode, noise, octets)),
        ("base64.b85decode(a)", broken(base64.b85encode, noise, octets)),
        ("base64.a85decode(a)", broken(base64.a85encode, noise, octets)),
        ("binascii.unhexlify(a)", mix(broken(binascii.hexlify, noise, octets), text)),
        ("binascii.a2b_uu(a)", broken(binascii.b2a_uu, noise, octets)),
        ("binascii.a2b_qp(a, header=b)", quoted, flag),
        ("binascii.b2a_qp(a, **b)", quoted, options(quotetabs=flag, istext=flag, header=flag)),
        ("binascii.b2a_uu(a, backtick=b), binascii.b2a_base64(a, newline=b)", payload, flag),
        ("binascii.hexlify(a, b, c)", octets, one(":", b" ", ""), small),
        ("binascii.crc32(a, b), binascii.crc_hqx(a, b)", octets, integer),
    ],
    "hashlib": [
        (
            "(it := hashlib.new(a, b)).hexdigest(), it.name, it.digest_size, it.block_size",
            ANY_DIGEST,
            payload,
        ),
        ("getattr(hashlib, a)(b).copy().digest()", DIGESTS, mix(payload, anything)),
        ("getattr(hashlib, a)(b).hexdigest(c)", word("shake_128 shake_256"), octets, between(0, 40)),
        (
            "getattr(hashlib, a)(b, **c).hexdigest()",
            word("blake2b blake2s"),
            octets,
            options(
                digest_size=between(0, 65),
                key=payload,
                salt=octets,
                person=octets,
                fanout=small,
                depth=small,
                last_node=flag,
            ),
        ),
        ("hmac.new(a, b, c).hexdigest(), hmac.digest(a, b, c)", payload, octets, ANY_DIGEST),
        ("hmac.compare_digest(a, b)", mix(plain, text, octets), mix(plain, octets)),
        ("hashlib.pbkdf2_hmac(a, b, b, c, d)", DIGESTS, octets, small, mix(small, one(None))),
        ("hashlib.scrypt(a, salt=a, n=b, r=c, p=1, dklen=d)", octets, small, between(0, 2), small),
    ],
    "compression": [
        ("zlib.decompress(a, b)", broken(zlib.compress), one(15, 15, 0, 47, -15, 31, 9, 7)),
        ("zlib.decompress(zlib.compress(a, b, c), c)", payload, between(-2, 10), one(15, -15, 31, 9, 8, 0)),
        ("inflated(zlib.decompressobj(), a, b)", broken(zlib.compress), between(0, 9)),
        ("zlib.adler32(a, b), zlib.crc32(a, b)", payload, integer),
        ("gzip.decompress(a)", broken(lambda it: gzip.compress(it, mtime=0))),
        ("gzip.GzipFile(fileobj=io.BytesIO(a)).read()", broken(lambda it: gzip.compress(it, mtime=0))),
        ("bz2.decompress(a)", broken(lambda it: bz2.compress(it, 1))),
        ("bz2.decompress(bz2.compress(a, b))", payload, between(0, 2)),
        ("lzma.decompress(a)", broken(lambda it: lzma.compress(it, preset=0))),
        ("lzma.decompress(lzma.compress(a, b, preset=0))", payload, between(0, 4)),
    ],
    "pickle": [
        ("pickle.loads(pickle.dumps(a, b))", data, between(-1, 6)),
        ("unpickled(a)", broken(lambda it: pickle.dumps(it, 2), BYTES[:114], data)),
        ("unpickled(a)", broken(lambda it: pickle.dumps(it, 0), BYTES[:114], data)),
        ("marshal.loads(marshal.dumps(a))", data),
        ("marshal.loads(a[:b])", mapped(marshal.dumps, data), between(0, 60)),
        ("copy.deepcopy(a)", data),
    ],
    "socket": [
        ("socket.inet_aton(a)", ipv4),
        ("socket.inet_pton(socket.AF_INET, a)", ipv4),
        ("socket.inet_pton(socket.AF_INET6, a)", mix(ipv6, ipv6, ipv4)),
        ("socket.inet_ntop(socket.AF_INET6, a)", mix(address, address, octets)),
        ("socket.inet_ntoa(a), socket.inet_ntop(socket.AF_INET, a)", joined(BYTES, 5, 3)),
        ("getattr(socket, a)(b)", word("htons ntohs htonl ntohl"), integer),
        ("ipaddress.ip_address(a)", mix(ipv4, ipv6)),
        ("uuid.UUID(a)", damaged(one("12345678-1234-5678-1234-567812345678"), [*"-{}_ +g٣"])),
    ],
    "io": [
        ("played(io.BytesIO(a), b)", encoded(lines), steps(octets)),
        ("played(io.StringIO(a, b), c)", lines, newline, steps(lines)),
        ("played(io.BufferedReader(io.BytesIO(a), 2), b)", encoded(lines), steps(octets)),
        (
            "list(io.TextIOWrapper(io.BytesIO(a), b, c, d))",
            damaged(encoded(lines), BYTES[128::9]),
            word("utf-8 utf-8-sig ascii utf-16"),
            word("strict replace"),
            newline,
        ),
        (
            "(it := io.TextIOWrapper(io.BytesIO(a), 'utf-8', newline=b)).read(c), it.readline(c), it.read()",
            encoded(lines),
            newline,
            small,
        ),
        (
            "getattr(os.path, a)(b)",
            word("normpath splitext splitroot basename isabs"),
            mix(joined([*"/./a\0é", ".."]), anything),
        ),
        (
            "(it := io.TextIOWrapper(io.BytesIO(a), 'utf-8')).readline(b), it.readline(b), it.read()",
            encoded(lines),
            small,
        ),
        ("stat.filemode(a), stat.S_IMODE(a), stat.S_ISDIR(a)", mix(between(0, 0o177777), small)),
    ],
}
