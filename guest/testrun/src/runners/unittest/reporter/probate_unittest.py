"""Runs unittest's own program, with Probate's runner in it.

Arguments: unittest's own. Without a command, a name may also be a folder in which to discover tests.
"""

from __future__ import annotations

import os
import sys
import unittest
from typing import Any

import probate_bytecode as bytecode
import probate_command as command
import probate_places as places
import probate_process as process
import probate_shard as shard
import probate_unittest_suite as suites
from probate_report import report
from probate_unittest_result import Result


class FolderLoader(unittest.TestLoader):
    def loadTestsFromName(self, name: str, module: Any = None) -> unittest.TestSuite:
        if not os.path.isdir(name):
            return super().loadTestsFromName(name, module)
        # A loader remembers the top of its first discovery.
        loader = unittest.TestLoader()
        loader.testNamePatterns = self.testNamePatterns
        is_package = os.path.isfile(os.path.join(name, "__init__.py"))
        return loader.discover(name, top_level_dir=places.ROOT if is_package else None)


class Runner(unittest.TextTestRunner):
    resultclass: Any = Result
    program: Any

    def run(self, test: Any) -> Any:
        suites.report_files(test)
        with report.checking("for tests that were not collected"):
            suites.search(test, self.program)
        if shard.SHARD:
            suites.keep_only(test, shard.deal(case.id() for case in suites.cases(test)))
        Result.announce(suites.cases(test))
        result = super().run(test)
        process.is_through = True
        # From Python 3.12 on, a run without tests has a status of its own. The judge knows of the other shards.
        if shard.SHARD and result.wasSuccessful():
            self.program.exit = False
        return result


def take_over_next_program() -> None:
    """Only the next: a test may start a program of its own."""
    kind: Any = unittest.TestProgram
    parse = kind.parseArgs

    def parseArgs(program: Any, arguments: list[str]) -> None:
        kind.parseArgs = parse
        program.testRunner, Runner.program = Runner, program
        parse(program, arguments)

    kind.parseArgs = parseArgs


def main(arguments: list[str]) -> None:
    process.begin("main.jsonl")
    report.emit("version", id=sys.version.split()[0])
    bytecode.distrust()
    take_over_next_program()
    try:
        if command.WORDS:
            command.run(command.enter(), "unittest", arguments)
        else:
            sys.path.insert(0, places.ROOT)
            sys.argv[1:] = arguments
            unittest.main(module=None, testLoader=FolderLoader())
    except Exception as error:
        report.own_up_to(error)
        raise
    finally:
        if process.is_through:
            process.end_at_exit()
