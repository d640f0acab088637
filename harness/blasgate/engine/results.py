"""What running a job has shown, and its part of a report."""

import msgspec

from blasgate.backends.opencl.environment import PROOF_KERNEL
from blasgate.engine.jobs import Job
from blasgate.engine.subject import Subject
from blasgate.model.device import DeviceKind
from blasgate.model.outcome import Outcome
from blasgate.model.report import Cell, Coverage, Entry, Evidence, Finding, Report, Scratch, Skipped
from blasgate.model.symptoms import Signature, Symptom


class JobResult(msgspec.Struct, kw_only=True):
    evidence: Evidence = msgspec.field(default_factory=lambda: Evidence(tasks=1))
    findings: list[Finding] = []
    excused: list[Finding] = []
    shared: list[Finding] = []  # excused only because the job's references fail alike
    skipped: list[Skipped] = []
    entries: list[Entry] = []  # known-failure entries that covered a case which ran
    kernels: set[tuple[str, str]] = set()  # each with a layout and transposes
    branches: set[tuple[str, str, bool]] = set()
    families: set[str] = set()  # at work in a case that passed
    compiled: set[str] = set()
    paths: frozenset[int] = frozenset()  # that its random cases took
    most_scratch: Scratch | None = None
    parameters: dict[str, dict[str, int]] = {}  # in effect
    outcomes: list[Outcome] = []  # if the job is recorded
    may_hide_faults: bool = False  # a case that was excused could not be tried to its end
    is_repeatable: bool = True  # nothing died or failed to build, which the machine can cause

    @property
    def is_judged(self) -> bool:
        return bool(self.evidence.tasks_judged)

    @property
    def steady_crashes(self) -> set[Signature]:
        """Of a job that was recorded."""
        failures = (failure for outcome in self.outcomes for failure in outcome.failures)
        return {f.signature for f in failures if f.symptom is Symptom.CRASH and not f.intermittent}

    def as_report(self, job: Job, subject: Subject) -> Report:
        device, library = job.device, subject.library
        accepted = dict.fromkeys(subject.accepted_dispatch.unreached(device), "as accepted")
        compiled = self.compiled - {PROOF_KERNEL} if library.kernels else set()
        coverage = Coverage(
            device=device.label,
            slot=device.slot,
            kernels=sorted({*library.kernels, *compiled}),
            unreachable=accepted | dict(library.unreachable(device)),
            reached=[(job.routine, kernel, orientation) for kernel, orientation in self.kernels],
            branches=list(self.branches),
            families=list(self.families),
            most_scratch=self.most_scratch,
            required=device.kind is not DeviceKind.SIMULATOR,
        )
        return Report(
            command="",
            library="",
            evidence=self.evidence,
            findings=self.findings,
            known=self.excused,
            skipped=self.skipped,
            entries=self.entries,
            cells=[Cell(job.routine, job.precision, device.label, self.evidence.run)],
            coverage=[coverage],
        )
