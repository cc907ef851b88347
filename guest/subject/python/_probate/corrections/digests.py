"""`hashlib` and `hmac`: OpenSSL's other names for a digest, and the digests that only OpenSSL has."""

import _hashlib
import hashlib
import re
from typing import Any

from .. import gaps
from .tools import Correction, always

_OPENSSL_ALONE = re.compile(r"(?i)sm3|ripemd(-?160)?|rmd160|md5-sha1|sha(2?-)?512[-_/](224|256)|keccak-\d+")
_ALIASES = {
    "sha-1": "sha1",
    "ssl3-sha1": "sha1",
    "ssl3-md5": "md5",
    "blake2b512": "blake2b",
    "blake2s256": "blake2s",
}
_ALIASES |= {"blake2b-512": "blake2b", "blake2s-256": "blake2s"}
for _bits in (224, 256, 384, 512):
    _ALIASES |= {
        f"sha-{_bits}": f"sha{_bits}",
        f"sha2-{_bits}": f"sha{_bits}",
        f"sha3-{_bits}": f"sha3_{_bits}",
    }
for _bits in (128, 256):
    _ALIASES |= {f"shake{_bits}": f"shake_{_bits}", f"shake-{_bits}": f"shake_{_bits}"}


def _known_as(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    if _OPENSSL_ALONE.fullmatch(name):
        raise gaps.meet("hashlib.new", ValueError(f"unsupported hash type {name}"))
    return _ALIASES.get(name.lower(), name)


@always(_hashlib, "new")
def _new(original: Correction, /, name: str, *given: object, **named: object) -> Any:
    return original(_known_as(name), *given, **named)


@always((_hashlib, hashlib), "pbkdf2_hmac")
def _derive(original: Correction, /, hash_name: str, *given: object, **named: object) -> Any:
    return original(_known_as(hash_name), *given, **named)


@always(_hashlib, "hmac_new")
def _new_hmac(original: Correction, /, key: bytes, msg: object = b"", digestmod: object = None) -> Any:
    return original(key, msg, digestmod=_known_as(digestmod))


@always(_hashlib, "hmac_digest")
def _hmac(original: Correction, /, key: bytes, msg: bytes, digest: object) -> Any:
    return original(key, msg, _known_as(digest))
