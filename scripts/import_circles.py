"""Fails if more than three Rust files of one crate import each other in a circle.

A file imports another if it names something that the other defines, directly or through a re-export.
Unit tests do not count. Usage: import_circles.py [CRATE_SOURCE_FOLDER...]
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MAX_FILES = 3
REPOSITORY = Path(__file__).resolve().parent.parent
CRATES = ("evaluator/*/src", "guest/*/src", "protocol/src", "sidecar/src")

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.S)
UNIT_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*?^\}", re.S | re.M)
USE = re.compile(r"\buse\s+([^;]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
ITEM = re.compile(r"\b(?:struct|enum|trait|type|fn|const|static)\s+(\w+)")

Name = tuple[str, ...]


@dataclass
class Module:
    file: Path
    defines: set[str] = field(default_factory=set)
    bindings: dict[str, Name] = field(default_factory=dict)
    globs: list[Name] = field(default_factory=list)
    mentions: list[Name] = field(default_factory=list)


def leaves(tree: str) -> Iterator[tuple[Name, str]]:
    """Each path of a `use` tree, and the name that it binds."""
    prefixes: list[Name] = [()]
    path: Name = ()
    alias = ""
    for token in re.findall(r"\bas\s+\w+|\w+|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token in ",}":
            if path:
                whole = prefixes[-1] + (() if path == ("self",) else path)
                yield whole, alias or whole[-1]
            if token == "}":
                prefixes.pop()
        elif token.split()[0] == "as":
            alias = token.split()[1]
            continue
        else:
            path += (token,)
            continue
        path, alias = (), ""


def read(file: Path) -> Module:
    code = UNIT_TESTS.sub("", NOT_CODE.sub("", file.read_text("utf-8")))
    module = Module(file, defines=set(ITEM.findall(code)))
    for tree in USE.findall(code):
        for path, bound in leaves(tree):
            if bound == "*":
                module.globs.append(path[:-1])
            else:
                module.bindings[bound] = path
            module.mentions.append(path)
    module.mentions += [tuple(path.split("::")) for path in PATH.findall(USE.sub("", code))]
    return module


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules: dict[Name, Module] = {}
        for file in sorted(source.rglob("*.rs"), reverse=True):
            parts = file.relative_to(source).with_suffix("").parts
            is_root_of_folder = parts[-1] == "mod" or parts in (("lib",), ("main",))
            self.modules[parts[:-1] if is_root_of_folder else parts] = read(file)

    def resolve(self, here: Name, path: Name, depth: int = 0) -> Name | None:
        """The module that defines what `path` names, or nothing if that is in another crate."""
        for index, step in enumerate(path):
            module = self.modules.get(here)
            if step in ("crate", "super", "self"):
                here = {"crate": (), "super": here[:-1], "self": here}[step]
            elif (*here, step) in self.modules:
                here = (*here, step)
            elif module is None or depth > 8:
                return None
            elif step in module.bindings and module.bindings[step][0] != step:
                return self.resolve(here, module.bindings[step] + path[index + 1 :], depth + 1)
            elif step in module.defines or step == "*":
                return here
            else:
                found = (
                    self.resolve(here, (*glob, step), depth + 1)
                    for glob in module.globs
                    if index or not depth
                )
                return next((it for it in found if it is not None), None)
        return here

    def circles(self) -> set[frozenset[Path]]:
        imports = {
            name: {self.resolve(name, path) for path in module.mentions} & self.modules.keys()
            for name, module in self.modules.items()
        }
        reached: dict[Name | None, set[Name]] = {}
        for start in imports:
            seen, pending = {start}, [start]
            while pending:
                new = {it for it in imports[pending.pop()] if it is not None} - seen
                seen |= new
                pending += new
            reached[start] = seen
        return {
            frozenset(self.modules[it].file for it in reached[name] if name in reached[it])
            for name in imports
        }


def main() -> int:
    sources = [Path(it) for it in sys.argv[1:]] or [
        it for glob in CRATES for it in sorted(REPOSITORY.glob(glob))
    ]
    large = [circle for source in sources for circle in Crate(source).circles() if len(circle) > MAX_FILES]
    for circle in large:
        print(
            f"{len(circle)} files import each other, and at most {MAX_FILES} may:",
            *sorted(circle),
            sep="\n  ",
        )
    return 1 if large else 0


if __name__ == "__main__":
    sys.exit(main())
