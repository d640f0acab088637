"""A call to be timed, what it is compared with, and what has been measured so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from blasgate.cases.support import is_valid
from blasgate.libraries.interface import Library
from blasgate.model.failure import Failure
from blasgate.model.report import TimingVerdict
from blasgate.timing.baselines import Run, Stored
from blasgate.timing.statistics import Estimate
from blasgate.timing.stopwatch import Setup
from blasgate_golden.case import Case
from blasgate_params.values import Values


def median_seconds(runs: Iterable[list[float]]) -> float | None:
    microseconds = [sample for run in runs for sample in run]
    return median(microseconds) / 1e6 if microseconds else None


@dataclass
class Comparison:
    case: Case
    reference: Case | None = None  # the other side of a pair; otherwise a calibration kernel is
    stored: Stored | None = None
    setup: Setup | None = None
    reference_setup: Setup | None = None
    failure: Failure | None = None
    reference_failure: Failure | None = None
    runs: list[Run] = field(default_factory=list)
    unfit_visits: int = 0  # processes that gave no run
    estimate: Estimate | None = None
    verdict: TimingVerdict | None = None
    note: str = ""

    @property
    def stored_levels(self) -> list[float]:
        return [run.level for run in self.stored.runs] if self.stored else []

    @property
    def seconds(self) -> float | None:
        return median_seconds(run.own for run in self.runs)

    @property
    def fails_on_both_sides(self) -> bool:
        """Whether both have the same failure, which is then no fault of the change between them."""
        own, other = self.failure, self.reference_failure
        return own is not None and other is not None and own.signature == other.signature

    def give_up(self, note: str) -> None:
        self.verdict, self.note = TimingVerdict.INCONCLUSIVE, note


def between_parameters(
    library: Library, family: str, new: Values, old: Values, cases: Sequence[Case]
) -> list[Comparison]:
    """On those of the cases that the library supports with both."""
    pairs = ([library.reaching(family, values, case) for values in (new, old)] for case in cases)
    return [
        Comparison(own, reference)
        for own, reference in pairs
        if is_valid(library, own) and is_valid(library, reference)
    ]
