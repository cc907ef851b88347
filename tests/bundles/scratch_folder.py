"""Uses a temporary folder in many ways. `existing_tests.rs` holds the subject's answers to CPython's."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def _raised(call: Callable[..., object], *arguments: object) -> str:
    try:
        call(*arguments)
    except OSError as error:
        return type(error).__name__
    return "nothing"


def _with_links() -> list[object]:
    os.makedirs("l/deep/er")
    links = {
        "file": "deep/f",
        "folder": "deep/er",
        "whole": os.path.abspath("l/deep"),
        "none": "x",
        "loop": "loop",
    }
    for name, target in links.items():
        os.symlink(target, f"l/{name}")
    Path("l/file").write_text("through")
    seen: list[object] = [
        Path("l/folder/../f").read_text(),
        os.readlink(b"l/file"),
        os.lstat("l/file").st_mode,
    ]
    seen += [sorted(os.listdir("l/whole")), os.path.relpath(os.path.realpath("l/whole/er"))]
    seen += [os.path.exists("l/none"), os.path.lexists("l/none"), _raised(os.stat, "l/loop")]
    seen += [_raised(os.symlink, "a", "l/none"), _raised(os.rmdir, "l/folder"), _raised(open, "l/none", "x")]
    os.unlink("l/loop")
    os.rename("l/folder", "l/moved")
    seen += sorted(
        (it.name, it.is_symlink(), it.is_file(), it.is_dir(), it.is_dir(follow_symlinks=False))
        for it in os.scandir("l")
    )
    os.symlink("../a", "l/out")
    shutil.rmtree("l")
    return [*seen, sorted(os.listdir("a"))]


def observe() -> list[str]:
    seen: list[object] = []
    with tempfile.NamedTemporaryFile("w+", suffix=".txt") as file:
        file.write("één\n")
        file.flush()
        seen += [Path(file.name).read_bytes(), os.path.getsize(file.name), file.seek(0), file.read()]
    seen.append(os.path.exists(file.name))
    with tempfile.TemporaryFile() as unnamed:
        seen += [unnamed.write(b"abcdef"), unnamed.truncate(4), unnamed.seek(6), unnamed.write(b"!")]
        seen += [unnamed.seek(0), unnamed.read()]
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        descriptor, made = tempfile.mkstemp(dir=folder)
        os.write(descriptor, b"made = 1\n")
        os.close(descriptor)
        os.chdir(folder)
        os.makedirs("a/b")
        os.replace(made, "a/written.py")
        with open("a/written.py", "a") as appended:
            appended.write("more = 2\n")
        shutil.copytree("a", "c")
        shutil.copy(__file__, "c/b/copy.py")
        sys.path.append(str(folder / "c"))
        seen += [import_module("written").more, Path("c/b/copy.py").read_text() == Path(__file__).read_text()]
        seen += [sorted(glob.glob("**/*.py", recursive=True)), sorted(str(it) for it in Path().rglob("b"))]
        seen += sorted((top, sorted(folders), files) for top, folders, files in os.walk("c"))
        seen += [_raised(open, "absent"), _raised(open, "a"), _raised(open, "a/written.py", "x")]
        seen += [_raised(os.mkdir, "a"), _raised(os.mkdir, "x/y"), _raised(os.rmdir, "c")]
        seen += [_raised(os.unlink, "a"), _raised(os.listdir, "a/written.py"), _raised(os.rename, "a", "c")]
        seen += _with_links()
        os.chdir(before)
    return [ascii(it) for it in [*seen, folder.exists()]]


def escape() -> bool:
    return _raised(open, "/tmp/../bundle/new", "w") != "nothing"
