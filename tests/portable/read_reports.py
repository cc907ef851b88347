"""Prints what independent readers make of r.xml, r.sarif and r.md, as one JSON document."""

import json
from pathlib import Path

from junitparser import JUnitXml
from markdown_it import MarkdownIt
from sarif_pydantic import Sarif

xml = JUnitXml.fromfile("r.xml")
stated = (xml.tests, xml.failures, xml.errors)
xml.update_statistics()
assert stated == (xml.tests, xml.failures, xml.errors)
cases = [case for suite in xml for case in suite]

(run,) = Sarif.model_validate_json(Path("r.sarif").read_text("utf-8")).runs
assert {result.rule_id for result in run.results} == {rule.id for rule in run.tool.driver.rules}
assert all(it.execution_successful for it in run.invocations)
assert all(rule.full_description and rule.help for rule in run.tool.driver.rules)
places = [result.locations[0].physical_location for result in run.results]

blocks = MarkdownIt("js-default", {"html": True}).parse(Path("r.md").read_text("utf-8"))
inline = [child for block in blocks for child in block.children or []]

seen = {
    "junit": {case.name: type(case.result[0]).__name__ if case.result else "Passed" for case in cases},
    "red": xml.failures + xml.errors,
    "sarif": [[it.artifact_location.uri, it.region and it.region.start_line] for it in places],
    "heading": blocks[1].content,
    "markup": sorted({token.type for token in [*blocks, *inline] if not token.type.endswith("_close")}),
    "code": [token.content for token in inline if token.type == "code_inline"],
}
print(json.dumps(seen))
