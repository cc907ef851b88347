"""What `os.scandir` gives in the scratch folder."""

import os
from collections.abc import Iterator
from typing import Any, Self

from . import tree


class Entry:
    """As an `os.DirEntry`."""

    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)
        self._node = tree.find(self.path, follows=False)

    def __fspath__(self) -> Any:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path) if self._node.is_link and follow_symlinks else self._node.is_folder

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        if self._node.is_link:
            return follow_symlinks and os.path.isfile(self.path)
        return not self._node.is_folder

    def is_symlink(self) -> bool:
        return self._node.is_link

    def is_junction(self) -> bool:
        return False

    def inode(self) -> int:
        return self._node.inode

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return tree.stat(self.path, follow_symlinks=follow_symlinks)


class Listing(Iterator[Entry]):
    """As `os.scandir` gives it."""

    def __init__(self, path: Any) -> None:
        self._entries = iter([Entry(path, name) for name in tree.listdir(path)])

    def __next__(self) -> Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def close(self, *_: object) -> None:
        self._entries = iter([])

    __exit__ = close
