"""A folder `/tmp` that can be written, and that exists only in this interpreter's memory.

The calls that name a path or a descriptor in it are answered here, and never reach the host. Any other goes on as
before, so a write elsewhere is still refused and counted.
"""

import _io
import builtins
import errno
import importlib
import io
import os
import posix
import shutil
import tempfile
import tokenize
from collections.abc import Callable
from typing import Any

from .. import gaps
from ..corrections.tools import Correction, always, put
from . import files, listing, tree

# By the name of the function in `os`. Each takes a path or a descriptor of the folder first.
_CALLS: dict[str, Callable[..., Any]] = {
    "access": tree.access,
    "chmod": tree.chmod,
    "close": files.close,
    "fchmod": tree.chmod,
    "fstat": tree.stat,
    "fsync": lambda descriptor: None,
    "ftruncate": tree.truncate,
    "isatty": lambda descriptor: False,
    "lseek": files.seek,
    "lstat": tree.lstat,
    "mkdir": tree.mkdir,
    "open": files.open_descriptor,
    "read": files.read,
    "readlink": tree.readlink,
    "remove": tree.unlink,
    "rmdir": tree.rmdir,
    "stat": tree.stat,
    "truncate": tree.truncate,
    "unlink": tree.unlink,
    "utime": tree.utime,
    "write": files.write,
}


def _route(within: Callable[..., Any]) -> Correction:
    def call(original: Correction, /, *given: Any, **named: Any) -> Any:
        given = given or tuple(named.pop(name) for name in ("path", "file") if name in named)
        if not given or named.get("dir_fd") is not None:
            return original(*given, **named)
        if tree.holds(given[0]):
            return within(*given, **named)
        return original(tree.outside(given[0]), *given[1:], **named)

    return call


def _list(within: Callable[..., Any]) -> Correction:
    def call(original: Correction, /, path: Any = None) -> Any:
        place = "." if path is None else path
        return within(place) if tree.holds(place) else original(tree.outside(place))

    return call


def _rename(original: Correction, /, src: Any, dst: Any, **named: Any) -> Any:
    if tree.holds(src) and tree.holds(dst):
        return tree.rename(src, dst)
    if tree.holds(src) or tree.holds(dst):
        raise tree.error(errno.EXDEV, src)
    return original(src, dst, **named)


def _link(original: Correction, /, src: Any, dst: Any, *given: Any, **named: Any) -> Any:
    if not tree.holds(dst):
        return original(src, dst, *given, **named)
    raise gaps.meet("os.link", tree.error(errno.EPERM, dst))


def _symlink(original: Correction, /, src: Any, dst: Any, *given: Any, **named: Any) -> Any:
    return tree.symlink(src, dst) if tree.holds(dst) else original(src, dst, *given, **named)


def _chdir(original: Correction, /, path: Any) -> None:
    if tree.holds(path):
        tree.folder_at(path)
        tree.current = tree.resolved(path)
    else:
        original(tree.outside(path))
        tree.current = None


def _getcwd(original: Correction, /) -> Any:
    return tree.current or original()


def install() -> None:
    holders = (os, posix)
    for name, within in _CALLS.items():
        always(holders, name)(_route(within))
    always(holders, "listdir")(_list(tree.listdir))
    always(holders, "scandir")(_list(listing.Listing))
    always(holders, "rename replace")(_rename)
    always(holders, "link")(_link)
    always(holders, "symlink")(_symlink)
    always(holders, "chdir")(_chdir)
    always(holders, "getcwd")(_getcwd)
    put(holders, "umask", tree.umask)
    always((builtins, io, _io), "open")(_route(files.open_file))
    always((io, _io), "open_code")(_route(lambda path: files.open_file(path, "rb")))
    # These took references to the originals, or looked at what those can do.
    vars(tokenize)["_builtin_open"] = builtins.open
    importlib.reload(tempfile)
    vars(shutil)["_rmtree_impl"] = vars(shutil)["_rmtree_unsafe"]
    tempfile.tempdir = tree.ROOT
