"""`blasgate sweep`: a routine's speed over a range of sizes, in each way to compute it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from blasgate.cases.model import Model
from blasgate.cases.rays import Ray
from blasgate.cases.thresholds import cases_along
from blasgate.commands import selection
from blasgate.commands.delivery import Show
from blasgate.commands.flags import SweepOptions
from blasgate.commands.replay_line import with_replay
from blasgate.commands.sweep.request import Request
from blasgate.commands.sweep.suspects import Suspect, suspects
from blasgate.commands.sweep.tracing import Tracing, other_sides_call, seconds_of
from blasgate.commands.sweep.ways import Ways
from blasgate.engine.context import parameters_in_effect
from blasgate.engine.engine import Engine
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.model.curve import CHOICE, Point
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.report import Cell, Evidence, Report, Skipped, TimingVerdict
from blasgate.model.symptoms import Symptom
from blasgate.model.units import duration
from blasgate.timing.comparison import Comparison
from blasgate.timing.outcome import ceiling_for, timing_of, why_unjudged
from blasgate.timing.procedure import judge
from blasgate.timing.sampling import Sampler, call_on
from blasgate_golden.case import Case

_SUSPICION = 0.7  # the part of the slowdown that matters at which a paired run is made


class _Sweep:
    def __init__(
        self, options: SweepOptions, targets: Sequence[str], show: Show, stack: ExitStack
    ) -> None:
        self._options, self._show, self._request = options, show, Request(options, targets)
        subject, timeout = selection.subject_of(options), options.timeout
        self._engine = stack.enter_context(Engine(subject, timeout=timeout, timed=True))
        # The two calls of a pair have different operands, and a worker holds one call's.
        self._second = stack.enter_context(Worker(subject, timeout))
        self._other: Engine | None = None
        if options.against:
            other = Subject.named(options.against, repo=options.repo)
            self._other = stack.enter_context(Engine(other, timeout=timeout, timed=True))
        self._library, self._report = subject.library, Report("sweep", options.library)
        self._set = selection.overrides_named(self._library, "--set", options.set)
        self._share = options.slowdown / 100

    def _add_finding(self, failure: Failure, device: Device, command: str, *flags: str) -> None:
        finding = with_replay(
            failure.finding(device), command, self._engine.subject, device, *flags
        )
        self._report.findings.append(finding)

    def _time_other_side(self, point: Point, case: Case, device: Device) -> None:
        name = self._options.against
        assert self._other
        call = other_sides_call(self._other.worker, device, case)
        seconds = seconds_of(self._other.worker.on(device), call) if call else None
        if isinstance(seconds, float):
            point.seconds[f"against {name}"] = seconds
        else:
            reason = f"fails ({seconds.message})" if seconds else "cannot make the call"
            skipped = Skipped(device.label, f"the other side, {name}, {reason}", (case.id,), True)
            self._report.skipped.append(skipped)

    def _traced(self, ray: Ray, device: Device, theirs: Device | None) -> Tracing:
        report, worker, library = self._report, self._engine.worker, self._library.on(device)
        try:
            parameters = call_on(worker.on(device), parameters_in_effect, ray.base)
        except CallFailed as failed:
            raise BlasgateError(f"{ray.base.id} cannot be timed: {failed}") from None
        exact = self._request.has_exact_sizes
        cases = cases_along(ray, Model(library, parameters), with_crossings=not exact)
        tracing = Tracing(worker, device, ray, Ways(library, device, parameters))
        for done, case in enumerate(cases):
            self._show(done, len(cases), f"timing {case.id}")
            point = tracing.add(case)
            if point and theirs:
                self._time_other_side(point, case, theirs)
            passed = int(point is not None)
            report.evidence.add(Evidence(tasks=1, tasks_judged=1, planned=1, run=1, passed=passed))
            report.cells.append(Cell(case.routine.name, case.precision.letter, device.label, 1))
        if not cases:
            reason = "none of its shapes is supported"
            report.skipped.append(Skipped(device.label, reason, (ray.title,), blocks=True))
        for failure in tracing.failures:
            self._add_finding(failure, device, "check")
        if tracing.curve.points:
            tracing.curve.ceiling = ceiling_for(worker, ray.base)
            report.curves.append(tracing.curve)
        return tracing

    def _is_borne_out(self, pair: Comparison, device: Device) -> bool:
        if pair.verdict is TimingVerdict.INCONCLUSIVE:
            self._report.skipped.append(why_unjudged(pair, device))
        ratio = timing_of(pair, device).ratio or 0
        return pair.verdict is TimingVerdict.SLOWER and ratio >= 1 + self._share

    def _report_suspect(
        self, tracing: Tracing, suspect: Suspect, pair: Comparison, device: Device
    ) -> None:
        timing, ray = timing_of(pair, device), tracing.ray
        times = f"{duration(timing.seconds)} against {duration(timing.baseline_seconds)}"
        assert pair.reference
        failure = Failure(
            symptom=suspect.symptom,
            message=f"{timing.ratio:.1f}x {suspect.text}",
            case=pair.case.id,
            where=f"{times} for {pair.reference.id}",
            kernels=tuple(pair.profile.launches) if pair.profile else (),
        )
        sizes = ",".join(map(str, dict.fromkeys([suspect.slow.size, suspect.fast.size])))
        flags = "--vary", ",".join(ray.growing), "--sizes", sizes
        self._add_finding(failure, device, "sweep", *flags)

    def _confirm(self, tracings: Sequence[Tracing], device: Device) -> None:
        factor, pairs = 1 + _SUSPICION * self._share, []
        for tracing in tracings:
            is_growing = not tracing.ray.shrinking
            for each in suspects(tracing.curve, tracing.thresholds, factor, is_growing=is_growing):
                calls = (
                    tracing.calls[each.slow.case, CHOICE],
                    tracing.calls[each.fast.case, each.way],
                )
                pairs.append((tracing, each, Comparison(*calls)))
        worker, share = self._engine.worker, self._share
        sampler = Sampler(device, worker, self._second, self._show, "the other way", slowdown=share)
        judge(sampler, [pair for _, _, pair in pairs])
        self._second.stop()
        explained = set()  # a cliff that a bad choice makes is that choice's finding
        for tracing, suspect, pair in pairs:
            is_new = suspect.symptom is not Symptom.CLIFF or pair.case not in explained
            if self._is_borne_out(pair, device) and is_new:
                explained.add(pair.case)
                self._report_suspect(tracing, suspect, pair, device)

    def _rays(self, device: Device) -> Iterator[Ray]:
        library, skipped = self._library, self._report.skipped
        for case in self._request.cases:
            routine, letter = case.routine.name, case.precision.letter
            if reason := library.why_not_runnable(routine, letter, device):
                skipped.append(Skipped(device.label, reason, (f"{routine}/{letter}",), True))
                continue
            overrides = selection.merged_overrides(library, case, self._set)
            for ray in self._request.rays(case, device):
                yield ray._replace(base=ray.base.with_overrides(overrides))

    def run(self) -> Report:
        engine, report = self._engine, self._report
        rays = {device: list(self._rays(device)) for device in engine.open(self._options.device)}
        engine.describe(report)
        bases = [ray.base for own in rays.values() for ray in own]
        report.skipped += selection.unused_overrides(
            "--set", self._set, (c.overrides for c in bases)
        )
        report.skipped += selection.unused_database(
            self._options, self._library, engine.devices, bases
        )
        report.plan = digest_of([(ray.title, ray.sizes) for own in rays.values() for ray in own])
        report.fingerprint = engine.fingerprint
        for device, own in rays.items():
            theirs = engine.counterpart(device, self._other) if self._other else None
            self._confirm([self._traced(ray, device, theirs) for ray in own], device)
        return report


def run_sweep(options: SweepOptions, show: Show, targets: Sequence[str]) -> Report:
    with ExitStack() as stack:
        return _Sweep(options, targets, show, stack).run()
