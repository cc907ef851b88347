"""Measures the judging of many tests, in each format of report. Every run must give PASSED.

Usage: formats.py PROBATE
The events come from the real unittest. For the other formats a script prints a prepared report.
"""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from planned import Project

UNITTEST = """
import unittest
class TestsWithANameOfOrdinaryLength(unittest.TestCase): pass
for n in range({count}): setattr(TestsWithANameOfOrdinaryLength, f"test_case_number_{{n}}", lambda self: None)
"""


def printing(choices: dict[str, str]) -> dict[str, str]:
    """A runner that prints the report of the first pattern that fits its arguments, and those reports."""
    arms = "".join(f"*{pattern}*) exec /bin/cat {index};;\n" for index, pattern in enumerate(choices))
    reports = {str(index): report for index, report in enumerate(choices.values())}
    # They stand for output, so they are not pinned as inputs.
    return reports | {"runner": f'#!/bin/sh\ncase "$*" in\n{arms}esac\n', ".gitignore": "[0-9]\n"}


def writing(report: str, choices: dict[str, str]) -> dict[str, str]:
    """The same, but that the last choice goes into this file of the run's reports."""
    files = printing(choices)
    return files | {"runner": files["runner"].replace(";;\nesac", f" >../out/reports/{report};;\nesac")}


def points(names: list[str]) -> str:
    return f"1..{len(names)}\n" + "".join(f"ok {number} - {name}\n" for number, name in enumerate(names, 1))


def events(probate: str, work: str, names: list[str]) -> Project:
    return Project(probate, work, "unittest", {"test_x.py": UNITTEST.format(count=len(names))})


def junit(probate: str, work: str, names: list[str]) -> Project:
    cases = "".join(f'  <testcase classname="suite" name="{name}" time="0.001"/>\n' for name in names)
    files = printing({"": f"<testsuite>\n{cases}</testsuite>\n"})
    return Project(probate, work, "junit-xml", files, expectedTests=[f"suite::{name}" for name in names])


def trx(probate: str, work: str, names: list[str]) -> Project:
    # An id is a GUID, and a real report has more of them.
    ids = {name: f"{number:036}" for number, name in enumerate(names)}
    result = '<UnitTestResult testId="{}" testName="{}" duration="00:00:00.001" outcome="Passed"/>\n'
    definition = '<UnitTest id="{}"><TestMethod className="Suite" name="{}"/></UnitTest>\n'
    results, definitions = (
        "".join(it.format(ids[name], name) for name in names) for it in (result, definition)
    )
    body = f"<Results>{results}</Results><TestDefinitions>{definitions}</TestDefinitions>"
    files = printing({"": f'<TestRun>{body}<ResultSummary outcome="Completed"/></TestRun>'})
    return Project(probate, work, "trx", files, expectedTests=[f"Suite.{name}" for name in names])


def tap(probate: str, work: str, names: list[str]) -> Project:
    return Project(probate, work, "tap", printing({"": points(names)}))


def libtest(probate: str, work: str, names: list[str]) -> Project:
    built = {
        "package_id": "path+file:///p#0.1.0",
        "manifest_path": "Cargo.toml",
        "executable": "deps/p-0",
        "target": {"name": "p", "kind": ["lib"], "src_path": "lib.rs"},
        "profile": {"test": True, "debug_assertions": True},
    }
    head = f'{json.dumps(built)}\n{{"reason":"build-finished"}}\n     Running unittests lib.rs (deps/p-0)\n'
    workspace = json.dumps({"packages": [], "workspace_root": "."})
    listed = "".join(f"{name}: test\n" for name in names) + f"\n{len(names)} tests, 0 benchmarks\n"
    ran = f"running {len(names)} tests\n" + "".join(f"test {name} ... ok\n" for name in names)
    ran += f"test result: ok. {len(names)} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; in 1s\n"
    files = printing(
        {"--version": "cargo 1.95.0", "--no-deps": workspace, "--list": head + listed, "": head + ran}
    )
    return Project(probate, work, "cargo-test", files | {"Cargo.toml": "", "lib.rs": ""})


def go(probate: str, work: str, names: list[str]) -> Project:
    def event(action: str, **fields: str) -> str:
        return json.dumps({"Time": "2000-01-01T00:00:00Z", "Action": action, "Package": "m"} | fields) + "\n"

    def test(name: str) -> str:
        said = (event("output", Test=name, Output=f"{mark} {name}\n") for mark in ("=== RUN  ", "--- PASS:"))
        return event("run", Test=name) + "".join(said) + event("pass", Test=name)

    listed = "".join(event("output", Output=name + "\n") for name in names)
    ran = "".join(map(test, names)) + event("output", Output="PASS\n") + event("pass")
    package = json.dumps({"ImportPath": "m", "Dir": ".", "TestGoFiles": ["x_test.go"]})
    settings = json.dumps({"GOVERSION": "go1.26.3", "GOFLAGS": "", "CGO_ENABLED": "0", "CC": ""})
    files = printing({"GOVERSION": settings, "-json=": package, "-list": listed, "": ran})
    # Go would start a script of the profile's, which writes this report.
    files["runner"] = files["runner"].replace("case", ": >../out/reports/outline.txt\ncase")
    return Project(probate, work, "go-test", files | {"x_test.go": ""})


