"""`blasgate bench`."""

from collections.abc import Iterator, Sequence
from functools import cache

import msgspec

from blasgate.checks.jobs import replayed
from blasgate.devices.info import Device
from blasgate.devices.selection import select
from blasgate.errors import BlasgateError
from blasgate.grouping import grouped
from blasgate.libraries import load_library
from blasgate.libraries.interface import Library
from blasgate.reports import wording
from blasgate.reports.console import Progress
from blasgate.reports.merge import settle
from blasgate.reports.model import Cell, Report, Skipped
from blasgate.running import station
from blasgate.running.worker import Worker
from blasgate.settings import Settings, parsed
from blasgate.timing import stopwatch
from blasgate.timing.baselines import Baselines, Stored, driver_of
from blasgate.timing.calibration import kind_for
from blasgate.timing.comparison import judge
from blasgate.timing.contest import Contest
from blasgate.timing.outcome import finding_of, timing_of
from blasgate.timing.recording import record
from blasgate.timing.sampling import Sampler
from blasgate.timing.workload import workload
from blasgate_golden.case import Case, parse_case
from blasgate_golden.catalogue import ROUTINES


class _Bench:
    def __init__(self, settings: Settings, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        self.library = load_library(settings.library, settings.database)
        self.against = settings.against or (settings.library if settings.against_set else "")
        # Where no other library is named, the other side differs in its parameters alone.
        self.rival_database = "" if settings.against else settings.database
        self.rival = load_library(self.against, self.rival_database) if self.against else None
        self.report = Report("bench", settings.library)
        if settings.save and self.rival:
            raise BlasgateError(
                "--save stores one library's times, so it does not go with --against"
            )

    def _wanted(self, device: Device) -> Iterator[Case]:
        settings = self.settings
        yield from settings.cases
        for name in () if settings.case else settings.routines:
            letters = [letter for letter in settings.precisions if self.library.has(name, letter)]
            usual = [next((x for x in "sc" if x in letters), ""), *"d" * (name == "gemm")]
            for letter in letters if settings.precision else filter(None, usual):
                yield from workload(ROUTINES[name], letter, device.kind)
        for case in (parsed("--shape", parse_case, text) for text in settings.shape):
            chosen = (
                case.routine.name in settings.routines
                and case.precision.letter in settings.precisions
            )
            yield from [case] * (chosen and not settings.case)

    def _runs(self, library: Library, case: Case, device: Device) -> bool:
        name, letter = case.routine.name, case.precision.letter
        return library.has(name, letter) and not library.obstacle(name, letter, device)

    def _contests(self, device: Device, stored: dict[str, Stored]) -> Iterator[Contest]:
        shard, shards = self.settings.share
        theirs = Settings(set=self.settings.against_set)
        for case in list(dict.fromkeys(self._wanted(device)))[shard::shards]:
            name, letter, plain = case.routine.name, case.precision.letter, case.with_overrides({})
            contest = Contest(replayed(self.library, self.settings, case))
            if obstacle := self.library.obstacle(name, letter, device):
                self.report.skipped.append(Skipped(device.label, obstacle, (f"{name}/{letter}",)))
                continue
            if self.rival and self._runs(self.rival, case, device):
                contest.rival = replayed(self.rival, theirs, plain)
            elif not (self.rival or self.settings.save):
                contest.stored = stored.get(plain.id)
            yield contest

    def _save(self, contests: Sequence[Contest], device: Device, baselines: Baselines) -> None:
        entries = {
            each.case.with_overrides({}).id: Stored(
                driver_of(device), kind_for(each.case, device), each.setup.profile, each.runs
            )
            for each in contests
            if each.verdict == "saved" and each.setup
        }
        if entries:
            baselines.save(entries)
            self.report.notes.append(f"Saved {len(entries)} cases in {baselines.path}.")

    def _report(self, contests: Sequence[Contest], device: Device, worker: Worker) -> None:
        report, settings = self.report, self.settings
        ceiling = cache(lambda kind: worker.call(stopwatch.ceiling, kind))
        flags = ["--against", settings.against] * bool(settings.against)
        flags += [word for each in settings.against_set for word in ("--against-set", each)]
        flags += ["--baselines", settings.baselines] * (not flags)
        for contest in contests:
            case, timing = contest.case, timing_of(contest, device)
            double = case.precision.letter in "dz"
            timing.ceiling = ceiling(
                "flush" if case.routine.level < 3 else "double" if double else "compute"
            )
            report.timings.append(timing)
            report.cells.append(Cell(case.routine.name, case.precision.letter, device.label, 1))
            if finding := finding_of(contest, device):
                replay = wording.replay_command(
                    "bench", settings, device.index, finding.case, *flags
                )
                report.findings.append(msgspec.structs.replace(finding, replay=replay))
        unsettled = [
            each for each in contests if each.verdict == "inconclusive" and not each.failure
        ]
        for group in grouped(unsettled, lambda contest: contest.note):
            blocks = settings.save or len(unsettled) > len(contests) // 2
            reason = f"it is inconclusive ({group[0].note})"
            report.skipped.append(
                Skipped(device.label, reason, tuple(c.case.id for c in group), blocks)
            )
        if missing := tuple(each.case.id for each in contests if each.verdict == "no baseline"):
            reason = (
                f"{self.against} cannot run it"
                if self.rival
                else "there is no baseline (--save stores one)"
            )
            report.skipped.append(Skipped(device.label, reason, missing, settings.require_baseline))
        drivers = {each.stored.driver for each in contests if each.stored} - {driver_of(device)}
        report.notes += [
            f"The baseline's driver was {each}; it is now {driver_of(device)}."
            for each in sorted(drivers)
        ]

    def run(self) -> Report:
        settings = self.settings
        worker = Worker(settings.library, settings.database, settings.timeout)
        shared = (self.against, self.rival_database) == (settings.library, settings.database)
        rival = (
            Worker(self.against, self.rival_database, settings.timeout)
            if self.rival and not shared
            else worker
        )
        with worker, rival:
            rival.start()
            for device in select(worker, settings.device):
                for each in (worker, rival):
                    each.on(device).call(station.connect)
                baselines = Baselines(settings.baselines, self.library.name, device)
                contests = list(self._contests(device, {} if self.rival else baselines.load()))
                sampler = Sampler(device, worker, rival, self.progress.show)
                if settings.save:
                    record(sampler, contests)
                    self._save(contests, device, baselines)
                else:
                    judge(sampler, contests)
                self.report.devices.append(device.label)
                self._report(contests, device, worker)
        if not self.report.timings:
            reasons = "".join(
                f"\n{wording.skipped_line(each)}" for each in settle(self.report).skipped
            )
            raise BlasgateError(f"nothing is selected.{reasons}")
        self.report.shards = settings.shards
        return settle(self.report)


def run_bench(settings: Settings, progress: Progress) -> Report:
    return _Bench(settings, progress).run()
