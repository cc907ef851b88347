"""Runs Robot Framework's own program, with Probate's listener in it. Arguments: Robot's own."""

from __future__ import annotations

import inspect
import os
import re
import runpy
import sys
from typing import Any

import probate_bytecode as bytecode
import probate_command as command
import probate_places as places
import probate_process as process
from probate_report import report

# The status for data in which there is no test, or for a wrong option.
NOTHING_TO_RUN = 252
UNKNOWN_SECTION = re.compile(r"Error in file '(.*)' on line (\d+): Unrecognized section header")
# What Robot says of a failure that `robot:skip-on-failure` or `--skiponfailure` excuses.
EXCUSED = re.compile(r"Failed (test|task) skipped using |failed but skip-on-failure mode was active")


def tests_in(suite: Any) -> list[Any]:
    return [*suite.tests, *(test for inner in suite.suites for test in tests_in(inner))]


def steps_of(result: Any) -> list[Any]:
    fixtures = [
        getattr(result, name) for name in ("setup", "teardown") if getattr(result, f"has_{name}", False)
    ]
    return [step for step in (*fixtures, *getattr(result, "body", [])) if hasattr(step, "status")]


def has_failed(step: Any) -> bool:
    """A skip takes the place of any failure before it that nothing handled."""
    if not step.skipped:
        return bool(step.failed)
    inner = steps_of(step)
    if any(branch.type == "EXCEPT" and not branch.not_run for branch in inner):
        inner = [branch for branch in inner if branch.type != "TRY"]
    elif getattr(step, "full_name", None) == "BuiltIn.Wait Until Keyword Succeeds":
        inner = inner[-1:]
    return any(map(has_failed, inner))


class Census:
    """As the first of the modifiers, it sees the tests before any is filtered out."""

    count = 0

    def visit_suite(self, suite: Any) -> None:
        Census.count = len(tests_in(suite))
        for test in tests_in(suite):
            report.loaded(test.source)


class Listener:
    ROBOT_LISTENER_API_VERSION = 3
    has_started = False

    def __init__(self) -> None:
        # By `id`. Holding a test keeps its key from being used again.
        self._announced: dict[int, Any] = {}
        self._due: set[int] = set()

    def start_suite(self, suite: Any, result: Any) -> None:
        if suite.parent is None:
            Listener.has_started = True
            # An argument file or a variable may ask for it too.
            if sys.modules["robot.running"].EXECUTION_CONTEXTS.current.dry_run:
                report.problem("BODY_NOT_RUN", "--dryrun is in force, so no keyword ran")
            report.emit("version", id=sys.modules["robot.version"].VERSION)
            for test in tests_in(suite):
                if "robot:exclude" not in test.tags:
                    self._announce(test)
            report.emit("deselected", count=max(0, Census.count - len(self._announced)))
        if suite.source and os.path.isfile(settings := os.path.join(suite.source, "__init__.robot")):
            report.loaded(settings)

    def resource_import(self, resource: Any, importer: Any) -> None:
        report.loaded(resource.source)

    def end_library_keyword(self, call: Any, keyword: Any, result: Any) -> None:
        if result.passed and not result.assign and inspect.isgeneratorfunction(keyword.method):
            report.problem(
                "BODY_NOT_RUN", f"the keyword {keyword.full_name} gave a generator that nobody drove"
            )

    def end_test(self, test: Any, result: Any) -> None:
        if id(test) not in self._announced:
            self._announce(test)
        self._due.discard(id(test))
        event = {"PASS": "passed", "SKIP": "skipped"}.get(result.status, "failed")
        # A tag or an option may excuse a failure, and a listener may queue the test again.
        if event != "failed" and any(map(has_failed, steps_of(result))):
            is_retried = sum(other is test for other in test.parent.tests) > 1
            is_excused = event == "skipped" and EXCUSED.search(result.message) and not is_retried
            event = "xfailed" if is_excused else "failed"
        report.emit(event, key=str(id(test)), text=result.message, ms=result.elapsedtime)

    def end_suite(self, suite: Any, result: Any) -> None:
        if result.teardown and has_failed(result.teardown):
            report.emit("error", id=f"the teardown of {suite.longname}", text=result.teardown.message)
        if suite.parent is None:
            self._excuse_patterns()
            for test in tests_in(suite):
                if id(test) not in self._announced and "robot:exclude" not in test.tags:
                    report.problem("DECLARED_LATE", f"{test.name} was added, and never ran")
            process.is_through = True

    def message(self, message: Any) -> None:
        if message.level == "ERROR" and (found := UNKNOWN_SECTION.match(message.message)):
            report.suspect("NOT_COLLECTED", found[1], int(found[2]), "a section whose header is not known")

    def _announce(self, test: Any) -> None:
        self._announced[id(test)] = test
        self._due.add(id(test))
        path = str(test.source or "")
        report.loaded(path)
        name = f"{places.relative(path)}::{test.name}"
        report.emit("test", key=str(id(test)), id=name, path=path, line=test.lineno)

    def _excuse_patterns(self) -> None:
        """A library such as DataDriver replaces a test that has a template by one for each row of its data."""
        for test in (self._announced[key] for key in self._due):
            if test.template and test.parent.tests and not any(other is test for other in test.parent.tests):
                report.emit(
                    "skipped", key=str(id(test)), text="tests that were made from it ran in its place"
                )


def main(arguments: list[str]) -> None:
    process.begin("main.jsonl")
    bytecode.distrust()
    arguments = [f"--prerunmodifier={__name__}.Census", f"--listener={__name__}.Listener", *arguments]
    try:
        if command.WORDS:
            command.run(command.enter(), "robot", arguments)
        else:
            command.require("robot")
            sys.path.insert(0, places.ROOT)
            sys.argv[1:] = arguments
            runpy.run_module("robot", run_name="__main__", alter_sys=True)
    except SystemExit as leaving:
        process.is_through |= leaving.code == NOTHING_TO_RUN and not Listener.has_started
        raise
    finally:
        if process.is_through:
            process.end_at_exit()
