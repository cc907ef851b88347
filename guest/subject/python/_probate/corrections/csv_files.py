"""Puts our own reader and writer behind `csv`."""

import _csv
import sys

from ..delimited import dialect, reader, writer
from .tools import as_builtin

assert "csv" not in sys.modules
_FUNCTIONS = [
    dialect.get_dialect,
    dialect.list_dialects,
    dialect.register_dialect,
    dialect.unregister_dialect,
]

vars(_csv).update({it.__name__: as_builtin(it) for it in [*_FUNCTIONS, reader.field_size_limit]})  # type: ignore[arg-type]
vars(_csv).update(Dialect=dialect.Dialect, Reader=reader.Reader, Writer=writer.Writer)
vars(_csv).update(reader=as_builtin(reader.Reader), writer=as_builtin(writer.Writer))
