"""The command that shows a finding again."""

import shlex

from msgspec.structs import replace

from blasgate.engine.subject import Subject
from blasgate.model.device import Device
from blasgate.model.report import Finding
from blasgate_golden.case import Overrides, format_overrides


def override_flags(flag: str, overrides: Overrides) -> list[str]:
    return [word for setting in format_overrides(overrides) for word in (flag, setting)]


def with_replay(
    finding: Finding, command: str, subject: Subject, device: Device, *flags: str
) -> Finding:
    if not finding.case:
        return finding
    words = ["blasgate", command]
    if subject.name != "builtin":
        words += "--library", subject.name
    if subject.database:
        words += "--database", subject.database
    if subject.contract:
        words += "--contract", subject.contract
    if subject.known and subject.accepted_dispatch.path and not finding.known:
        words += "--known", subject.known
    if subject.repo != ".":
        words += "--repo", subject.repo
    words += "--device", device.selector, *flags
    words += [finding.case] if command == "sweep" else ["--case", finding.case]
    return replace(finding, replay=shlex.join(words))
