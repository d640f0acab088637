"""A call to be timed, what it is compared with, and what has been measured so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from blasgate.cases.support import is_valid
from blasgate.engine.resident import Verification
from blasgate.libraries.interface import Library
from blasgate.model.failure import Failure
from blasgate.model.report import TimingVerdict
from blasgate.timing.baselines import Stored
from blasgate.timing.runs import Run, median_seconds
from blasgate.timing.stopwatch import Profile
from blasgate.timing.verdict import Estimate, drift, estimate
from blasgate_golden.case import Case
from blasgate_params.values import Values


@dataclass
class Comparison:
    case: Case
    reference: Case | None = None  # the other side of a pair; otherwise a calibration kernel is
    stored: Stored | None = None
    host_share: float = 0  # of a case that is being saved
    is_verified: bool = False
    first_call: float | None = None  # its seconds, if it was right
    failure: Failure | None = None
    reference_failure: Failure | None = None
    runs: list[Run] = field(default_factory=list)
    verdict: TimingVerdict | None = None
    note: str = ""
    profile: Profile | None = None  # of a case that is slower or is saved
    reference_profile: Profile | None = None

    @property
    def baseline(self) -> list[Run]:
        return self.stored.runs if self.stored else []

    @property
    def seconds(self) -> float | None:
        return median_seconds(self.runs) if self.runs else None

    @property
    def estimate(self) -> Estimate | None:
        has_reference = self.reference or self.stored
        return estimate(self.runs, self.baseline) if self.runs and has_reference else None

    @property
    def drift(self) -> float:
        """How much longer the machine takes for the same work than it did for the baseline."""
        drifts = [drift(run, self.baseline) for run in self.runs]
        return math.exp(median(drifts or [0]))

    @property
    def fails_on_both_sides(self) -> bool:
        """Whether both have the same failure, which is then no fault of the change between them."""
        own, other = self.failure, self.reference_failure
        return own is not None and other is not None and own.signature == other.signature

    def note_verified(self, own: Verification | None, other: Verification | None) -> None:
        self.is_verified = True
        if own:
            self.failure = own.failure
            self.first_call = None if own.failure else own.seconds
        if other:
            self.reference_failure = other.failure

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
