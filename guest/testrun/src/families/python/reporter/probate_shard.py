"""Deals the tests among the shards."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

from probate_report import report
from probate_start import PROFILE

SHARD: dict[str, Any] = {}
if os.path.exists(_path := os.path.join(PROFILE, "shard.json")):
    with open(_path, encoding="utf-8") as _file:
        SHARD = json.load(_file)


def deal(tests: Iterable[str]) -> set[str]:
    """Reports where each test goes, and returns those of this shard."""
    parts, units = dict(SHARD.get("assigned", {})), sorted(set(tests))
    for turn, unit in enumerate([it for it in units if it not in parts]):
        parts[unit] = turn % SHARD["count"] + 1
    for unit in units:
        report.once("unit" if parts[unit] == SHARD["index"] else "elsewhere", id=unit)
    return {unit for unit in units if parts[unit] == SHARD["index"]}
