"""`python -m probate` is the `probate` command, for when its folder is not on PATH."""

import os
import sys

from . import Refused, find_program

if __name__ == "__main__":
    try:
        program = find_program()
    except Refused as error:
        print(f"probate: {error}", file=sys.stderr)
        sys.exit(2)
    os.execv(program, [str(program), *sys.argv[1:]])
