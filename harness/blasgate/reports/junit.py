"""JUnit XML: a test case for each routine and precision, timing, and changed row."""

import re
from xml.etree import ElementTree

from blasgate.reports import wording
from blasgate.reports.model import Finding, Report

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def render(report: Report) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=f"blasgate {report.command}")

    def add(group: str, name: str, tag: str = "", message: str = "", text: str = "") -> None:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        if tag:
            ElementTree.SubElement(case, tag, message=message).text = text

    def fail(finding: Finding) -> None:
        text = "\n".join(f"{label:8}{line}" for label, line in wording.details(finding))
        name = f"{finding.routine}/{finding.precision} {finding.symptom or finding.kind}"
        add(finding.device, name, "failure", wording.title(finding), text)

    failed = {(each.routine, each.precision, each.device) for each in report.findings}
    for finding in report.findings:
        fail(finding)
    for cell in report.cells if report.command != "bench" else ():
        if (cell.routine, cell.precision, cell.device) not in failed:
            add(cell.device, f"{cell.routine}/{cell.precision}")
    for timing in report.timings:
        if timing.verdict != "slower":
            judged = timing.verdict in ("same", "faster")
            add(timing.device, timing.case, "" if judged else "skipped", timing.verdict)
    for change in report.changes:
        if change.verdict != "blocked":
            tag = "skipped" if change.verdict == "not run" else ""
            add(change.device, f"{change.family}/{change.precision}", tag, change.verdict)
    for known in report.known:
        add(
            known.device,
            f"{known.routine}/{known.precision} {known.symptom}",
            "skipped",
            known.known,
        )
    for skipped in report.skipped:
        for name in skipped.what:
            add(skipped.device, name, "error" if skipped.blocks else "skipped", skipped.reason)
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suite.attrib |= {"tests": str(len(suite)), "time": f"{report.seconds:.3f}"}
    ElementTree.indent(root)
    return (
        _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode", xml_declaration=True)) + "\n"
    )
