"""`blasgate tune`."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, median

from blasgate.devices.info import Device
from blasgate.devices.selection import select
from blasgate.errors import BlasgateError
from blasgate.gating.replay import Replay, Replayer
from blasgate.gating.store import Tuned
from blasgate.libraries import load_library
from blasgate.reports.console import Progress
from blasgate.reports.merge import settle
from blasgate.reports.model import Cell, Change, Report, Skipped
from blasgate.reports.wording import duration
from blasgate.running import station
from blasgate.running.pool import Pool
from blasgate.running.worker import Worker, WorkerDied
from blasgate.settings import Settings, parsed
from blasgate.timing import stopwatch
from blasgate.timing.comparison import judge
from blasgate.timing.contest import between_parameters
from blasgate.timing.outcome import timing_of
from blasgate.timing.sampling import Sampler
from blasgate.timing.trials import Trials, trials
from blasgate.tuning import proof
from blasgate.tuning.journal import Journal
from blasgate.tuning.search import candidates
from blasgate_golden.case import parse_case
from blasgate_params.values import Values

DEFAULT_BUDGET = 600.0
_SEARCH_SHARE = 0.7  # of a family's time; the rest is for proving a winner
_FINALISTS, _SAMPLES = 5, 5
_NOTICEABLE = 0.98


class _Tuner:
    def __init__(self, settings: Settings, progress: Progress, worker: Worker, pool: Pool) -> None:
        self.settings, self.show, self.worker, self.pool = settings, progress.show, worker, pool
        self.library = load_library(settings.library, settings.database)
        self.store, self.replayer = self.library.store(), Replayer(settings, self.library, pool)
        self.folder = Path(settings.output or settings.database or "tuning")
        self.shapes = [parsed("--shape", parse_case, text) for text in settings.shape]
        self.report = Report("tune", settings.library)

    def trials(self, key: str, letter: str, device: Device) -> Trials:
        tunable = self.library.tunables[key.partition(".")[0]]
        tuned, held_out = trials(tunable.trial(key), letter, device.kind)
        own = [
            c
            for c in self.shapes
            if c.routine.name in tunable.routines and c.precision.letter == letter
        ]
        standard = self.store.standard_case(key, letter)
        first = own or ([standard] if standard else tuned)
        return Trials(first, [case for case in (*tuned, *held_out) if case not in first])

    def targets(self, device: Device) -> Iterator[tuple[str, str]]:
        settings, library = self.settings, self.library
        letters = (
            settings.precisions
            if settings.precision
            else {c.precision.letter for c in self.shapes} or "s"
        )
        routines = {case.routine.name for case in self.shapes} or set(settings.routines)
        for letter in sorted(letters):
            for key in library.keys_named(settings.family):
                tunable = library.tunables[key.partition(".")[0]]
                usable = [r for r in tunable.routines if r in routines and library.has(r, letter)]
                if usable and letter in tunable.family.precisions:
                    if obstacle := library.obstacle(usable[0], letter, device):
                        self.report.skipped.append(
                            Skipped(device.label, obstacle, (f"{key}/{letter}",))
                        )
                    else:
                        yield key, letter


class _Search:
    """One family and precision on one device."""

    def __init__(self, tuner: _Tuner, device: Device, key: str, letter: str) -> None:
        self._tuner, self._device, self._key, self._letter = tuner, device, key, letter
        self._family, self._trials = key.partition(".")[0], tuner.trials(key, letter, device)
        self._worker = tuner.worker.on(device)
        self._current = self._worker.call(proof.parameters_of, self._trials.tuned[0])[key]
        build = hashlib.sha256(tuner.library.fingerprint()).hexdigest()
        conditions = (build, device.label, device.driver, [case.id for case in self._trials.tuned])
        self._journal = Journal(tuner.folder, f"{key}-{letter}", conditions)

    def _objection(self, worker: Worker, values: Values) -> str:
        """Verifying also builds the kernels, which the timing worker then finds in the cache."""
        try:
            for case in self._trials.tuned:
                given = self._tuner.library.reaching(self._family, values, case)
                if found := worker.on(self._device).call(proof.objection, given, self._family):
                    worker.stop()  # it may have damaged the process
                    return found
        except WorkerDied as death:
            return f"{death.kind}: {death}"
        return ""

    def _seconds(self, values: Values) -> float:
        best, times = min((each[1] for each in self._journal.ranking()), default=math.inf), []
        cases = [self._tuner.library.reaching(self._family, values, c) for c in self._trials.tuned]
        for case in cases:
            samples = [self._worker.call(stopwatch.sample, case)]
            if len(cases) > 1 or samples[0] < 1.5 * best:
                samples += (self._worker.call(stopwatch.sample, case) for _ in range(_SAMPLES - 1))
            times.append(median(samples))
        return geometric_mean(times)

    def explore(self, deadline: float) -> None:
        tuner, journal = self._tuner, self._journal
        starts = [self._current, *tuner.store.suggestions(self._key, self._letter)]
        family = tuner.library.tunables[self._family].family
        source = candidates(family, self._letter, self._device.limits, starts, journal)
        started = time.monotonic()
        while (time.monotonic() < deadline or not journal.records) and (
            batch := list(islice(source, tuner.pool.size))
        ):
            # Timing waits until the whole batch is verified, so that nothing runs beside it.
            for values, found in list(
                zip(batch, tuner.pool.map(self._objection, batch), strict=True)
            ):
                try:
                    journal.add(values, None if found else self._seconds(values), found)
                except WorkerDied as death:
                    journal.add(values, rejected=f"{death.kind}: {death}")
            best = "".join(f", best {duration(each[1])}" for each in journal.ranking()[:1])
            text = f"{self._key}/{self._letter}: {len(journal.records)} tried{best}"
            tuner.show(int(time.monotonic() - started), int(deadline - started), text)

    def _flaw(self, values: Values) -> str:
        """What keeps a fast candidate from winning: its time on any trial, or a fault."""
        tuner, (tuned, held_out) = self._tuner, self._trials
        pairs = between_parameters(
            tuner.library, self._family, values, self._current, [*tuned, *held_out]
        )
        judge(Sampler(self._device, self._worker, show=tuner.show), pairs)
        if doubtful := [each for each in pairs if each.verdict not in ("same", "faster")]:
            return f"{doubtful[0].verdict} on {doubtful[0].case.with_overrides({}).id}"
        if all(each.verdict != "faster" for each in pairs[: len(tuned)]):
            return "no faster than the row in effect"
        replay = Replay(self._device, self._family, self._letter, values, self._current)
        tuner.replayer.run([replay], math.inf, tuner.show)
        tuner.report.cells += (
            Cell(r, self._letter, self._device.label, n) for r, n in replay.cases.items()
        )
        if replay.findings or replay.not_run:
            return next(
                (f"{f.kind} in {f.routine}" for f in replay.findings), "crash in its replay"
            )
        tuner.report.timings += (timing_of(each, self._device) for each in pairs)
        return ""

    def conclude(self) -> None:
        tuner, journal, name = self._tuner, self._journal, f"{self._key}/{self._letter}"
        ranking = journal.ranking()
        to_beat = next((seconds for values, seconds in ranking if values == self._current), None)
        if to_beat is None:
            reason = f"the row in effect cannot be timed ({journal.objection_to(self._current)})"
            unused = reason.endswith("its kernel did not run)")
            tuner.report.skipped.append(Skipped(self._device.label, reason, (name,), not unused))
            return
        winner, best = self._current, to_beat
        for values, seconds in ranking[:_FINALISTS]:
            if seconds > _NOTICEABLE * to_beat:
                break
            if not (flaw := self._flaw(values)):
                winner, best = values, seconds
                break
            journal.add(values, seconds, flaw)
        # What looks faster and has not been proved must not win in the hands of an importer.
        kept = [(values, s) for values, s in journal.ranking() if s > best or values == winner]
        tuned = Tuned(self._key, self._letter, self._trials.tuned, winner, kept)
        paths = tuner.store.save(tuned, self._device, self._worker, tuner.folder)
        causes = Counter(
            r.rejected.partition(":")[0].partition(" on ")[0]
            for r in journal.records.values()
            if r.rejected
        )
        rejected = "".join(f", {count} rejected ({cause})" for cause, count in causes.items())
        outcome = (
            "the row in effect stays"
            if winner == self._current
            else f"{to_beat / best:.2f}x faster"
        )
        tuner.report.notes.append(
            f"{name}: {len(journal.records)} tried{rejected}; {outcome}; in {paths[0]}"
        )
        if winner != self._current:
            change = Change(
                self._key, self._letter, self._device.label, dict(self._current), dict(winner)
            )
            change.verdict, change.timing = "pass", "faster"
            tuner.report.changes.append(change)


def run_tune(settings: Settings, progress: Progress) -> Report:
    deadline = time.monotonic() + (settings.budget or DEFAULT_BUDGET)
    with (
        Worker(settings.library, settings.database, settings.timeout) as worker,
        Pool(settings) as pool,
    ):
        tuner = _Tuner(settings, progress, worker, pool)
        tuner.library.keys_named(settings.family)
        devices: Sequence[Device] = select(worker, settings.device)
        worker.call(station.connect)
        todo = [(device, *target) for device in devices for target in tuner.targets(device)]
        if not todo:
            raise BlasgateError("nothing is selected: no family has these routines and precisions")
        for done, (device, key, letter) in enumerate(todo):
            if (share := (deadline - time.monotonic()) / (len(todo) - done)) <= 0 and done:
                tuner.report.skipped.append(
                    Skipped(device.label, "the budget ran out", (f"{key}/{letter}",), True)
                )
                continue
            search = _Search(tuner, device, key, letter)
            search.explore(time.monotonic() + _SEARCH_SHARE * share)
            search.conclude()
    tuner.report.devices = [device.label for device in devices]
    return settle(tuner.report)
