"""Within GitHub Actions: a step summary, and annotations on the lines that cause findings."""

import os
from pathlib import Path

from blasgate.model.report import Report
from blasgate.reports import markdown, wording

_MOST_ANNOTATIONS = 10  # GitHub shows no more errors for a step


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def annotations(report: Report) -> list[str]:
    commands = []
    for finding in sorted(report.findings, key=lambda finding: not finding.line)[
        :_MOST_ANNOTATIONS
    ]:
        given = {"title": f"blasgate: {finding.kind}", "file": finding.file, "line": finding.line}
        properties = ",".join(
            f"{name}={_property(str(value))}" for name, value in given.items() if value
        )
        text = "\n".join(filter(None, (wording.title(finding), finding.replay)))
        commands.append(f"::error {properties}::{_data(text)}")
    return commands


def publish(report: Report) -> None:
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(markdown.render(report) + "\n")
    for command in annotations(report):
        print(command)