def ginkgo(probate: str, work: str, names: list[str]) -> Project:
    # With all that a real report has of a spec, which is 1.7 kB.
    place = {"FileName": "/home/someone/cart/cart_test.go", "LineNumber": 5}
    time = "2000-01-01T00:00:00.000000001Z"

    def spec(name: str) -> dict[str, object]:
        node = {"CodeLocation": place, "TimelineLocation": {"Order": 1, "Time": time}, "Message": name}
        return {
            "ContainerHierarchyTexts": ["a cart"],
            "ContainerHierarchyLocations": [place],
            "ContainerHierarchyLabels": [[]],
            "ContainerHierarchySemVerConstraints": [[]],
            "ContainerHierarchyComponentSemVerConstraints": [{}],
            "LeafNodeType": "It",
            "LeafNodeLocation": place,
            "LeafNodeLabels": [],
            "LeafNodeSemVerConstraints": [],
            "LeafNodeText": name,
            "State": "passed",
            "StartTime": time,
            "EndTime": time,
            "RunTime": 100_000,
            "ParallelProcess": 1,
            "NumAttempts": 1,
            "MaxFlakeAttempts": 0,
            "MaxMustPassRepeatedly": 0,
            "SpecEvents": [{"SpecEventType": it, "NodeType": "It"} | node for it in ("Node", "Node (End)")],
        }

    suite = {
        "SuitePath": ".",
        "SuiteDescription": "Cart Suite",
        "SuiteSucceeded": True,
        "SuiteHasProgrammaticFocus": False,
        "PreRunStats": {"TotalSpecs": len(names), "SpecsThatWillRun": len(names)},
        "SuiteConfig": {},
        "SpecReports": [spec(name) for name in names],
    }
    return Project(probate, work, "ginkgo-v2", writing("ginkgo.json", {"": json.dumps([suite], indent=2)}))


def cmocka(probate: str, work: str, names: list[str]) -> Project:
    files = printing({"": f"{points(names)}# ok - group\n"})
    source = "".join(f"    cmocka_unit_test({name}),\n" for name in names)
    shell = {"executable": "/bin/sh", "sha256": hashlib.sha256(Path("/bin/sh").read_bytes()).hexdigest()}
    return Project(probate, work, "cmocka-xml", files | {"test.c": source}, tools={"sh": shell})


def boost(probate: str, work: str, names: list[str]) -> Project:
    unit = 'tu{0}[shape=Mrecord,fontname=Helvetica,color=green,label="{1}|test.cc({0})"];\ntu1 -> tu{0};\n'
    units = "".join(unit.format(number, name) for number, name in enumerate(names, 2))
    tree = f'digraph G {{rankdir=LR;\ntu1[shape=ellipse,color=green,label="Cart"];\n{{\n{units}}}\n}}\n'
    cases = "".join(f'<testcase assertions="1" name="{name}" time="0.001">\n</testcase>\n' for name in names)
    files = writing("boost.xml", {"--list_content": tree, "": f"<testsuite>\n{cases}</testsuite>"})
    return Project(probate, work, "boost-test-junit", files | {"test.cc": ""})


def pgtap(probate: str, work: str, names: list[str]) -> Project:
    files = printing({"version.sql": "1.2.0\n", "": points(names)})
    return Project(probate, work, "sql-pgtap", files | {"test.sql": ""}, selectors=["test.sql"])


FORMATS: dict[str, Callable[[str, str, list[str]], Project]] = {
    "Probate's own events": events,
    "JUnit XML": junit,
    "TRX": trx,
    "TAP": tap,
    "libtest's text": libtest,
    "Go's JSON": go,
    "Ginkgo's JSON": ginkgo,
    "cmocka's TAP": cmocka,
    "Boost.Test's tree and XML": boost,
    "pgTAP": pgtap,
}


def prepare(probate: str, work: str, label: str, count: int) -> Project:
    return FORMATS[label](
        probate, work, [f"TestWithANameOfOrdinaryLength{number}" for number in range(count)]
    )


def measure(probate: str, work: str, label: str) -> None:
    cells = []
    for count in (10_000, 100_000):
        # A child's peak memory starts at its parent's, so the reports are made elsewhere.
        with ProcessPoolExecutor(1) as elsewhere:
            cost = elsewhere.submit(prepare, probate, work, label, count).result().outside_runner()
        cells.append(f"{cost.seconds:.2f} s, {cost.mebibytes:.0f} MiB")
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    for name in FORMATS:
        with tempfile.TemporaryDirectory() as temporary:
            measure(os.path.abspath(sys.argv[1]), temporary, name)
