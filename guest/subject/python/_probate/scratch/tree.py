"""The scratch folder's files, folders and symbolic links. No permissions are enforced."""

import errno
import itertools
import os
import stat as modes
from typing import Any

from .. import gaps

ROOT = "/tmp"
_MAX_LINKS = 40
# The real clock would count as read by the bundle. This one moves at each change, as a file's time must.
_ticks = itertools.count(1_600_000_000)
_inodes = itertools.count(1)


class Node:
    def __init__(self, mode: int) -> None:
        self.mode, self.inode, self.time = mode, next(_inodes), float(next(_ticks))
        self.data = bytearray()
        self.entries: dict[str, Node] = {}

    @property
    def is_folder(self) -> bool:
        return modes.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return modes.S_ISLNK(self.mode)

    def touch(self) -> None:
        self.time = float(next(_ticks))


#: The current folder, while that is one of these.
current: str | None = None
#: What each open descriptor leads to.
opened: dict[int, Node] = {}
_root = Node(modes.S_IFDIR | 0o777)
_has_links = False
_mask = 0o022


def error(number: int, path: Any) -> OSError:
    return OSError(number, os.strerror(number), os.fspath(path) if isinstance(path, os.PathLike) else path)


def absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))


def holds(place: Any) -> bool:
    """Whether a path or a descriptor is in the scratch folder."""
    if isinstance(place, int):
        return place in opened
    is_a_path = isinstance(place, str | bytes | os.PathLike) and len(os.fspath(place)) > 0
    return is_a_path and f"{absolute(place)}/".startswith(f"{ROOT}/")


def outside(place: Any) -> Any:
    """The host has not heard that the current folder is one of these."""
    return absolute(place) if current and isinstance(place, str | os.PathLike) and os.fspath(place) else place


def resolved(path: Any, follows: bool = True) -> str:
    """With no link left in it, but for its last name unless it `follows` that."""
    if not _has_links:
        return absolute(path)
    pending = os.path.join(os.getcwd(), os.fsdecode(path)).split("/")[::-1]
    way: list[tuple[str, Node | None]] = []
    links = 0
    while pending:
        if (name := pending.pop()) in ("", ".", ".."):
            del way[len(way) - (name == "..") :]
            continue
        folder = way[-1][1] if way else _above_the_root()
        node = folder.entries.get(name) if folder else None
        if not (node and node.is_link and (pending or follows)):
            way.append((name, node))
        elif (links := links + 1) > _MAX_LINKS:
            raise error(errno.ELOOP, path)
        else:
            way = [] if node.data.startswith(b"/") else way
            pending += os.fsdecode(bytes(node.data)).split("/")[::-1]
    whole = "/" + "/".join(name for name, _ in way)
    if not holds(whole):
        raise gaps.meet("os.symlink", error(errno.ENOENT, path))
    return whole


def find(place: Any, follows: bool = True) -> Node:
    return opened[place] if isinstance(place, int) else _walk(resolved(place, follows), place)


def _walk(whole: str, path: Any) -> Node:
    node = _root
    for name in whole.split("/")[2:]:
        if name not in node.entries:
            raise error(errno.ENOENT if node.is_folder else errno.ENOTDIR, path)
        node = node.entries[name]
    return node


def folder_at(path: Any) -> Node:
    if not (node := find(path)).is_folder:
        raise error(errno.ENOTDIR, path)
    return node


def entry(path: Any) -> tuple[Node, str]:
    """The folder that holds `path`, or would, and its name there."""
    above, name = os.path.split(resolved(path, follows=False))
    if above == "/":
        return _above_the_root(), name
    if not (folder := _walk(above, path)).is_folder:
        raise error(errno.ENOTDIR, path)
    return folder, name


def _above_the_root() -> Node:
    node = Node(modes.S_IFDIR)
    node.entries[ROOT[1:]] = _root
    return node


def stat(place: Any, *, follow_symlinks: bool = True, **_: object) -> os.stat_result:
    node = find(place, follow_symlinks)
    times: dict[str, Any] = {f"st_{it}time": node.time for it in "amc"}
    times |= {f"{name}_ns": int(node.time * 1e9) for name in times}
    return os.stat_result((node.mode, node.inode, 2, 1, 0, 0, len(node.data), *[int(node.time)] * 3), times)


def lstat(path: Any, **_: object) -> os.stat_result:
    return stat(path, follow_symlinks=False)


def access(path: Any, mode: int, **_: object) -> bool:
    try:
        return find(path).mode >> 6 & mode == mode
    except OSError:
        return False


def chmod(place: Any, mode: int, **_: object) -> None:
    node = find(place)
    node.mode = modes.S_IFMT(node.mode) | modes.S_IMODE(mode)


def utime(
    place: Any, times: Any = None, *, ns: Any = None, follow_symlinks: bool = True, **_: object
) -> None:
    node = find(place, follow_symlinks)
    node.touch()
    node.time = ns[1] / 1e9 if ns else float(times[1]) if times else node.time


def truncate(place: Any, length: int) -> None:
    node = find(place)
    node.data[length:] = bytes(max(0, length - len(node.data)))
    node.touch()


def readlink(path: Any, **_: object) -> str | bytes:
    if not (node := find(path, follows=False)).is_link:
        raise error(errno.EINVAL, path)
    return bytes(node.data) if isinstance(os.fspath(path), bytes) else os.fsdecode(bytes(node.data))


def symlink(target: Any, path: Any) -> None:
    global _has_links
    if not (text := os.fsencode(target)):
        raise error(errno.ENOENT, target)
    node = create(path, modes.S_IFLNK)
    node.mode, node.data, _has_links = node.mode | 0o777, bytearray(text), True


def umask(mask: int) -> int:
    global _mask
    _mask, earlier = mask & 0o777, _mask
    return earlier


def create(path: Any, mode: int) -> Node:
    folder, name = entry(path)
    if name in folder.entries:
        raise error(errno.EEXIST, path)
    folder.touch()
    return folder.entries.setdefault(name, Node(mode & ~_mask))


def mkdir(path: Any, mode: int = 0o777, **_: object) -> None:
    create(path, modes.S_IFDIR | modes.S_IMODE(mode))


def _remove(path: Any) -> Node:
    folder, name = entry(path)
    if folder.entries[name] is _root:
        raise error(errno.EBUSY, path)
    folder.touch()
    return folder.entries.pop(name)


def unlink(path: Any, **_: object) -> None:
    if find(path, follows=False).is_folder:
        raise error(errno.EISDIR, path)
    _remove(path)


def rmdir(path: Any, **_: object) -> None:
    if not (node := find(path, follows=False)).is_folder:
        raise error(errno.ENOTDIR, path)
    if node.entries:
        raise error(errno.ENOTEMPTY, path)
    _remove(path)


def rename(source: Any, target: Any) -> None:
    node, (folder, name) = find(source, follows=False), entry(target)
    if resolved(target, follows=False).startswith(f"{resolved(source, follows=False)}/"):
        raise error(errno.EINVAL, source)
    if folder.entries.get(name, node) is not node:
        (rmdir if node.is_folder else unlink)(target)
    folder.entries[name] = _remove(source)
    folder.touch()


def listdir(path: Any) -> list[Any]:
    names = sorted(folder_at(path).entries)
    return list(map(os.fsencode, names)) if isinstance(os.fspath(path), bytes) else names
