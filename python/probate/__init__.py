"""Calls a Python validator that nobody trusts yet, inside Probate's sandbox.

    with probate.Sandbox("bundle") as sandbox:
        sandbox.call("stdnum.iban:is_valid", "GB82 WEST 1234 5698 7654 32")

None of the bundle's code runs in this process: values are copied in and out.
"""

from ._errors import Error, NotRun, Raised, Refused
from ._program import VERSION, find_program
from ._sandbox import Answer, Sandbox
from ._values import Object

__all__ = ["Answer", "Error", "NotRun", "Object", "Raised", "Refused", "Sandbox", "find_program"]
__version__ = VERSION
