"""Finds the `probate` program that was installed with this package."""

from pathlib import Path

from ._errors import Refused

#: The worker's messages are those of one release.
VERSION = "0.1.0"


def find_program() -> Path:
    """The program from the same wheel, and never one from PATH."""
    # It takes longer to import than the rest of this package does.
    from importlib import metadata

    site = Path(__file__).parent.parent
    installed = metadata.distributions(name="probate", path=[str(site)])
    listed = [site / file for it in installed for file in it.files or () if file.name == "probate"]
    # `pip install --target` moves the program, and leaves the list as it was.
    for program in [site / "bin/probate", *listed]:
        if program.is_file():
            return program.resolve()
    raise Refused("internal", f"no probate program was installed with {site / 'probate'}; pass program=PATH")
