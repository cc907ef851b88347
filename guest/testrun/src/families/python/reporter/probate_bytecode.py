"""Keeps stale bytecode of the project from being run. Installed packages keep theirs."""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash

import probate_places as places

OWN_CACHE = os.path.join(places.REPORT_DIR, "cache", "bytecode")


def is_fresh(cached: str, source: str) -> bool:
    """Python trusts a source's size and the second of its mtime, or nothing at all. A ctime cannot be set back."""
    with open(cached, "rb") as file:
        header = file.read(16)
    if header[4:8] == bytes(4) or not cached.endswith(f".{sys.implementation.cache_tag}.pyc"):
        return os.stat(cached).st_mtime_ns > os.stat(source).st_ctime_ns
    with open(source, "rb") as file:
        return header[8:] == source_hash(file.read())


def remove_stale() -> None:
    """Leave only bytecode that was made from the pinned source, for us and for any Python that a test starts."""
    for folder in {os.path.dirname(name) for name in places.PINNED if name.endswith(".py")}:
        cache = os.path.join(folder, "__pycache__")
        for name in os.listdir(cache) if os.path.isdir(cache) else []:
            cached, source = os.path.join(cache, name), os.path.join(folder, name.split(".")[0] + ".py")
            try:
                if name.endswith(".pyc") and source in places.PINNED and not is_fresh(cached, source):
                    os.remove(cached)
            except FileNotFoundError:
                # Another run in this checkout came first.
                continue


def compile_from_source() -> None:
    get_data = SourceFileLoader.get_data

    def get_source_only(loader: SourceFileLoader, path: str) -> bytes:
        name = os.fspath(path)
        if name.endswith(".pyc") and "/__pycache__/" in name and not places.is_installed(name):
            raise FileNotFoundError(name)
        return get_data(loader, path)

    SourceFileLoader.get_data = get_source_only  # type: ignore[method-assign,assignment]
    # The interpreters that tests start have no such guard, so they get a cache of their own.
    os.environ["PYTHONPYCACHEPREFIX"] = OWN_CACHE
    sys.pycache_prefix = None


def distrust() -> bool:
    """Returns whether the project's caches may be read."""
    if places.INHERITS and not sys.pycache_prefix:
        try:
            remove_stale()
            return True
        except OSError:
            # The root is read-only.
            pass
    sys.dont_write_bytecode = True
    compile_from_source()
    return False
