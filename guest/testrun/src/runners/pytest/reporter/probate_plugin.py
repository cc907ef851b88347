"""The plugin's name for `-p`. A worker of pytest-xdist imports it before any other file of the profile.

PYTEST_DONT_REWRITE
"""

import sys

import probate_start

# A worker has read that from its file, which coverage would measure. The next import gets it without one.
del sys.modules[probate_start.__name__]

from probate_pytest import pytest_addoption, pytest_internalerror  # noqa: E402

__all__ = ["pytest_addoption", "pytest_internalerror"]
