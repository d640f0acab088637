"""`blasgate explain`: what one call launches, with which parameters, and why."""

from collections.abc import Callable, Iterator, Sequence

from blasgate.commands import given_parameters, selection
from blasgate.commands.bench import require_valid
from blasgate.commands.explain.account import account
from blasgate.commands.flags import ExplainOptions
from blasgate.commands.given_parameters import GivenParameters
from blasgate.engine.engine import Engine
from blasgate.engine.resident import Verification, verify
from blasgate.errors import BlasgateError
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed
from blasgate.model.report import Cell, Evidence, Finding, Report, Skipped
from blasgate.reports import wording
from blasgate.reports.explanation import lines as explanation_lines
from blasgate.timing.sampling import call_on
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES

Say = Callable[[str], None]


def described_case(target: str, words: Sequence[str], precision: str) -> Case:
    """From an id or a routine's name, and flags such as `--layout row -m 2048 --a-off=1`."""
    flat = [part for word in words for part in word.split("=", 1)]
    flags, values = flat[::2], flat[1::2]
    if len(flags) != len(values) or not all(flag.startswith("-") for flag in flags):
        raise BlasgateError(f"arguments go like `--layout row -m 64`, not {' '.join(words)!r}")
    names = (flag.lstrip("-").replace("-", "_") for flag in flags)
    arguments = ",".join(f"{name}={value}" for name, value in zip(names, values, strict=True))
    if "/" not in target:
        routines = selection.routines_named(target)
        if len(routines) != 1 or len(precision) > 1:
            raise BlasgateError("explain takes one routine in one precision")
        usual = "s" if "s" in ROUTINES[routines[0]].precisions else "c"
        target = f"{routines[0]}/{precision or usual}"
    (case,) = selection.cases_named("explain", [f"{target}/{arguments}"])
    if precision and precision != case.precision.letter:
        raise BlasgateError(f"{case.id} is not of --precision {precision}")
    return case


def _explain_on(
    engine: Engine, device: Device, case: Case, asked: list[str], report: Report
) -> list[Finding]:
    worker, findings, latest = engine.worker.on(device), [], []
    try:
        verification: Verification = call_on(worker, verify, case)
        failures = filter(None, (verification.failure, verification.dispatch_failure))
        findings += [failure.finding(device) for failure in failures]
        if verification.ran:
            for explanation in worker.stream(account, case, verification.seconds, asked):
                latest = [explanation]
    except CallFailed as failed:
        if not findings and not failed.failure.case:
            reason = f"the call is right, but one that is near it fails: {failed.failure.message}"
            report.skipped.append(Skipped(device.label, reason, (case.id,), blocks=True))
        else:
            findings.append(failed.failure.in_case(case.id).finding(device))
    report.explanations += latest
    return findings


def _text(report: Report, device: Device, case: Case, library: str) -> Iterator[str]:
    yield from (case.id, f"on {device.label}, {library}", "")
    for finding in (finding for finding in report.findings if finding.device == device.label):
        yield f"Finding: {finding.kind}: {finding.message}"
        details = (pair for pair in wording.details(finding) if pair[0] not in ("device", "case"))
        yield from (f"  {label:8}{text}" for label, text in details)
    for explanation in report.explanations:
        yield from explanation_lines(explanation) if explanation.device == device.label else ()


def run_explain(options: ExplainOptions, target: str, words: Sequence[str], say: Say) -> Report:
    """Says its text device by device."""
    subject = given_parameters.subject_of(options)
    library, report = subject.library, Report("explain", options.library)
    precision = selection.precisions_named(options.precision)
    if "precision" in options.from_project and ("/" in target or len(precision) > 1):
        precision = ""  # it is meant for whole runs
    described = described_case(target, words, precision)
    given = GivenParameters(options, subject)
    case, asked = given.applied_to(described), [*library.canonical(described.overrides), *given.set]
    require_valid(library, case)
    with Engine(subject, timeout=options.timeout, timed=True, whole_builds=True) as engine:
        for number, device in enumerate(engine.open(options.device)):
            if reason := library.skip_reason(case.routine.name, case.precision.letter, device):
                raise BlasgateError(f"{device.label}: {reason}")
            findings = _explain_on(engine, device, case, list(dict.fromkeys(asked)), report)
            report.findings += findings
            report.devices.append(device.label)
            report.settings.append(engine.setting(device))
            report.cells.append(Cell(case.routine.name, case.precision.letter, device.label, 1))
            passed = 0 if findings else 1
            report.evidence.add(Evidence(tasks=1, tasks_judged=1, planned=1, run=1, passed=passed))
            for line in ([""] if number else []) + list(_text(report, device, case, library.name)):
                say(line)
        report.fingerprint = engine.fingerprint
        if not options.as_device:
            report.skipped += selection.unused_database(options, library, engine.devices, [])
    for skipped in report.skipped:
        say(wording.skipped_line(skipped))
    return report
