"""`blasgate explain`: what one call launches, with which parameters, and why."""

from collections.abc import Callable, Sequence

from blasgate.commands import selection
from blasgate.commands.bench import require_valid
from blasgate.commands.explain.account import account
from blasgate.commands.flags import ExplainOptions
from blasgate.engine.engine import Engine
from blasgate.engine.resident import Verification, verify
from blasgate.errors import BlasgateError
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed
from blasgate.model.report import Evidence, Finding, Report
from blasgate.model.verdict import conclude
from blasgate.reports import wording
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
    engine: Engine, device: Device, case: Case, asked: list[str], say: Say
) -> list[Finding]:
    worker, findings = engine.worker.on(device), []

    def add(finding: Finding) -> None:
        findings.append(finding)
        say(f"Finding: {finding.kind}: {finding.message}")
        for label, text in wording.details(finding):
            if label not in ("device", "case"):
                say(f"  {label:8}{text}")

    say(case.id)
    say(f"on {device.label}, {engine.library.name}")
    say("")
    try:
        verification: Verification = call_on(worker, verify, case)
        for failure in filter(None, (verification.failure, verification.dispatch_failure)):
            add(failure.finding(device))
        if verification.ran:
            for line in worker.stream(account, case, verification.seconds, asked):
                say(line)
    except CallFailed as failed:
        if not findings and not failed.failure.case:
            raise BlasgateError(
                f"the call is right, but one that is near it fails: {failed}"
            ) from None
        add(failed.failure.in_case(case.id).finding(device))
    return findings


def run_explain(options: ExplainOptions, target: str, words: Sequence[str], say: Say) -> Report:
    """Says its text line by line, as it is measured."""
    subject = selection.subject_of(options)
    library, report = subject.library, Report("explain", options.library)
    precision = selection.precisions_named(options.precision)
    if "precision" in options.from_project and ("/" in target or len(precision) > 1):
        precision = ""  # it is meant for whole runs
    described = described_case(target, words, precision)
    overrides = selection.overrides_named(library, "--set", options.set)
    case = selection.under_overrides(library, described, overrides)
    require_valid(library, case)
    asked = list({**case.overrides, **overrides})
    with Engine(subject, timeout=options.timeout, timed=True) as engine:
        for number, device in enumerate(engine.open(options.device)):
            if reason := library.skip_reason(case.routine.name, case.precision.letter, device):
                raise BlasgateError(f"{device.label}: {reason}")
            if number:
                say("")
            findings = _explain_on(engine, device, case, asked, say)
            report.findings += findings
            passed = 0 if findings else 1
            report.evidence.add(Evidence(tasks=1, tasks_judged=1, planned=1, run=1, passed=passed))
        report.skipped += selection.unused_database(options, library, engine.devices, [])
    for skipped in report.skipped:
        say(wording.skipped_line(skipped))
    return conclude(report)
