"""A call to be timed, what it is compared with, and what has been measured so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from blasgate.checks.failure import Failure
from blasgate.libraries.interface import Library
from blasgate.timing.baselines import Run, Stored
from blasgate.timing.statistics import Estimate
from blasgate.timing.stopwatch import Setup
from blasgate_golden.case import Case
from blasgate_params.values import Values


@dataclass
class Contest:
    case: Case
    rival: Case | None = None  # run beside it; otherwise a calibration kernel is
    stored: Stored | None = None
    setup: Setup | None = None
    rival_setup: Setup | None = None
    runs: list[Run] = field(default_factory=list)
    unfit_visits: int = 0  # processes that gave no run
    estimate: Estimate | None = None
    verdict: str = ""
    note: str = ""
    failure: Failure | None = None

    @property
    def stored_levels(self) -> list[float]:
        return [run.level for run in self.stored.runs] if self.stored else []

    def median_seconds(self, side: str = "own") -> float | None:
        samples = [sample for run in self.runs for sample in getattr(run, side)]
        return median(samples) / 1e6 if samples else None

    def give_up(self, note: str) -> None:
        self.verdict, self.note = "inconclusive", note


def between_parameters(
    library: Library, family: str, new: Values, old: Values, cases: Sequence[Case]
) -> list[Contest]:
    return [
        Contest(library.reaching(family, new, case), library.reaching(family, old, case))
        for case in cases
    ]
