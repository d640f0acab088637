"""What a run has seen of each case, on each device."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from blasgate.engine.conditions import Facts, facts_of
from blasgate.engine.jobs import Job
from blasgate.engine.known import Rule
from blasgate.engine.results import JobResult
from blasgate.engine.stability import by_chance, on_any_data
from blasgate.model.device import Device
from blasgate.model.failure import Failure
from blasgate.model.outcome import Outcome
from blasgate_golden.case import Case, parse_case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.storage import case_size


@dataclass(eq=False)
class Sighting:
    device: Device
    outcome: Outcome  # with the failures of all its runs
    parameters: Parameters
    by_chance: frozenset[str] = frozenset()  # the symptoms that come and go in its job

    @cached_property
    def case(self) -> Case:
        return parse_case(self.outcome.case)

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.case, self.parameters)

    @cached_property
    def size(self) -> tuple[object, ...]:
        return *case_size(self.case), self.case.id

    @property
    def cell(self) -> tuple[str, str]:
        return self.case.routine.name, self.case.precision.letter

    def is_concern_of(self, rule: Rule) -> bool:
        return rule.concerns(*self.cell, self.device)

    def is_covered_by(self, rule: Rule) -> bool:
        outcome = self.outcome
        return self.is_concern_of(rule) and rule.covers(outcome.case, self.facts, outcome.kernels)

    def accepted_by(self, rule: Rule) -> list[Failure]:
        failures = self.outcome.failures if self.is_concern_of(rule) else ()
        return [failure for failure in failures if rule.accepts(failure, self.facts)]

    def is_clear_of(self, symptoms: Iterable[str]) -> bool:
        """Whether it could have failed in one of these ways, and has not."""
        outcome = self.outcome
        is_cut_short = any(failure.symptom.ends_the_case for failure in outcome.failures)
        wanted = set(symptoms)
        if is_cut_short or wanted & outcome.symptoms:
            return False
        return any(map(outcome.could_show, wanted))

    def add(self, again: Outcome) -> None:
        first = self.outcome
        new = [failure for failure in again.failures if not first.fails_like(failure)]
        fuller = first if first.has_dispatch or not again.has_dispatch else again
        self.outcome = fuller._replace(failures=(*first.failures, *new))


class Sightings:
    def __init__(self) -> None:
        self._all: dict[tuple[str, str], Sighting] = {}
        self.by_routine: dict[str, list[Sighting]] = {}
        # By device, routine and precision, the parameters that are in effect without overrides.
        self.own_parameters: dict[tuple[Device, str, str], Parameters] = {}

    def add(self, job: Job, runs: Sequence[JobResult]) -> None:
        for result in runs:
            self._add(job, result)
        varying = on_any_data(by_chance(runs))
        for outcome in runs[0].outcomes:
            self._all[job.device.slot, outcome.case].by_chance |= varying

    def _add(self, job: Job, result: JobResult) -> None:
        if not (job.overrides or job.path or job.case) and job.variant is None:
            self.own_parameters[job.device, job.routine, job.precision] = result.parameters
        for outcome in result.outcomes:
            if earlier := self.find(job.device, outcome.case):
                earlier.add(outcome)
                continue
            sighting = Sighting(job.device, outcome, result.parameters)
            self._all[job.device.slot, outcome.case] = sighting
            self.by_routine.setdefault(job.routine, []).append(sighting)

    def find(self, device: Device, case: str) -> Sighting | None:
        return self._all.get((device.slot, case))

    def of(self, routines: Iterable[str]) -> list[Sighting]:
        return [sighting for routine in routines for sighting in self.by_routine.get(routine, ())]
