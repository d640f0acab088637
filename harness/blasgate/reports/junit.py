"""JUnit XML: a test case for each routine and precision, timing, and changed row."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from blasgate.model.report import Report, RowVerdict, TimingVerdict
from blasgate.reports import wording

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _Test(NamedTuple):
    group: str
    name: str
    outcome: str = ""  # failure, error or skipped; nothing for a pass
    message: str = ""
    text: str = ""


def _tests(report: Report) -> Iterator[_Test]:
    for finding in report.findings:
        name = f"{finding.routine}/{finding.precision} {finding.symptom or finding.kind}"
        text = "\n".join(wording.detail_lines(finding))
        yield _Test(finding.device, name, "failure", wording.title(finding), text)
    failed = {(finding.routine, finding.precision, finding.device) for finding in report.findings}
    for cell in report.cells if report.command != "bench" else ():
        if cell.cases and (cell.routine, cell.precision, cell.device) not in failed:
            yield _Test(cell.device, f"{cell.routine}/{cell.precision}")
    for timing in report.timings:
        if timing.verdict is not TimingVerdict.SLOWER:
            is_judged = timing.verdict in (TimingVerdict.SAME, TimingVerdict.FASTER)
            yield _Test(timing.device, timing.case, "" if is_judged else "skipped", timing.verdict)
    for change in report.changes:
        if change.verdict is not RowVerdict.BLOCKED:
            outcome = "skipped" if change.verdict is RowVerdict.NOT_RUN else ""
            yield _Test(
                change.device, f"{change.family}/{change.precision}", outcome, change.verdict
            )
    for known in report.known:
        name = f"{known.routine}/{known.precision} {known.symptom}"
        yield _Test(known.device, name, "skipped", known.known)
    for skipped in report.skipped:
        outcome, text = "error" if skipped.blocks else "skipped", "\n".join(skipped.output)
        yield from (_Test(skipped.device, n, outcome, skipped.reason, text) for n in skipped.what)


def render(report: Report) -> str:
    tests = list(_tests(report))
    if report.status and not any(test.outcome in ("failure", "error") for test in tests):
        tests.append(_Test("blasgate", report.command, "error", wording.headline(report)))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=f"blasgate {report.command}")
    for test in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=test.group, name=test.name)
        if test.outcome:
            ElementTree.SubElement(case, test.outcome, message=test.message).text = test.text
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suite.attrib |= {"tests": str(len(suite)), "time": f"{report.seconds:.3f}"}
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode", xml_declaration=True)
    return _NOT_XML.sub("\ufffd", text) + "\n"
