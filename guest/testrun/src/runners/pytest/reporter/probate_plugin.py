"""The plugin's name for `-p`. A worker of pytest-xdist imports it before any other file of the profile.

PYTEST_DONT_REWRITE
"""

import probate_start  # noqa: F401

# isort: split
from probate_pytest import pytest_addoption

__all__ = ["pytest_addoption"]
