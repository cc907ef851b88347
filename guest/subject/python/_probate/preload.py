"""The standard modules that are already imported in the snapshot. They cost a run nothing until it uses them."""

import importlib

MODULES = """
    __future__ _strptime abc argparse ast base64 binascii bisect calendar codecs collections.abc contextlib
    contextvars copy csv dataclasses datetime decimal difflib email.message email.parser email.utils
    encodings.ascii encodings.idna encodings.latin_1 encodings.punycode encodings.utf_8_sig enum fnmatch fractions
    functools glob hashlib heapq html importlib.metadata importlib.resources importlib.resources.readers
    importlib.readers importlib.util inspect io ipaddress
    itertools json keyword locale logging math numbers operator os pathlib pkgutil platform pprint random re shlex
    shutil socket string struct subprocess sysconfig tempfile textwrap threading time tokenize tomllib traceback
    types typing unicodedata urllib.parse uuid warnings weakref
""".split()


def install() -> None:
    for name in MODULES:
        importlib.import_module(name)
