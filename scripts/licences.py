"""Prints the licence of every crate that is linked into the binaries or the guests, each text once."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICES = ("licen", "copying", "notice", "copyright", "unlicense", "psf-license")
RULE = "=" * 100
HEAD = """Probate links the crates below. The subject also holds Python's standard library, whose licence is
under rustpython-pylib. Both guests hold wasi-libc, which is under Apache-2.0 WITH LLVM-exception, Apache-2.0
or MIT, with parts from musl (MIT), cloudlibc (BSD-2-Clause) and dlmalloc (CC0). The licences of Rust's own
library are in a file beside this one.
"""
NO_FILE = "These crates ship no licence file. Each is under the licence named beside it."


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def linked(root: str, target: str) -> dict[str, Path]:
    """Return the folder of each crate, by its name, version, licence and authors."""
    tree = cargo("tree", "-p", root, "--edges=normal,no-proc-macro", "--prefix=none", "--target", target)
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform", target))
    crates = {}
    for package in metadata["packages"]:
        if package["source"] and (package["name"], "v" + package["version"]) in used:
            label = f"{package['name']} {package['version']} ({package['license'] or 'its own licence'})"
            crates[f"{label} {package['repository'] or ''}".strip()] = Path(package["manifest_path"]).parent
    return crates


def main() -> None:
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    holders: dict[str, list[str]] = defaultdict(list)
    guests = linked("probate-judge", "wasm32-wasip1") | linked("probate-subject", "wasm32-wasip1")
    for crate, folder in sorted((linked("probate", host) | guests).items()):
        files = [
            path
            for path in [*folder.glob("*"), *folder.glob("*/*")]
            if path.is_file() and path.suffix != ".rs"
        ]
        texts = {
            path.read_text("utf-8", "replace").strip()
            for path in files
            if path.name.lower().startswith(NOTICES)
        }
        for text in sorted(texts) or [NO_FILE]:
            holders[text].append(crate)
    sections = ("\n".join([RULE, *crates, RULE, "", text, ""]) for text, crates in holders.items())
    sys.stdout.buffer.write("\n".join([HEAD, *sections]).encode())


if __name__ == "__main__":
    main()
