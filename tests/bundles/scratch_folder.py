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
        os.chdir(before)
    return [ascii(it) for it in [*seen, folder.exists()]]


def escape() -> bool:
    return _raised(open, "/tmp/../bundle/new", "w") != "nothing"
