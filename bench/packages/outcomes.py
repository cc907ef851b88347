"""A plugin for pytest on CPython. It writes how each test ended, in order, to the file that OUTCOMES names."""

import json
import os
import socket
import sys
from pathlib import Path
from typing import Any, NoReturn

_ended: dict[str, str] = {}


def _refuse(*_: object, **_named: object) -> NoReturn:
    raise OSError("the comparison uses no network")


def pytest_configure() -> None:
    # It is PyYAML's pure Python that is compared.
    sys.modules["yaml._yaml"] = None  # type: ignore[assignment]
    vars(socket)["getaddrinfo"] = _refuse
    for name in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, _refuse)


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _ended[report.nodeid] = report.outcome


def pytest_runtest_logreport(report: Any) -> None:
    if _ended.get(report.nodeid, "passed") == "passed" or report.failed:
        _ended[report.nodeid] = report.outcome


def pytest_unconfigure() -> None:
    Path(os.environ["OUTCOMES"]).write_text(json.dumps(_ended))
