"""Makes RustPython answer as CPython 3.14 does on 64-bit Linux, wherever `make differential` shows that it does not.

Each module makes its corrections when it is imported. What cannot be corrected is declared a gap.
"""

from . import (  # noqa: F401
    binary,
    builtin_types,
    clock,
    compiling,
    csv_files,
    digests,
    formatting,
    json_text,
    network,
    numeric,
    patterns,
    streams,
    syntax_errors,
    system,
    threads,
    unicode,
    word_size,
    xml_modules,
    zones,
)
