"""The search for one family's parameters, in one precision on one device."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from blasgate.commands.delivery import Show
from blasgate.commands.replay import Replay, Replayer, Tested
from blasgate.commands.tune.budget import Ends
from blasgate.commands.tune.candidates import candidates
from blasgate.commands.tune.journal import Journal
from blasgate.commands.tune.summary import rejections
from blasgate.commands.tune.workload import gains_in_total
from blasgate.engine.context import parameters_in_effect
from blasgate.engine.engine import Engine
from blasgate.engine.resident import verify
from blasgate.engine.worker import Worker
from blasgate.errors import OutOfTime
from blasgate.libraries.interface import Trials, Tuned
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.report import Change, Evidence, Report, RowVerdict, Skipped, TimingVerdict
from blasgate.model.symptoms import Kind
from blasgate.model.units import duration
from blasgate.timing import stopwatch
from blasgate.timing.comparison import Comparison, between_parameters
from blasgate.timing.outcome import timing_of
from blasgate.timing.procedure import judge
from blasgate.timing.sampling import Sampler, call_on
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.values import Values, family_of

_MOST_RACES, _SAMPLES = 5, 5
_NOTICEABLE, _HOPELESS = 0.98, 1.5  # times, over the one to beat


class Target(NamedTuple):
    device: Device
    key: str
    precision: str
    trials: Trials
    is_named: bool  # by `--family`
    counts: Mapping[Case, int] = {}  # of the calls that are tuned on, if they are a workload's
    weight: float = 1  # by which the budget is shared

    @property
    def name(self) -> str:
        return f"{self.key}/{self.precision}"

    def skipped(self, reason: str, output: tuple[str, ...] = (), *, blocks: bool = True) -> Skipped:
        return Skipped(self.device.label, reason, (self.name,), blocks, output)


class _Rejection(NamedTuple):
    reason: str
    is_final: bool = True  # otherwise a later run tries the candidate again
    output: tuple[str, ...] = ()

    @classmethod
    def of(cls, failure: Failure) -> "_Rejection":
        is_final = failure.is_steady or failure.does_not_build
        return cls(f"{failure.kind}: {failure.message}", is_final, failure.output)


_NOT_LAUNCHED = _Rejection("its kernel did not run")


class Search:
    def __init__(
        self, engine: Engine, target: Target, folder: Path, report: Report, show: Show
    ) -> None:
        self._engine, self._library, self._store = engine, engine.library, engine.library.store()
        self._target, self._family, self._folder = target, family_of(target.key), folder
        self._report, self._show = report, show
        self._worker = engine.worker.on(target.device)

    def _under(self, values: Values) -> list[Case]:
        """The calls that are tuned on, with these values."""
        return [self._library.reaching(self._family, values, c) for c in self._target.trials.tuned]

    def _verify(self, worker: Worker, values: Values) -> _Rejection | None:
        """Verifying also builds the kernels, which the timing worker then finds in the cache."""
        for case in self._under(values):
            try:
                checked = call_on(worker.on(self._target.device), verify, case)
            except CallFailed as failed:
                return _Rejection.of(failed.failure)
            if failure := checked.failure or checked.dispatch_failure:
                worker.stop()  # it may have damaged the process
                return _Rejection.of(failure)
            if checked.no_proof:
                return _Rejection(f"no proof of what ran: {checked.no_proof}")
            if self._family not in map(family_of, checked.keys):
                return _NOT_LAUNCHED
        return None

    def _seconds(self, values: Values, best: float) -> float:
        cases, times = self._under(values), []
        for case in cases:
            samples = [call_on(self._worker, stopwatch.sample, case)]
            if len(cases) > 1 or samples[0] < _HOPELESS * best:
                samples += (
                    call_on(self._worker, stopwatch.sample, case) for _ in range(_SAMPLES - 1)
                )
            times.append(median(samples))
        if counts := self._target.counts:
            return sum(
                counts.get(c, 1) * s for c, s in zip(self._target.trials.tuned, times, strict=True)
            )
        return geometric_mean(times)

    def _record(self, journal: Journal, values: Values, rejection: _Rejection | None) -> None:
        if rejection is None:
            best = min((seconds for _, seconds in journal.ranking()), default=math.inf)
            try:
                journal.add(values, self._seconds(values, best))
            except CallFailed as failed:
                rejection = _Rejection.of(failed.failure)
        if rejection and rejection.is_final:
            journal.add(values, rejected=rejection.reason)
        elif rejection:
            journal.set_aside(values, rejection.reason)

    def _explore(self, journal: Journal, incumbent: Values, ends: Ends) -> None:
        (device, key, precision, *_), started = self._target, time.monotonic()
        starts = [
            incumbent,
            *self._store.suggestions(key, precision),
            *journal.earlier_favourites(),
        ]
        source = candidates(self._library.family(key), precision, device.limits, starts, journal)
        width = self._engine.width_on(device)
        while True:
            has_contender = any(values != incumbent for values, _ in journal.ranking()[:1])
            self._engine.end_at(ends.search if has_contender else ends.share)
            self._worker.require_time()
            batch = list(islice(source, width))
            if not batch:
                return
            # Timing waits until the whole batch is verified, so that nothing runs beside it.
            verdicts = dict(self._engine.pool.map(self._verify, batch))
            for index, values in enumerate(batch):
                self._record(journal, values, verdicts[index])
            best = "".join(f", best {duration(fastest)}" for _, fastest in journal.ranking()[:1])
            text = f"{self._target.name}: {len(journal.records)} tried{best}"
            self._show(int(time.monotonic() - started), int(ends.search - started), text)

    def _race(self, values: Values, incumbent: Values) -> list[Comparison]:
        """Paired timings on all trials, but those that fail alike with either."""
        device, cases = self._target.device, self._target.trials.cases
        pairs = between_parameters(self._library, self._family, values, incumbent, cases)
        judge(Sampler(device, self._worker, None, self._show, "the row in effect"), pairs)
        return [pair for pair in pairs if not pair.fails_on_both_sides]

    def _is_safe(self, journal: Journal, values: Values, incumbent: Values) -> bool:
        """Whether the gate's replay finds nothing."""
        device, _, precision, *_ = self._target
        replayer = Replayer(self._engine, self._show)
        routines = replayer.routines(self._family, precision, device)
        replay = Replay(device, precision, [Tested(self._family, values, incumbent, routines)])
        replayer.run([replay])
        replay.add_to(self._report)
        if replay.findings:
            finding = min(replay.findings, key=lambda f: f.kind is not Kind.STRAY_WRITE)
            reason = f"{finding.kind}: {finding.message} in {finding.routine}"
            if any(result.findings and result.is_repeatable for _, result, _ in replay.results):
                journal.add(values, rejected=reason)
            else:
                journal.set_aside(values, reason)
            return False
        gaps = [reason for reason, _ in replay.gaps()]
        if OutOfTime.REASON in gaps:
            raise OutOfTime
        if gaps:
            journal.set_aside(values, f"not replayed: {gaps[0]}")
        return not gaps

    def _wins(self, journal: Journal, values: Values, seconds: float, incumbent: Values) -> bool:
        """Whether a candidate wins a paired run. If so, its timings go into the report."""
        target, pairs = self._target, self._race(values, incumbent)
        verdicts, loss = [pair.verdict for pair in pairs], ""
        if failure := next((pair.failure for pair in pairs if pair.failure), None):
            self._record(journal, values, _Rejection.of(failure))
            return False
        if any(pair.note == OutOfTime.REASON for pair in pairs):
            raise OutOfTime
        if target.counts:
            loss = "" if gains_in_total(pairs, target.counts) else "no faster on the whole workload"
        elif TimingVerdict.SLOWER in verdicts:
            slow = pairs[verdicts.index(TimingVerdict.SLOWER)].case.with_overrides({})
            loss = f"slower: on {slow.id}"
        elif TimingVerdict.INCONCLUSIVE in verdicts:
            note = pairs[verdicts.index(TimingVerdict.INCONCLUSIVE)].note
            journal.set_aside(values, f"inconclusive: {note}")
            reason = f"a finalist's timing is inconclusive ({note})"
            self._report.skipped.append(target.skipped(reason, blocks=False))
            return False
        elif TimingVerdict.FASTER not in verdicts[: len(target.trials.tuned)]:
            loss = "no faster than the row in effect"
        if loss:
            journal.add(values, seconds, loss, lost=True)
        else:
            self._report.timings += (timing_of(pair, target.device) for pair in pairs)
        return not loss

    def _winner(self, journal: Journal, incumbent: Values, to_beat: float) -> tuple[Values, float]:
        """The fastest candidate that is safe and wins its race, however many faster ones fail."""
        races = 0
        for values, seconds in journal.ranking():
            if seconds > _NOTICEABLE * to_beat or races == _MOST_RACES:
                break
            if self._is_safe(journal, values, incumbent):
                races += 1
                if self._wins(journal, values, seconds, incumbent):
                    return values, seconds
        return incumbent, to_beat

    def _choose(self, journal: Journal, incumbent: Values, to_beat: float) -> None:
        """Proves a winner among the fastest, and saves it or else the incumbent."""
        target, winner, best = self._target, incumbent, to_beat
        try:
            winner, best = self._winner(journal, incumbent, to_beat)
        except OutOfTime:
            reason = "the budget ran out before a winner was proved; run again to go on"
            self._report.skipped.append(target.skipped(reason, blocks=False))
        # What looks faster and has not been proved must not win in the hands of an importer.
        kept = [(values, s) for values, s in journal.ranking() if s > best or values == winner]
        faulty = journal.faulty()
        timed = (record.values for record in journal.records.values() if record.seconds)
        unproved = [v for v in timed if v not in faulty and all(v != other for other, _ in kept)]
        tuned = Tuned(
            target.key, target.precision, target.trials.tuned, winner, kept, unproved, faulty
        )
        paths = self._store.save(tuned, target.device, self._folder)
        outcome = (
            "the row in effect stays" if winner == incumbent else f"{to_beat / best:.2f}x faster"
        )
        counts, reasons = rejections(journal)
        self._report.notes.append(
            f"{target.name}: {len(journal.records)} tried{counts}; {outcome}; in {paths[0]}"
        )
        self._report.notes += (f"{target.name}: {reason}" for reason in reasons)
        if winner != incumbent:
            change = Change(
                target.key, target.precision, target.device.label, dict(incumbent), dict(winner)
            )
            change.verdict, change.timing = RowVerdict.PASS, TimingVerdict.FASTER
            self._report.changes.append(change)

    def _journal(self, parameters: Parameters, incumbent: Values) -> Journal:
        """The one for this code, device and calls, and for the other rows that they consult."""
        target, library, case = self._target, self._library, self._under(incumbent)[0]
        trace = library.expected(case, library.merged(parameters, case.overrides))
        # Each value of a threshold consults other families.
        consulted = (
            parameters if library.family(target.key).is_threshold or not trace else trace.consulted
        )
        others = {key: parameters[key] for key in consulted if family_of(key) != self._family}
        ids = [case.id for case in target.trials.tuned] + list(map(str, target.counts.values()))
        code = self._engine.code_fingerprint, self._engine.known.digest
        conditions = code, target.device.fingerprint, ids, others
        return Journal(self._folder, f"{target.key}-{target.precision}", conditions, incumbent)

    def _give_up(self, rejection: _Rejection) -> None:
        blocks = self._target.is_named or rejection is not _NOT_LAUNCHED
        reason = f"the row in effect cannot be timed ({rejection.reason})"
        self._report.skipped.append(self._target.skipped(reason, rejection.output, blocks=blocks))
        if blocks:
            self._report.evidence.tasks += 1

    def run(self, ends: Ends) -> None:
        """Searches, and then proves and saves what it has found."""
        device, key, precision, trials, *_ = self._target
        try:
            parameters = call_on(self._worker, parameters_in_effect, trials.tuned[0])
        except CallFailed as failed:
            self._give_up(_Rejection.of(failed.failure))
            return
        incumbent = (
            self._store.saved_values(key, precision, device, self._folder) or parameters[key]
        )
        if rejection := self._verify(self._worker, incumbent):
            self._give_up(rejection)
            return
        journal = self._journal(parameters, incumbent)
        if incumbent not in journal or journal.rejection_of(incumbent):
            self._record(journal, incumbent, None)
        with suppress(OutOfTime):
            self._explore(journal, incumbent, ends)
        self._engine.end_at(ends.proof)
        to_beat = next((took for values, took in journal.ranking() if values == incumbent), None)
        if to_beat is None:
            self._give_up(_Rejection(journal.rejection_of(incumbent)))
            return
        self._choose(journal, incumbent, to_beat)
        self._report.evidence.add(Evidence(tasks=1, tasks_judged=1))
