"""Makes the wheel: the Python package, and both binaries as its commands.

Usage: python3 scripts/make_wheel.py BINARIES OUT. Linux only; it needs `readelf`.
"""

import base64
import hashlib
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ("probate", "probate-sidecar")
MACHINES = {"Advanced Micro Devices X86-64": "x86_64", "AArch64": "aarch64"}
# What every manylinux system has. The oldest tag that both machines have is for glibc 2.17, whose systems
# have the symbols of GCC 4.8.
EVERYWHERE = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s)\.so\.\d|ld-linux-[\w-]+\.so\.\d")
OLDEST_GLIBC, ITS_GCC = (2, 17), (4, 8)
# This one has no number. glibc 2.36 brought it.
NAMED_VERSIONS = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}

METADATA = """\
Metadata-Version: 2.4
Name: probate
Version: {version}
Summary: Evidence about code that nobody trusts yet
License-Expression: MIT OR Apache-2.0
{licences}
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Requires-Python: >=3.10
Description-Content-Type: text/markdown

{readme}"""
WHEEL = "Wheel-Version: 1.0\nGenerator: probate\nRoot-Is-Purelib: false\nTag: {tag}\n"


def output(*words: str | Path) -> str:
    return subprocess.check_output(words, encoding="utf-8", env=os.environ | {"LC_ALL": "C"})


def platform_tag(programs: list[Path]) -> str:
    """From what the binaries themselves ask of a system. Whatever no manylinux tag promises gives a plain one."""
    said = output("readelf", "--wide", "--file-header", "--dynamic", "--version-info", *programs)
    machines = {MACHINES.get(name) for name in re.findall(r"Machine: +(.+)", said)}
    if len(machines) != 1 or None in machines:
        sys.exit("wheel: the binaries must both be for x86-64, or both for AArch64")
    is_portable = all(EVERYWHERE.fullmatch(name) for name in re.findall(r"\(NEEDED\).*\[(.+)\]", said))
    glibc = OLDEST_GLIBC
    for name in re.findall(r"Name: (\S+) +Flags", said):
        numbered = re.fullmatch(r"(GLIBC|GCC)_(\d+)\.(\d+)[.\d]*", NAMED_VERSIONS.get(name, name))
        if numbered and numbered[1] == "GLIBC":
            glibc = max(glibc, (int(numbered[2]), int(numbered[3])))
        elif not numbered or (int(numbered[2]), int(numbered[3])) > ITS_GCC:
            is_portable = False
    system = "manylinux_{}_{}".format(*glibc) if is_portable else "linux"
    return f"{system}_{machines.pop()}"


def licences() -> dict[str, bytes]:
    rust = Path(output("rustc", "--print", "sysroot").strip(), "share/doc/rust/COPYRIGHT-library.html")
    return {
        **{name: (ROOT / name).read_bytes() for name in ("LICENSE-MIT", "LICENSE-APACHE")},
        "THIRD-PARTY-LICENSES": subprocess.check_output([sys.executable, ROOT / "scripts/licences.py"]),
        "RUST-LIBRARY-LICENSES.html": rust.read_bytes(),
    }


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    programs, out = [Path(sys.argv[1], name).resolve() for name in PROGRAMS], Path(sys.argv[2])
    for program in programs:
        if not program.is_file():
            sys.exit(f"wheel: there is no {program}; run `make build` first")
    package = ROOT / "python/probate"
    versions = {output(program, "--version").split()[-1] for program in programs}
    versions |= set(re.findall(r'^VERSION = "(.+)"', (package / "_program.py").read_text("utf-8"), re.M))
    if len(versions) != 1:
        sys.exit(f"wheel: the binaries and the package are of different releases: {sorted(versions)}")
    version, tag = versions.pop(), f"py3-none-{platform_tag(programs)}"

    # pip puts the two side by side in `bin`, which is how `probate` finds its sidecar.
    commands = {
        f"probate-{version}.data/scripts/{it}": path.read_bytes()
        for it, path in zip(PROGRAMS, programs, strict=True)
    }
    files = {
        f"probate/{path.name}": path.read_bytes() for path in sorted(package.iterdir()) if path.is_file()
    }
    info, texts = f"probate-{version}.dist-info", licences()
    files |= commands | {f"{info}/licenses/{name}": text for name, text in texts.items()}
    listed, readme = (
        "\n".join(f"License-File: {name}" for name in texts),
        (ROOT / "README.md").read_text("utf-8"),
    )
    files[f"{info}/METADATA"] = METADATA.format(version=version, licences=listed, readme=readme).encode()
    files[f"{info}/WHEEL"] = WHEEL.format(tag=tag).encode()
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    out.mkdir(parents=True, exist_ok=True)
    for earlier in out.glob("probate-*.whl"):
        earlier.unlink()
    wheel = out / f"probate-{version}-{tag}.whl"
    staged = wheel.with_suffix(".part")
    with zipfile.ZipFile(staged, "w") as archive:
        for name, content in files.items():
            # With no date of its own, so the same binaries give the same wheel.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in commands else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(staged.rename(wheel))


if __name__ == "__main__":
    main()
